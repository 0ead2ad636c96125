// How long a call on a pool may wait, and what that asks of a mutex. A member exists only if the mutex has the call.
#pragma once

#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/wait_within.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

struct wait_forever {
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
  template <class Mutex>
  HOLDFAST_DETAIL_FAST_PATH static auto lock(Mutex& mutex) -> decltype(mutex.try_lock()) {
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
struct first_attempt : never_wait {
  template <class Mutex>
  HOLDFAST_DETAIL_FAST_PATH static auto lock(Mutex& mutex) -> decltype(mutex.lock_at_once()) {
    return mutex.lock_at_once();
  }
};

// holdfast's own stripes understand any limit. A stripe of the user's type is asked through `try_lock_until`.
template <class Mutex>
concept native_stripe = requires(Mutex& mutex) { mutex.lock_within(deadline{}); };

template <wait_limit Limit>
struct limited_wait {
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

// A Limit is one of these policies, a stop_limit, a duration or a time point.
template <class Limit>
constexpr bool may_wait = !std::is_base_of_v<never_wait, Limit>;

// Whether a call that gives up has run out of time, and was neither a try nor stopped.
template <class Limit>
constexpr bool is_timed = may_wait<Limit> && !wait_limit<Limit> && !std::is_same_v<Limit, wait_forever>;

// Gives what `wait(policy)` gives, which it may call several times, or false for a try. Only here is a clock read, so a
// time-out costs nothing while the keys are free.
template <class Limit, class Wait>
bool with_wait_policy([[maybe_unused]] const Limit& limit, [[maybe_unused]] Wait wait) {
  if constexpr (!may_wait<Limit>) {
    return false;
  } else if constexpr (std::is_same_v<Limit, wait_forever>) {
    return wait(limit);
  } else if constexpr (wait_limit<Limit>) {
    return wait(limited_wait<Limit>{limit});
  } else {
    return detail::wait_within(limit, [&]<class End>(const End& end) { return wait(limited_wait<End>{end}); });
  }
}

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
