// Turns any duration or time point into the limit of a wait. Nothing overflows, for past and maximal times either.
#pragma once

#include <algorithm>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

using wide_duration = std::chrono::duration<long double, std::nano>;

// Gives `length` as a whole number of nanoseconds from zero to `longest`.
inline std::chrono::nanoseconds clamped(wide_duration length, std::chrono::nanoseconds longest) noexcept {
  if (length > longest) return longest;
  return length.count() > 0 ? std::chrono::ceil<std::chrono::nanoseconds>(length) : std::chrono::nanoseconds{0};
}

template <class Clock>
wide_duration time_since_epoch() {
  if constexpr (std::is_same_v<Clock, std::chrono::system_clock>) {
    return sync::system_now().time_since_epoch();
  } else {
    return Clock::now().time_since_epoch();
  }
}

// A time on a clock that may jump, and that the system cannot wait on. The waiter reads the clock after each short
// sleep, and keeps its place in the queue meanwhile. It has the members of `deadline`.
template <class Clock>
class clock_limit {
 public:
  explicit clock_limit(wide_duration end) noexcept : end_(end) { read_clock(); }

  // It does not read the clock, which may be the user's code, because it is called under internal locks.
  [[nodiscard]] bool has_passed() const noexcept { return slice_.count() == 0; }

  template <class TryUntil>
  bool wait_with(TryUntil try_until) const {
    while (!try_until(sync::now() + slice_)) {
      read_clock();
      if (has_passed()) return false;
    }
    return true;
  }

  void sleep(const sleep_request& request) const noexcept {
    read_clock();
    sync::wait(request.word, request.expected, (std::min)(request.until, sync::now() + slice_));
    read_clock();
  }

 private:
  // A clock that throws ends the wait. wait_within then reads it again, where it is free to throw.
  void read_clock() const noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
    try {
      slice_ = clamped(end_ - time_since_epoch<Clock>(), clock_check_interval());
    } catch (...) {
      slice_ = {};
    }
#else
    slice_ = clamped(end_ - time_since_epoch<Clock>(), clock_check_interval());
#endif
  }

  wide_duration end_;
  mutable std::chrono::nanoseconds slice_{0};
};

// Both forms call `wait(limit)`, at least once, until it succeeds or the time is up, and say whether it succeeded.
template <class Rep, class Period, class Wait>
bool wait_within(const std::chrono::duration<Rep, Period>& timeout, Wait wait) {
  const steady_time start = sync::now();
  steady_time time = start;
  for (wide_duration left = timeout; !wait(deadline{time + clamped(left, longest_slice())});) {
    time = sync::now();
    left = wide_duration{timeout} - wide_duration{time - start};
    if (!(left.count() > 0)) return false;
  }
  return true;
}

template <class Clock, class Duration, class Wait>
bool wait_within(const std::chrono::time_point<Clock, Duration>& time, Wait wait) {
  const wide_duration end = time.time_since_epoch();
  do {
    if constexpr (std::is_same_v<Clock, std::chrono::system_clock> && sync::can_wait_on_system_clock) {
      const system_time now = sync::system_now();
      if (wait(deadline{no_deadline(), now + clamped(end - now.time_since_epoch(), longest_slice())})) return true;
    } else if constexpr (requires { requires Clock::is_steady; }) {
      const std::chrono::nanoseconds left = clamped(end - time_since_epoch<Clock>(), longest_slice());
      if (wait(deadline{sync::now() + left})) return true;
    } else {
      if (wait(clock_limit<Clock>{end})) return true;
    }
  } while (time_since_epoch<Clock>() < end);
  return false;
}

}  // namespace holdfast::inline v0_3::detail
