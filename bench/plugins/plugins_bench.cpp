// What a reload costs, what it costs those who look things up meanwhile, and what it leaves behind.
#include <benchmark/benchmark.h>

#include <atomic>
#include <holdfast/plugin_loader.hpp>
#include <mutex>
#include <shared_mutex>
#include <support/scratch_folder.hpp>
#include <support/threads.hpp>
#include <unordered_map>

#include "reader.hpp"
#include "rounds.hpp"

#if defined(__GLIBC__)
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace {

struct plugin_host {
  plugin_host() {
    std::filesystem::copy_file(READER_PLUGIN, file);
    loader.load(file);
  }
  ~plugin_host() {
    loader.unload(file);
    loader.collect();
  }

  // Gives how many libraries were closed.
  std::size_t reload_and_collect() {
    loader.reload(file);
    return loader.collect().closed.size();
  }

  support::scratch_folder folder;
  std::filesystem::path file = folder.path() / std::filesystem::path{READER_PLUGIN}.filename();
  holdfast::registry<cell_reader> readers;
  holdfast::plugin_loader<cell_reader> loader{readers, "bench.reader/1"};
};

// What the process holds. Only Linux with glibc says; elsewhere no counters are shown.
struct usage {
  double heap_bytes = 0;
  double resident_bytes = 0;
  double mappings = 0;
  double descriptors = 0;
};

#if defined(__GLIBC__)
constexpr bool system_tells_usage = true;

usage current_usage() {
  usage now;
  now.mappings = support::mappings_with("");
  now.descriptors = static_cast<double>(support::names_in("/proc/self/fd").size());
  std::ifstream{"/proc/self/statm"} >> now.resident_bytes >> now.resident_bytes;
  now.resident_bytes *= static_cast<double>(::sysconf(_SC_PAGESIZE));
#if __GLIBC_PREREQ(2, 33)
  now.heap_bytes = static_cast<double>(::mallinfo2().uordblks);
#endif
  return now;
}

long sleeps_of_this_thread() {
  rusage used{};
  ::getrusage(RUSAGE_THREAD, &used);
  return used.ru_nvcsw;
}
#else
constexpr bool system_tells_usage = false;
usage current_usage() { return {}; }
long sleeps_of_this_thread() { return 0; }
#endif

void reload_many_times(benchmark::State& state) {
  constexpr int reloads = 2000;
  plugin_host host;
  for (int warm_up = 0; warm_up < 100; ++warm_up) host.reload_and_collect();
  const usage before = current_usage();
  bool all_closed = true;
  while (state.KeepRunningBatch(reloads)) {
    for (int step = 0; step < reloads; ++step) all_closed = host.reload_and_collect() == 1 && all_closed;
  }
  const usage after = current_usage();
  if (system_tells_usage) {
    state.counters["heap growth, bytes"] = after.heap_bytes - before.heap_bytes;
    state.counters["resident growth, bytes"] = after.resident_bytes - before.resident_bytes;
    state.counters["new mappings"] = after.mappings - before.mappings;
    state.counters["new descriptors"] = after.descriptors - before.descriptors;
  }
  // The plugin and the copy of its current version.
  const double files = static_cast<double>(support::names_in(host.folder.path()).size()) - 2;
  state.counters["new files"] = files;
  // The allocator's caches move by a few kilobytes. The smallest leak, one block a reload, would be 64,000 bytes.
  if (!all_closed || files != 0 || after.heap_bytes - before.heap_bytes > 32'000 || after.mappings > before.mappings ||
      after.descriptors > before.descriptors) {
    state.SkipWithError("reloads left libraries, files, memory, mappings or descriptors behind");
  }
}

// A thread that has to wait for a lock sleeps, so the sleeps show whether lookups take one.
template <class Reload, class Lookup>
void look_up_during(benchmark::State& state, Reload reload, Lookup lookup) {
  std::atomic<bool> finished{false};
  std::atomic<long> reloads{0};
  const support::joining_thread reloader{[&] {
    while (!finished && reload()) ++reloads;
  }};
  bool always_found = lookup();
  const long sleeps = sleeps_of_this_thread();
  for ([[maybe_unused]] const auto step : state) always_found = lookup() && always_found;
  if (system_tells_usage) state.counters["sleeps"] = static_cast<double>(sleeps_of_this_thread() - sleeps);
  state.counters["reloads"] = static_cast<double>(reloads);
  finished = true;
  if (!always_found) state.SkipWithError("the entry went missing");
}

void look_up_in_registry(benchmark::State& state, bool reloading) {
  plugin_host host;
  const std::string name = "reader";
  const auto reload = [&] {
    if (reloading) host.reload_and_collect();
    return reloading;
  };
  look_up_during(state, reload, [&] {
    const auto view = host.readers.read();
    return view.find(name) != nullptr;
  });
}

// The adapter stands for a plugin's registration that takes as long as the whole measurement.
void look_up_during_a_slow_start(benchmark::State& state) {
  plugin_host host;
  const std::string name = "reader";
  support::latch starting;
  support::latch measured;
  const auto slow = [&](auto* /*descriptor*/, auto& /*plugin*/) { starting.count_down(), measured.wait(); };
  holdfast::plugin_loader<cell_reader> loader{host.readers,
                                              holdfast::entry_point<const char>("holdfast_plugin_descriptor", slow)};
  const auto file = host.loader.loaded().at(0).path;
  support::joining_thread loading{[&] { loader.load(file); }};
  starting.wait();
  look_up_during(
      state, [] { return false; },
      [&] {
        const auto view = host.readers.read();
        return view.find(name) != nullptr;
      });
  measured.count_down();
  loading.join();
  loader.unload(file);
  loader.collect();
}

// The usual host, at its best: the library is opened and closed outside the lock, which covers only the swap.
void look_up_in_locked_map(benchmark::State& state) {
  plugin_host host;
  const std::string name = "reader";
  std::shared_mutex mutex;
  std::unordered_map<std::string, std::shared_ptr<const cell_reader>> map{{name, host.readers.find(name)}};
  const auto reload = [&] {
    host.reload_and_collect();
    auto next = host.readers.find(name);
    const std::lock_guard lock{mutex};
    map[name].swap(next);
    return true;
  };
  look_up_during(state, reload, [&] {
    const std::shared_lock lock{mutex};
    return map.find(name) != map.end();
  });
}

void read_cell(benchmark::State& state, const cell_reader* reader) {
  constexpr int batch = 1000;
  const holdfast::snapshot_cell<int> cell{1};
  benchmark::DoNotOptimize(reader);
  long total = 0;
  while (state.KeepRunningBatch(batch)) total += reader->sum(cell, batch);
  if (total != state.iterations()) state.SkipWithError("a view showed the wrong value");
}

void read_cell_in_plugin(benchmark::State& state) {
  const plugin_host host;
  read_cell(state, host.readers.find("reader").get());
}

void read_cell_in_host(benchmark::State& state) {
  const local_cell_reader reader;
  read_cell(state, &reader);
}

const bool registered = [] {
  bench::add_timed("plugin reload and collect, 2000 times", "holdfast", reload_many_times);
  const std::string lookup = "lookup while a plugin reloads";
  bench::add_timed(lookup, "holdfast", [](benchmark::State& state) { look_up_in_registry(state, true); });
  bench::add_timed(lookup, "holdfast with no reloads",
                   [](benchmark::State& state) { look_up_in_registry(state, false); });
  bench::add_timed(lookup, "holdfast during a slow start-up", look_up_during_a_slow_start);
  bench::add_timed(lookup, "std::unordered_map under std::shared_mutex", look_up_in_locked_map);
  bench::add_timed("read of the host's cell from a plugin", "holdfast", read_cell_in_plugin);
  bench::add_timed("read of the host's cell from a plugin", "holdfast from the host itself", read_cell_in_host);
  return true;
}();

}  // namespace
