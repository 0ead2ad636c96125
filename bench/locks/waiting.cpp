// How long a call waits.
#include <algorithm>
#include <memory>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

double microseconds(clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

// A wait includes time spent descheduled, which dominates when threads outnumber cores.
template <class Pool>
void measure_waits(benchmark::State& state, int threads) {
  const auto pool = std::make_unique<Pool>();
  struct alignas(64) samples {
    std::vector<clock::duration> waits;
  };
  std::vector<samples> per_thread(static_cast<std::size_t>(threads));
  measure_throughput(state, threads, [&](int thread) {
    auto& waits = per_thread[static_cast<std::size_t>(thread)].waits;
    waits.reserve(100'000);
    return [&pool, &waits, stream = key_stream{spread::four_hot, thread}](std::size_t step) {
      const clock::time_point asked = clock::now();
      pool->with(stream.at<2>(step), [&] {
        waits.push_back(clock::now() - asked);
        one_microsecond{}();
      });
    };
  });
  std::vector<clock::duration> all;
  for (const samples& each : per_thread) all.insert(all.end(), each.waits.begin(), each.waits.end());
  std::sort(all.begin(), all.end());
  state.counters["median us"] = microseconds(all[all.size() / 2]);
  state.counters["99.9% us"] = microseconds(all[all.size() * 999 / 1000]);
  state.counters["worst us"] = microseconds(all.back());
}

// The holder keeps the key for 100 us at a time and takes it again at once. It stops after 100 ms.
template <class Pool>
void measure_wait_behind_a_hog(benchmark::State& state) {
  const auto pool = std::make_unique<Pool>();
  const key_set<1> key = key_stream{spread::uniform, 0}.at<1>(0);
  for (auto _ : state) {
    support::latch held;
    support::latch entered;
    const support::joining_thread hog{[&] {
      for (int round = 0; round < 1000 && !entered.try_wait(); ++round) {
        pool->with(key, [&] {
          held.count_down();
          for (int step = 0; step < 100; ++step) one_microsecond{}();
        });
      }
    }};
    held.wait();
    const clock::time_point asked = clock::now();
    pool->with(key, [&] {
      state.SetIterationTime(microseconds(clock::now() - asked) / 1e6);
      entered.count_down();
    });
  }
}

// Two threads keep one key each busy, 100 us at a time, and a third wants both. They stop after 100 ms.
template <class Pool>
void measure_wait_for_two_busy_keys(benchmark::State& state) {
  const auto pool = std::make_unique<Pool>();
  const key_set<2> both = key_stream{spread::uniform, 0}.at<2>(0);
  for (auto _ : state) {
    support::latch held{2};
    support::latch entered;
    const auto keep_busy = [&](object* key) {
      for (int round = 0; round < 1000 && !entered.try_wait(); ++round) {
        pool->with(key_set<1>{key}, [&] {
          if (round == 0) held.count_down();
          busy_for<100'000>{}();
        });
      }
    };
    const support::joining_thread first{keep_busy, both[0]};
    const support::joining_thread second{keep_busy, both[1]};
    held.wait();
    const clock::time_point asked = clock::now();
    pool->with(both, [&] {
      state.SetIterationTime(microseconds(clock::now() - asked) / 1e6);
      entered.count_down();
    });
  }
}

const bool registered = [] {
  for_each_sleeping_pool([]<class Pool>(const std::string& contender, type<Pool>) {
    add_self_timed(
        "waiting time, 2 of 4 hot keys, 1 us held, 8 threads", contender,
        [](benchmark::State& state) { measure_waits<Pool>(state, 8); }, 5);
    add_self_timed("wait behind a holder that relocks at once", contender, measure_wait_behind_a_hog<Pool>, 5);
    add_self_timed("wait for two keys that others keep busy", contender, measure_wait_for_two_busy_keys<Pool>, 5);
  });
  return true;
}();

}  // namespace
}  // namespace bench
