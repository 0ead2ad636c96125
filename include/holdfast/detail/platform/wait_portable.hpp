// The calls of wait.hpp, for any other system. Waiters poll, so a wake has nothing to do.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/poll.hpp>

namespace holdfast::detail::os {

using wait_word = std::atomic<std::uint32_t>;

inline void wait(const wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  poll(word, expected, until);
}

constexpr bool can_wait_on_system_clock = false;

inline void wait_on_system_clock(const wait_word& word, std::uint32_t expected, system_time until) noexcept {
  wait(word, expected, std::chrono::steady_clock::now() + time_left(until));
}

inline void wake_one(const wait_word* /*word*/) noexcept {}
inline void wake_all(const wait_word* /*word*/) noexcept {}
inline void wake_thread(const wait_word* /*word*/, std::uintptr_t /*thread*/) noexcept {}

}  // namespace holdfast::detail::os
