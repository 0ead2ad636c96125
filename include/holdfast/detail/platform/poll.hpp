// Waiting for a word to change, on a system that cannot wake a thread by an address. A table of condition variables
// would not do, because it would be a global, and a waker in another module has another copy.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <thread>

namespace holdfast::inline v0_3::detail::os {

inline void poll(const std::atomic<std::uint32_t>& word, std::uint32_t expected, steady_time until) noexcept {
  constexpr std::chrono::milliseconds longest_step{2};
  std::chrono::nanoseconds step = std::chrono::microseconds{50};
  while (word.load(std::memory_order_relaxed) == expected) {
    const std::chrono::nanoseconds left = time_left(until);
    if (left.count() <= 0) return;
    std::this_thread::sleep_for(step < left ? step : left);
    if (step < longest_step) step *= 2;
  }
}

}  // namespace holdfast::inline v0_3::detail::os
