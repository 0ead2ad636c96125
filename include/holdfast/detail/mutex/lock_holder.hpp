// Which thread holds a lock, and how many times.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// Only the lock's holder writes. Relaxed is enough: a thread can read its own id only if it stored it, and the
// lock orders `depth_`.
class lock_holder {
 public:
  [[nodiscard]] bool is_this_thread() const noexcept {
    return thread_.load(std::memory_order_relaxed) == sync::thread_id();
  }

  void add_level() noexcept {
    if (depth_++ == 0) thread_.store(sync::thread_id(), std::memory_order_relaxed);
  }

  // True if that was the last.
  bool remove_level() noexcept {
    if (--depth_ != 0) return false;
    thread_.store(0, std::memory_order_relaxed);
    return true;
  }

 private:
  sync::atomic<std::uintptr_t> thread_{0};
  std::size_t depth_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
