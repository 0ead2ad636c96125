// The calls of wait.hpp, on Linux's futex.
#pragma once

#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/thread.hpp>
#include <holdfast/detail/platform/wait_word.hpp>

#if HOLDFAST_DETAIL_LINUX
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace holdfast::inline v0_3::detail::os {

// The kernel's numbers, which never change. They are written out because a system may have a compiler and no kernel
// headers, as Alpine does.
constexpr int futex_wake = 1;
constexpr int futex_wait_bitset = 9;
constexpr int futex_wake_bitset = 10;
constexpr int futex_private = 128;
constexpr int futex_clock_realtime = 256;

// The newer 32-bit processors, such as riscv32, have only the call with 64-bit times; musl gives it both names. On x32
// the usual call has them. Elsewhere the usual call reads two longs, and a 32-bit kernel must be built with
// COMPAT_32BIT_TIME, as is the default.
#if defined(SYS_futex_time64) && (!defined(SYS_futex) || SYS_futex == SYS_futex_time64)
constexpr long futex_call = SYS_futex_time64;
using futex_time_field = std::int64_t;
#elif defined(__x86_64__)
constexpr long futex_call = SYS_futex;
using futex_time_field = std::int64_t;
#else
constexpr long futex_call = SYS_futex;
using futex_time_field = long;
#endif

// Not timespec: on a 32-bit system that may be wider than this call reads.
struct futex_time {
  explicit futex_time(std::chrono::nanoseconds since_epoch) noexcept
      : seconds(static_cast<futex_time_field>(since_epoch.count() / 1'000'000'000)),
        nanoseconds(static_cast<futex_time_field>(since_epoch.count() % 1'000'000'000)) {}

  futex_time_field seconds;
  futex_time_field nanoseconds;
};

inline void futex(const wait_word* word, int operation, std::uint32_t value, const futex_time* until,
                  std::uint32_t bits) noexcept {
  const int callers_errno = errno;
  ::syscall(futex_call, word, operation | futex_private, value, until, nullptr, bits);
  errno = callers_errno;
}

// Each sleeper gives the kernel one of 32 bits, so that waking one thread disturbs few of the others.
constexpr std::uint32_t futex_bit_of(std::uint64_t thread) noexcept {
  return 1U << (thread * 0x9E3779B97F4A7C15U >> 59U);
}

inline void wait(const wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  const futex_time time{until.time_since_epoch()};
  futex(&word, futex_wait_bitset, expected, until == no_deadline() ? nullptr : &time, futex_bit_of(thread_id()));
}

// Seconds of 32 bits cannot express the system clock after 2038.
constexpr bool can_wait_on_system_clock = sizeof(futex_time_field) == 8;

inline void wait_on_system_clock(const wait_word& word, std::uint32_t expected, system_time until) noexcept {
  const futex_time time{until.time_since_epoch()};
  futex(&word, futex_wait_bitset | futex_clock_realtime, expected, &time, futex_bit_of(thread_id()));
}

inline void wake_one(const wait_word* word) noexcept { futex(word, futex_wake, 1, nullptr, 0); }
inline void wake_all(const wait_word* word) noexcept { futex(word, futex_wake, INT_MAX, nullptr, 0); }
inline void wake_thread(const wait_word* word, std::uintptr_t thread) noexcept {
  futex(word, futex_wake_bitset, INT_MAX, nullptr, futex_bit_of(thread));
}

}  // namespace holdfast::inline v0_3::detail::os
#endif
