// A pool with default options does not let a thread into a key that another of its guards holds.
#include <vector>

#include "pools.hpp"

template <class Pool>
using NoReentry = with_pool<Pool>;
using pools_without_reentry = testing::Types<striped, users_stripes, keyed, colliding>;
TYPED_TEST_SUITE(NoReentry, pools_without_reentry, );

template <class Call>
testing::AssertionResult is_refused_as_reentry(Call call) {
  return raises(errc::nested_lock, call, {"41", "not re-entrant", ".reentrant = true"});
}

TYPED_TEST(NoReentry, EveryCallIsRefusedUnlessBothHoldsAreShared) {
  auto& tested = this->pool;
  const auto expect_refused = [&](auto key) {
    EXPECT_TRUE(is_refused_as_reentry([&] { return tested.lock(key); }));
    EXPECT_TRUE(is_refused_as_reentry([&] { return tested.lock(2, key, 3); }));
    EXPECT_TRUE(is_refused_as_reentry([&] { return tested.try_lock_for(1h, key, 2); }));
    EXPECT_FALSE(tested.try_lock(2, key).owns_lock());
    EXPECT_TRUE(tested.holds(41) && !others_can_write(tested, 41) && others_can_write(tested, each(std::vector{2, 3})));
  };
  auto guard = tested.lock(41);
  expect_refused(41);
  expect_refused(shared(41));
  guard.unlock();

  guard = tested.lock_shared(41);
  expect_refused(41);
  EXPECT_TRUE(tested.lock_shared(41).owns_lock());
  EXPECT_TRUE(tested.try_lock(shared(41), 2).owns_lock());
  EXPECT_FALSE(others_can_write(tested, 41));
}

TYPED_TEST(NoReentry, IsRefusedAtOnceWhateverOtherThreadsHold) {
  const other_holder holder{[&] { return this->pool.lock(2, shared(41)); }};
  const auto reading = this->pool.lock_shared(41);
  EXPECT_TRUE(is_refused_as_reentry([&] { return this->pool.lock(41); }));
  EXPECT_TRUE(is_refused_as_reentry([&] { return this->pool.lock(2, 41); }));
}

TYPED_TEST(NoReentry, GuardCannotLockAgainOrExtendIntoAnothersKey) {
  auto released = this->pool.lock(41);
  released.unlock();
  auto extended = this->pool.lock(1);
  const auto other = this->pool.try_lock(41);
  EXPECT_TRUE(is_refused_as_reentry([&] { released.lock(); }));
  EXPECT_TRUE(is_refused_as_reentry([&] { return extended.extend(41); }));
  EXPECT_TRUE(!released && extended && this->pool.holds(1, 41));
}

TYPED_TEST(NoReentry, RepeatsInOneCallAndAGuardsOwnKeysAreNone) {
  auto guard = this->pool.lock(1, 1, shared(2), shared(1));
  EXPECT_TRUE(guard.extend(1, 3));
  static_cast<void>(guard.extend(2));
  EXPECT_FALSE(others_can_read(this->pool, 2));
}

TEST(NoReentryByKey, OtherKeysOfAStripeThatTheThreadWritesCanBeAdded) {
  holdfast::striped_shared_mutex<1> pool;
  auto guard = pool.lock(1, shared(2));
  EXPECT_TRUE(pool.try_lock(3, shared(2)).owns_lock());
  EXPECT_TRUE(guard.extend(2));
}

TEST(NoReentryByKey, LockAllNamesEveryKey) {
  striped pool;
  auto guard = pool.lock_all();
  EXPECT_TRUE(is_refused_as_reentry([&] { return pool.lock_shared(41); }));
  EXPECT_TRUE(raises(errc::nested_lock, [&] { return pool.lock_all(); }));
  EXPECT_FALSE(pool.try_lock(41).owns_lock());
  EXPECT_TRUE(guard.extend(41));
}
