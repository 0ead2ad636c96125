// The tables that end a run.
#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include "results.hpp"

namespace bench {
namespace {

struct target {
  std::string workload;
  std::vector<std::string> rivals;  // The fastest of those present counts.
  double ratio;
  std::string contender = "holdfast";
};

std::vector<target> targets() {
  const std::vector<std::string> sleeping{"std::mutex", "std::scoped_lock", "absl::Mutex",       "nsync_mu",
                                          "tbb::mutex", "OpenCV",           "folly::SharedMutex"};
  const std::vector<std::string> shared{"std::shared_mutex", "absl::Mutex", "nsync_mu", "tbb::rw_mutex",
                                        "folly::SharedMutex"};
  const std::string busy = "lock 2 keys, 4 hot keys, 8 threads, every core kept busy";
  std::vector<target> all{
      {"lock 1 key, uniform, 1 thread", sleeping, 1.4},
      {"lock 2 keys, uniform, 1 thread", sleeping, 1.4},
      {"lock 3 keys, uniform, 1 thread", sleeping, 1.4},
      {"lock 16 keys, uniform, 1 thread", sleeping, 1.4},
      {"lock 1 key, uniform, 8 threads", sleeping, 1.05},
      {"lock 2 keys, uniform, 8 threads", sleeping, 1.3},
      {"lock 3 keys, uniform, 8 threads", sleeping, 1.3},
      {"lock 16 keys, uniform, 8 threads", sleeping, 1.05},
      {"lock 2 texts of 20 bytes, 1 thread", sleeping, 1.2},
      {"lock 2 keys, 4 hot keys, 8 threads", sleeping, 1.4},
      {"lock 2 keys, skewed, 32 threads", sleeping, 1},
      {"95% shared locks, uniform, 1 thread", shared, 1.3},
      {"95% shared locks, uniform, 8 threads", shared, 1},
      {"95% shared locks, 4 hot keys, 8 threads", shared, 1},
      {"lock 2 keys, uniform, 1 thread", {"std::scoped_lock"}, 1.1, "holdfast keyed"},
      {"lock 2 keys, skewed, 32 threads", {"holdfast"}, 0.5, "holdfast keyed"},
      {"pairs of 5 exact keys, 20 us held, 16 threads", {"holdfast"}, 0.5, "a tenth of them nested"},
      {"a pair in a function, 1 thread", {"holdfast"}, 1 / 1.5, "in another module"},
      {busy, {"std::mutex"}, 2.0 / 3},
      {busy, {"std::mutex"}, 2.0 / 3, "holdfast keyed"},
  };
  for (const char* form : {"with a time-out", "moved into a member", "under another pool"}) {
    all.push_back({"forms of a pair, 1 thread", {"holdfast"}, 1 / 1.5, form});
  }
  for (const std::string ours : {"holdfast", "holdfast keyed", "holdfast::mutex", "holdfast::shared_mutex"}) {
    all.push_back({"all through after a release, 200 threads", {"std::mutex"}, 0.5, ours});
    all.push_back({"all through after a release, 1000 threads", {"std::mutex"}, 0.5, ours});
    all.push_back({"one hot key, 0.2 us held, 64 threads", {"std::mutex"}, 0.9, ours});
    all.push_back({"one hot key, 5 us held, 64 threads", {"std::mutex"}, 0.9, ours});
  }
  const target others[] = {
      {"lookup while a plugin reloads", {"holdfast with no reloads"}, 0.95, "holdfast during a slow start-up"},
      {"monitored pair, 1 thread", {"no monitor"}, 0.4},
      {"monitored pair, 2 threads", {"no monitor"}, 0.4},
      {"monitored keyed pair, 1 thread", {"no monitor"}, 0.4},
      {"monitored keyed pair, 2 threads", {"no monitor"}, 0.4},
      {"monitored pair of texts, 1 thread", {"no monitor"}, 0.4},
      {"monitored pair of texts, 2 threads", {"no monitor"}, 0.4},
      {"locked(a, b), 1 thread", {"lock(&a, &b)"}, 0.95},
      {"forms of a pair, 1 thread", {"holdfast"}, 1 / 1.1, "on a run-time stripe count"},
      {"hand a turn back and forth, 2 threads", {"std::condition_variable"}, 1},
      {"hand a turn back and forth, 2 threads", {"std::condition_variable"}, 1, "holdfast keyed"},
      {"notify_one of a task", {"100 waiters on other keys"}, 0.5, "100000 waiters on other keys"},
      {"notify_one of a key with no waiter", {"100 waiters on other keys"}, 0.5, "100000 waiters on other keys"},
      {"await 2 free keys, 1 thread", {"keyed_mutex"}, 0.6},
      {"await 2 free keys, 2 threads", {"keyed_mutex"}, 0.6},
      {"await 2 free keys, 1 thread", {"folly::coro::Mutex in a map"}, 1},
      {"transfers on Asio, 1 thread", {"a strand for each account"}, 2},
      {"transfers on Asio, 2 threads", {"a strand for each account"}, 2},
      {"await one key, per waiter", {"10000 waiters"}, 1.0 / 3, "1000000 waiters"},
      {"await a key each, per waiter", {"10000 waiters"}, 1.0 / 3, "1000000 waiters"},
      {"load 100 plugins", {"copying and opening them bare"}, 1 / 1.5},
      {"load 1000 plugins", {"copying and opening them bare"}, 1 / 1.5},
      {"sync 100 unchanged plugins", {"listing with a stat of each"}, 0.5},
      {"sync 1000 unchanged plugins", {"listing with a stat of each"}, 0.5},
      {"cell read, 1 thread", {"folly hazard_pointer", "folly RCU", "liburcu"}, 2},
      {"cell read, 1 thread", {"std::atomic<std::shared_ptr>"}, 5},
      {"cell read, 2 threads", {"std::atomic<std::shared_ptr>"}, 50},
      {"registry lookup, 1000 ids, exact, 2 threads", {"std::mutex, std::unordered_map"}, 5},
      {"registry lookup, 700 names alone", {"F14FastMap", "Boost flat map"}, 1},
      {"registry create by a name of 21 bytes among 700", {"std::shared_mutex, 1 thread"}, 0.95, "holdfast, 1 thread"},
      {"registry create by a name of 21 bytes among 700", {"std::shared_mutex, 2 threads"}, 3, "holdfast, 2 threads"},
      {"registry create of one hot entry", {"holdfast, 1 thread"}, 1.6, "holdfast, 2 threads"},
      {"registry create of one hot entry", {"std::shared_mutex, 2 threads"}, 3, "holdfast, 2 threads"},
      {"registry write, 1000 entries", {"copying std::unordered_map"}, 20},
  };
  const std::vector<std::string> flat_maps{"Boost flat map, key in parts", "Boost flat map, joined key",
                                           "F14FastMap, key in parts", "F14FastMap, joined key"};
  for (const std::string wanted : {" ids, exact", " ids, newest"}) {
    for (const char* lookups : {"registry lookup, 1000", "registry lookup, 3000"}) {
      all.push_back({lookups + wanted, flat_maps, wanted == " ids, exact" ? 1.1 : 1.2});
      all.push_back({lookups + wanted, {"holdfast"}, 0.5, "holdfast, through an overlay"});
    }
    all.push_back({"registry lookup, 100000" + wanted + ", warmed", flat_maps, 0.8});
  }
  all.insert(all.end(), std::begin(others), std::end(others));
  return all;
}

std::string readable_time(double nanoseconds) {
  const char* unit = "ns";
  for (const char* larger : {"us", "ms", "s"}) {
    if (nanoseconds < 1000) break;
    nanoseconds /= 1000;
    unit = larger;
  }
  char text[32];
  std::snprintf(text, sizeof text, "%.3g %s", nanoseconds, unit);
  return text;
}

void print_row(const samples& row, const samples* ours) {
  std::printf("  %-36s %9s +-%3.0f%%", row.contender.c_str(), readable_time(row.median()).c_str(), 100 * row.spread());
  if (ours != nullptr && ours != &row) {
    std::printf(" %8.2fx", quantile(ratios(row, *ours), 0.5));
  } else {
    std::printf("%10s", "");
  }
  for (const auto& [name, values] : row.counters) std::printf("  %s: %.5g", name.c_str(), quantile(values, 0.5));
  std::printf("\n");
}

}  // namespace

void print_workloads(const results& all) {
  std::printf("\nMedian time, half the interquartile range, and the time as a multiple of holdfast's.\n");
  std::set<std::string> printed;
  for (const samples& first : all) {
    if (!printed.insert(first.workload).second) continue;
    std::printf("\n%s\n", first.workload.c_str());
    for (const samples& row : all) {
      if (row.workload == first.workload) print_row(row, all.of(row.workload, "holdfast"));
    }
  }
}

void print_targets(const results& all) {
  std::printf(
      "\nA speed-up is the median of the rounds' ratios. It is undecided if their quartiles enclose the target.\n");
  std::printf("\n%-66s %-36s %8s %15s %7s\n", "Work", "Against", "Speed-up", "Quartiles", "Target");
  for (const target& goal : targets()) {
    const samples* const ours = all.of(goal.workload, goal.contender);
    if (ours == nullptr) continue;
    const samples* fastest = nullptr;
    for (const std::string& name : goal.rivals) {
      const samples* const rival = all.of(goal.workload, name);
      if (rival != nullptr && (fastest == nullptr || rival->median() < fastest->median())) fastest = rival;
    }
    const std::string work = goal.workload + (goal.contender == "holdfast" ? "" : " (" + goal.contender + ")");
    if (fastest == nullptr) {
      std::printf("%-66s %-36s  not run\n", work.c_str(), goal.rivals.front().c_str());
      continue;
    }
    const std::vector<double> rounds = ratios(*fastest, *ours);
    const double lower = quantile(rounds, 0.25);
    const double upper = quantile(rounds, 0.75);
    const char* const verdict = lower >= goal.ratio ? "met" : upper < goal.ratio ? "MISSED" : "undecided";
    const std::string against = fastest->contender + (goal.rivals.size() > 1 ? " (fastest)" : "");
    std::printf("%-66s %-36s %7.2fx %6.2f to %5.2f %6.2fx  %s\n", work.c_str(), against.c_str(), quantile(rounds, 0.5),
                lower, upper, goal.ratio, verdict);
  }
  for (const samples& row : all) {
    if (!row.workload.starts_with("CPU time a second") || !row.contender.starts_with("holdfast")) continue;
    const double percent = row.median() / 1e7;
    std::printf("%-66s %-36s %7.2f%% %22.2f%%  %s\n", row.workload.c_str(), row.contender.c_str(), percent, 1.0,
                percent < 1 ? "met" : "MISSED");
  }
}

}  // namespace bench
