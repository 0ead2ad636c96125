// The asynchronous pool without an executor: a request that is granted at once, and very long queues.
#include <coroutine>
#include <deque>
#include <exception>
#include <holdfast/async_keyed_mutex.hpp>
#include <locks/workload.hpp>
#include <memory>
#include <numeric>
#include <string>
#include <support/allocations.hpp>
#include <unordered_map>
#include <vector>

#if HOLDFAST_BENCH_FOLLY
#include <folly/coro/Mutex.h>
#include <folly/executors/InlineExecutor.h>
#endif

namespace bench {
namespace {

// It starts at once, and frees itself when it ends.
struct detached {
  struct promise_type {
    detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

// Each contender locks and unlocks `steps` random pairs, none of which has to wait: each thread has keys of its own.
struct holdfast_pairs {
  detached run(key_stream stream, std::size_t steps) {
    for (std::size_t step = 0; step < steps; ++step) {
      const key_set<2> keys = stream.at<2>(step);
      const auto guard = co_await pool.lock(keys[0], keys[1]);
      no_work{}();
    }
  }
  holdfast::async_keyed_mutex<> pool;
};

template <class Pool>
struct blocking_pairs {
  void run(key_stream stream, std::size_t steps) {
    for (std::size_t step = 0; step < steps; ++step) pool.with(stream.template at<2>(step), no_work{});
  }
  Pool pool;
};

#if HOLDFAST_BENCH_FOLLY
// The map keeps a mutex for every key that it has seen, which spares it the work of erasing idle ones.
struct folly_pairs {
  detached run(key_stream stream, std::size_t steps) {
    const auto executor = folly::getKeepAliveToken(folly::InlineExecutor::instance());
    for (std::size_t step = 0; step < steps; ++step) {
      const key_set<2> keys = stream.at<2>(step);
      std::unique_lock map_guard{map_mutex};
      folly::coro::Mutex& first = mutexes[std::min(keys[0], keys[1])];
      folly::coro::Mutex& second = mutexes[std::max(keys[0], keys[1])];
      map_guard.unlock();
      co_await first.co_lock().viaIfAsync(executor.copy());
      if (&second != &first) co_await second.co_lock().viaIfAsync(executor.copy());
      no_work{}();
      if (&second != &first) second.unlock();
      first.unlock();
    }
  }
  std::mutex map_mutex;
  std::unordered_map<object*, folly::coro::Mutex> mutexes;
};
#endif

template <class Contender>
void measure_pairs(benchmark::State& state, int threads) {
  const std::size_t steps = threads == 1 ? 200'000 : 1'000'000;
  const auto contender = std::make_unique<Contender>();
  const auto warm_up = [&] { contender->run(key_stream{spread::uniform, 0}, 50'000); };
  warm_up();
  state.counters["allocations a pair"] = static_cast<double>(support::allocations_in(warm_up)) / 50'000;
  for (auto _ : state) {
    const clock::time_point start = clock::now();
    support::run_threads(
        threads, [&](int thread) { contender->run(key_stream{spread::uniform, thread}.with_keys_of(thread), steps); });
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / static_cast<double>(steps) /
                           threads);
  }
}

template <class Contender>
void add_pairs(const char* contender, int threads) {
  add_self_timed(with_threads("await 2 free keys", threads), contender,
                 [threads](benchmark::State& state) { measure_pairs<Contender>(state, threads); });
}

// Each of the readers of one key adds a key of its own.
void measure_extending_readers(benchmark::State& state, int readers) {
  const auto pool = std::make_unique<holdfast::async_keyed_mutex<int>>();
  for (auto _ : state) {
    std::deque<holdfast::async_keyed_mutex<int>::guard> guards;
    for (int index = 0; index < readers; ++index) guards.push_back(pool->try_lock_shared(-1));
    const clock::time_point start = clock::now();
    int key = 0;
    for (auto& guard : guards) benchmark::DoNotOptimize(guard.extend(holdfast::shared(-1), ++key).wait());
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / readers);
  }
}

detached enter(holdfast::async_keyed_mutex<int>& pool, int key, int& entered, const void*& stack) {
  const auto guard = co_await pool.lock(key);
  ++entered;
  stack = __builtin_frame_address(0);
}

// The time covers holding the keys, starting each coroutine, and letting them all through.
void measure_queue(benchmark::State& state, int waiters, bool on_one_key) {
  std::vector<int> keys(static_cast<std::size_t>(on_one_key ? 1 : waiters));
  std::iota(keys.begin(), keys.end(), 0);
  for (auto _ : state) {
    holdfast::async_keyed_mutex<int> pool;
    int entered = 0;
    const void* first_stack = nullptr;
    const void* last_stack = nullptr;
    const support::allocation_totals before = support::allocations_so_far();
    const clock::time_point start = clock::now();
    auto held = pool.try_lock(holdfast::each(keys));
    for (int index = 0; index < waiters; ++index)
      enter(pool, on_one_key ? 0 : index, entered, index == 0 ? first_stack : last_stack);
    held.unlock();
    const double seconds = std::chrono::duration<double>(clock::now() - start).count();
    const support::allocation_totals after = support::allocations_so_far();
    state.SetIterationTime(seconds / waiters);
    if (entered != waiters) state.SkipWithError("not every waiter entered");
    state.counters["blocks kept"] = static_cast<double>(after.calls - before.calls - (after.frees - before.frees));
    state.counters["stack growth"] =
        static_cast<double>(static_cast<const char*>(first_stack) - static_cast<const char*>(last_stack));
  }
}

const bool registered = [] {
  for (const int threads : {1, 2}) {
    add_pairs<holdfast_pairs>("holdfast", threads);
    add_pairs<blocking_pairs<holdfast_pool<holdfast::keyed_mutex<>>>>("keyed_mutex", threads);
    add_pairs<blocking_pairs<scoped_lock_pool>>("std::scoped_lock", threads);
#if HOLDFAST_BENCH_FOLLY
    add_pairs<folly_pairs>("folly::coro::Mutex in a map", threads);
#endif
  }
  for (const int readers : {3'000, 30'000}) {
    add_self_timed(
        "readers of one key each extend, per reader", std::to_string(readers) + " readers",
        [readers](benchmark::State& state) { measure_extending_readers(state, readers); }, 3);
  }
  for (const bool on_one_key : {true, false}) {
    for (const int waiters : {10'000, 1'000'000}) {
      add_self_timed(
          on_one_key ? "await one key, per waiter" : "await a key each, per waiter",
          std::to_string(waiters) + " waiters",
          [=](benchmark::State& state) { measure_queue(state, waiters, on_one_key); }, waiters > 10'000 ? 3 : 9);
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench
