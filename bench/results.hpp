// The rounds of every benchmark, gathered by workload and contender.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace bench {

inline double quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return values[below] + (values[above] - values[below]) * (position - static_cast<double>(below));
}

struct samples {
  std::string workload;
  std::string contender;
  std::vector<double> nanoseconds;
  std::map<std::string, std::vector<double>> counters;

  [[nodiscard]] double median() const { return quantile(nanoseconds, 0.5); }
  // Half the distance between the quartiles, as a share of the median.
  [[nodiscard]] double spread() const {
    return (quantile(nanoseconds, 0.75) - quantile(nanoseconds, 0.25)) / 2 / median();
  }
};

// How many times as long `rival` took as `ours`, in each round that both ran.
inline std::vector<double> ratios(const samples& rival, const samples& ours) {
  std::vector<double> each(std::min(rival.nanoseconds.size(), ours.nanoseconds.size()));
  for (std::size_t round = 0; round < each.size(); ++round)
    each[round] = rival.nanoseconds[round] / ours.nanoseconds[round];
  return each;
}

// In the order of the first round.
struct results : std::vector<samples> {
  [[nodiscard]] const samples* of(const std::string& workload, const std::string& contender) const {
    for (const samples& each : *this) {
      if (each.workload == workload && each.contender == contender) return &each;
    }
    return nullptr;
  }

  samples& row(const std::string& workload, const std::string& contender) {
    const samples* const known = of(workload, contender);
    return known != nullptr ? begin()[known - data()] : emplace_back(samples{workload, contender, {}, {}});
  }
};

void print_workloads(const results& all);
void print_targets(const results& all);

}  // namespace bench
