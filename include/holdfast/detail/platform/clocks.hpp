// The two clocks that a wait can end by.
#pragma once

#include <chrono>

namespace holdfast::detail {

using steady_time = std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>;
using system_time = std::chrono::time_point<std::chrono::system_clock, std::chrono::nanoseconds>;

constexpr steady_time no_deadline() noexcept { return (steady_time::max)(); }

// Negative once `time` has passed.
template <class Clock>
std::chrono::nanoseconds time_left(std::chrono::time_point<Clock, std::chrono::nanoseconds> time) noexcept {
  return time - Clock::now();
}

}  // namespace holdfast::detail
