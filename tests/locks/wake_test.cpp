// Blocked threads sleep, and only a wake brings them back. This is a program of its own, built on counting_sync.hpp.
#include <gtest/gtest.h>

#include <holdfast/keyed_mutex.hpp>
#include <holdfast/striped_mutex.hpp>
#include <list>
#include <mutex>
#include <support/threads.hpp>

template <class Mutex>
struct one_mutex {
  auto lock(int /*key*/) { return std::unique_lock{mutex}; }
  Mutex mutex;
};

template <class Locks>
struct Wakes : testing::Test {
  Wakes() { counted::sleeps = counted::timed_sleeps = counted::wakes = 0; }

  // Each is asleep, or about to be, before the next one starts.
  void block(int threads) {
    for (int count = 1; count <= threads; ++count) {
      waiters.emplace_back([this] {
        const auto guard = locks.lock(1);
        ++entered;
      });
      support::wait_until([count] { return counted::sleeps >= count; });
    }
  }

  Locks locks;
  int entered = 0;
  std::list<support::joining_thread> waiters;
};

using blocking_locks =
    testing::Types<one_mutex<holdfast::mutex>, one_mutex<holdfast::shared_mutex>, holdfast::striped_mutex<>,
                   holdfast::striped_shared_mutex<>, holdfast::keyed_mutex<int>>;
TYPED_TEST_SUITE(Wakes, blocking_locks, );

TYPED_TEST(Wakes, UncontendedCallsMakeNoSystemCall) {
  for (int round = 0; round < 10; ++round) EXPECT_TRUE(this->locks.lock(1));
  EXPECT_EQ(counted::sleeps + counted::wakes, 0);
}

TYPED_TEST(Wakes, UnlockWakesTheSleeperOnce) {
  auto held = this->locks.lock(1);
  this->block(1);
  EXPECT_EQ(counted::wakes, 0);
  held.unlock();
  ASSERT_GE(counted::wakes, 1);
  this->waiters.clear();
  EXPECT_EQ(this->entered, 1);
  EXPECT_LE(counted::wakes, 2) << "the woken thread may wake once more, in case another sleeps behind it";
}

TYPED_TEST(Wakes, OfAHundredBlockedThreadsAtMostOneHasATimer) {
  auto held = this->locks.lock(1);
  this->block(100);
  EXPECT_EQ(counted::sleeps, 100);
  EXPECT_LE(counted::timed_sleeps, 1);
  held.unlock();
  this->waiters.clear();
  EXPECT_EQ(this->entered, 100);
  EXPECT_GE(counted::wakes, 1);
}
