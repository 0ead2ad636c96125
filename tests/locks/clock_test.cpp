// Deadlines on a clock that jumps. The models check a step of the system clock, which a test cannot set.
#include <atomic>
#include <holdfast/mutex.hpp>
#include <mutex>
#include <stdexcept>

#include "pools.hpp"

struct settable_clock {
  using duration = std::chrono::seconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<settable_clock>;
  [[maybe_unused]] static constexpr bool is_steady = false;

  static time_point now() {
    if (seconds < 0) throw std::runtime_error{"planted"};
    return time_point{duration{seconds}};
  }
  static inline std::atomic<rep> seconds{0};
};

template <class Pool>
struct JumpingClock : with_pool<Pool> {
  JumpingClock() { settable_clock::seconds = 0; }
};
using timed_pools = testing::Types<striped, keyed, users_stripes>;
TYPED_TEST_SUITE(JumpingClock, timed_pools, );

TYPED_TEST(JumpingClock, StepPastTheDeadlineEndsTheWait) {
  const other_holder holder{[&] { return this->pool.lock(2); }};
  const auto deadline = settable_clock::now() + 1h;
  const blocked_thread waiter{[&] { EXPECT_FALSE(this->pool.try_lock_until(deadline, 1, 2).owns_lock()); }};
  EXPECT_FALSE(waiter.finished());
  settable_clock::seconds = 7200;
}

TYPED_TEST(JumpingClock, ClockThatThrowsLeavesNothingHeld) {
  const other_holder holder{[&] { return this->pool.lock(2); }};
  const auto deadline = settable_clock::now() + 1h;
  blocked_thread waiter{
      [&] { EXPECT_THROW(static_cast<void>(this->pool.try_lock_until(deadline, 1, 2)), std::runtime_error); }};
  settable_clock::seconds = -1;
  waiter.join();
  EXPECT_TRUE(this->pool.try_lock(1));
}

TEST(JumpingClockMutex, StepPastTheDeadlineEndsTheWait) {
  settable_clock::seconds = 0;
  holdfast::mutex mutex;
  const std::lock_guard held{mutex};
  const auto deadline = settable_clock::now() + 1h;
  const blocked_thread waiter{[&] { EXPECT_FALSE(mutex.try_lock_until(deadline)); }};
  settable_clock::seconds = 7200;
}
