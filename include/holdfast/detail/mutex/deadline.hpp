// Turns any duration or time point, past and maximal ones too, into steady deadlines without overflow.
#pragma once

#include <chrono>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::detail {

using wide_duration = std::chrono::duration<long double, std::nano>;

constexpr steady_time no_deadline() noexcept { return steady_time::max(); }

// Calls `wait_until(steady_time)`, at least once, until it succeeds or `remaining()` is used up. Each call gets an
// hour at most, because some standard mutexes overflow on distant times.
template <class Remaining, class WaitUntil>
bool wait_in_slices(Remaining remaining, WaitUntil wait_until) {
  const wide_duration longest = std::chrono::hours{1};
  wide_duration left = remaining();
  do {
    const wide_duration slice = left.count() > 0 ? (left < longest ? left : longest) : wide_duration::zero();
    if (wait_until(sync::now() + std::chrono::ceil<std::chrono::nanoseconds>(slice))) return true;
    left = remaining();
  } while (left.count() > 0);
  return false;
}

template <class Rep, class Period, class WaitUntil>
bool wait_within(const std::chrono::duration<Rep, Period>& timeout, WaitUntil wait_until) {
  const steady_time start = sync::now();
  return wait_in_slices([&] { return wide_duration{timeout} - wide_duration{sync::now() - start}; }, wait_until);
}

template <class Clock, class Duration, class WaitUntil>
bool wait_within(const std::chrono::time_point<Clock, Duration>& limit, WaitUntil wait_until) {
  return wait_in_slices(
      [&] { return wide_duration{limit.time_since_epoch()} - wide_duration{Clock::now().time_since_epoch()}; },
      wait_until);
}

}  // namespace holdfast::detail
