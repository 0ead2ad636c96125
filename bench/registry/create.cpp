// Making and destroying an object through one entry that every thread uses.
#include <algorithm>
#include <shared_mutex>

#include "maps.hpp"
#include "throughput.hpp"

namespace bench {
namespace {

struct codec {
  virtual ~codec() = default;
};

struct h264 final : codec {
  explicit h264(int its_width) : width(its_width) {}
  int width;
};

std::unique_ptr<codec> make_h264(int width) { return std::make_unique<h264>(width); }

struct holdfast_factories {
  explicit holdfast_factories(const id_list& all) {
    entries.update([&](auto& tx) {
      for (const entry_id& id : all) tx.add(id, make_h264);
    });
  }
  [[nodiscard]] auto create(id_view id) const { return entries.create(id, 1920); }
  holdfast::registry<holdfast::factory<codec, int>> entries;
};

// It does less than the registry: the factory runs under the lock, and nothing keeps it alive for its product.
struct locked_factories {
  explicit locked_factories(const id_list& all) : map(all, make_h264) {}
  [[nodiscard]] auto create(id_view id) const {
    const std::shared_lock guard{mutex};
    return map.find(id)(1920);
  }
  bare_map<std::unordered_map, joined_key, std::function<std::unique_ptr<codec>(int)>> map;
  mutable std::shared_mutex mutex;
};

template <class Factories, class Id>
void measure_creates(benchmark::State& state, int threads, const id_list& all, const Id& hot) {
  const Factories& factories = filled<Factories>(all);
  measure_throughput(state, threads, [&](int /*thread*/) {
    return [&](std::size_t /*step*/) { benchmark::DoNotOptimize(factories.create(hot).get()); };
  });
}

template <class Factories>
void add(const std::string& contender) {
  for (const int threads : {1, 2, 8}) {
    add_self_timed("registry create by a name of 21 bytes among 700", with_threads(contender, threads),
                   [=](benchmark::State& state) {
                     const id_list& all = ids(700, shape::real_names);
                     const auto hot = std::ranges::find(all, 21U, [](const entry_id& id) { return id.name.size(); });
                     measure_creates<Factories>(state, threads, all, hot->name);
                   });
    // The entry has a version and a namespace. Its name is of 17 to 32 bytes, as the median one is, or of the 7% that
    // are longer.
    for (const bool has_long_name : {false, true}) {
      const auto is_wanted = [=](const entry_id& id) {
        return id.name.size() > 16 && (id.name.size() > 32) == has_long_name && !id.version.empty() && !id.ns.empty();
      };
      add_self_timed(std::string{"registry create of one hot entry"} + (has_long_name ? " with a long name" : ""),
                     with_threads(contender, threads), [=](benchmark::State& state) {
                       measure_creates<Factories>(state, threads, ids(1000),
                                                  *std::ranges::find_if(ids(1000), is_wanted));
                     });
    }
  }
}

const bool registered = [] {
  add<holdfast_factories>("holdfast");
  add<locked_factories>("std::shared_mutex");
  return true;
}();

}  // namespace
}  // namespace bench
