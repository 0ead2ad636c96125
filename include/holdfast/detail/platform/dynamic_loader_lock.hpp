// Shows ThreadSanitizer the order that the dynamic loader's own lock gives to calls of dlopen and dlclose.
//
// It cannot see that lock. So when two threads open one library, it would report a race between the constructors, which
// one of them ran, and the other's use of the library, and likewise for the destructors. In other builds this is empty.
#pragma once

#include <holdfast/detail/platform/config.hpp>

#if HOLDFAST_DETAIL_TSAN
#include <atomic>
#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/thread.hpp>
#include <thread>
#endif

namespace holdfast::inline v0_3::detail::os {

#if HOLDFAST_DETAIL_TSAN

// Lives around a call of the dynamic loader, and is re-entrant as that is.
class HOLDFAST_DETAIL_MODULE_LOCAL dynamic_loader_lock {
 public:
  // It goes on without the lock after about a second. The caller may be a constructor that other code's dlopen runs,
  // and so have the real lock, which the holder of this one is waiting for.
  dynamic_loader_lock() noexcept {
    const std::uint64_t process = process_id();
    const std::uint64_t self = process << 32U | static_cast<std::uint32_t>(system_thread_id());
    for (int tries = 0; tries < 1000; ++tries) {
      // A holder in another process is a thread that a fork left behind, so the lock is taken from it.
      std::uint64_t found = holder_.load(std::memory_order_relaxed);
      if (found >> 32U == process) found = 0;
      is_held_ = holder_.compare_exchange_strong(found, self, std::memory_order_acquire);
      if (is_held_ || found == self) return;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
  }
  dynamic_loader_lock(const dynamic_loader_lock&) = delete;
  dynamic_loader_lock& operator=(const dynamic_loader_lock&) = delete;
  ~dynamic_loader_lock() {
    if (is_held_) holder_.store(0, std::memory_order_release);
  }

 private:
  static inline std::atomic<std::uint64_t> holder_{0};
  bool is_held_ = false;
};

#else

struct dynamic_loader_lock {};

#endif

}  // namespace holdfast::inline v0_3::detail::os
