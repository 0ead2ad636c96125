// A call that fails in any way holds nothing.
#include <atomic>
#include <stdexcept>
#include <support/allocations.hpp>
#include <vector>

#include "pools.hpp"

template <class Pool>
using FailedCall = with_pool<Pool>;
using failing_pools = testing::Types<striped, keyed>;
TYPED_TEST_SUITE(FailedCall, failing_pools, );

TYPED_TEST(FailedCall, TryOrTimeOutHoldsNothing) {
  for (const int busy : {1, 2, 3}) {
    const other_holder holder{[&] { return this->pool.lock(busy); }};
    const int idle = busy % 3 + 1;
    const auto pair = this->pool.try_lock(idle, busy);
    const auto three = this->pool.try_lock(1, 2, 3);
    const auto deadline = std::chrono::steady_clock::now() + 3ms;
    const auto timed = this->pool.try_lock_until(deadline, 1, shared(2), 3);
    EXPECT_GE(std::chrono::steady_clock::now(), deadline);
    EXPECT_FALSE(pair || three || timed);
    for (const int key : {1, 2, 3}) EXPECT_EQ(others_can_write(this->pool, key), key != busy);
  }
}

TYPED_TEST(FailedCall, AllocationFailureHoldsNothing) {
  const std::vector keys{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  std::size_t failures = 0;
  for (;; ++failures) {
    try {
      const support::failing_allocation failing{failures};
      this->pool.lock(each(keys)).unlock();
      const typename TypeParam::guard converted = this->pool.lock(1, 2, 3, 4, 5);
      break;
    } catch (const std::bad_alloc&) {
      EXPECT_TRUE(others_can_write(this->pool, each(keys)));
    }
  }
  EXPECT_GE(failures, 3U);
}

namespace {

// Throws from the nth step on this thread.
thread_local int steps_until_throw = -1;

void step() {
  if (steps_until_throw-- == 0) throw std::runtime_error{"planted"};
}

// Gives the number of places at which `call` threw.
template <class Call, class Check>
int throw_at_each_step(Call call, Check nothing_held) {
  for (int steps = 0;; ++steps) {
    steps_until_throw = steps;
    try {
      static_cast<void>(call());
      steps_until_throw = -1;
      return steps;
    } catch (const std::runtime_error&) {
      EXPECT_TRUE(nothing_held()) << "after a throw at step " << steps;
    }
  }
}

struct touchy_key {
  explicit touchy_key(int number) : value(number) {}
  touchy_key(const touchy_key& other) : value(other.value) { step(); }
  bool operator==(const touchy_key& other) const {
    step();
    return value == other.value;
  }
  int value;
};

struct touchy_mutex : std::mutex {
  void lock() {
    step();
    std::mutex::lock();
  }
};

struct breakable_equality {
  bool operator()(int left, int right) const {
    if (*broken) throw std::runtime_error{"planted"};
    return left == right;
  }
  const std::atomic<bool>* broken;
};

}  // namespace

template <>
struct std::hash<touchy_key> {
  std::size_t operator()(const touchy_key& key) const {
    step();
    return static_cast<std::size_t>(key.value / 2);
  }
};

TEST(ThrowingCall, HashCopyOrEqualityOfAnExactKeyLeavesNothingHeld) {
  holdfast::keyed_mutex<touchy_key> pool;
  const std::vector keys{touchy_key{0}, touchy_key{1}, touchy_key{2}, touchy_key{3}};
  const auto call = [&] {
    auto guard = pool.lock(each(keys));
    const auto moved = std::move(guard);
  };
  EXPECT_GE(throw_at_each_step(call, [&] { return others_can_write(pool, each(keys)); }), 10);
}

TEST(ThrowingCall, TimedCallOnABusyKeyLeavesNothingHeld) {
  holdfast::keyed_mutex<touchy_key> pool;
  const other_holder holder{[&] { return pool.lock(touchy_key{2}); }};
  const auto call = [&] { EXPECT_FALSE(pool.try_lock_for(2ms, touchy_key{0}, touchy_key{2}).owns_lock()); };
  EXPECT_GE(throw_at_each_step(call, [&] { return others_can_write(pool, touchy_key{0}); }), 5);
}

TEST(ThrowingCall, EqualityThatThrowsWhileWaitingLeavesNoWaiter) {
  std::atomic<bool> broken{false};
  holdfast::keyed_mutex<int, std::hash<int>, breakable_equality> pool{std::hash<int>{}, {&broken}};
  const other_holder staying{[&] { return pool.lock_shared(2); }};
  auto leaving = pool.lock_shared(2);
  joining_thread waiter{[&] { EXPECT_THROW(static_cast<void>(pool.lock(1, 2)), std::runtime_error); }};
  support::wait_until([&] { return !others_can_read(pool, 2); });  // Only a queued writer turns readers away.

  broken = true;
  leaving.unlock();  // Wakes the waiter, which compares its key with the one that stays.
  waiter.join();
  broken = false;
  EXPECT_TRUE(others_can_read(pool, 2));
  EXPECT_TRUE(others_can_write(pool, 1));
}

TEST(ThrowingCall, HashOrLockOfAStripeLeavesNothingHeld) {
  holdfast::striped_mutex<8, touchy_mutex> pool;
  const std::vector keys{key_on_stripe(pool, 5), key_on_stripe(pool, 1), key_on_stripe(pool, 3)};
  const auto nothing_held = [&] { return others_can_write(pool, each(keys)) && !pool.holds(keys[1]); };
  EXPECT_EQ(throw_at_each_step([&] { return pool.lock(keys[0], keys[1]); }, nothing_held), 2);
  EXPECT_EQ(throw_at_each_step([&] { return pool.lock(each(keys), touchy_key{2 * keys[0]}); }, nothing_held), 4);
  EXPECT_EQ(throw_at_each_step([&] { return pool.lock_all(); }, nothing_held), 8);
}
