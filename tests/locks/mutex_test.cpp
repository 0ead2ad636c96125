#include <cerrno>
#include <holdfast/mutex.hpp>
#include <holdfast/shared_mutex.hpp>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "pools.hpp"

template <class Type>
struct Mutex : testing::Test {
  Type mutex;
};
using mutexes = testing::Types<holdfast::mutex, holdfast::shared_mutex>;
TYPED_TEST_SUITE(Mutex, mutexes, );

static_assert(sizeof(holdfast::mutex) == 12 && std::is_trivially_destructible_v<holdfast::mutex>);
static_assert(sizeof(holdfast::shared_mutex) == 12 && std::is_trivially_destructible_v<holdfast::shared_mutex>);

TYPED_TEST(Mutex, LosesNoIncrement) {
  static constinit TypeParam shared_by_all;
  int count = 0;
  run_threads(8, [&](int) {
    for (int step = 0; step < 20'000; ++step) {
      const std::lock_guard guard{shared_by_all};
      ++count;
    }
  });
  EXPECT_EQ(count, 160'000);
}

TYPED_TEST(Mutex, TimedCallsFailOnlyAfterTheirTime) {
  const other_holder holder{[&] { return std::unique_lock{this->mutex}; }};
  EXPECT_FALSE(this->mutex.try_lock());
  EXPECT_FALSE(this->mutex.try_lock_for(std::chrono::hours::min()));
  EXPECT_FALSE(this->mutex.try_lock_until(std::chrono::system_clock::time_point::min()));
  const auto deadline = std::chrono::system_clock::now() + 15ms;
  errno = EDOM;
  EXPECT_FALSE(this->mutex.try_lock_until(deadline));
  EXPECT_EQ(errno, EDOM);
  EXPECT_GE(std::chrono::system_clock::now(), deadline);
}

TYPED_TEST(Mutex, MaximalTimeOutsWait) {
  std::unique_lock held{this->mutex};
  const blocked_thread by_duration{[&] { EXPECT_TRUE(std::unique_lock(this->mutex, std::chrono::hours::max())); }};
  const blocked_thread by_time{
      [&] { EXPECT_TRUE(std::unique_lock(this->mutex, std::chrono::steady_clock::time_point::max())); }};
  held.unlock();
}

TYPED_TEST(Mutex, WaitersSleepAndOutlastOneThatGivesUp) {
  std::unique_lock held{this->mutex};
  int entered = 0;
  const auto enter = [&] {
    const std::lock_guard guard{this->mutex};
    ++entered;
  };
  blocked_thread quitter{[&] { EXPECT_FALSE(this->mutex.try_lock_for(30ms)); }};
  blocked_thread first{enter};
  blocked_thread second{enter};
  quitter.join();
  held.unlock();
  first.join();
  second.join();
  EXPECT_EQ(entered, 2);
}

TYPED_TEST(Mutex, WaiterThatTimedOutLeavesNoPreference) {
  std::unique_lock held{this->mutex};
  EXPECT_FALSE(on_another_thread([&] { return this->mutex.try_lock_for(15ms); }));
  held.unlock();
  EXPECT_TRUE(held.try_lock());
}

TYPED_TEST(Mutex, HolderThatRelocksAtOnceLetsAWaiterIn) {
  std::unique_lock held{this->mutex};
  bool holder_is_inside = true;
  std::atomic<bool> entered{false};
  const blocked_thread waiter{[&] {
    const std::lock_guard guard{this->mutex};
    EXPECT_FALSE(holder_is_inside);
    entered = true;
  }};
  // The models check the exact bound.
  for (int hold = 0; hold < 20'000 && !entered; ++hold) {
    std::this_thread::sleep_for(1ms);  // MinGW does not sleep for less.
    holder_is_inside = false;
    held.unlock();
    held.lock();
    holder_is_inside = true;
  }
  EXPECT_TRUE(entered);
  held.unlock();
}

// A sanitizer sees any access by the unlock that is still returning.
TYPED_TEST(Mutex, NextOwnerMayDestroyIt) {
  struct counted {
    TypeParam mutex;
    int users = 2;
  };
  std::vector<counted*> objects(3000);
  for (counted*& object : objects) object = new counted;
  std::atomic<std::size_t> destroyed{0};
  run_threads(2, [&](int) {
    for (counted* object : objects) {
      object->mutex.lock();
      const bool last = --object->users == 0;
      if (!last && destroyed % 64 == 0) std::this_thread::yield();
      object->mutex.unlock();
      if (!last) continue;
      delete object;
      ++destroyed;
    }
  });
  EXPECT_EQ(destroyed, objects.size());
}

TYPED_TEST(Mutex, UnlockingAFreeOneAborts) { EXPECT_DEATH(this->mutex.unlock(), "not locked"); }

TYPED_TEST(Mutex, LockingItAgainAborts) {
  const auto lock_twice = [&] {
    this->mutex.lock();
    this->mutex.lock();
  };
  if (holdfast::detail::sync::short_thread_id() == 0) GTEST_SKIP() << "this thread's id does not fit in the mutex";
  EXPECT_DEATH(lock_twice(), "already holds");
}

TEST(SharedMutex, MisuseAcrossModesAborts) {
  holdfast::shared_mutex mutex;
  EXPECT_DEATH(mutex.unlock_shared(), "not locked");
  EXPECT_DEATH((mutex.lock(), mutex.unlock_shared()), "not in that mode");
  EXPECT_DEATH((mutex.lock_shared(), mutex.unlock()), "not in that mode");
}

TEST(SharedMutex, ReadersShareAndExcludeWriters) {
  holdfast::shared_mutex mutex;
  {
    const other_holder reader{[&] { return std::shared_lock{mutex}; }};
    EXPECT_TRUE(std::shared_lock(mutex, std::try_to_lock));
    EXPECT_FALSE(mutex.try_lock_for(2ms));
  }
  const other_holder writer{[&] { return std::unique_lock{mutex}; }};
  EXPECT_FALSE(mutex.try_lock_shared());
  EXPECT_FALSE(mutex.try_lock_shared_for(2ms));
  EXPECT_FALSE(mutex.try_lock_shared_until(std::chrono::steady_clock::now() + 2ms));
}

TEST(SharedMutex, SleepingReadersAllEnterTogether) {
  holdfast::shared_mutex mutex;
  std::unique_lock writing{mutex};
  latch inside{3};
  const auto read = [&] {
    const std::shared_lock guard{mutex};
    inside.arrive_and_wait();
  };
  const blocked_thread readers[] = {blocked_thread{read}, blocked_thread{read}, blocked_thread{read}};
  EXPECT_FALSE(inside.try_wait());
  writing.unlock();
}
