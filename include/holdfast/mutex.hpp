// holdfast::mutex: a 12-byte TimedLockable that costs one atomic read-modify-write when uncontended.
//
//   constinit holdfast::mutex mutex;
//   std::lock_guard guard{mutex};
//
// Fairness: a waiter passed over for 1 ms gets preference, and enters within 10 ms when holds are short and a CPU
// is free. Rarely, when a holder is descheduled in the middle of unlock(), a waiter sleeps 10 ms too long. Use
// std::mutex where that matters, or for priority inheritance or std::condition_variable.
#pragma once

#include <chrono>
#include <holdfast/detail/mutex/watched_lock.hpp>

namespace holdfast {

/// Not recursive. It may be `constinit`, and has no destructor to run. Waiters spin briefly, then sleep.
class HOLDFAST_DETAIL_THREAD_SAFETY(capability("mutex")) mutex {
 public:
  mutex() noexcept = default;
  mutex(const mutex&) = delete;
  mutex& operator=(const mutex&) = delete;

  /// Blocks until this thread holds the mutex. The thread must not hold it already.
  void lock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(acquire_capability()) { lock_.acquire<access>(); }

  /// Never blocks. Fails if the mutex is held, or is being kept for a preferred waiter.
  [[nodiscard]] bool try_lock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.try_acquire<access>();
  }

  /// Blocks for at most `timeout`. With none left it is `try_lock()`.
  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_for(const std::chrono::duration<Rep, Period>& timeout)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.acquire_within<access>(timeout);
  }

  /// Blocks until `deadline` at most, on any clock.
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.acquire_within<access>(deadline);
  }

  /// Never sleeps. The next owner may destroy the mutex even before this call returns.
  void unlock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(release_capability()) { lock_.release<access>(); }

 private:
  using access = detail::sole_access;
  detail::watched_lock lock_;
};

}  // namespace holdfast
