// The calls of wait.hpp, on Linux's futex.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/thread.hpp>

#if HOLDFAST_DETAIL_LINUX
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace holdfast::detail::os {

using wait_word = std::atomic<std::uint32_t>;

// Not timespec: on a 32-bit system that may be wider than this call reads.
struct futex_time {
  explicit futex_time(std::chrono::nanoseconds since_epoch) noexcept
      : seconds(static_cast<__kernel_long_t>(since_epoch.count() / 1'000'000'000)),
        nanoseconds(static_cast<__kernel_long_t>(since_epoch.count() % 1'000'000'000)) {}

  __kernel_long_t seconds;
  __kernel_long_t nanoseconds;
};

inline void futex(const wait_word* word, int operation, std::uint32_t value, const futex_time* until,
                  std::uint32_t bits) noexcept {
  const int callers_errno = errno;
  ::syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, until, nullptr, bits);
  errno = callers_errno;
}

// Each sleeper gives the kernel one of 32 bits, so that waking one thread disturbs few of the others.
constexpr std::uint32_t futex_bit_of(std::uint64_t thread) noexcept {
  return 1U << (thread * 0x9E3779B97F4A7C15U >> 59U);
}

inline void wait(const wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  const futex_time time{until.time_since_epoch()};
  futex(&word, FUTEX_WAIT_BITSET, expected, until == no_deadline() ? nullptr : &time, futex_bit_of(thread_id()));
}

// Seconds of 32 bits cannot express the system clock after 2038.
constexpr bool can_wait_on_system_clock = sizeof(__kernel_long_t) == 8;

inline void wait_on_system_clock(const wait_word& word, std::uint32_t expected, system_time until) noexcept {
  const futex_time time{until.time_since_epoch()};
  futex(&word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, expected, &time, futex_bit_of(thread_id()));
}

inline void wake_one(const wait_word* word) noexcept { futex(word, FUTEX_WAKE, 1, nullptr, 0); }
inline void wake_all(const wait_word* word) noexcept { futex(word, FUTEX_WAKE, INT_MAX, nullptr, 0); }
inline void wake_thread(const wait_word* word, std::uintptr_t thread) noexcept {
  futex(word, FUTEX_WAKE_BITSET, INT_MAX, nullptr, futex_bit_of(thread));
}

}  // namespace holdfast::detail::os
#endif
