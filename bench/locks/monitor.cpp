// What a monitor costs, and what guarded values do.
#include <holdfast/guarded.hpp>
#include <holdfast/lock_monitor.hpp>
#include <memory>
#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

constexpr std::size_t pair_count = 1 << 14;

// Pairs of elements of `values`, drawn uniformly beforehand.
template <class Value>
std::vector<std::array<Value*, 2>> pairs_among(std::vector<Value>& values, int thread) {
  std::mt19937 random{static_cast<unsigned>(thread)};
  std::vector<std::array<Value*, 2>> pairs(pair_count);
  for (auto& pair : pairs) pair = {&values[random() % values.size()], &values[random() % values.size()]};
  return pairs;
}

// `make_step(pool, thread)` is as for measure_throughput.
template <class Pool, class MakeStep>
void add_with_and_without(const std::string& workload, int threads, MakeStep make_step) {
  for (const bool is_monitored : {true, false}) {
    add_self_timed(with_threads(workload, threads), is_monitored ? "holdfast" : "no monitor",
                   [=](benchmark::State& state) {
                     holdfast::lock_monitor monitor;
                     const auto pool =
                         std::make_unique<Pool>(holdfast::pool_options{.monitor = is_monitored ? &monitor : nullptr});
                     measure_throughput(state, threads, [&](int thread) { return make_step(*pool, thread); });
                   });
  }
}

auto pairs_of(spread keys) {
  return [keys](auto& pool, int thread) {
    return [&pool, stream = key_stream{keys, thread}](std::size_t step) {
      const key_set<2> pair = stream.at<2>(step);
      const auto guard = pool.lock(pair[0], pair[1]);
      no_work{}();
    };
  };
}

auto pairs_of_texts(holdfast::striped_mutex<>& pool, int thread) {
  static std::vector<std::string> paths = [] {
    std::vector<std::string> all(key_count);
    for (std::size_t index = 0; index < key_count; ++index)
      all[index] = "/srv/images/" + std::to_string(index * 7919) + ".png";
    return all;
  }();
  return [&pool, pairs = pairs_among(paths, thread)](std::size_t step) {
    const auto& pair = pairs[step % pair_count];
    const auto guard = pool.lock(*pair[0], *pair[1]);
    no_work{}();
  };
}

constinit holdfast::striped_mutex<> locks;

template <class Value, class Transfer>
void add_transfers(const char* contender, Transfer transfer) {
  add_self_timed(with_threads("locked(a, b)", 1), contender, [=](benchmark::State& state) {
    std::vector<Value> accounts(key_count);
    measure_throughput(state, 1, [&](int thread) {
      return [transfer, pairs = pairs_among(accounts, thread)](std::size_t step) {
        transfer(*pairs[step % pair_count][0], *pairs[step % pair_count][1]);
      };
    });
  });
}

const bool registered = [] {
  for (const int threads : {1, 2}) {
    add_with_and_without<holdfast::striped_mutex<>>("monitored pair", threads, pairs_of(spread::uniform));
    add_with_and_without<holdfast::keyed_mutex<>>("monitored keyed pair", threads, pairs_of(spread::uniform));
    add_with_and_without<holdfast::striped_mutex<>>("monitored pair of texts", threads, pairs_of_texts);
  }
  add_with_and_without<holdfast::striped_mutex<>>("monitored pair, 4 hot keys", 8, pairs_of(spread::four_hot));
  add_with_and_without<holdfast::striped_mutex<>>("monitored pair, skewed", 32, pairs_of(spread::skewed));
  add_with_and_without<holdfast::keyed_mutex<>>("monitored keyed pair, skewed", 32, pairs_of(spread::skewed));
  add_with_and_without<holdfast::striped_mutex<>>("monitored call for 4 keys", 1, [](auto& pool, int thread) {
    return [&pool, stream = key_stream{spread::uniform, thread}](std::size_t step) {
      const key_set<4> keys = stream.at<4>(step);
      const auto guard = pool.lock(keys[0], keys[1], keys[2], keys[3]);
      no_work{}();
    };
  });

  add_transfers<holdfast::guarded<long, locks>>("holdfast", [](auto& a, auto& b) {
    auto [from, to] = holdfast::locked(a, b);
    --from;
    ++to;
  });
  add_transfers<long>("lock(&a, &b)", [](long& from, long& to) {
    const auto guard = locks.lock(&from, &to);
    --from;
    ++to;
  });
  return true;
}();

}  // namespace
}  // namespace bench
