// The scenarios that both kinds of pool must pass. A Kind has the type `pool`, `key(number)` and a helper, as
// `striped` in striped_model.cpp shows.
#pragma once

// clang-format off
#include "model.hpp"
// clang-format on

#include <holdfast/error.hpp>
#include <holdfast/keys.hpp>
#include <holdfast/pool_options.hpp>

namespace model {

using holdfast::shared;

void check_striped(runner& models);
void check_keyed(runner& models);

template <class Kind, int Threads, bool Reentrant = false>
struct pool_scenario {
  static constexpr int threads = Threads;
  pool_scenario() { world::current->unlocks_release_first = true; }

  static auto key(int number) { return Kind::key(number); }
  static void pass(std::chrono::nanoseconds time) { world::current->clock += time; }

  void meet() {
    ++arrived;
    wait_until([&] { return arrived == Threads; });
  }

  typename Kind::pool pool{holdfast::pool_options{.reentrant = Reentrant}};
  guarded data[3];
  int arrived = 0;
};

// A wake may take 1 ms, so waiters come to be preferred and calls to reserve their keys.
template <class Scenario>
struct with_slow_wakes : Scenario {
  static void set_up(world& os) { os.longest_wake = 1ms; }
};

template <class Kind, int Threads>
struct crossed_pairs : pool_scenario<Kind, Threads> {
  void run(int thread) {
    const int next = (thread + 1) % Threads;
    const auto guard = this->pool.lock(Kind::key(thread), Kind::key(next));
    this->data[thread].write();
    this->data[next].write();
  }
};

template <class Kind>
struct mixed_calls : pool_scenario<Kind, 3, true> {
  void run(int thread) {
    const auto a = Kind::key(0);
    const auto b = Kind::key(1);
    const auto c = Kind::key(2);
    if (thread == 0) {
      auto first = this->pool.lock(c, shared(b), Kind::key(5), a);
      const auto moved = std::move(first);
      this->data[0].write();
      this->data[1].read();
      this->data[2].write();
    } else if (thread == 1) {
      auto outer = this->pool.lock(shared(a), b, c);
      const auto inner = this->pool.lock(b);
      this->data[0].read();
      outer.unlock();
      this->data[1].write();
    } else if (const auto guard = this->pool.try_lock_for(time_limit(), shared(b), c)) {
      this->data[1].read();
      this->data[2].write();
    }
  }
};

// The holder keeps the key until the stopped call has returned, so only the request can end that call's sleep. A third
// thread, if there is one, waits beside it and must not be lost.
template <class Kind, int Threads, bool Preferred>
struct stop_ends_a_wait : pool_scenario<Kind, Threads> {
  void run(int thread) {
    if (thread != 0) take_turn(1);
    if (thread == 1) {
      if (const auto guard = this->pool.try_lock_until(std::stop_token{}, Kind::key(0))) {
        RL_ASSERT(Preferred);
        this->data[0].write();
      }
      returned = true;
      return;
    }
    auto guard = this->pool.lock(Kind::key(0));
    this->data[0].write();
    if (thread != 0) return;
    take_turn(Preferred ? 2 : 1);
    if (Preferred) Kind::pass_over_waiter(guard);
    world::current->request_stop();
    wait_until([&] { return returned; });
  }

  bool returned = false;
};

// The unlock may wake the very thread that is giving up.
template <class Kind>
struct stop_races_an_unlock : pool_scenario<Kind, 4> {
  enum { holder, stopped, behind, stopper };

  void run(int thread) {
    if (thread != holder) take_turn(thread);
    if (thread == stopper) return world::current->request_stop();
    const auto guard =
        thread == stopped ? this->pool.try_lock_until(std::stop_token{}, Kind::key(0)) : this->pool.lock(Kind::key(0));
    if (guard) this->data[0].write();
    if (thread == holder) take_turn(stopper);
  }
};

// Each thread holds the key that the other adds, so they cannot both keep theirs.
template <class Kind>
struct crossed_extends : pool_scenario<Kind, 2> {
  void run(int thread) {
    auto guard = this->pool.lock(Kind::key(thread));
    const int before = this->data[thread].read();
    this->meet();
    if (guard.extend(Kind::key(1 - thread))) RL_ASSERT(this->data[thread].read() == before);
    this->data[0].write();
    this->data[1].write();
  }
};

// The guard's keys move to the heap while another thread waits for one of them, and a third may hold a new one.
template <class Kind>
struct extend_grows_the_guard : pool_scenario<Kind, 3> {
  void run(int thread) {
    if (thread != 0) {
      const auto guard = this->pool.lock(Kind::key(thread));
      this->data[thread].write();
      return;
    }
    auto guard = this->pool.lock(Kind::key(0), Kind::key(1), Kind::key(3), Kind::key(4));
    const int before = this->data[1].read();
    if (guard.extend(Kind::key(2))) RL_ASSERT(this->data[1].read() == before);
    this->data[1].write();
    this->data[2].write();
  }
};

// A reader may read its key again, but is refused a write, whatever the other thread holds or awaits at that moment.
// The refused call leaves its other key free.
template <class Kind>
struct reentry_is_refused : pool_scenario<Kind, 2> {
  void run(int thread) {
    if (thread == 1) {
      static_cast<void>(this->pool.lock(shared(Kind::key(0)), Kind::key(1)));
      const auto guard = this->pool.lock(Kind::key(0));
      return this->data[0].write();
    }
    const auto reading = this->pool.lock_shared(Kind::key(0));
    RL_ASSERT(this->pool.lock_shared(Kind::key(0)).owns_lock());
    RL_ASSERT(!this->pool.try_lock(Kind::key(1), Kind::key(0)).owns_lock());
    bool raised = false;
    try {
      static_cast<void>(this->pool.lock(Kind::key(1), Kind::key(0)));
    } catch (const holdfast::error& error) {
      raised = std::string_view{error.what()}.find("not re-entrant") != std::string_view::npos;
    }
    RL_ASSERT(raised && !this->pool.holds(Kind::key(1)));
    this->data[0].read();
  }
};

template <class Kind>
void check_either_pool(runner& models, const std::string& kind) {
  const auto name = [&](const char* scenario) { return kind + ": " + scenario; };
  models.check<with_slow_wakes<crossed_pairs<Kind, 2>>>(name("crossed pairs"), {2, 10'000});
  models.check<with_slow_wakes<crossed_pairs<Kind, 3>>>(name("three pairs in a ring"), {0, 20'000});
  models.check<stop_ends_a_wait<Kind, 2, false>>(name("a stop races the sleep"), {2, 5'000});
  models.check<stop_ends_a_wait<Kind, 3, false>>(name("a stop beside another waiter"), {1, 10'000});
  models.check<stop_ends_a_wait<Kind, 3, true>>(name("a stop of a preferred waiter"), {0, 20'000});
  models.check<with_slow_wakes<stop_races_an_unlock<Kind>>>(name("a stop races an unlock"), {0, 20'000});
  models.check<with_slow_wakes<crossed_extends<Kind>>>(name("crossed extends"), {1, 10'000});
  models.check<extend_grows_the_guard<Kind>>(name("extend grows the guard"), {0, 10'000});
  models.check<with_slow_wakes<reentry_is_refused<Kind>>>(name("re-entry is refused"), {1, 5'000, false});
}

}  // namespace model
