// Times work on several threads by the wall clock.
//
// Google Benchmark's own threads each start a clock when they first run and stop it when they finish. With more
// threads than cores that leaves out the time they spend waiting, and rewards a lock for being unfair.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <string>
#include <support/threads.hpp>
#include <thread>
#include <vector>

#include "rounds.hpp"

namespace bench {

using clock = std::chrono::steady_clock;

// These and, on a machine with more than two cores, the powers of two up to its number of cores, and that number.
inline std::vector<int> thread_counts(std::vector<int> counts = {1, 2, 8}) {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  for (int count = 2; cores > 2 && count < 2 * cores; count *= 2) counts.push_back((std::min)(count, cores));
  std::sort(counts.begin(), counts.end());
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

inline std::string with_threads(const std::string& workload, int threads) {
  return workload + ", " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

// Each thread calls `make_step(thread)` once, and then its result with 0, 1, 2 ... for some milliseconds. The time
// reported is the wall time divided by the steps of all threads.
template <class MakeStep>
void measure_throughput(benchmark::State& state, int threads, MakeStep make_step,
                        std::chrono::milliseconds length = {}) {
  if (length.count() == 0) length = std::chrono::milliseconds{threads == 1 ? 20 : 100};
  constexpr std::size_t steps_between_checks = 64;
  for (auto _ : state) {
    support::latch ready{threads};
    support::latch started;
    support::latch finished{threads};
    alignas(64) std::atomic<bool> stop{false};
    alignas(64) std::atomic<std::size_t> total{0};
    std::vector<support::joining_thread> workers;
    workers.reserve(static_cast<std::size_t>(threads));
    for (int thread = 0; thread < threads; ++thread) {
      workers.emplace_back([&, thread] {
        auto step = make_step(thread);
        ready.count_down();
        started.wait();
        std::size_t done = 0;
        do {
          for (const std::size_t end = done + steps_between_checks; done != end; ++done) step(done);
        } while (!stop.load(std::memory_order_relaxed));
        total += done;
        finished.count_down();
      });
    }
    ready.wait();
    const clock::time_point start = clock::now();
    started.count_down();
    std::this_thread::sleep_for(length);
    stop = true;
    finished.wait();
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / static_cast<double>(total));
  }
}

}  // namespace bench
