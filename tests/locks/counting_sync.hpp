// holdfast::detail::sync on the real system, except that it counts sleeps and wakes, and that no sleep ever times out.
// A time-out would otherwise hide a missing wake.
#pragma once

#include <atomic>
#include <cstdint>
#include <holdfast/detail/platform/stop_token.hpp>
#include <holdfast/detail/platform/thread.hpp>
#include <holdfast/detail/platform/wait.hpp>

namespace counted {
inline std::atomic<int> sleeps{0};
inline std::atomic<int> timed_sleeps{0};
inline std::atomic<int> wakes{0};
}  // namespace counted

namespace holdfast::inline v0_3::detail::sync {

using os::pause;
using os::process_id;
using os::short_thread_id;
using os::system_thread_id;
using os::thread_id;
using os::wait_on_system_clock;
using os::yield;
using std::atomic;

constexpr bool can_wait_on_system_clock = false;
constexpr int spin_rounds = 1;
constexpr int key_bucket_bits = 8;

// Time stands still, so no waiter becomes preferred and the counts do not depend on the machine's speed.
inline steady_time now() noexcept { return steady_time{std::chrono::seconds{1}}; }
inline system_time system_now() noexcept { return {}; }
inline void light_fence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

inline void wait(const os::wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  if (until != no_deadline()) ++counted::timed_sleeps;
  ++counted::sleeps;
  while (word.load() == expected) os::wait(word, expected, no_deadline());
}

inline void wake_one(const os::wait_word* word) noexcept {
  ++counted::wakes;
  os::wake_one(word);
}

inline void wake_all(const os::wait_word* word) noexcept {
  ++counted::wakes;
  os::wake_all(word);
}

#if HOLDFAST_DETAIL_STOP_TOKEN
using os::wake_thread;
using std::stop_callback;
inline bool stop_requested(const std::stop_token& token) noexcept { return token.stop_requested(); }
#endif

template <class T>
T& per_thread() noexcept {
  static constinit thread_local T value{};
  return value;
}

}  // namespace holdfast::inline v0_3::detail::sync
