// holdfast::mutex: a 12-byte TimedLockable that costs one atomic read-modify-write when uncontended.
//
//   constinit holdfast::mutex mutex;
//   std::lock_guard guard{mutex};
//
// Fairness: a waiter passed over for 1 ms gets preference, and enters within 10 ms when holds are short and a CPU
// is free. Rarely, a holder is descheduled in the middle of unlock(). A new waiter may then sleep 8 ms too long, or
// about as long as the holder was descheduled. Use std::mutex where that matters, or for std::condition_variable.
// Neither has priority inheritance: examples/locks/priority_inheritance.cpp shows a mutex that does.
#pragma once

#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/clocks.hpp>

namespace holdfast::inline v0_3 {

/// A 12-byte TimedLockable that is not recursive. It may be `constinit`, and has no destructor to run. Waiters spin
/// briefly, then sleep until woken.
class HOLDFAST_DETAIL_THREAD_SAFETY(capability("mutex")) mutex {
 public:
  /// Makes an unlocked mutex, with no allocation and no system call.
  mutex() noexcept = default;
  mutex(const mutex&) = delete;
  mutex& operator=(const mutex&) = delete;

  /// Blocks until this thread holds the mutex. If it holds it already, this aborts with a message. It hangs
  /// instead on systems other than Linux, Windows, macOS and FreeBSD, or if its stack is over 256 GiB from the C
  /// library.
  void lock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(acquire_capability()) { lock_.acquire<access>(); }

  /// Takes the mutex without blocking, and says whether it did. It fails if the mutex is held, or is being kept for a
  /// preferred waiter.
  [[nodiscard]] bool try_lock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.try_acquire<access>();
  }

  /// Blocks until this thread holds the mutex, or for `timeout`, and says whether it holds it. With no time left it
  /// acts as `try_lock()`.
  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_for(const std::chrono::duration<Rep, Period>& timeout)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.acquire_within<access>(timeout);
  }

  /// Blocks until this thread holds the mutex, or until `deadline` on any clock, and says whether it holds it. If that
  /// clock is set past the deadline, the wait ends.
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.acquire_within<access>(deadline);
  }

  /// Releases the mutex, and never sleeps. The next owner may destroy the mutex even before this call returns. Aborts
  /// if it is not locked.
  void unlock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(release_capability()) { lock_.release<access>(); }

 private:
  using access = detail::checked_write_access;
  detail::annotated_lock lock_;
};

}  // namespace holdfast::inline v0_3
