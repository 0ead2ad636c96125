// How long a call on a pool may wait, and what that asks of a mutex. A member exists only if the mutex has the call.
#pragma once

#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

struct wait_forever {
  static constexpr bool may_wait = true;
  static constexpr deadline limit() noexcept { return {}; }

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

// The try that `extend` makes. If it fails, a call that waits comes next, and a monitor counts only that one.
struct before_waiting : never_wait {};

// The first step of wait_forever, on holdfast's own stripes.
struct first_attempt {
  template <class Mutex>
  HOLDFAST_DETAIL_FAST_PATH static auto lock(Mutex& mutex) -> decltype(mutex.lock_at_once()) {
    return mutex.lock_at_once();
  }
  template <class Mutex>
  HOLDFAST_DETAIL_FAST_PATH static auto lock_shared(Mutex& mutex) -> decltype(mutex.lock_shared_at_once()) {
    return mutex.lock_shared_at_once();
  }
};

// holdfast's own stripes understand any limit. A stripe of the user's type is asked through `try_lock_until`.
template <class Mutex>
concept native_stripe = requires(Mutex& mutex) { mutex.lock_within(deadline{}); };

template <wait_limit Limit>
struct limited_wait {
  static constexpr bool may_wait = true;
  Limit end;
  [[nodiscard]] const Limit& limit() const noexcept { return end; }

  template <native_stripe Mutex>
  bool lock(Mutex& mutex) const noexcept {
    return mutex.lock_within(end);
  }
  template <native_stripe Mutex>
  auto lock_shared(Mutex& mutex) const noexcept -> decltype(mutex.lock_shared_within(end)) {
    return mutex.lock_shared_within(end);
  }

  template <class Mutex>
  auto lock(Mutex& mutex) const -> decltype(void(mutex.try_lock_until(no_deadline())), true) {
    return end.wait_with([&](const steady_time& time) -> bool { return mutex.try_lock_until(time); });
  }
  template <class Mutex>
  auto lock_shared(Mutex& mutex) const -> decltype(void(mutex.try_lock_shared_until(no_deadline())), true) {
    return end.wait_with([&](const steady_time& time) -> bool { return mutex.try_lock_shared_until(time); });
  }
};

using wait_until = limited_wait<deadline>;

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

}  // namespace holdfast::inline v0_3::detail
