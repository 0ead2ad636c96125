// The keys that the lock benchmarks ask for, and the work they do under them.
#pragma once

#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "pools.hpp"
#include "throughput.hpp"

namespace bench {

enum class spread { uniform, skewed, four_hot };

inline const char* name_of(spread keys) {
  return keys == spread::uniform ? "uniform" : keys == spread::skewed ? "skewed" : "4 hot keys";
}

// Drawn beforehand, the same for every contender, and too long for a branch predictor to learn.
class key_stream {
 public:
  key_stream(spread keys, int thread) : offset_(static_cast<std::size_t>(thread) * 4099) {
    static const std::vector<std::uint16_t> drawn[] = {draw(spread::uniform), draw(spread::skewed),
                                                       draw(spread::four_hot)};
    static std::vector<object> objects(2 * key_count);
    indices_ = drawn[static_cast<int>(keys)].data();
    objects_ = objects.data();
  }

  // For one of two threads, which then have no key in common.
  [[nodiscard]] key_stream with_keys_of(int thread) const {
    key_stream apart = *this;
    apart.objects_ += static_cast<std::size_t>(thread) * key_count;
    return apart;
  }

  template <std::size_t Count>
  [[nodiscard]] const std::uint16_t* numbers_at(std::size_t step) const {
    return indices_ + (step + offset_) * Count % length;
  }

  template <std::size_t Count>
  [[nodiscard]] key_set<Count> at(std::size_t step) const {
    const std::uint16_t* const from = numbers_at<Count>(step);
    key_set<Count> keys;
    for (std::size_t i = 0; i < Count; ++i) keys[i] = objects_ + from[i];
    return keys;
  }

 private:
  static constexpr std::size_t length = 1 << 17;

  // Skewed is Zipf's law with exponent 1.
  static std::vector<std::uint16_t> draw(spread keys) {
    std::vector<double> weights(keys == spread::four_hot ? 4 : key_count, 1.0);
    for (std::size_t rank = 0; keys == spread::skewed && rank < key_count; ++rank) {
      weights[rank] /= static_cast<double>(rank + 1);
    }
    std::mt19937 random{1};
    std::discrete_distribution<std::uint16_t> pick{weights.begin(), weights.end()};
    std::vector<std::uint16_t> indices(length + 16);  // A call's keys may run past the end.
    for (std::uint16_t& index : indices) index = pick(random);
    return indices;
  }

  const std::uint16_t* indices_;
  object* objects_;
  std::size_t offset_;
};

struct no_work {
  void operator()() const { benchmark::ClobberMemory(); }
};

template <int Nanoseconds>
struct busy_for {
  void operator()() const {
    const clock::time_point end = clock::now() + std::chrono::nanoseconds{Nanoseconds};
    while (clock::now() < end) {
    }
  }
};

using one_microsecond = busy_for<1000>;

template <class Pool>
struct type {
  using pool = Pool;
};

// The pools whose waiters sleep: visit(name, type<Pool>{}).
template <class Key = const void*>
void for_each_sleeping_pool(auto visit) {
  visit("holdfast", type<holdfast_pool<holdfast::striped_mutex<>>>{});
  visit("holdfast keyed", type<holdfast_pool<holdfast::keyed_mutex<Key>>>{});
  visit("std::mutex", type<pool_of<std::mutex>>{});
#if HOLDFAST_BENCH_ABSEIL
  visit("absl::Mutex", type<pool_of<abseil_mutex>>{});
#endif
#if HOLDFAST_BENCH_NSYNC
  visit("nsync_mu", type<pool_of<nsync_mutex>>{});
#endif
#if HOLDFAST_BENCH_TBB
  visit("tbb::mutex", type<pool_of<tbb::mutex>>{});
#endif
#if HOLDFAST_BENCH_FOLLY
  visit("folly::SharedMutex", type<pool_of<folly::SharedMutex>>{});
#endif
}

}  // namespace bench
