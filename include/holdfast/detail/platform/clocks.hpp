// The two clocks that a wait can end by.
#pragma once

#include <version>

// The locks take their durations and clocks from here. libstdc++'s <chrono> also brings calendars and streams, which
// take a sixth of the time to compile a lock's header, so this includes only the part that its own <mutex> does.
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 12 && __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif

namespace holdfast::inline v0_3::detail {

using steady_time = std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>;
using system_time = std::chrono::time_point<std::chrono::system_clock, std::chrono::nanoseconds>;

constexpr steady_time no_deadline() noexcept { return (steady_time::max)(); }

// Negative once `time` has passed.
template <class Clock>
std::chrono::nanoseconds time_left(std::chrono::time_point<Clock, std::chrono::nanoseconds> time) noexcept {
  return time - Clock::now();
}

}  // namespace holdfast::inline v0_3::detail
