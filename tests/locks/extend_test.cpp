#include <atomic>
#include <optional>
#include <stdexcept>
#include <string>
#include <support/allocations.hpp>
#include <vector>

#include "pools.hpp"

template <class Pool>
using Extend = with_pool<Pool>;
using extending_pools = testing::Types<striped, keyed, colliding>;
TYPED_TEST_SUITE(Extend, extending_pools, );

TYPED_TEST(Extend, FreeKeysAreAddedWithoutARelease) {
  auto guard = this->pool.lock(1);
  const blocked_thread waiter{[&] { EXPECT_TRUE(this->pool.lock(1)); }};
  EXPECT_TRUE(guard.extend(2, shared(3), each(std::vector{4, 5, 5, 6})));
  EXPECT_FALSE(waiter.finished());
  for (int key = 1; key <= 6; ++key) {
    EXPECT_TRUE(this->pool.holds(key) && !others_can_write(this->pool, key)) << key;
    EXPECT_EQ(others_can_read(this->pool, key), key == 3) << key;
  }
  guard.unlock();
  EXPECT_TRUE(others_can_write(this->pool, each(std::vector{2, 3, 4, 5, 6})));
  guard.lock();
  EXPECT_TRUE(this->pool.holds(1, 2, 3, 4, 5, 6));
  guard.unlock();
}

TYPED_TEST(Extend, BusyKeyMakesItReleaseAndTakeAll) {
  const int busy = key_on_stripe(striped{}, 0);
  const int own = key_on_stripe(striped{}, 1);
  latch holds_first;
  latch holds_second;
  bool entered_meanwhile = false;
  const joining_thread other{[&] {
    const auto second = this->pool.lock(busy);
    holds_second.count_down();
    holds_first.wait();
    support::wait_until([&] { return this->pool.try_lock(own).owns_lock(); });
    entered_meanwhile = true;
  }};
  holds_second.wait();
  auto guard = this->pool.lock(own);
  holds_first.count_down();
  EXPECT_FALSE(guard.extend(busy));
  EXPECT_TRUE(entered_meanwhile && guard && this->pool.holds(own, busy));
  EXPECT_TRUE(guard.extend(busy)) << "the loop ends";
}

TYPED_TEST(Extend, OwnKeysTakeNoRoomHoweverOftenTheyAreAdded) {
  auto guard = this->pool.lock(1, shared(2));
  const auto add_again = [&] {
    for (int round = 0; round < 100; ++round) EXPECT_TRUE(guard.extend(1, shared(1), shared(2)));
  };
  EXPECT_EQ(support::allocations_in(add_again), 0U);
  EXPECT_TRUE(others_can_read(this->pool, 2));
}

TYPED_TEST(Extend, ReaderBecomesAWriter) {
  auto guard = this->pool.lock_shared(1);
  const bool held_throughout = guard.extend(1);
  EXPECT_EQ(held_throughout, (!std::is_same_v<TypeParam, striped>)) << "only a keyed pool upgrades in place";
  EXPECT_FALSE(others_can_read(this->pool, 1));
  guard.unlock();
  EXPECT_TRUE(others_can_write(this->pool, 1));
}

TYPED_TEST(Extend, GuardGrowsKeyByKeyAndStillMoves) {
  auto guard = this->pool.lock(each(std::vector<int>{}));
  const auto grow = [&] {
    for (int key = 0; key < 300; ++key) ASSERT_TRUE(guard.extend(key));
  };
  EXPECT_LE(support::allocations_in(grow), 20U);
  auto moved = std::move(guard);
  for (int key = 0; key < 300; ++key) EXPECT_TRUE(this->pool.holds(key)) << key;
  moved.unlock();
  EXPECT_TRUE(others_can_write(this->pool, 299));
}

TYPED_TEST(Extend, CrossedCallsNeverDeadlockAndTrueMeansUndisturbed) {
  std::vector<int> values(3, 0);
  run_threads(3, [&](int self) {
    for (int round = 0; round < 2000; ++round) {
      const int other = (self + 1 + round % 2) % 3;
      auto guard = this->pool.lock(self);
      const int before = values[self];
      if (round % 50 == 0) std::this_thread::yield();
      const bool held_throughout = guard.extend(other);
      ASSERT_TRUE(!held_throughout || values[self] == before);
      ++values[other];
    }
  });
  EXPECT_EQ(values[0] + values[1] + values[2], 6000);
}

TYPED_TEST(Extend, FailedAllocationChangesNothing) {
  auto guard = this->pool.lock(1);
  const std::vector added{2, 3, 4, 5, 6, 7, 8};
  std::size_t failures = 0;
  for (;; ++failures) {
    try {
      const support::failing_allocation failing{failures};
      static_cast<void>(guard.extend(each(added)));
      break;
    } catch (const std::bad_alloc&) {
      EXPECT_TRUE(guard && !others_can_write(this->pool, 1) && others_can_write(this->pool, each(added)));
    }
  }
  EXPECT_GE(failures, 3U);
  EXPECT_TRUE(this->pool.holds(1, each(added)));
}

TYPED_TEST(Extend, IsRefusedOnAGuardThatHoldsNothingOrOnAnotherThread) {
  typename TypeParam::guard guard;
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { return guard.extend(1); }, {"holds nothing"}));
  guard = this->pool.lock(1);
  EXPECT_DEATH(joining_thread([&] { static_cast<void>(guard.extend(2)); }), "on another thread");
}

TEST(ExtendBesideAnotherGuard, StripedPoolAddsOnlyWhatTheThreadHolds) {
  striped pool{with_reentry};
  auto guard = pool.lock(1);
  auto other = pool.try_lock(2);
  EXPECT_TRUE(raises(errc::nested_lock, [&] { return guard.extend(3); }));
  EXPECT_TRUE(guard && pool.holds(1) && !pool.holds(3));
  EXPECT_TRUE(guard.extend(2));
  other.unlock();
  EXPECT_FALSE(others_can_write(pool, 2));
  EXPECT_TRUE(guard.extend(3));
}

TEST(ExtendBesideAnotherGuard, KeyedPoolWaitsWithoutReleasingAndReportsACycle) {
  keyed pool;
  auto mine = pool.lock(3);
  latch holds_both;
  const auto extend_to = [&](int key) {
    auto guard = pool.lock(1);
    const auto other = pool.lock(2);
    holds_both.count_down();
    try {
      EXPECT_TRUE(guard.extend(key));
      return false;
    } catch (const holdfast::error& error) {
      EXPECT_TRUE(error.code() == errc::deadlock && guard && pool.holds(1, 2) && !pool.holds(key));
      return true;
    }
  };
  bool other_was_refused = false;
  blocked_thread extender{[&] { other_was_refused = extend_to(3); }};
  holds_both.wait();
  EXPECT_FALSE(pool.try_lock(1).owns_lock());
  const bool was_refused = raises(errc::deadlock, [&] { return pool.lock(1); });
  mine.unlock();
  extender.join();
  EXPECT_NE(was_refused, other_was_refused);
}

TEST(ExtendAnyStripe, OneWithNoTryAlwaysReleasesFirst) {
  struct basic_mutex {
    void lock() { inner.lock(); }
    void unlock() { inner.unlock(); }
    std::mutex inner;
  };
  holdfast::striped_mutex<4, basic_mutex> pool;
  auto guard = pool.lock(1);
  EXPECT_FALSE(guard.extend(2));
  EXPECT_TRUE(guard.extend(2) && pool.holds(1, 2));
}

TEST(ExtendAnyStripe, ThrowAfterTheReleaseLeavesTheGuardEmpty) {
  static int locks_until_throw = 0;
  struct failing_mutex {
    void lock() {
      if (locks_until_throw-- == 0) throw std::runtime_error{"planted"};
    }
    void unlock() {}
  };
  holdfast::striped_mutex<4, failing_mutex> pool;
  locks_until_throw = 1;
  auto guard = pool.lock(1);
  EXPECT_THROW(static_cast<void>(guard.extend(2)), std::runtime_error);
  EXPECT_FALSE(guard || pool.holds(1));
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { guard.lock(); }, {"empty guard"}));
}

TEST(ExtendAnyKey, LongStringsSurviveTheGuardsGrowth) {
  holdfast::keyed_mutex<std::string> files;
  const auto name = [](int number) { return std::string(40, 'f') + std::to_string(number); };
  auto guard = files.lock(name(0));
  for (int number = 1; number < 20; ++number) EXPECT_TRUE(guard.extend(name(number)));
  for (int number = 0; number < 20; ++number) EXPECT_FALSE(others_can_write(files, name(number)));
}

TEST(ExtendKeyByKey, LeavesEveryKeyFoundAndHeldOnce) {
  const auto grow = [](auto&& pool) {
    auto guard = pool.lock(0);
    for (int key = 1; key < 3000; ++key) {
      ASSERT_TRUE(guard.extend(key, key / 2));
      ASSERT_TRUE(pool.holds(key, key / 3) && !pool.holds(key + 1)) << key;
    }
    EXPECT_FALSE(others_can_write(pool, 1500));
    guard.unlock();
    EXPECT_TRUE(on_another_thread([&] { return guard.lock(), guard.unlock(), true; }));
  };
  grow(striped{});
  grow(keyed{});
}
