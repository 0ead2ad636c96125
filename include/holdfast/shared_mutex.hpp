// holdfast::shared_mutex: a 12-byte SharedTimedLockable that starves neither readers nor writers.
//
//   constinit holdfast::shared_mutex mutex;
//   std::shared_lock reading{mutex};
//
// It has the fairness and the rare delay that mutex.hpp states, for readers and writers alike. Readers write to
// the mutex's cache line: for data that is read far more often than written, use snapshot_cell.
#pragma once

#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/clocks.hpp>

namespace holdfast::inline v0_3 {

/// A 12-byte SharedTimedLockable that starves neither readers nor writers. It is not recursive, in either mode. It may
/// be `constinit`, and has no destructor to run.
class HOLDFAST_DETAIL_THREAD_SAFETY(capability("mutex")) shared_mutex {
 public:
  /// Makes an unlocked mutex, with no allocation and no system call.
  shared_mutex() noexcept = default;
  shared_mutex(const shared_mutex&) = delete;
  shared_mutex& operator=(const shared_mutex&) = delete;

  /// Blocks until this thread is the only holder. A writer that locks again, in either mode, aborts as with `mutex`.
  /// A reader that calls this hangs, since readers are counted and not named.
  void lock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(acquire_capability()) { lock_.acquire<writing>(); }

  /// Takes the mutex as its only holder without blocking, and says whether it did. It fails if the mutex is held, or is
  /// being kept for a preferred waiter.
  [[nodiscard]] bool try_lock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.try_acquire<writing>();
  }

  /// Blocks until this thread is the only holder, or for `timeout`. Says whether it holds the mutex.
  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_for(const std::chrono::duration<Rep, Period>& timeout)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.acquire_within<writing>(timeout);
  }

  /// Blocks until this thread is the only holder, or until `deadline` on any clock. Says whether it holds the mutex.
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_capability(true)) {
    return lock_.acquire_within<writing>(deadline);
  }

  /// Releases a writer's hold, and never sleeps. The next owner may destroy the mutex even before this call returns.
  /// Aborts if no writer holds it.
  void unlock() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(release_capability()) { lock_.release<writing>(); }

  /// Takes the mutex as a reader. It blocks while a writer holds the mutex, or another waiter is preferred.
  void lock_shared() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(acquire_shared_capability()) { lock_.acquire<reading>(); }

  /// Takes the mutex as a reader without blocking, and says whether it did. It fails where `lock_shared` would wait.
  [[nodiscard]] bool try_lock_shared() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_shared_capability(true)) {
    return lock_.try_acquire<reading>();
  }

  /// Blocks until this thread is a reader, or for `timeout`. Says whether it holds the mutex.
  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_shared_for(const std::chrono::duration<Rep, Period>& timeout)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_shared_capability(true)) {
    return lock_.acquire_within<reading>(timeout);
  }

  /// Blocks until this thread is a reader, or until `deadline` on any clock. Says whether it holds the mutex.
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_shared_until(const std::chrono::time_point<Clock, Duration>& deadline)
      HOLDFAST_DETAIL_THREAD_SAFETY(try_acquire_shared_capability(true)) {
    return lock_.acquire_within<reading>(deadline);
  }

  /// Releases one reader's hold, and never sleeps. Aborts if no reader holds the mutex.
  void unlock_shared() noexcept HOLDFAST_DETAIL_THREAD_SAFETY(release_shared_capability()) { lock_.release<reading>(); }

 private:
  using writing = detail::checked_write_access;
  using reading = detail::checked_read_access;
  detail::annotated_lock lock_;
};

}  // namespace holdfast::inline v0_3
