// When a wait gives up.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

using wait_word = sync::atomic<std::uint32_t>;

// One sleep of a waiter: on `word`, while that holds `expected`, and until the steady time `until` at most.
struct sleep_request {
  wait_word& word;
  std::uint32_t expected;
  steady_time until = no_deadline();
  // A thread that wants to end the sleep early adds this to the word, which must not change what the word means.
  std::uint32_t harmless_step = 1;
};

// What a waiter needs of whatever ends its wait. See deadline, clock_limit and stop_limit.
template <class Limit>
concept wait_limit = requires(const Limit& limit, const sleep_request& request) {
  { limit.has_passed() } -> std::same_as<bool>;
  limit.sleep(request);
};

// How often a waiter looks at a clock that may jump, if the system cannot wait on that clock.
constexpr std::chrono::nanoseconds clock_check_interval() noexcept { return std::chrono::milliseconds{100}; }

// Some standard mutexes overflow on distant times, so a long wait is made of several that are no longer than this.
constexpr std::chrono::nanoseconds longest_slice() noexcept { return std::chrono::hours{1}; }

// By default it never passes.
struct deadline {
  steady_time steady = no_deadline();
  // If this is set, `steady` is not.
  system_time system = (system_time::max)();

  [[nodiscard]] bool is_on_system_clock() const noexcept { return system != (system_time::max)(); }

  [[nodiscard]] bool has_passed() const noexcept {
    if (is_on_system_clock()) return sync::system_now() >= system;
    return steady != no_deadline() && sync::now() >= steady;
  }

  // Waits for a mutex of another type, through its `try_lock_until`.
  template <class TryUntil>
  bool wait_with(TryUntil try_until) const {
    if (!is_on_system_clock()) return try_until(steady);
    do {
      if (try_until(sync::now() + (std::min)(system - sync::system_now(), clock_check_interval()))) return true;
    } while (!has_passed());
    return false;
  }

  void sleep(const sleep_request& request) const noexcept {
    if (!is_on_system_clock()) return sync::wait(request.word, request.expected, (std::min)(request.until, steady));
    // The system takes one clock. A short time-out keeps the steady one, so that no step of the other can stretch it.
    const steady_time time = sync::now();
    const system_time system_now = sync::system_now();
    const std::chrono::nanoseconds asked = request.until - time;
    const std::chrono::nanoseconds length = (std::min)(asked, system - system_now);
    if (asked <= clock_check_interval()) return sync::wait(request.word, request.expected, time + length);
    sync::wait_on_system_clock(request.word, request.expected, system_now + length);
  }
};

}  // namespace holdfast::inline v0_3::detail
