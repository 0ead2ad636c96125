// When a wait gives up. Any duration or time point becomes a deadline without overflow, past and maximal ones too.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <holdfast/detail/platform/sync.hpp>
#include <type_traits>

namespace holdfast::detail {

using wait_word = sync::atomic<std::uint32_t>;

// One sleep of a waiter: on `word`, while that holds `expected`, and until the steady time `until` at most.
struct sleep_request {
  wait_word& word;
  std::uint32_t expected;
  steady_time until = no_deadline();
  // A thread that wants to end the sleep early adds this to the word, which must not change what the word means.
  std::uint32_t harmless_step = 1;
};

// What a waiter needs of whatever ends its wait. The other model of it is stop_limit, in the pools.
template <class Limit>
concept wait_limit = requires(const Limit& limit, const sleep_request& request) {
  { limit.has_passed() } -> std::same_as<bool>;
  limit.sleep(request);
};

// How often a waiter looks at a clock that may jump, if the system cannot wait on that clock.
constexpr std::chrono::nanoseconds clock_check_interval() noexcept { return std::chrono::milliseconds{100}; }

// By default it never passes.
struct deadline {
  steady_time steady = no_deadline();
  // If this is set, holdfast's own waiters go by it alone. `steady` is then for mutexes of other types.
  system_time system = (system_time::max)();

  [[nodiscard]] bool is_on_system_clock() const noexcept { return system != (system_time::max)(); }

  [[nodiscard]] bool has_passed() const noexcept {
    if (is_on_system_clock()) return sync::system_now() >= system;
    return steady != no_deadline() && sync::now() >= steady;
  }

  // Waits for a mutex of another type, through a call of its `try_lock_until`.
  template <class TryUntil>
  bool wait_with(TryUntil try_until) const {
    return try_until(steady);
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

using wide_duration = std::chrono::duration<long double, std::nano>;

// Some standard mutexes overflow on distant times, so a long wait is made of several that are no longer than this.
constexpr std::chrono::nanoseconds longest_slice() noexcept { return std::chrono::hours{1}; }

// Gives `length` as a whole number of nanoseconds from zero to `longest`.
inline std::chrono::nanoseconds clamped(wide_duration length, std::chrono::nanoseconds longest) noexcept {
  if (length > longest) return longest;
  return length.count() > 0 ? std::chrono::ceil<std::chrono::nanoseconds>(length) : std::chrono::nanoseconds{0};
}

// Both forms call `wait(deadline)`, at least once, until it succeeds or the time is up, and say whether it succeeded.
template <class Rep, class Period, class Wait>
bool wait_within(const std::chrono::duration<Rep, Period>& timeout, Wait wait) {
  const steady_time start = sync::now();
  steady_time time = start;
  for (wide_duration left = timeout; !wait(deadline{time + clamped(left, longest_slice())});) {
    time = sync::now();
    left = wide_duration{timeout} - wide_duration{time - start};
    if (!(left.count() > 0)) return false;
  }
  return true;
}

template <class Clock, class Duration, class Wait>
bool wait_within(const std::chrono::time_point<Clock, Duration>& limit, Wait wait) {
  constexpr bool is_system_clock = std::is_same_v<Clock, std::chrono::system_clock>;
  const auto read_clock = [] {
    if constexpr (is_system_clock) {
      return sync::system_now();
    } else {
      return Clock::now();
    }
  };
  const wide_duration end = limit.time_since_epoch();
  const std::chrono::nanoseconds slice =
      requires { requires Clock::is_steady; } ? longest_slice() : clock_check_interval();
  auto time = read_clock();
  do {
    const wide_duration left = end - wide_duration{time.time_since_epoch()};
    deadline next{sync::now() + clamped(left, slice)};
    if constexpr (is_system_clock && sync::can_wait_on_system_clock)
      next.system = time + clamped(left, longest_slice());
    if (wait(next)) return true;
    time = read_clock();
  } while (wide_duration{time.time_since_epoch()} < end);
  return false;
}

}  // namespace holdfast::detail
