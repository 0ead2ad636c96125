// Include this first: it makes the shipped headers use the model's `sync`. A scenario has `threads` and `run(thread)`,
// and may have `set_up(world)` and `check()`.
#pragma once

#include "world.hpp"

#define HOLDFAST_DETAIL_SYNC_HEADER <sync.hpp>

namespace model {

// Data under a lock. Relacy reports any two accesses that are not ordered.
class guarded {
 public:
  guarded() { value_(place{}) = 0; }
  void write(place at = {}) {
    const int before = read(at);
    rl::ctx().sched();
    value_(at) = before + 1;
  }
  int read(place at = {}) const { return value_(at); }

 private:
  rl::var<int> value_;
};

// Orders nothing: it only picks the schedules that a scenario is about.
template <class Condition>
void wait_until(Condition condition) {
  const auto ask = [](void* erased) -> bool { return (*static_cast<Condition*>(erased))(); };
  while (!condition()) world::current->await(ask, &condition);
}

// Returns when no other thread can run and all lower turns have been taken. It orders nothing either.
inline void take_turn(int turn) { world::current->await_turn(turn); }

// The length for a timed call. From here on this thread's time-outs may end at any time.
inline std::chrono::milliseconds time_limit() {
  world::self().has_deadline = true;
  return 5ms;
}

// Every schedule with at most `preemptions` forced switches (or all, or none), and `random_runs` random ones,
// whose seeds are 1, 2, 3 and so on.
struct search {
  static constexpr int exhaustive = -1;
  static constexpr int none = -2;
  int preemptions;
  rl::iteration_t random_runs;
  // Relacy tries each free both with and without reusing the address, so the strings of one error message can keep a
  // bounded search from ever ending. If this is false, only the random schedules try both.
  bool reuses_addresses = true;
};

struct any_scenario {
  virtual ~any_scenario() = default;
  virtual void run(int thread) = 0;
  virtual void check() = 0;
};

// The program's one argument, if given, picks the scenarios whose names contain it. The first failure prints its
// history and ends the program.
class runner {
 public:
  using maker = std::shared_ptr<any_scenario> (*)(world&);

  runner(int argc, char** argv) : filter_(argc > 1 ? argv[1] : "") {}

  template <class Scenario>
  void check(const std::string& name, search how) {
    struct adapter : any_scenario {
      void run(int thread) override { scenario.run(thread); }
      void check() override {
        if constexpr (requires { scenario.check(); }) scenario.check();
      }
      Scenario scenario;
    };
    explore(name, how, Scenario::threads, [](world& os) -> std::shared_ptr<any_scenario> {
      if constexpr (requires { Scenario::set_up(os); }) Scenario::set_up(os);
      return make_unwatched<adapter>();
    });
  }

  [[nodiscard]] int exit_status() const { return checked_ > 0 ? 0 : 1; }

 private:
  void explore(const std::string& name, search how, int threads, maker make);

  std::string_view filter_;
  int checked_ = 0;
};

}  // namespace model
