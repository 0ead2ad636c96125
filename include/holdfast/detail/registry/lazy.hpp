// An object that is made by whichever reader first asks for it.
#pragma once

#include <holdfast/detail/platform/sync.hpp>
#include <memory>

namespace holdfast::inline v0_3::detail {

// T must point at no code of the module that makes it, which may be unloaded. A copy starts again with none.
template <class T, class Dispose = std::default_delete<const T>>
class lazy {
 public:
  lazy() noexcept = default;
  lazy(const lazy& /*other*/) noexcept {}
  lazy(lazy&& other) noexcept : object_(other.take()) {}
  lazy& operator=(lazy other) noexcept {
    dispose(object_.exchange(other.take(), std::memory_order_relaxed));
    return *this;
  }
  HOLDFAST_DETAIL_FAST_PATH ~lazy() { dispose(object_.load(std::memory_order_relaxed)); }

  // `make()` gives a new T.
  template <class Make>
  HOLDFAST_DETAIL_FAST_PATH const T& get(Make make) const {
    const T* const object = object_.load(std::memory_order_acquire);
    return HOLDFAST_DETAIL_LIKELY(object != nullptr) ? *object : install(make);
  }

 private:
  // Racing readers each make one rather than wait. The exchange releases the winner's to the loads.
  template <class Make>
  HOLDFAST_DETAIL_SLOW_PATH const T& install(Make make) const {
    const T* const made = make();
    const T* winner = nullptr;
    if (object_.compare_exchange_strong(winner, made, std::memory_order_acq_rel)) return *made;
    dispose(made);
    return *winner;
  }

  HOLDFAST_DETAIL_FAST_PATH static void dispose(const T* object) noexcept {
    if (object != nullptr) Dispose{}(object);
  }

  const T* take() noexcept { return object_.exchange(nullptr, std::memory_order_relaxed); }

  mutable sync::atomic<const T*> object_{nullptr};
};

}  // namespace holdfast::inline v0_3::detail
