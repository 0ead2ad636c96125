// Many threads on few keys: what they cost while they are blocked, how soon they get through, and their throughput.
#include <ctime>
#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

// Holds `keys`, blocks `threads` threads on them in turn, calls `meanwhile`, and releases. Gives the time from that
// release until the last thread has been through. The threads end only afterwards, since ending one takes far longer.
template <class Pool, std::size_t Count>
clock::duration block_and_release(const key_set<Count>& keys, int threads, auto meanwhile) {
  const auto pool = std::make_unique<Pool>();
  std::atomic<int> arrived{0};
  std::atomic<int> passed{0};
  std::atomic<clock::time_point> last_passed{};
  clock::time_point released;
  std::shared_mutex exit;
  std::vector<support::joining_thread> waiters;
  const std::lock_guard exit_closed{exit};
  pool->with(keys, [&] {
    for (int thread = 0; thread < threads; ++thread) {
      waiters.emplace_back([&, thread] {
        ++arrived;
        pool->with(key_set<1>{keys[static_cast<std::size_t>(thread) % Count]}, no_work{});
        if (++passed == threads) last_passed = clock::now();
        const std::shared_lock leaving{exit};
      });
    }
    while (arrived < threads) std::this_thread::sleep_for(1ms);
    meanwhile();
    released = clock::now();
  });
  while (last_passed.load() == clock::time_point{}) std::this_thread::sleep_for(2ms);
  return last_passed.load() - released;
}

template <std::size_t Count>
key_set<Count> distinct_keys() {
  static std::vector<object> objects(Count);
  key_set<Count> keys;
  for (std::size_t index = 0; index < Count; ++index) keys[index] = &objects[index];
  return keys;
}

// The time reported is the process's CPU time during the second second that the threads are blocked.
template <class Pool, std::size_t Count>
void measure_blocked_cost(benchmark::State& state) {
  for (auto _ : state) {
    block_and_release<Pool>(distinct_keys<Count>(), 200, [&] {
      std::this_thread::sleep_for(1s);
      const std::clock_t before = std::clock();
      std::this_thread::sleep_for(1s);
      const double share = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
      state.SetIterationTime(share);
      state.counters["% of a core"] = 100 * share;
    });
  }
}

template <class Pool>
void measure_drain(benchmark::State& state, int threads) {
  for (auto _ : state) {
    const auto time = block_and_release<Pool>(distinct_keys<1>(), threads, [] { std::this_thread::sleep_for(50ms); });
    state.SetIterationTime(std::chrono::duration<double>(time).count());
  }
}

// It runs for long enough that all the threads have had a core, and the queue has reached its full length.
template <class Pool, class Work>
void measure_hot_key(benchmark::State& state) {
  const auto pool = std::make_unique<Pool>();
  const auto make_step = [&pool = *pool](int /*thread*/) {
    return [&pool, key = distinct_keys<1>()](std::size_t /*step*/) { pool.with(key, Work{}); };
  };
  measure_throughput(state, 64, make_step, 150ms);
}

template <class Pool>
void add(const std::string& contender) {
  add_self_timed("CPU time a second, 200 threads blocked on one key", contender, measure_blocked_cost<Pool, 1>, 1);
  add_self_timed("CPU time a second, 200 threads blocked on a key each", contender, measure_blocked_cost<Pool, 200>, 1);
  for (const int threads : {200, 1000}) {
    add_self_timed(
        with_threads("all through after a release", threads), contender,
        [threads](benchmark::State& state) { measure_drain<Pool>(state, threads); }, 5);
  }
  add_self_timed("one hot key, 0.2 us held, 64 threads", contender, measure_hot_key<Pool, busy_for<200>>, 7);
  add_self_timed("one hot key, 5 us held, 64 threads", contender, measure_hot_key<Pool, busy_for<5000>>, 7);
}

const bool registered = [] {
  add<holdfast_pool<holdfast::striped_mutex<>>>("holdfast");
  add<holdfast_pool<holdfast::keyed_mutex<>>>("holdfast keyed");
  add<pool_of<holdfast::mutex>>("holdfast::mutex");
  add<pool_of<holdfast::shared_mutex>>("holdfast::shared_mutex");
  add<pool_of<std::mutex>>("std::mutex");
  return true;
}();

}  // namespace
}  // namespace bench
