// What ThreadSanitizer must and must not report.
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <vector>

#include "pools.hpp"

class ThreadSanitizer : public testing::Test {
  void SetUp() override {
    if (HOLDFAST_DETAIL_TSAN == 0) GTEST_SKIP() << "not built with ThreadSanitizer";
  }
};

TEST_F(ThreadSanitizer, AcceptsMoreThan64HeldStripes) {
  holdfast::striped_mutex<> pool;
  std::vector<int> keys(200);
  std::iota(keys.begin(), keys.end(), 0);
  int count = 0;
  run_threads(2, [&](int thread) {
    const auto guard = thread == 0 ? pool.lock_all() : pool.lock(each(keys));
    ++count;
  });
  EXPECT_EQ(count, 2);
}

TEST_F(ThreadSanitizer, AcceptsMoreThan64GuardsOfOnePool) {
  holdfast::striped_mutex<> pool;
  std::vector<holdfast::striped_mutex<>::guard> guards(200);
  int key = 0;
  for (auto& guard : guards) guard = pool.try_lock(++key);
  EXPECT_TRUE(pool.holds(1, 200));
}

// The second thread starts after the first has left the pool, and the pool must not be what orders them.
TEST_F(ThreadSanitizer, ReportsARaceBetweenHoldsThatFollowEachOther) {
  const auto race = [] {
    static holdfast::striped_mutex<> pool;
    static volatile int count = 0;
    std::atomic<int> turn{0};
    run_threads(2, [&](int thread) {
      support::wait_until([&] { return turn.load(std::memory_order_relaxed) == thread; });
      {
        const auto guard = pool.lock(key_on_stripe(pool, static_cast<std::size_t>(thread)));
        count = count + 1;
      }
      turn.fetch_add(1, std::memory_order_relaxed);
      support::wait_until([&] { return turn.load(std::memory_order_relaxed) == 2; });
    });
    std::exit(0);
  };
  EXPECT_DEATH(race(), "data race");
}

TEST_F(ThreadSanitizer, ReportsAPoolAndAMutexTakenInBothOrders) {
  const auto invert = [](auto lock) {
    static holdfast::striped_mutex<> pool;
    static std::mutex mutex;
    joining_thread{[&] {
      pool.lock(0).unlock();
      const auto first = lock(pool, 1);
      const std::lock_guard second{mutex};
    }}.join();
    const std::lock_guard first{mutex};
    const auto second = lock(pool, 2);
    std::exit(0);
  };
  EXPECT_DEATH(invert([](auto& pool, int key) { return pool.lock(key); }), "lock-order-inversion");
  EXPECT_DEATH(invert([](auto& pool, int key) { return pool.lock(key, key + 2, key + 4); }), "lock-order-inversion");
}

TEST_F(ThreadSanitizer, AcceptsATryAgainstTheOrderAndANewPoolAtAnOldAddress) {
  std::mutex mutex;
  for (const bool pool_first : {true, false}) {
    holdfast::striped_mutex<> pool;
    std::unique_lock outside{mutex, std::defer_lock};
    if (!pool_first) outside.lock();
    auto guard = pool.lock(1);
    if (pool_first) outside.lock();
    guard.unlock();
    EXPECT_TRUE(pool.try_lock(1));
  }
}

TEST_F(ThreadSanitizer, ReportsARaceUnderDifferentKeys) {
  const auto race = [] {
    static holdfast::striped_mutex<> pool;
    static volatile int count = 0;
    std::atomic<int> turn{0};
    run_threads(2, [&](int thread) {
      const auto guard = pool.lock(key_on_stripe(pool, static_cast<std::size_t>(thread)));
      support::wait_until([&] { return turn.load(std::memory_order_relaxed) == thread; });
      count = count + 1;
      turn.fetch_add(1, std::memory_order_relaxed);
      support::wait_until([&] { return turn.load(std::memory_order_relaxed) == 2; });
    });
    std::exit(0);
  };
  EXPECT_DEATH(race(), "data race");
}

TEST_F(ThreadSanitizer, ReportsMutexesTakenInBothOrders) {
  const auto invert = [] {
    static holdfast::mutex a;
    static holdfast::shared_mutex b;
    {
      const std::lock_guard first{a};
      const std::lock_guard second{b};
    }
    const std::lock_guard first{b};
    const std::lock_guard second{a};
    std::exit(0);
  };
  EXPECT_DEATH(invert(), "lock-order-inversion");
}
