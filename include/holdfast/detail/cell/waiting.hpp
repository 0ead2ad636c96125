// How a thread sleeps until a cell, or any of an overlay's cells, is written. Readers take no part in it.
//
// A waiter reads a count of wakes, marks each cell as watched, looks at the cells, and sleeps unless the count has
// moved. A writer publishes and then looks at its cell's mark. Those steps are seq_cst, so either the waiter sees the
// new value or the writer sees the mark. The writer then clears the mark, moves the count and wakes all who sleep on
// it. A waiter whose mark an earlier writer cleared finds the count moved, and marks again.
//
// A thread can sleep on only one word, so a registry and all of its overlays share one count. No cell points at a
// waiter's stack, which keeps a forked child free to write.
#pragma once

#include <cstdint>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

class watch_mark {
 public:
  void set() const noexcept { is_set_.store(true, std::memory_order_seq_cst); }

  // For a writer that has published. The mark may outlast its waiter, which costs one needless wake.
  void wake_watchers(wait_word& wakes) const noexcept {
    if (!is_set_.load(std::memory_order_seq_cst) || !is_set_.exchange(false, std::memory_order_relaxed)) return;
    // Pairs with the load in sleep_until, so that a waiter which has seen this count marks after the clearing.
    wakes.fetch_add(1, std::memory_order_release);
    sync::wake_all(&wakes);
  }

 private:
  mutable sync::atomic<bool> is_set_{false};
};

// `mark()` sets the marks, and `has_changed()` reads the cells. Says whether that came true before the limit passed.
template <class Mark, class HasChanged, wait_limit Limit>
bool sleep_until(wait_word& wakes, Mark mark, HasChanged has_changed, const Limit& limit) {
  while (!has_changed()) {
    if (limit.has_passed()) return false;
    const std::uint32_t seen = wakes.load(std::memory_order_acquire);
    mark();
    if (has_changed()) break;
    limit.sleep({wakes, seen});
  }
  return true;
}

}  // namespace holdfast::inline v0_3::detail
