// Results that are made by whichever reader first asks for them.
#pragma once

#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// T is plain data, so that the maker's module may be unloaded. A copy starts again with none.
template <class T>
class lazy {
 public:
  lazy() noexcept = default;
  lazy(const lazy& /*other*/) noexcept {}
  lazy(lazy&& other) noexcept : object_(other.take()) {}
  lazy& operator=(lazy other) noexcept {
    delete object_.exchange(other.take(), std::memory_order_relaxed);
    return *this;
  }
  HOLDFAST_DETAIL_FAST_PATH ~lazy() { delete object_.load(std::memory_order_relaxed); }

  template <class Make>
  HOLDFAST_DETAIL_FAST_PATH const T& get(Make make) const {
    const T* const object = object_.load(std::memory_order_acquire);
    return HOLDFAST_DETAIL_LIKELY(object != nullptr) ? *object : install(make);
  }

 private:
  // Racing readers each make one rather than wait. The exchange releases the winner's to the loads.
  template <class Make>
  HOLDFAST_DETAIL_SLOW_PATH const T& install(Make make) const {
    const T* const made = new T(make());
    const T* winner = nullptr;
    if (object_.compare_exchange_strong(winner, made, std::memory_order_acq_rel)) return *made;
    delete made;
    return *winner;
  }

  const T* take() noexcept { return object_.exchange(nullptr, std::memory_order_relaxed); }

  mutable sync::atomic<const T*> object_{nullptr};
};

}  // namespace holdfast::inline v0_3::detail
