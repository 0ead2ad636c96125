// What both pools promise.
#include <numeric>
#include <random>
#include <support/allocations.hpp>
#include <vector>

#include "pools.hpp"

template <class Pool>
using AnyPool = with_pool<Pool>;
using all_pools = testing::Types<striped, keyed, colliding>;
TYPED_TEST_SUITE(AnyPool, all_pools, );

TYPED_TEST(AnyPool, RepeatedKeyIsHeldInTheStrongestModeAsked) {
  auto guard = this->pool.lock(shared(1), 1);
  EXPECT_FALSE(others_can_read(this->pool, 1));
  guard.unlock();
  guard = this->pool.lock(1, shared(1), 1, shared(2));
  EXPECT_FALSE(others_can_read(this->pool, 1));
  EXPECT_TRUE(others_can_read(this->pool, 2));
  guard.unlock();
  EXPECT_TRUE(others_can_write(this->pool, 1));
}

TYPED_TEST(AnyPool, SharedAndEachCombineEitherWay) {
  const std::vector keys{1, 2};
  const auto guard = this->pool.lock(shared(each(keys)), each(std::vector{shared(3)}), 4);
  for (const int key : {1, 2, 3}) EXPECT_TRUE(others_can_read(this->pool, key) && !others_can_write(this->pool, key));
  EXPECT_FALSE(others_can_read(this->pool, 4));
  EXPECT_TRUE(this->pool.holds(each(keys), 4));
  EXPECT_FALSE(this->pool.holds(4, 5));
  EXPECT_FALSE(on_another_thread([&] { return this->pool.holds(4); }));
}

TYPED_TEST(AnyPool, EmptyRangeLocksNothing) {
  const auto nothing = this->pool.lock(each(std::vector<int>{}));
  EXPECT_TRUE(nothing);
  const auto guard = this->pool.lock(1);
  EXPECT_TRUE(this->pool.lock(each(std::vector<int>{})));
}

TYPED_TEST(AnyPool, CalleeMayLockWhatItsCallerHolds) {
  TypeParam reentrant{with_reentry};
  const auto outer = reentrant.lock(1, 2);
  EXPECT_TRUE(reentrant.lock(1));
  EXPECT_TRUE(reentrant.try_lock_shared_for(0s, 2));
  EXPECT_FALSE(others_can_read(reentrant, 1));
  EXPECT_FALSE(others_can_read(reentrant, 2));
}

TYPED_TEST(AnyPool, WriterGetsPastReadersThatNeverLeaveAGap) {
  auto reading = this->pool.lock_shared(1);
  const joining_thread writer{[&] { EXPECT_TRUE(this->pool.lock(1)); }};
  support::wait_until([&] { return !others_can_read(this->pool, 1); });
  EXPECT_TRUE(this->pool.lock_shared(1)) << "a reader may lock its key again while a writer queues";
  reading.unlock();
}

TYPED_TEST(AnyPool, PastAndMaximalTimeOutsWork) {
  auto held = this->pool.try_lock_until(std::chrono::system_clock::time_point::min(), 1);
  ASSERT_TRUE(held);
  EXPECT_FALSE(on_another_thread([&] { return this->pool.try_lock_for(std::chrono::hours::min(), 1).owns_lock(); }));
  const blocked_thread by_duration{[&] { EXPECT_TRUE(this->pool.try_lock_for(std::chrono::hours::max(), 1)); }};
  const blocked_thread by_time{
      [&] { EXPECT_TRUE(this->pool.try_lock_shared_until(std::chrono::steady_clock::time_point::max(), 1)); }};
  held.unlock();
}

TYPED_TEST(AnyPool, TransfersInAnyOrderKeepTheTotal) {
  std::vector<int> balances(6, 0);
  run_threads(6, [&](int thread) {
    std::mt19937 random{static_cast<unsigned>(thread)};
    const auto pick = [&] { return static_cast<int>(random() % 6); };
    for (int step = 0; step < 2000; ++step) {
      const int from = pick();
      const int to = pick();
      auto first = step % 2 == 0 ? this->pool.lock(from, to) : this->pool.lock(to, shared(pick()), from);
      const auto guard = std::move(first);
      --balances[from];
      if (step % 100 == 0) std::this_thread::yield();
      ++balances[to];
    }
  });
  EXPECT_EQ(std::accumulate(balances.begin(), balances.end(), 0), 0);
}

TYPED_TEST(AnyPool, FixedListAllocatesNothing) {
  EXPECT_EQ(support::allocations_in([&] { EXPECT_TRUE(this->pool.lock(1, 2, 3, 4, 5, 6, 7, 8, 9)); }), 0U);
}

TYPED_TEST(AnyPool, WorksFromAThreadLocalDestructor) {
  static constinit TypeParam global;
  static std::atomic<bool> locked_late{false};
  struct late {
    ~late() { locked_late = global.lock(1, 2).owns_lock(); }
  };
  joining_thread{[] {
    thread_local late last;
    EXPECT_TRUE(global.lock(1));
  }}.join();
  EXPECT_TRUE(locked_late);
}

TEST(BothPools, LockAHundredThousandKeysAndAsManyRepeats) {
  std::vector<int> keys(200'000, 0);
  std::iota(keys.begin(), keys.begin() + 100'000, 0);
  const auto check = [&](auto&& pool) {
    auto guard = pool.lock(each(keys));
    EXPECT_TRUE(pool.holds(0, 54'321, 99'999));
    EXPECT_FALSE(pool.holds(100'000));
    guard.unlock();
    EXPECT_TRUE(others_can_write(pool, each(keys)));
  };
  check(striped{});
  check(keyed{});
}
