// Sleeping on a 32-bit word. Each system has a file of its own, which defines the following.
//
//   wait(word, expected, until)     Returns when the word is not `expected`, on a wake, at the steady time `until`, or
//                                   for no reason. With no_deadline() it sets no timer.
//   can_wait_on_system_clock        Whether the next call follows a step of that clock.
//   wait_on_system_clock(...)       The same as wait(), until a time of the system clock.
//   wake_one(word), wake_all(word)  Wake one or all of the threads that sleep on the word.
//   wake_thread(word, thread)       Wakes the thread with that thread_id(), if it sleeps on the word, and maybe others.
//
// Only Linux and FreeBSD can wait on the system clock. For the others, those two names are defined below.
// A wake only passes the address to the system, so the word may already have been destroyed.
#pragma once

#include <holdfast/detail/platform/config.hpp>

#if HOLDFAST_DETAIL_LINUX
#include <holdfast/detail/platform/wait_linux.hpp>
#elif defined(_WIN32)
#include <holdfast/detail/platform/wait_windows.hpp>
#elif defined(__APPLE__)
#include <holdfast/detail/platform/wait_macos.hpp>
#elif defined(__FreeBSD__)
#include <holdfast/detail/platform/wait_freebsd.hpp>
#else
#include <holdfast/detail/platform/wait_portable.hpp>
#endif

#if !HOLDFAST_DETAIL_LINUX && !defined(__FreeBSD__)
namespace holdfast::inline v0_3::detail::os {

constexpr bool can_wait_on_system_clock = false;

inline void wait_on_system_clock(const wait_word& word, std::uint32_t expected, system_time until) noexcept {
  wait(word, expected, std::chrono::steady_clock::now() + time_left(until));
}

}  // namespace holdfast::inline v0_3::detail::os
#endif
