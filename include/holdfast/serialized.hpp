// holdfast::serialized<X>: puts a creator that is not thread-safe behind a mutex of its own.
//
//   codecs.add("h264", holdfast::serialized([next_id = 0](int width) mutable { return make_h264(width, ++next_id); }));
//
//   holdfast::registry<holdfast::serialized<std::unique_ptr<creator>>> creators;     // several non-const methods
//   creators.find("relu")->with([](auto& owned) { return owned->field_names(); });
//
// Calls of one serialized creator take turns, so prefer a creator that is thread-safe. Two that call each other from
// different threads can deadlock, as two mutexes can.
#pragma once

#include <concepts>
#include <functional>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/update_body.hpp>
#include <holdfast/detail/mutex/recursive_lock.hpp>
#include <mutex>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

/// Puts a creator that is not thread-safe behind a mutex of its own. It cannot be copied, because two mutexes would not
/// guard what the copies of X share. A factory made from it can.
template <class X>
class serialized {
 public:
  /// Takes a creator, or what converts to one, such as a pointer to a derived class.
  template <class Source = X>
    requires(!std::same_as<std::remove_cvref_t<Source>, serialized> && std::convertible_to<Source, X>)
  serialized(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : guarded_(std::forward<Source>(source)) {}

  /// Builds the creator in place, for one that cannot move.
  template <class... Args>
    requires std::constructible_from<X, Args...>
  explicit serialized(std::in_place_t /*tag*/, Args&&... args) : guarded_(std::forward<Args>(args)...) {}

  /// Takes the creator of `other`, which no thread may be using.
  serialized(serialized&& other) noexcept(std::is_nothrow_move_constructible_v<X>)
    requires std::move_constructible<X>
      : guarded_(std::move(other.guarded_)) {}

  /// Takes the creator of another `serialized`, where that creator converts to this type.
  template <class Other>
    requires(!std::same_as<Other, X> && std::convertible_to<Other, X>)
  serialized(serialized<Other>&& other) : guarded_(std::move(other.guarded_)) {}

  /// Returns `use(creator)`, by value so that no reference outlasts the lock. Blocks while another thread is inside a
  /// call on this object. Raises `errc::deadlock` if this thread is.
  template <std::invocable<X&> Use>
  auto with(Use&& use) const {  // NOLINT(modernize-use-nodiscard): `use` may return nothing
    detail::refuse_work_on_a_copy<Use, X>();
    const auto held = enter();
    return std::invoke(std::forward<Use>(use), guarded_);
  }

  /// Returns `creator(args...)`, by value so that no reference outlasts the lock. Blocks while another thread is inside
  /// a call on this object. Raises `errc::deadlock` if this thread is.
  template <class... Args>
    requires std::invocable<X&, Args...>
  std::decay_t<std::invoke_result_t<X&, Args...>> operator()(Args&&... args) const {
    const auto held = enter();
    return std::invoke(guarded_, std::forward<Args>(args)...);
  }

 private:
  template <class>
  friend class serialized;

  [[nodiscard]] std::lock_guard<detail::recursive_lock<>> enter() const {
    if (mutex_.is_held_by_this_thread()) {
      detail::raise(errc::deadlock,
                    "a serialized creator was called from inside itself. Use the creator that with() passes, or "
                    "make the inner call after the outer one returns.");
    }
    return std::lock_guard{mutex_};
  }

  mutable detail::recursive_lock<> mutex_;
  mutable X guarded_;
};

/// `serialized(x)` holds a copy of `x`, or `x` moved.
template <class X>
serialized(X) -> serialized<X>;

}  // namespace holdfast::inline v0_3
