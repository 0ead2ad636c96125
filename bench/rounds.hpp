// Runs the contenders of a workload one after another, in rounds.
//
// On a shared machine the cost of moving a cache line changes severalfold from minute to minute, but little from one
// tenth of a second to the next. So a ratio is taken within each round, and the rounds are spread over the whole run.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace bench {

struct contender_in_rounds {
  std::function<void()> register_once;
  int rounds;
};

inline std::vector<std::pair<std::string, std::vector<contender_in_rounds>>>& workloads_in_rounds() {
  static std::vector<std::pair<std::string, std::vector<contender_in_rounds>>> all;
  return all;
}

// `configure` is given each round's benchmark.
template <class Run, class Configure>
void add_in_rounds(const std::string& workload, const std::string& contender, Run run, int rounds,
                   Configure configure) {
  auto& all = workloads_in_rounds();
  auto found = std::find_if(all.begin(), all.end(), [&](const auto& each) { return each.first == workload; });
  if (found == all.end()) found = all.insert(found, {workload, {}});
  const std::string name = workload + "/" + contender;
  found->second.push_back(
      {[=] { configure(*benchmark::RegisterBenchmark(name.c_str(), run)->Repetitions(1)); }, rounds});
}

// For a `run(state)` that Google Benchmark times. With no `iterations`, it also chooses how many.
template <class Run>
void add_timed(const std::string& workload, const std::string& contender, Run run, int iterations = 0) {
  add_in_rounds(workload, contender, std::move(run), 7, [iterations](auto& round) {
    if (iterations != 0) round.Iterations(iterations);
  });
}

// For a `run(state)` that sets its own time, as measure_throughput does.
template <class Run>
void add_self_timed(const std::string& workload, const std::string& contender, Run run, int rounds = 9) {
  add_in_rounds(workload, contender, std::move(run), rounds, [](auto& round) { round.Iterations(1)->UseManualTime(); });
}

// Each round starts with the next contender, so that none always follows the same other.
inline void register_rounds(int most_rounds) {
  for (int round = 0, registered = 1; registered != 0 && round < most_rounds; ++round) {
    registered = 0;
    for (const auto& [workload, contenders] : workloads_in_rounds()) {
      for (std::size_t place = 0; place < contenders.size(); ++place) {
        const contender_in_rounds& next = contenders[(place + static_cast<std::size_t>(round)) % contenders.size()];
        if (round >= next.rounds) continue;
        next.register_once();
        ++registered;
      }
    }
  }
}

}  // namespace bench
