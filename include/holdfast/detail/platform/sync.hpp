// Every atomic, fence, wait, clock and thread-local that the algorithms use comes from the namespace `sync`. The model
// checker names a header of its own in HOLDFAST_DETAIL_SYNC_HEADER, which replaces them all, and so runs the shipped
// code.
#pragma once

#include <atomic>
#include <cstddef>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>

namespace holdfast::inline v0_3::detail {

// Not std::hardware_destructive_interference_size, which varies with compiler flags.
#if defined(__APPLE__) && defined(__aarch64__)
constexpr std::size_t cache_line = 128;
#else
constexpr std::size_t cache_line = 64;
#endif

}  // namespace holdfast::inline v0_3::detail

#if defined(HOLDFAST_DETAIL_SYNC_HEADER)
#include HOLDFAST_DETAIL_SYNC_HEADER
#else
#include <holdfast/detail/platform/process_barrier.hpp>
#include <holdfast/detail/platform/thread.hpp>
#include <holdfast/detail/platform/thread_exit.hpp>
#include <holdfast/detail/platform/wait.hpp>

namespace holdfast::inline v0_3::detail::sync {

using os::call_at_thread_exit;
using os::can_wait_on_system_clock;
using os::pause;
using os::pending_at_thread_exit;
using os::process_barrier;
using os::process_id;
using os::register_process_barrier;
using os::short_thread_id;
using os::system_thread_id;
using os::thread_id;
using os::wait;
using os::wait_on_system_clock;
using os::wake_all;
using os::wake_one;
using os::wake_thread;
using os::yield;
using std::atomic;

// Sizes that a model shrinks to keep its search finite.
constexpr int spin_rounds = 4;
constexpr int key_bucket_bits = 8;
constexpr std::size_t view_slots_per_thread = 6;
constexpr std::size_t readers_per_block = 256;

inline steady_time now() noexcept { return std::chrono::steady_clock::now(); }
inline system_time system_now() noexcept { return std::chrono::system_clock::now(); }

// Stops the compiler from reordering, but not the processor.
HOLDFAST_DETAIL_FAST_PATH void light_fence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

// This module's T for this thread, and for all threads. T is constant-initialised and has no destructor, so both
// work during start-up and exit. Other modules have their own: objects must carry the way to the one they use.
template <class T>
HOLDFAST_DETAIL_MODULE_LOCAL inline T& per_thread() noexcept {
  static constinit thread_local T value{};
  return value;
}

template <class T>
HOLDFAST_DETAIL_MODULE_LOCAL inline T& per_module() noexcept {
  static constinit T value{};
  return value;
}

}  // namespace holdfast::inline v0_3::detail::sync
#endif
