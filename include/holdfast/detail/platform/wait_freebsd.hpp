// The calls of wait.hpp, on FreeBSD's _umtx_op.
#pragma once

#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/wait_word.hpp>

#if defined(__FreeBSD__)
#include <sys/types.h>
#include <sys/umtx.h>

#include <cerrno>
#include <climits>
#include <ctime>

namespace holdfast::inline v0_3::detail::os {

// The system takes the size of `time` in place of a pointer.
inline void umtx(const wait_word* word, int operation, std::uint32_t value, _umtx_time* time = nullptr) noexcept {
  const int callers_errno = errno;
  void* const size = reinterpret_cast<void*>(time != nullptr ? sizeof *time : 0);
  ::_umtx_op(const_cast<wait_word*>(word), operation, value, size, time);
  errno = callers_errno;
}

inline void umtx_wait(const wait_word& word, std::uint32_t expected, std::chrono::nanoseconds since_epoch,
                      std::uint32_t clock) noexcept {
  _umtx_time time{{}, UMTX_ABSTIME, clock};
  time._timeout.tv_sec = static_cast<std::time_t>(since_epoch.count() / 1'000'000'000);
  time._timeout.tv_nsec = static_cast<long>(since_epoch.count() % 1'000'000'000);
  umtx(&word, UMTX_OP_WAIT_UINT_PRIVATE, expected, &time);
}

inline void wait(const wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  if (until == no_deadline()) return umtx(&word, UMTX_OP_WAIT_UINT_PRIVATE, expected);
  umtx_wait(word, expected, until.time_since_epoch(), CLOCK_MONOTONIC);
}

// Seconds of 32 bits cannot express the system clock after 2038.
constexpr bool can_wait_on_system_clock = sizeof(std::time_t) == 8;

inline void wait_on_system_clock(const wait_word& word, std::uint32_t expected, system_time until) noexcept {
  umtx_wait(word, expected, until.time_since_epoch(), CLOCK_REALTIME);
}

inline void wake_one(const wait_word* word) noexcept { umtx(word, UMTX_OP_WAKE_PRIVATE, 1); }
inline void wake_all(const wait_word* word) noexcept { umtx(word, UMTX_OP_WAKE_PRIVATE, INT_MAX); }
inline void wake_thread(const wait_word* word, std::uintptr_t /*thread*/) noexcept { wake_all(word); }

}  // namespace holdfast::inline v0_3::detail::os
#endif
