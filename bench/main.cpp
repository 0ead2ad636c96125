// Runs every benchmark in rounds, and ends with tables of ratios. Google Benchmark's own flags
// work, such as --benchmark_filter. It fails only if a benchmark reports an error, never for a missed target.
#include <benchmark/benchmark.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "results.hpp"
#include "rounds.hpp"

namespace {

// Google Benchmark 1.8 renamed these members.
template <class Run>
const std::string* error_of(const Run& run) {
  if constexpr (requires { run.skipped; }) {
    return run.skipped ? &run.skip_message : nullptr;
  } else {
    return run.error_occurred ? &run.error_message : nullptr;
  }
}

struct collector : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const std::string& name = run.run_name.function_name;
      if (const std::string* const error = error_of(run)) {
        std::fprintf(stderr, "%s failed: %s\n", name.c_str(), error->c_str());
        failed = true;
      } else if (run.run_type == Run::RT_Iteration) {
        bench::samples& row = all.row(name.substr(0, name.find('/')), name.substr(name.find('/') + 1));
        row.nanoseconds.push_back(1e9 * run.real_accumulated_time / static_cast<double>(run.iterations));
        for (const auto& [counter, value] : run.counters) row.counters[counter].push_back(value);
      }
    }
  }

  bench::results all;
  bool failed = false;
};

}  // namespace

int main(int argc, char** argv) {
  // glibc skips atomics until a process has started a second thread.
  std::thread{[] {}}.join();

  std::string defaults[] = {"--benchmark_repetitions=7", "--benchmark_min_time=" HOLDFAST_BENCH_MIN_TIME};
  std::vector<char*> arguments{argv[0]};
  for (std::string& flag : defaults) arguments.push_back(flag.data());
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 1;

  std::fprintf(stderr, "Results come at the end. A full run takes about five minutes.\n");
  const char* const most_rounds = std::getenv("HOLDFAST_BENCH_ROUNDS");
  bench::register_rounds(most_rounds != nullptr ? std::stoi(most_rounds) : INT_MAX);
  collector reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  bench::print_workloads(reporter.all);
  bench::print_targets(reporter.all);
  std::printf("\nPeers left out of this build: %s\n", HOLDFAST_BENCH_MISSING_PEERS);
  return reporter.failed || reporter.all.empty() ? 1 : 0;
}
