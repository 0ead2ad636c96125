// A registry without its type: the cell of its own layer, its parent and its listeners.
#pragma once

#include <cstdint>
#include <holdfast/detail/cell/core.hpp>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/change_queue.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <memory>
#include <utility>

namespace holdfast::inline v0_3::detail {

// On the heap, so that registrations and subscriptions can tell that it has gone, a registry can move, and an overlay
// can outlive its parent.
class registry_state : public layer_source {
 public:
  explicit registry_state(std::shared_ptr<const layer_source> its_parent) : layer_source(std::move(its_parent)) {
    if (depth > most_layers) {
      detail::raise(std::errc::value_too_large,
                    "overlay() would make a chain of more than 64 registries. Make the overlay on one nearer to the "
                    "root, or put the entries of several overlays into one.");
    }
    cell_core::writer{cell}.publish(layer_ref::adopt(make_layer({}, 0)));
  }

  // Sleeps until some layer is not the one in `seen`, and says whether that happened before the limit passed.
  template <class Limit>
  bool wait_for_change(const owned_layers& seen, const Limit& limit) const {
    cell.refuse_wait_inside_update();
    const auto mark = [this] {
      for (const layer_source* each = this; each != nullptr; each = each->parent.get()) each->cell.mark_as_watched();
    };
    // A snapshot from before the first write may have no layer.
    const auto has_changed = [&] {
      return seen.depth() == 0 ? layer_stack<cell_pin>{this}.generation() != 0 : !has_current(seen, seen.depth());
    };
    return sleep_until(cell.wakes(), mark, has_changed, limit);
  }

  [[nodiscard]] bool is_inside_update() const noexcept { return cell.is_writing(); }

  // For writes that may return without taking the write lock: the misuse must show on those runs too.
  void refuse_inside_update() const { cell.refuse_nested_write(); }

  // For destructors, which cannot raise.
  void abort_inside_update(const char* message) const noexcept {
    if (is_inside_update()) abort_with(message);
  }

  // These take the write lock, so each change is wholly before or after them.
  void add_listener(const listener& added) {
    const cell_core::writer locked{cell};
    changes_.add(added);
  }

  void remove_listener(const listener& removed) {
    change_ref unheard;  // It may be the last owner of values, so it ends after the lock.
    const cell_core::writer locked{cell};
    unheard = changes_.remove(removed);
  }

 private:
  friend class draft;
  friend class state_owner;

  HOLDFAST_DETAIL_MODULE_LOCAL static layer* make_layer(const table& records, std::uint64_t generation) {
    return new layer{records, generation};
  }

  // A layer points at its maker's code, and outlasts the write, which a plugin may have made.
  module_function<decltype(&make_layer)> make_layer_{&make_layer};
  origin_ref latest_origin_;  // The write lock guards it.
  change_queue changes_;
  std::shared_ptr<registry_state> self_;  // The state_owner's reference, which an atomic could not hold.
};

// A registry's one member. It makes the state on first need, so that it can be constinit.
class state_owner {
 public:
  state_owner() noexcept = default;
  explicit state_owner(std::shared_ptr<registry_state> parent) : state_(make(std::move(parent))) {}
  state_owner(state_owner&& other) noexcept : state_(other.take()) {}
  state_owner& operator=(state_owner&& other) noexcept {
    disown(state_.exchange(other.take(), std::memory_order_relaxed));
    return *this;
  }

  // A loop, because an entry's destructor may write to the registry and so give it a new state.
  ~state_owner() {
    while (registry_state* const state = take()) disown(state);
  }

  // Null until the first write. Pairs with the exchange in share().
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const registry_state* get() const noexcept {
    return state_.load(std::memory_order_acquire);
  }

  [[nodiscard]] std::shared_ptr<registry_state> share() const {
    registry_state* state = state_.load(std::memory_order_acquire);
    if (state != nullptr) return state->self_;
    registry_state* const made = make_(nullptr);
    if (state_.compare_exchange_strong(state, made, std::memory_order_acq_rel)) return made->self_;
    disown(made);
    return state->self_;
  }

 private:
  // Not std::make_shared, which defines a unique symbol under GCC.
  HOLDFAST_DETAIL_MODULE_LOCAL static registry_state* make(std::shared_ptr<const layer_source> parent) {
    const std::shared_ptr<registry_state> state{new registry_state{std::move(parent)}};
    state->self_ = state;
    return state.get();
  }

  static void disown(registry_state* state) noexcept {
    if (state != nullptr) std::exchange(state->self_, nullptr).reset();
  }

  registry_state* take() noexcept { return state_.exchange(nullptr, std::memory_order_relaxed); }

  mutable sync::atomic<registry_state*> state_{nullptr};
  // The state belongs to the module that built the registry, whichever module first needs it.
  module_function<decltype(&make)> make_{&make};
};

}  // namespace holdfast::inline v0_3::detail
