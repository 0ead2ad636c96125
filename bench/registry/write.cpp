// What one write, one miss and one entry cost as the registry grows.
#include <cstdlib>

#include "maps.hpp"
#include "throughput.hpp"

#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
#include <malloc.h>
#define HOLDFAST_BENCH_MALLINFO 1
#endif

namespace bench {
namespace {

// Not the lookups' fixture: writes would scatter that over the heap.
struct written_map : holdfast_map {
  using holdfast_map::holdfast_map;
};

// A large stride, so that a big registry is not in the cache.
void measure_replace(benchmark::State& state, std::size_t count) {
  const id_list& all = ids(count);
  auto& map = filled<written_map>(all);
  std::size_t at = 0;
  for (auto _ : state) map.write(all[at = (at + 7919) % count]);
}

void measure_remove_or_add(benchmark::State& state, std::size_t count) {
  const id_list& all = ids(count);
  auto& entries = filled<written_map>(all).entries;
  std::size_t at = 0;
  while (state.KeepRunningBatch(2)) {
    at = (at + 7919) % count;
    entries.remove(all[at]);
    entries.add(all[at], 1);
  }
}

void measure_copy(benchmark::State& state, std::size_t count) {
  std::unordered_map<std::string, int> table;
  for (const entry_id& id : ids(count)) table.emplace(joined_key::stored(id), 1);
  for (auto _ : state) {
    auto copy = table;
    benchmark::DoNotOptimize(copy);
  }
}

void measure_miss(benchmark::State& state, std::size_t count) {
  const auto view = filled<holdfast_map>(ids(count)).entries.read();
  const entry_id& meant = ids(count)[777];
  const entry_id typed{meant.name + 'q', meant.version, meant.ns};
  std::string message;
  for (auto _ : state) {
    try {
      benchmark::DoNotOptimize(view.at(typed));
    } catch (const holdfast::error& miss) {
      message = miss.what();
    }
  }
  if (message.find(to_string(meant)) == std::string::npos) state.SkipWithError("the near miss was not named");
}

#if HOLDFAST_BENCH_MALLINFO
// With the allocator's own overhead. The time is that of adding one entry in a transaction.
void measure_memory(benchmark::State& state, std::size_t count, shape kind) {
  const auto bytes_in_use = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const id_list& all = ids(count, kind);
  for (auto _ : state) {
    const double before = bytes_in_use();
    const clock::time_point start = clock::now();
    const holdfast_map map{all};
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / static_cast<double>(count));
    std::size_t payload = 0;
    for (const entry_id& id : all) payload += id.name.size() + id.version.size() + id.ns.size() + sizeof(int);
    state.counters["bytes an entry beyond text and value"] =
        (bytes_in_use() - before - static_cast<double>(payload)) / static_cast<double>(count);
  }
}
#endif

const bool registered = [] {
  for (const std::size_t count : {1'000U, 10'000U, 100'000U}) {
    const std::string size = ", " + std::to_string(count) + " entries";
    const auto add = [&](const std::string& workload, const char* contender, auto measure) {
      benchmark::RegisterBenchmark((workload + size + "/" + contender).c_str(), measure, count);
    };
    add("registry write", "holdfast", measure_replace);
    add("registry write", "holdfast, remove or add", measure_remove_or_add);
    add("registry write", "copying std::unordered_map", measure_copy);
    add("registry miss with suggestions", "holdfast", measure_miss);
#if HOLDFAST_BENCH_MALLINFO
    for (const shape kind : {shape::real, shape::short_names}) {
      add_self_timed(
          "registry filled in one transaction, per entry" + size,
          kind == shape::real ? "holdfast" : "holdfast, short names",
          [=](benchmark::State& state) { measure_memory(state, count, kind); }, 3);
    }
#endif
  }
  return true;
}();

}  // namespace
}  // namespace bench
