// A wait that ends when a stop is requested.
#pragma once

#include <algorithm>
#include <cstdint>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/stop_token.hpp>
#include <holdfast/detail/platform/sync.hpp>

#if HOLDFAST_DETAIL_STOP_TOKEN
namespace holdfast::inline v0_3::detail {

// How often a waiter looks at its token when nothing can wake it.
constexpr std::chrono::milliseconds stop_check_interval() noexcept { return std::chrono::milliseconds{10}; }

// It has the members of `deadline`.
struct stop_limit {
  const std::stop_token& token;

  [[nodiscard]] bool has_passed() const noexcept { return sync::stop_requested(token); }

  template <class TryUntil>
  bool wait_with(TryUntil try_until) const {
    while (!try_until(sync::now() + stop_check_interval())) {
      if (has_passed()) return false;
    }
    return true;
  }

  // The callback changes the word before it wakes, so a stop that comes just before the sleep is not lost. Its
  // destructor waits for it, so it never touches a word that is gone.
  void sleep(const sleep_request& request) const noexcept {
    if constexpr (os::has_sound_stop_callback) {
      const auto interrupt = [&request, thread = sync::thread_id()]() noexcept {
        request.word.fetch_add(request.harmless_step, std::memory_order_relaxed);
        sync::wake_thread(&request.word, thread);
      };
      const sync::stop_callback<decltype(interrupt)> on_stop{token, interrupt};
      sync::wait(request.word, request.expected, request.until);
    } else {
      sync::wait(request.word, request.expected, (std::min)(request.until, sync::now() + stop_check_interval()));
    }
  }
};

}  // namespace holdfast::inline v0_3::detail
#endif
