// A thread that waits for a notification in a blocking pool. It lives on that thread's stack, for one round of the
// wait.
//
//   word_   bit 0     decided   A notifier has it, or the thread has given up. Whoever sets this first has won.
//           bit 1     woken     That notifier has finished with it.
//           bit 2     asleep    The thread may be asleep on the word.
//           the rest            They mean nothing. A stop request changes them to end the sleep.
#pragma once

#include <cstdint>
#include <holdfast/detail/locks/keys/conditions.hpp>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/fairness.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

class sleeping_thread final : public condition_waiter {
 public:
  sleeping_thread() noexcept : condition_waiter(run_queue_function{nullptr}) {}
  sleeping_thread(const sleeping_thread&) = delete;
  sleeping_thread& operator=(const sleeping_thread&) = delete;

  // A notifier that has won it is about to use it.
  ~sleeping_thread() {
    if (!try_wake()) sleep_until_woken(deadline{});
  }

  [[nodiscard]] bool try_wake() noexcept override {
    return (word_.fetch_or(decided, std::memory_order_relaxed) & decided) == 0;
  }

  // The release pairs with the thread's acquire, after which *this may be gone.
  void run() noexcept override {
    const wait_word* const word = &word_;
    if ((word_.fetch_or(woken, std::memory_order_release) & asleep) != 0) sync::wake_one(word);
  }

  // Returns after a notification, or when the limit has passed. The spin makes a quick answer cost no system call.
  template <wait_limit Limit>
  void sleep(const Limit& limit) noexcept {
    const auto is_woken = [this] { return (word_.load(std::memory_order_relaxed) & woken) != 0; };
    if (!spin_closely(is_woken, preferred_spin)) sleep_until_woken(limit);
  }

 private:
  enum : std::uint32_t { decided = 1, woken = 2, asleep = 4, stop_unit = 8 };

  template <class Limit>
  void sleep_until_woken(const Limit& limit) noexcept {
    for (;;) {
      const std::uint32_t seen = word_.fetch_or(asleep, std::memory_order_acquire) | asleep;
      if ((seen & woken) != 0 || limit.has_passed()) return;
      limit.sleep({word_, seen, no_deadline(), stop_unit});
    }
  }

  wait_word word_{0};
};

}  // namespace holdfast::inline v0_3::detail
