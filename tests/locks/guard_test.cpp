#include <condition_variable>
#include <optional>
#include <vector>

#include "pools.hpp"

template <class Tested>
constexpr bool is_tested_only_by_name =
    std::is_constructible_v<bool, const Tested&> && !std::is_constructible_v<bool, Tested> &&
    !std::is_constructible_v<bool, const Tested>;
static_assert(is_tested_only_by_name<striped::guard> && is_tested_only_by_name<keyed::guard>);

template <class Pool>
using Guard = with_pool<Pool>;
using both_pools = testing::Types<striped, keyed>;
TYPED_TEST_SUITE(Guard, both_pools, );

TYPED_TEST(Guard, UnlocksAndLocksTheSameKeys) {
  auto guard = this->pool.lock(1, shared(2));
  guard.unlock();
  EXPECT_FALSE(guard);
  EXPECT_TRUE(others_can_write(this->pool, 1));
  guard.lock();
  EXPECT_TRUE(guard.owns_lock());
  EXPECT_FALSE(others_can_read(this->pool, 1));
  EXPECT_TRUE(others_can_read(this->pool, 2));
}

TYPED_TEST(Guard, RefusesCallsThatMakeNoSense) {
  typename TypeParam::guard guard;
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { guard.lock(); }, {"empty guard"}));
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { guard.unlock(); }, {"holds nothing"}));
  guard = this->pool.lock(1);
  EXPECT_TRUE(raises(std::errc::resource_deadlock_would_occur, [&] { guard.lock(); }));
  EXPECT_TRUE(this->pool.holds(1));
}

TYPED_TEST(Guard, MovesWithItsKeysHoweverManyThereAre) {
  std::vector<typename TypeParam::guard> guards;
  guards.push_back(this->pool.lock(1, 2));
  guards.push_back(this->pool.try_lock(3, 4, 5, 6, 7, 8));
  guards.push_back(this->pool.try_lock(each(std::vector{9, 10, 11, 12, 13, 14})));
  guards.push_back(this->pool.try_lock(each(std::vector{15}), 16, 16, 16, 16, each(std::vector{17, 18, 19})));
  for (int key = 1; key <= 19; ++key) EXPECT_TRUE(this->pool.holds(key) && !others_can_read(this->pool, key)) << key;
  guards.clear();
  for (int key = 1; key <= 19; ++key) EXPECT_TRUE(others_can_write(this->pool, key)) << key;
}

TYPED_TEST(Guard, AssignmentReleasesWhatItHeld) {
  auto guard = this->pool.lock(1);
  guard = this->pool.try_lock(2);
  EXPECT_TRUE(others_can_write(this->pool, 1));
  EXPECT_FALSE(others_can_write(this->pool, 2));
  guard = {};
  EXPECT_TRUE(others_can_write(this->pool, 2));
}

TYPED_TEST(Guard, KeyStaysLockedUntilItsLastGuardEnds) {
  TypeParam reentrant{with_reentry};
  auto outer = reentrant.lock(1, 2);
  auto inner = reentrant.lock(1);
  outer.unlock();
  EXPECT_FALSE(others_can_write(reentrant, 1));
  EXPECT_TRUE(others_can_write(reentrant, 2));
  inner.unlock();
  EXPECT_TRUE(others_can_write(reentrant, 1));
}

TYPED_TEST(Guard, WorksWithAConditionVariable) {
  std::condition_variable_any changed;
  int turn = 0;
  run_threads(2, [&](int self) {
    for (int round = 0; round < 100; ++round) {
      auto guard = this->pool.lock(1, 2);
      changed.wait(guard, [&] { return turn % 2 == self; });
      ++turn;
      changed.notify_one();
    }
  });
  EXPECT_EQ(turn, 200);
}

TYPED_TEST(Guard, EndingOrMovingOnAnotherThreadAborts) {
  std::optional guard{this->pool.lock(1)};
  EXPECT_DEATH(joining_thread([&] { guard.reset(); }), "ended on another thread");
  EXPECT_DEATH(joining_thread([&] { const auto stolen = std::move(guard); }), "ended on another thread");
}

TYPED_TEST(Guard, UnlockedOneMayChangeThreads) {
  auto guard = this->pool.lock(1);
  guard.unlock();
  EXPECT_TRUE(on_another_thread([&] {
    auto mine = std::move(guard);
    mine.lock();
    return this->pool.holds(1);
  }));
}
