// Work that must not grow with the registry, or with the number of changes behind a listener.
#include <support/allocations.hpp>

#include "maps.hpp"
#include "throughput.hpp"

namespace bench {
namespace {

constexpr int version_count = 10'000;

// Beside the usual ids, one name has the versions 1.0 to 1.9999. The overlay hides all but the oldest.
struct many_versions : holdfast_map {
  explicit many_versions(const id_list& all) : holdfast_map(all) {
    const auto version = [](int minor) { return "1." + std::to_string(minor); };
    entries.update([&](auto& tx) {
      for (int minor = 0; minor < version_count; ++minor) tx.add({"h264", version(minor)}, minor);
    });
    hiding.update([&](auto& tx) {
      for (int minor = 1; minor < version_count; ++minor) tx.remove({"h264", version(minor)});
    });
  }
  holdfast::registry<int> hiding = entries.overlay();
};

template <class Wanted>
void measure_find(benchmark::State& state, const holdfast::registry<int>& entries, const Wanted& wanted, int expected) {
  if (*entries.find(wanted) != expected) state.SkipWithError("a lookup gave the wrong version");
  for (auto _ : state) {
    const auto view = entries.read();
    benchmark::DoNotOptimize(view.find(wanted));
  }
}

void measure_overlay_size(benchmark::State& state, const many_versions& map) {
  if (map.hiding.size() != map.entries.size() - version_count + 1) state.SkipWithError("the size is wrong");
  for (auto _ : state) benchmark::DoNotOptimize(map.hiding.size());
}

// Beside the usual ids, one name has three versions. The overlay hides the newest, and shadows ten other entries.
struct few_versions : holdfast_map {
  explicit few_versions(const id_list& all) : holdfast_map(all) {
    for (const int major : {1, 2, 3}) entries.add({"h264", std::to_string(major)}, major);
    hiding.remove({"h264", "3"});
    for (std::size_t at = 0; at < 10; ++at) hiding.add(all[at], 1);
  }
  holdfast::registry<int> hiding = entries.overlay();
};

void measure_find_behind_one_hidden(benchmark::State& state, std::size_t count) {
  measure_find(state, filled<few_versions>(ids(count)).hiding, entry_id{"h264"}, 2);
}

// The write is not timed.
template <class Work>
void measure_after_a_write(benchmark::State& state, std::size_t count, Work work) {
  constexpr std::size_t writes = 20;
  const id_list& all = ids(count);
  auto& map = filled<many_versions>(all);
  static std::size_t at = 0;
  for (auto _ : state) {
    clock::duration spent{};
    for (std::size_t write = 0; write < writes; ++write) {
      const auto before = map.entries.snapshot();
      map.write(all[(at += 7919) % count]);
      const auto after = map.entries.snapshot();
      const clock::time_point start = clock::now();
      if (!work(before, after)) state.SkipWithError("the result is wrong");
      spent += clock::now() - start;
    }
    state.SetIterationTime(std::chrono::duration<double>(spent).count() / writes);
  }
}

// One thread is held in the listener while this one writes. The time is that of a write.
template <class... Mode>
void measure_backlog(benchmark::State& state, std::size_t writes, Mode... mode) {
  const id_list& all = ids(1000);
  for (auto _ : state) {
    holdfast_map map{all};
    support::latch called;
    support::latch written;
    const auto slow = map.entries.subscribe(mode..., [&](const auto& /*before*/, const auto& /*after*/) {
      called.count_down();
      while (!written.try_wait()) std::this_thread::sleep_for(std::chrono::milliseconds{1});
    });
    const support::joining_thread delivering{[&] { map.write(all[0]); }};
    called.wait();
    const support::allocation_totals before = support::allocations_so_far();
    const clock::time_point start = clock::now();
    for (std::size_t write = 0; write < writes; ++write) map.write(all[write % all.size()]);
    state.SetIterationTime(std::chrono::duration<double>(clock::now() - start).count() / static_cast<double>(writes));
    const support::allocation_totals after = support::allocations_so_far();
    state.counters["blocks of memory kept"] =
        static_cast<double>(after.calls - before.calls) - static_cast<double>(after.frees - before.frees);
    written.count_down();
  }
}

void add_for_size(std::size_t count) {
  const std::string size = std::to_string(count) + " other entries";
  const auto add = [&](const std::string& workload, const auto& measure) {
    benchmark::RegisterBenchmark((workload + "/" + size).c_str(), [=](benchmark::State& state) {
      measure(state, filled<many_versions>(ids(count)));
    })->Repetitions(5);
  };
  const auto add_find = [&](const std::string& workload, const auto& wanted, int expected, bool is_hiding = false) {
    add("registry, 10000 versions: " + workload, [=](benchmark::State& state, const many_versions& map) {
      measure_find(state, is_hiding ? map.hiding : map.entries, wanted, expected);
    });
  };
  add_find("exact", entry_id{"h264", "1.4321"}, 4321);
  add_find("a range that has the newest", holdfast::newest("h264", "^1.2"), version_count - 1);
  add_find("a range in the middle", holdfast::newest("h264", ">=1.2 <1.5000"), 4999);
  add_find("newest that an overlay leaves", entry_id{"h264"}, 0, true);
  add("registry, 10000 versions: size of an overlay that hides them", &measure_overlay_size);
  benchmark::RegisterBenchmark(("registry, 3 versions: newest that an overlay leaves/" + size).c_str(),
                               measure_find_behind_one_hidden, count)
      ->Repetitions(5);
  add_self_timed("registry changes after one write", size, [count](benchmark::State& state) {
    measure_after_a_write(state, count, [](const auto& before, const auto& after) {
      return holdfast::changes(before, after).replaced.size() == 1;
    });
  });
  add_self_timed(
      "registry enumeration after one write", size,
      [count](benchmark::State& state) {
        measure_after_a_write(state, count, [](const auto& before, const auto& after) {
          return static_cast<std::size_t>(after.end() - after.begin()) == before.size();
        });
      },
      5);
}

const bool registered = [] {
  for (const std::size_t count : {1'000U, 10'000U, 100'000U}) add_for_size(count);
  const char* const backlog = "registry write behind a slow listener";
  for (const std::size_t writes : {1'000U, 10'000U, 100'000U}) {
    const std::string amount = std::to_string(writes) + " writes";
    add_self_timed(
        backlog, "latest_only, " + amount,
        [writes](benchmark::State& state) { measure_backlog(state, writes, holdfast::latest_only); }, 3);
    add_self_timed(
        backlog, "every change, " + amount, [writes](benchmark::State& state) { measure_backlog(state, writes); }, 3);
  }
  return true;
}();

}  // namespace
}  // namespace bench
