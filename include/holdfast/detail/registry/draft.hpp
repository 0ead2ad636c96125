// One write to a registry, published whole or not at all.
//
// A registry is a cell (cell/core.hpp) whose value is a layer: an immutable table of records. A write goes like this:
//
//   1. The constructor takes the cell's write lock and makes the next layer, which at first shares its whole table
//      with the current one.
//   2. Each change copies only the path to one leaf of that table (table.hpp). Readers see none of it.
//   3. commit() publishes the layer, and queues a notice if there are listeners. Without it nothing has changed.
//   4. The destructor unlocks, retires the old layer, and then calls the listeners (listeners.hpp).
#pragma once

#include <holdfast/detail/cell/core.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <memory>
#include <optional>
#include <utility>

namespace holdfast::detail {

// No value may be destroyed under the write lock, since that runs user code. So the caller keeps the records that it
// passes alive until the draft has ended, and the draft keeps the old layer until it has unlocked.
class draft {
 public:
  // Blocks for other writers. Raises nested_update if this thread is one.
  explicit draft(std::shared_ptr<registry_state> state) : target_{std::move(state)}, writer_(lock_for_writing()) {
    next_ = target_.state->make_layer_(current().records, current().generation + 1);
    layers_.set_own(layer_ref::adopt(next_));
  }

  // What the registry would hold if the draft were committed now. Not for sorting.
  [[nodiscard]] const owned_layers& layers() const noexcept { return layers_; }

  // Looks only in the layer being written. The result may be a tombstone.
  [[nodiscard]] const record* find_own(const id_view& id) const noexcept {
    return next_->records.find_exact({id.name, id.ns}, id.version);
  }

  void refuse_duplicate(const record& added) const {
    const record* const first = find_own(added.key);
    if (first == nullptr || first->is_tombstone()) return;
    detail::raise(errc::already_registered, to_string(added.key) + " is already registered, from " +
                                                first->origin_text() + "; the second is from " + added.origin_text() +
                                                ". Use replace() or get_or_add(), or another version or namespace.");
  }

  void add(const record_ref& added) {
    refuse_duplicate(*added);
    replace(added);
  }

  void replace(const record_ref& added) {
    origin_ref& latest = target_.state->latest_origin_;
    if (latest.get() == nullptr || latest->from.text() != added->origin_text()) latest = added->source;
    added->source = latest;
    set(added->key, added);
  }

  // Puts `replacement` in the place of `id`. Either may be absent.
  void set(const id_view& id, const record_ref& replacement) {
    prepare_notice();
    next_->records.set(id, replacement);
    changed_ = true;
  }

  void hide(const id_view& id) { set(id, target_.state->make_tombstone_(id)); }

  bool remove(const id_view& id) {
    require_valid(id);
    if (layers_.find_exact(id) == nullptr) return false;
    layers_.find_exact(id, 1) != nullptr ? hide(id) : set(id, {});
    return true;
  }

  bool revert(const id_view& id) {
    require_valid(id);
    if (find_own(id) == nullptr) return false;
    set(id, {});
    return true;
  }

  // The last call. It cannot fail, so an update's body may end by changing something else to match.
  void commit() noexcept {
    if (!changed_) return;
    writer_.publish(layer_ref::share(next_));
    target_.must_deliver = notice_ != nullptr;
    if (notice_) target_.state->changes_.push(std::move(notice_));
  }

 private:
  // The registry that is written. Its destructor runs last, and delivers the notice when no lock is held.
  struct target {
    ~target() {
      if (must_deliver) state->changes_.deliver();
    }

    std::shared_ptr<registry_state> state;  // Owning, because a listener or a destructor may end the registry.
    bool must_deliver = false;
  };

  // Taking or dropping an ancestor's layer can destroy its values, so both happen outside the write lock. If an
  // ancestor changed in between, it starts again: listeners must never be shown an older parent than they saw before.
  cell_core::writer& lock_for_writing() {
    registry_state& state = *target_.state;
    state.refuse_inside_update();
    for (;;) {
      state.add_ancestors_to(layers_);
      cell_core::writer& writer = held_writer_.emplace(state.cell_);
      if (!state.has_newer_ancestor_than(layers_)) return writer;
      held_writer_.reset();
      layers_ = {};
    }
  }

  // Allocates what listeners will be told, here because commit() must not fail. The notice's `after` shares the draft's
  // layer, and so includes the changes that follow.
  void prepare_notice() {
    const auto& listeners = target_.state->listeners_;
    if (notice_ || listeners.empty()) return;
    // Not one braced list: GCC 11 leaks an aggregate's earlier members when a later one throws.
    auto notice = std::make_unique<change>();
    notice->before = layers_.with_own(layer_ref::share(&current()));
    notice->after = layers_;
    notice->listeners = listeners;
    notice_ = std::move(notice);
  }

  [[nodiscard]] const layer& current() const noexcept { return *static_cast<const layer*>(writer_.current()); }

  // The order matters. Members end from the bottom up: unlock and retire the old layer, let go of the new one, and
  // then tell listeners.
  target target_;
  owned_layers layers_;
  std::unique_ptr<change> notice_;
  std::optional<cell_core::writer> held_writer_;
  cell_core::writer& writer_;
  layer* next_ = nullptr;
  bool changed_ = false;
};

}  // namespace holdfast::detail
