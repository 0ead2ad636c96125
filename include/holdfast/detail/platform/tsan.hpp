// Tells ThreadSanitizer that an object is a mutex, so that it reports lock-order inversions and bad unlocks.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <type_traits>

#if HOLDFAST_DETAIL_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace holdfast::inline v0_3::detail::tsan {

// Runs `acquire`, which says whether it got the lock.
template <class Acquire>
HOLDFAST_DETAIL_FAST_PATH bool watch_lock([[maybe_unused]] void* mutex, [[maybe_unused]] bool shared,
                                          [[maybe_unused]] bool may_fail, Acquire acquire) noexcept {
#if HOLDFAST_DETAIL_TSAN
  const unsigned flags = (shared ? __tsan_mutex_read_lock : 0) | (may_fail ? __tsan_mutex_try_lock : 0);
  __tsan_mutex_pre_lock(mutex, flags);
  const bool acquired = acquire();
  __tsan_mutex_post_lock(mutex, flags | (acquired ? 0 : __tsan_mutex_try_lock_failed), 0);
  return acquired;
#else
  return acquire();
#endif
}

template <class Release>
HOLDFAST_DETAIL_FAST_PATH void watch_unlock([[maybe_unused]] void* mutex, [[maybe_unused]] bool shared,
                                            Release release) noexcept {
#if HOLDFAST_DETAIL_TSAN
  const unsigned flags = shared ? __tsan_mutex_read_lock : 0;
  __tsan_mutex_pre_unlock(mutex, flags);
  release();
  __tsan_mutex_post_unlock(mutex, flags);
#else
  release();
#endif
}

// A member whose address stands for a group of locks. It makes ThreadSanitizer forget an earlier group at that address,
// whose place in the lock order it would otherwise inherit.
template <class Member>
struct group : Member {
  constexpr explicit group(auto value) noexcept : Member(value) {
#if HOLDFAST_DETAIL_TSAN
    if (!std::is_constant_evaluated()) __tsan_mutex_destroy(this, 0);
#endif
  }
};

// A group of locks counts as one mutex at `address`, so that an inversion against any other mutex is reported. It is
// read-locked, because readers order nothing between them: no data race is hidden. This object announces the lock
// before it is taken, so that a report comes before the deadlock, and takes that back unless it is kept.
class group_lock {
 public:
  // With a null address it does nothing.
  HOLDFAST_DETAIL_FAST_PATH group_lock(void* address, bool may_fail) noexcept : address_(address) {
    if (address != nullptr) watch_lock(address, true, may_fail, [] { return true; });
  }
  group_lock(const group_lock&) = delete;
  group_lock& operator=(const group_lock&) = delete;
  HOLDFAST_DETAIL_FAST_PATH ~group_lock() {
    if (address_ != nullptr) release(address_);
  }

  HOLDFAST_DETAIL_FAST_PATH void keep() noexcept { address_ = nullptr; }

  HOLDFAST_DETAIL_FAST_PATH static void release(void* address) noexcept {
    watch_unlock(address, true, [] {});
  }

 private:
  void* address_;
};

}  // namespace holdfast::inline v0_3::detail::tsan
