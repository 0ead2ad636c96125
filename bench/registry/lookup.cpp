// Finding a random id, with the view or lock that makes it safe.
#include <cstdint>
#include <random>
#include <support/allocations.hpp>

#include "maps.hpp"
#include "throughput.hpp"

namespace bench {
namespace {

// Too long for a branch predictor to learn.
constexpr std::size_t picks = std::size_t{1} << 17U;

std::vector<std::uint32_t> random_picks(std::size_t bound) {
  std::minstd_rand random{1};
  std::vector<std::uint32_t> order(picks);
  for (std::uint32_t& pick : order) pick = static_cast<std::uint32_t>(random() % bound);
  return order;
}

// A repetition is short and follows other work, so a large table starts outside the cache unless it is warmed.
enum class cache { as_left, warmed };

template <class Map, class Id>
void measure_lookups(benchmark::State& state, const Map& map, const std::vector<Id>& wanted, int threads, cache start) {
  const std::vector<std::uint32_t> order = random_picks(wanted.size());
  measure_throughput(state, threads, [&](int thread) {
    const auto step = [&map, id = wanted.data(), pick = order.data(),
                       first = static_cast<std::size_t>(thread) * 4099](std::size_t number) {
      benchmark::DoNotOptimize(map.find(id[pick[(first + number) % picks]]));
    };
    for (std::size_t number = 0; start == cache::warmed && number < picks; ++number) step(number);
    return step;
  });
  int found = map.find(wanted.front());
  const std::size_t allocations = support::allocations_in([&] { found += map.find(wanted.back()); });
  if (found != 2 || allocations != 0) state.SkipWithError("a lookup allocated, or gave the wrong value");
}

template <class Map>
void measure_lookups_beside_a_writer(benchmark::State& state, int threads) {
  const id_list& all = ids(1000);
  Map map{all};
  support::latch done;
  std::size_t writes = 0;
  std::thread writer{[&] {
    for (; !done.try_wait(); ++writes) {
      map.write(all[writes % all.size()]);
      std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
  }};
  measure_lookups(state, map, all, threads, cache::as_left);
  done.count_down();
  writer.join();
  state.counters["writes"] = static_cast<double>(writes);
}

struct lookups {
  std::size_t count;
  bool newest = false;
  int threads = 1;
  cache start = cache::as_left;
  shape kind = shape::real;

  [[nodiscard]] std::string workload() const {
    std::string text = "registry lookup, " + std::to_string(count);
    text += kind == shape::short_names ? " short names" : newest ? " ids, newest" : " ids, exact";
    if (start == cache::warmed) text += ", warmed";
    return threads == 1 ? text : with_threads(text, threads);
  }
};

template <class Map>
void add_lookups(const char* contender, lookups work) {
  add_self_timed(work.workload(), contender, [work](benchmark::State& state) {
    const id_list& all = ids(work.count, work.kind);
    measure_lookups(state, filled<Map>(all), work.newest ? without_versions(all) : all, work.threads, work.start);
  });
}

// The caller has a string, and no version or namespace.
template <class Map>
void add_by_name(const char* contender) {
  add_self_timed("registry lookup, 700 names alone", contender, [](benchmark::State& state) {
    const id_list& all = ids(700, shape::real_names);
    std::vector<std::string> names;
    for (const entry_id& id : all) names.push_back(id.name);
    measure_lookups(state, filled<Map>(all), names, 1, cache::as_left);
  });
}

template <class Map>
void add_small(const char* contender) {
  for (const bool newest : {false, true}) {
    for (const std::size_t count : {1'000U, 3'000U}) add_lookups<Map>(contender, {count, newest});
  }
}

template <class Map>
void add_flat(const char* contender) {
  add_small<Map>(contender);
  add_lookups<Map>(contender, {.count = 1'000, .kind = shape::short_names});
  for (const bool newest : {false, true}) add_lookups<Map>(contender, {100'000, newest, 1, cache::warmed});
}

template <class Map>
void add_threaded(const char* contender) {
  for (const int threads : thread_counts()) {
    if (threads > 1) add_lookups<Map>(contender, {1'000, false, threads});
  }
  for (const int threads : {1, 8}) {
    add_self_timed(with_threads("registry lookup beside a writer", threads), contender,
                   [threads](benchmark::State& state) { measure_lookups_beside_a_writer<Map>(state, threads); });
  }
}

const bool registered = [] {
  add_flat<holdfast_map>("holdfast");
  add_by_name<holdfast_map>("holdfast");
  add_threaded<holdfast_map>("holdfast");
  add_lookups<holdfast_map>("holdfast", {100'000});
  add_small<holdfast_overlay_map>("holdfast, through an overlay");
  add_lookups<holdfast_owning_map>("holdfast, owning find", {1'000});
  add_lookups<mutex_map>("std::mutex, std::unordered_map", {1'000});
  add_threaded<mutex_map>("std::mutex, std::unordered_map");
#if HOLDFAST_BENCH_BOOST
  add_flat<boost_hazard_map<key_in_parts>>("Boost flat map, key in parts");
  add_flat<boost_hazard_map<joined_key>>("Boost flat map, joined key");
  add_by_name<boost_hazard_map<joined_key>>("Boost flat map");
#endif
#if HOLDFAST_BENCH_FOLLY
  add_flat<folly_hazard_map<folly_map<key_in_parts>>>("F14FastMap, key in parts");
  add_flat<folly_hazard_map<folly_map<joined_key_with_follys_hash>>>("F14FastMap, joined key");
  add_by_name<folly_hazard_map<folly_name_map>>("F14FastMap");
  add_threaded<folly_hazard_map<folly_map<joined_key_with_follys_hash>>>("F14FastMap, joined key");
#endif
  return true;
}();

}  // namespace
}  // namespace bench
