// A mutex that knows which thread holds it. Its users either allow a second lock by that thread, or ask first and
// refuse it with a message of their own.
#pragma once

#include <holdfast/detail/mutex/lock_holder.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>

namespace holdfast::inline v0_3::detail {

template <class Mutex = raw_mutex>
class recursive_lock {
 public:
  [[nodiscard]] bool is_held_by_this_thread() const noexcept { return holder_.is_this_thread(); }

  void lock() noexcept {
    lock_by([](Mutex& mutex) {
      mutex.lock();
      return true;
    });
  }

  // Unless this thread is the holder already, calls `acquire(mutex)`, which says whether it got the mutex.
  template <class Acquire>
  bool lock_by(Acquire acquire) {
    if (!holder_.is_this_thread() && !acquire(mutex_)) return false;
    holder_.add_level();
    return true;
  }

  void unlock() noexcept {
    if (holder_.remove_level()) mutex_.unlock();
  }

 private:
  lock_holder holder_;
  Mutex mutex_;
};

}  // namespace holdfast::inline v0_3::detail
