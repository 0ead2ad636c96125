// Memory, allocations, and how the time of a call grows with its keys.
#include <deque>
#include <holdfast/lock_monitor.hpp>
#include <memory>
#include <numeric>
#include <string>
#include <support/allocations.hpp>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

template <class Pool>
void measure_fixed_list(benchmark::State& state) {
  const auto pool = std::make_unique<Pool>();
  std::size_t allocations = 0;
  for (auto _ : state) {
    allocations += support::allocations_in([&] { const auto guard = pool->lock(1, 2, 3, 4, 5, 6, 7, 8); });
  }
  state.counters["allocations"] = static_cast<double>(allocations);
  state.counters["pool bytes"] = sizeof(Pool);
  state.counters["guard bytes"] = sizeof(typename Pool::guard);
}

template <class Pool>
void measure_range(benchmark::State& state, int count) {
  const auto pool = std::make_unique<Pool>();
  std::vector<int> keys(static_cast<std::size_t>(count));
  std::iota(keys.begin(), keys.end(), 0);
  for (auto _ : state) {
    const clock::time_point start = clock::now();
    pool->lock(holdfast::each(keys)).unlock();
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / count);
  }
}

// `work(count)` is timed at `usual` and at ten times that, and the time is divided by the count.
template <class Work>
void add_growth(const std::string& workload, int usual, Work work) {
  for (const int count : {usual, 10 * usual}) {
    const auto measure = [=](benchmark::State& state) {
      for (auto _ : state) {
        const clock::time_point start = clock::now();
        work(count);
        state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / count);
      }
    };
    add_self_timed(workload, std::to_string(count) + " of them", measure, 3);
  }
}

template <class Pool>
void extend_key_by_key(int count) {
  const auto pool = std::make_unique<Pool>();
  auto guard = pool->lock(-1);
  for (int key = 0; key < count; ++key) benchmark::DoNotOptimize(guard.extend(key));
}

void share_a_root(int count) {
  const auto pool = std::make_unique<holdfast::keyed_mutex<int>>();
  std::deque<holdfast::keyed_mutex<int>::guard> guards;
  for (int key = 0; key < count; ++key) guards.push_back(pool->lock(holdfast::shared(-1), key));
}

// Half of the pools are locked before the hub, and half after it.
void surround_a_hub(int count) {
  using pool = holdfast::striped_mutex<1>;
  holdfast::lock_monitor monitor;
  const holdfast::pool_options options{.monitor = &monitor};
  pool hub{options};
  std::deque<pool> others;
  for (int index = 0; index < count; ++index) {
    pool& other = others.emplace_back(options);
    const auto outer = (index % 2 == 0 ? hub : other).lock(0);
    const auto inner = (index % 2 == 0 ? other : hub).lock(0);
  }
}

// Another thread holds `count` keys, and gives one of them up when the extending guard has released its own.
void measure_contended_extend(benchmark::State& state, int count) {
  const auto pool = std::make_unique<holdfast::keyed_mutex<int>>();
  std::vector<int> keys(static_cast<std::size_t>(count));
  std::iota(keys.begin(), keys.end(), 0);
  for (auto _ : state) {
    auto guard = pool->lock(-1);
    support::latch held;
    support::latch timed;
    const support::joining_thread other{[&] {
      const auto unrelated = pool->lock(holdfast::each(keys));
      auto wanted = pool->lock(-2);
      held.count_down();
      support::wait_until([&] { return pool->try_lock(-1).owns_lock(); });
      wanted.unlock();
      timed.wait();
    }};
    held.wait();
    const clock::time_point start = clock::now();
    if (guard.extend(-2)) state.SkipWithError("the extend was not contended");
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count());
    timed.count_down();
  }
}

template <class Pool>
void add(const std::string& contender) {
  benchmark::RegisterBenchmark(("lock a fixed list of 8 keys/" + contender).c_str(), measure_fixed_list<Pool>);
  for (const int count : {100'000, 1'000'000}) {
    add_self_timed(
        "lock a range of " + std::to_string(count) + " keys, per key", contender,
        [count](benchmark::State& state) { measure_range<Pool>(state, count); }, 3);
  }
}

const bool registered = [] {
  add<holdfast::striped_mutex<>>("holdfast");
  add<holdfast::keyed_mutex<int>>("holdfast keyed");
  add_growth("extend key by key, per key", 10'000, extend_key_by_key<holdfast::striped_mutex<>>);
  add_growth("extend a keyed guard key by key, per key", 10'000, extend_key_by_key<holdfast::keyed_mutex<int>>);
  add_growth("keyed guards that share a root key, per guard", 2'000, share_a_root);
  add_growth("monitored pools around a hub, per pool", 500, surround_a_hub);
  for (const int count : {50'000, 500'000}) {
    add_self_timed(
        "a contended extend beside unrelated keys", std::to_string(count) + " of them",
        [count](benchmark::State& state) { measure_contended_extend(state, count); }, 3);
  }
  return true;
}();

}  // namespace
}  // namespace bench
