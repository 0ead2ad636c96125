// The calls of wait.hpp, for any other system. Waiters poll, so a wake has nothing to do.
#pragma once

#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/poll.hpp>
#include <holdfast/detail/platform/wait_word.hpp>

namespace holdfast::inline v0_3::detail::os {

inline void wait(const wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  poll(word, expected, until);
}

inline void wake_one(const wait_word* /*word*/) noexcept {}
inline void wake_all(const wait_word* /*word*/) noexcept {}
inline void wake_thread(const wait_word* /*word*/, std::uintptr_t /*thread*/) noexcept {}

}  // namespace holdfast::inline v0_3::detail::os
