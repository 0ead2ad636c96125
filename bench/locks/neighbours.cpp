// The calls that stand next to a plain pair in real programs. None of them should cost much more than it does.
#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "other_module.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

// `call(pool, a, b)` locks and unlocks. With `is_under_another`, the thread holds a key of a second pool throughout.
template <class Pool, class Call>
void add_form(const std::string& workload, const char* contender, Call call, bool is_under_another = false) {
  add_self_timed(with_threads(workload, 1), contender, [=](benchmark::State& state) {
    const auto pool = std::make_unique<Pool>();
    const auto other = std::make_unique<Pool>();
    measure_throughput(state, 1, [&](int thread) {
      return [&pool = *pool, call, stream = key_stream{spread::uniform, thread},
              outer = is_under_another ? other->lock(pool.get()) : typename Pool::guard{}](std::size_t step) {
        const key_set<2> keys = stream.at<2>(step);
        call(pool, keys[0], keys[1]);
      };
    });
  });
}

template <class Pool>
void add_forms(const std::string& workload) {
  const auto plain = [](Pool& pool, object* a, object* b) {
    const auto guard = pool.lock(a, b);
    no_work{}();
  };
  add_form<Pool>(workload, "holdfast", plain);
  add_form<Pool>(workload, "under another pool", plain, true);
  add_form<Pool>(workload, "with a time-out", [](Pool& pool, object* a, object* b) {
    const auto guard = pool.try_lock_for(1s, a, b);
    no_work{}();
  });
  add_form<Pool>(workload, "moved into a member", [](Pool& pool, object* a, object* b) {
    struct transaction {
      typename Pool::guard keys;
    } begun;
    benchmark::DoNotOptimize(&begun);
    begun.keys = pool.lock(a, b);
    no_work{}();
  });
}

[[gnu::noinline]] void lock_pair_in_this_module(holdfast::striped_mutex<>& pool, const void* a, const void* b) {
  const auto guard = pool.lock(a, b);
  no_work{}();
}

struct run_time_stripes : holdfast::striped_mutex<std::dynamic_extent> {
  run_time_stripes() : striped_mutex(256) {}
};

// With `is_mixed`, one call in ten takes its two keys one after the other, the lower first.
void measure_five_keys(benchmark::State& state, bool is_mixed) {
  const auto pool = std::make_unique<holdfast::keyed_mutex<int>>();
  measure_throughput(state, 16, [&](int thread) {
    return [&pool = *pool, is_mixed,
            random = std::minstd_rand{static_cast<unsigned>(thread) + 1}](std::size_t /*step*/) mutable {
      const auto drawn = static_cast<int>(random() % 200);
      const int a = drawn % 5;
      const int b = (a + 1 + drawn / 5 % 4) % 5;
      if (is_mixed && drawn < 20) {
        const auto lower = pool.lock(std::min(a, b));
        const auto higher = pool.lock(std::max(a, b));
        return busy_for<20'000>{}();
      }
      const auto guard = pool.lock(a, b);
      busy_for<20'000>{}();
    };
  });
}

// A waiter that yields its core to such a thread does not get it back for a whole time slice.
template <class Pool>
void measure_beside_busy_cores(benchmark::State& state) {
  const auto pool = std::make_unique<Pool>();
  std::atomic<bool> is_over{false};
  std::vector<support::joining_thread> busy;
  busy.reserve(std::thread::hardware_concurrency());
  for (unsigned core = 0; core < std::thread::hardware_concurrency(); ++core) {
    busy.emplace_back([&] {
      while (!is_over.load(std::memory_order_relaxed)) {
      }
    });
  }
  measure_throughput(state, 8, [&](int thread) {
    return [&pool = *pool, stream = key_stream{spread::four_hot, thread}](std::size_t step) {
      pool.with(stream.at<2>(step), no_work{});
    };
  });
  is_over = true;
}

const bool registered = [] {
  add_forms<holdfast::striped_mutex<>>("forms of a pair");
  add_form<run_time_stripes>("forms of a pair", "on a run-time stripe count", [](auto& pool, object* a, object* b) {
    const auto guard = pool.lock(a, b);
    no_work{}();
  });
  // Both pay for the call of a function.
  add_form<holdfast::striped_mutex<>>("a pair in a function", "holdfast", &lock_pair_in_this_module);
  add_form<holdfast::striped_mutex<>>("a pair in a function", "in another module", &lock_pair_in_other_module);
  add_forms<holdfast::keyed_mutex<>>("forms of a keyed pair");

  const std::string five = "pairs of 5 exact keys, 20 us held, 16 threads";
  add_self_timed(five, "holdfast", [](benchmark::State& state) { measure_five_keys(state, false); });
  add_self_timed(five, "a tenth of them nested", [](benchmark::State& state) { measure_five_keys(state, true); });

  const std::string busy = "lock 2 keys, 4 hot keys, 8 threads, every core kept busy";
  add_self_timed(busy, "holdfast", measure_beside_busy_cores<holdfast_pool<holdfast::striped_mutex<>>>);
  add_self_timed(busy, "holdfast keyed", measure_beside_busy_cores<holdfast_pool<holdfast::keyed_mutex<>>>);
  add_self_timed(busy, "std::mutex", measure_beside_busy_cores<pool_of<std::mutex>>);
  return true;
}();

}  // namespace
}  // namespace bench
