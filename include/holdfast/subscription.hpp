// holdfast::subscription: keeps a listener subscribed to a registry for as long as it lives.
//
//   const auto watching = codecs.subscribe([](const auto& before, const auto& after) { ... });
//
// To notice changes without running code on a writer's thread, use registry::wait_for_change instead.
#pragma once

#include <exception>
#include <holdfast/detail/registry/listeners.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <holdfast/registry_snapshot.hpp>
#include <memory>
#include <utility>

namespace holdfast::inline v0_3 {
namespace detail {

template <class T, class Function>
class typed_listener final : public listener_function {
 public:
  explicit typed_listener(Function function) : function_(std::move(function)) {}

  std::exception_ptr call(const owned_layers& before, const owned_layers& after) const noexcept override {
#if HOLDFAST_DETAIL_EXCEPTIONS
    try {
      run(before, after);
    } catch (...) {
      return std::current_exception();
    }
#else
    run(before, after);
#endif
    return nullptr;
  }

 private:
  void run(const owned_layers& before, const owned_layers& after) const {
    const registry_snapshot<T> earlier{before};
    const registry_snapshot<T> later{after};
    static_cast<void>(function_(earlier, later));
  }

  mutable Function function_;
};

}  // namespace detail

/// The type of `latest_only`.
struct latest_only_t {
  /// It is explicit, so that `{}` never means this tag.
  explicit latest_only_t() = default;
};

/// Asks `registry::subscribe` to merge the changes that a listener has yet to hear of into one call.
HOLDFAST_DETAIL_MODULE_LOCAL inline constexpr latest_only_t latest_only{};

/// Keeps a listener subscribed to a registry for as long as it lives. It can be moved, and may end on any thread,
/// before or after its registry.
class [[nodiscard(
    "the listener is unsubscribed at once: keep the subscription, or call release() on it")]] subscription {
 public:
  /// Makes a subscription that holds no listener, as a move leaves one.
  subscription() noexcept = default;
  /// Takes over the other's listener, which stays subscribed.
  subscription(subscription&&) noexcept = default;
  /// Takes over the listener of `other`, and unsubscribes its own, which blocks as `reset` does.
  subscription& operator=(subscription&& other) noexcept {
    subscription previous{std::move(other)};
    state_.swap(previous.state_);
    std::swap(listener_, previous.listener_);
    return *this;
  }
  /// Unsubscribes. It blocks for writers and for a running call of the listener on another thread, and aborts inside
  /// that registry's `update`.
  ~subscription() { reset(); }

  /// Unsubscribes. Waits for a running call of the listener, and destroys it; from inside that call, it returns at once
  /// and the listener is destroyed when the call ends. Changes still queued are not delivered to it, and an exception
  /// that was not taken is reported on stderr. Blocks for writers. Aborts inside that registry's `update`. Two
  /// listeners that can run at once must not end each other's subscriptions, since each would wait for the other.
  void reset() noexcept {
    const detail::listener_ref ended = std::move(listener_);
    if (ended.get() == nullptr) return;
    if (const auto state = std::exchange(state_, {}).lock()) {
      state->abort_inside_update("a subscription ended inside its registry's update(). End it after update() returns.");
      state->remove_listener(*ended.get());
    }
    ended->end();
  }

  /// Leaves the listener subscribed until the registry ends. Each exception that it throws is reported on stderr.
  void release() noexcept {
    state_.reset();
    const detail::listener_ref released = std::move(listener_);
    if (released.get() != nullptr) released->stop_keeping_exceptions();
  }

  /// The first exception that the listener has thrown since the last call, or null. A listener that throws stays
  /// subscribed, and no writer sees the exception. One that is never taken is reported in one line on stderr: the first
  /// when the subscription is reset, released or destroyed, and any behind it at once.
  [[nodiscard]] std::exception_ptr take_exception() const noexcept {
    return listener_.get() != nullptr ? listener_->take_exception() : nullptr;
  }

  /// Whether it has yet to be reset or released.
  explicit operator bool() const noexcept { return listener_.get() != nullptr; }

 private:
  template <class>
  friend class registry;

  template <class Function>
  subscription(const std::shared_ptr<detail::registry_state>& state, std::unique_ptr<Function> function,
               bool is_latest_only)
      : state_(state),
        listener_(detail::listener_ref::adopt(
            new detail::listener{detail::function_ref::adopt(function.release()), is_latest_only})) {
    state->add_listener(*listener_.get());
  }

  std::weak_ptr<detail::registry_state> state_;
  detail::listener_ref listener_;
};

}  // namespace holdfast::inline v0_3
