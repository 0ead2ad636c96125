// Calls a second, for every pool.
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

template <std::size_t Count>
void add_exclusive(const std::string& workload, spread keys, int threads) {
  const auto add = [&]<class Pool>(const char* contender, type<Pool>) {
    add_self_timed(with_threads(workload, threads), contender, [=](benchmark::State& state) {
      const auto pool = std::make_unique<Pool>();
      measure_throughput(state, threads, [&](int thread) {
        return [&pool = *pool, stream = key_stream{keys, thread}](std::size_t step) {
          pool.with(stream.at<Count>(step), no_work{});
        };
      });
    });
  };
  for_each_sleeping_pool(add);
  if constexpr (Count == 2) add("std::scoped_lock", type<scoped_lock_pool>{});
  if (threads > 1) return;
#if HOLDFAST_BENCH_OPENCV
  if constexpr (Count <= 2) add("OpenCV", type<ordered_pool<opencv_stripes>>{});
#endif
  add("bare spin lock", type<pool_of<bare_spin_lock>>{});
#if HOLDFAST_BENCH_TBB
  add("tbb::spin_mutex", type<pool_of<tbb::spin_mutex>>{});
#endif
}

void add_mostly_shared(spread keys, int threads) {
  const auto add = [&]<class Pool>(const char* contender, type<Pool>) {
    const std::string workload = with_threads(std::string{"95% shared locks, "} + name_of(keys), threads);
    add_self_timed(workload, contender, [=](benchmark::State& state) {
      const auto pool = std::make_unique<Pool>();
      measure_throughput(state, threads, [&](int thread) {
        return [&pool = *pool, stream = key_stream{keys, thread}, reads = 0](std::size_t step) mutable {
          if (++reads < 20) return pool.with_shared(stream.at<1>(step)[0], no_work{});
          reads = 0;
          pool.with(stream.at<1>(step), no_work{});
        };
      });
    });
  };
  add("holdfast", type<holdfast_pool<holdfast::striped_shared_mutex<>>>{});
  add("holdfast keyed", type<holdfast_pool<holdfast::keyed_mutex<>>>{});
  add("std::shared_mutex", type<pool_of<std::shared_mutex>>{});
#if HOLDFAST_BENCH_ABSEIL
  add("absl::Mutex", type<pool_of<abseil_mutex>>{});
#endif
#if HOLDFAST_BENCH_NSYNC
  add("nsync_mu", type<pool_of<nsync_mutex>>{});
#endif
#if HOLDFAST_BENCH_TBB
  add("tbb::rw_mutex", type<pool_of<tbb::rw_mutex>>{});
#endif
#if HOLDFAST_BENCH_FOLLY
  add("folly::SharedMutex", type<pool_of<folly::SharedMutex>>{});
#endif
}

void add_texts() {
  for_each_sleeping_pool<std::string_view>([]<class Pool>(const char* contender, type<Pool>) {
    add_self_timed("lock 2 texts of 20 bytes, 1 thread", contender, [](benchmark::State& state) {
      std::vector<std::string> paths(key_count);
      for (std::size_t index = 0; index < key_count; ++index)
        paths[index] = "/srv/images/" + std::to_string(1000 + index) + ".png";
      const auto pool = std::make_unique<Pool>();
      measure_throughput(state, 1, [&](int thread) {
        return [&pool = *pool, &paths, stream = key_stream{spread::uniform, thread}](std::size_t step) {
          const std::uint16_t* const drawn = stream.numbers_at<2>(step);
          pool.with(std::array<std::string_view, 2>{paths[drawn[0]], paths[drawn[1]]}, no_work{});
        };
      });
    });
  });
}

const bool registered = [] {
  for (const int threads : thread_counts({1, 8})) {
    add_exclusive<1>("lock 1 key, uniform", spread::uniform, threads);
    add_exclusive<2>("lock 2 keys, uniform", spread::uniform, threads);
    add_exclusive<3>("lock 3 keys, uniform", spread::uniform, threads);
    add_exclusive<16>("lock 16 keys, uniform", spread::uniform, threads);
    add_mostly_shared(spread::uniform, threads);
  }
  add_texts();
  add_exclusive<2>("lock 2 keys, 4 hot keys", spread::four_hot, 8);
  add_exclusive<2>("lock 2 keys, skewed", spread::skewed, 32);
  add_mostly_shared(spread::four_hot, 8);
  return true;
}();

}  // namespace
}  // namespace bench
