// Waiting on a key.
#include <condition_variable>
#include <deque>
#include <holdfast/async_keyed_mutex.hpp>
#include <memory>
#include <mutex>
#include <string>

#include "workload.hpp"

namespace bench {
namespace {

template <class Pool>
struct turns_on_a_key {
  void take_turn(int self) {
    auto guard = pool.lock(&turn);
    guard.wait([&] { return turn == self; });
    turn = 1 - self;
    pool.notify_one(&turn);
  }
  Pool pool;
  int turn = 0;
};

struct turns_on_a_variable {
  void take_turn(int self) {
    std::unique_lock guard{mutex};
    changed.wait(guard, [&] { return turn == self; });
    turn = 1 - self;
    changed.notify_one();
  }
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
};

template <class Turns>
void measure_turns(benchmark::State& state) {
  constexpr int rounds = 5000;
  const auto turns = std::make_unique<Turns>();
  for (auto _ : state) {
    const clock::time_point start = clock::now();
    support::run_threads(2, [&](int self) {
      for (int round = 0; round < rounds; ++round) turns->take_turn(self);
    });
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / (2 * rounds));
  }
}

// Each of the others waits on a key of its own. With `wakes_one`, a waiter on the notified key locks it, tests its
// predicate and waits again. Otherwise the notified keys have no waiter.
void measure_notify(benchmark::State& state, int others, bool wakes_one) {
  using pool_type = holdfast::async_keyed_mutex<int>;
  const auto pool = std::make_unique<pool_type>();
  std::deque<pool_type::guard> guards;
  bool is_over = false;
  const int first_key = wakes_one ? -1 : 0;
  for (int key = first_key; key < others; ++key) {
    guards.emplace_back(pool->try_lock(key)).wait([&] { return is_over; }).then([](bool /*came_true*/) {});
  }
  measure_throughput(state, 1, [&](int /*thread*/) {
    return [&](std::size_t step) { pool->notify_one(wakes_one ? -1 : -1 - static_cast<int>(step % 1024)); };
  });
  is_over = true;
  for (int key = first_key; key < others; ++key) pool->notify_all(key);
}

const bool registered = [] {
  const std::string turns = "hand a turn back and forth, 2 threads";
  add_self_timed(turns, "holdfast", measure_turns<turns_on_a_key<holdfast::striped_mutex<>>>);
  add_self_timed(turns, "holdfast keyed", measure_turns<turns_on_a_key<holdfast::keyed_mutex<>>>);
  add_self_timed(turns, "std::condition_variable", measure_turns<turns_on_a_variable>);
  for (const bool wakes_one : {true, false}) {
    for (const int others : {0, 100, 100'000}) {
      add_self_timed(
          wakes_one ? "notify_one of a task" : "notify_one of a key with no waiter",
          std::to_string(others) + " waiters on other keys",
          [=](benchmark::State& state) { measure_notify(state, others, wakes_one); }, 5);
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench
