#include <support/allocations.hpp>
#include <vector>

#include "tasks.hpp"

struct AsyncExtend : with_async_pool {
  async_pool::guard guard = pool.try_lock(1);
  async_pool::guard other;
  bool held_throughout = false;
};

TEST_F(AsyncExtend, FreeKeysAreAddedWithoutARelease) {
  pool.lock(1).then(keep_in(other));
  EXPECT_TRUE(await_into(guard.extend(2, shared(3), each(std::vector{4, 5, 5, 6, 1})), held_throughout).done());
  EXPECT_TRUE(held_throughout && !other);
  for (int key = 1; key <= 6; ++key) EXPECT_EQ(pool.try_lock_shared(key).owns_lock(), key == 3) << key;
  guard.unlock();
  EXPECT_TRUE(other && pool.try_lock(2, 3, 4, 5, 6).owns_lock());
}

TEST_F(AsyncExtend, BusyKeyMakesItReleaseAndWaitForAll) {
  other = pool.try_lock(2);
  bool entered_meanwhile = false;
  pool.lock(1).then([&](auto) { entered_meanwhile = true; });
  held_throughout = true;
  const task extender = await_into(guard.extend(2), held_throughout);
  EXPECT_TRUE(entered_meanwhile && !extender.done() && !guard);
  other.unlock();
  EXPECT_TRUE(extender.done() && !held_throughout && guard);
  EXPECT_FALSE(pool.try_lock(1).owns_lock() || pool.try_lock(2).owns_lock());
}

TEST_F(AsyncExtend, KeyOfARequestThatWaitsForThisGuardIsNoDeadlock) {
  bool entered_meanwhile = false;
  pool.lock(1, 2).then([&](auto) { entered_meanwhile = true; });
  EXPECT_FALSE(guard.extend(2).wait());
  EXPECT_TRUE(entered_meanwhile && guard);
}

TEST_F(AsyncExtend, JoinsTheQueuesBeforeThoseThatItLetsInRun) {
  other = pool.try_lock(2);
  bool overtook = true;
  pool.lock(1).then([&](auto mine) {
    mine.unlock();
    overtook = pool.try_lock(1).owns_lock();
  });
  const task extender = await_into(guard.extend(2), held_throughout);
  EXPECT_FALSE(overtook);
}

TEST_F(AsyncExtend, OwnKeysNeverWaitAndTakeNoRoom) {
  pool.lock(1).then(keep_in(other));
  const auto add_again = [&] {
    for (int round = 0; round < 100; ++round) EXPECT_TRUE(guard.extend(1, shared(1)).wait());
  };
  EXPECT_EQ(support::allocations_in(add_again), 0U);
  guard.unlock();
}

TEST_F(AsyncExtend, SoleReaderUpgradesInPlaceAndAnotherWaits) {
  guard = pool.try_lock_shared(2);
  EXPECT_TRUE(guard.extend(2).wait());
  EXPECT_FALSE(pool.try_lock_shared(2).owns_lock());

  guard = pool.try_lock_shared(3);
  other = pool.try_lock_shared(3);
  const task extender = await_into(guard.extend(3), held_throughout);
  EXPECT_FALSE(extender.done());
  other.unlock();
  EXPECT_TRUE(guard && !held_throughout && !pool.try_lock_shared(3).owns_lock());
}

TEST_F(AsyncExtend, DestroyedCoroutineLeavesTheGuardEmpty) {
  other = pool.try_lock(2);
  await_into(guard.extend(2), held_throughout).destroy();
  EXPECT_TRUE(!guard && pool.try_lock(1).owns_lock());
}

TEST_F(AsyncExtend, IsRefusedOnAGuardThatHoldsNothing) {
  auto request = guard.extend(2);
  guard.unlock();
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { return request.wait(); }, {"holds nothing"}));
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { return guard.extend(2); }, {"holds nothing"}));
}

#if HOLDFAST_DETAIL_STOP_TOKEN
TEST_F(AsyncExtend, StopLeavesTheGuardEmpty) {
  other = pool.try_lock(2);
  std::stop_source source;
  held_throughout = true;
  guard.extend(2).until(source.get_token()).then([&](bool result) { held_throughout = result; });
  source.request_stop();
  EXPECT_FALSE(held_throughout || guard);
  EXPECT_FALSE(other.extend(3).until(source.get_token()).wait() || other);
}
#endif
