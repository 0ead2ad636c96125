// How long a call on a pool may wait, and what that asks of a mutex. A member exists only if the mutex has the call.
#pragma once

#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::detail {

struct wait_forever {
  static constexpr bool may_wait = true;
  static constexpr steady_time deadline() noexcept { return no_deadline(); }

  template <class Mutex>
  HOLDFAST_DETAIL_FAST_PATH static auto lock(Mutex& mutex) -> decltype(void(mutex.lock()), true) {
    mutex.lock();
    return true;
  }
  template <class Mutex>
  HOLDFAST_DETAIL_FAST_PATH static auto lock_shared(Mutex& mutex) -> decltype(void(mutex.lock_shared()), true) {
    mutex.lock_shared();
    return true;
  }
};

struct never_wait {
  static constexpr bool may_wait = false;

  template <class Mutex>
  static auto lock(Mutex& mutex) -> decltype(mutex.try_lock()) {
    return mutex.try_lock();
  }
  template <class Mutex>
  static auto lock_shared(Mutex& mutex) -> decltype(mutex.try_lock_shared()) {
    return mutex.try_lock_shared();
  }
};

struct wait_until {
  static constexpr bool may_wait = true;
  steady_time limit;
  [[nodiscard]] steady_time deadline() const noexcept { return limit; }

  template <class Mutex>
  auto lock(Mutex& mutex) const -> decltype(mutex.try_lock_until(limit)) {
    return mutex.try_lock_until(limit);
  }
  template <class Mutex>
  auto lock_shared(Mutex& mutex) const -> decltype(mutex.try_lock_shared_until(limit)) {
    return mutex.try_lock_shared_until(limit);
  }
};

template <class Mutex, class Wait>
concept lockable_by = requires(Mutex& mutex, const Wait& wait) {
  wait.lock(mutex);
  mutex.unlock();
};

template <class Mutex, class Wait>
concept shareable_by = requires(Mutex& mutex, const Wait& wait) {
  wait.lock_shared(mutex);
  mutex.unlock_shared();
};

}  // namespace holdfast::detail
