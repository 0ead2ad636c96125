// One write: a private copy of a registry's layer, published whole or not at all.
#pragma once

#include <holdfast/detail/cell/core.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <memory>
#include <optional>
#include <utility>

namespace holdfast::detail {

// The caller keeps the records that it passes until the draft has ended. So does the draft with all it has seen,
// until the writer's turn is over: no value is destroyed under the lock.
class draft {
 public:
  // Blocks for other writers. Raises nested_update if this thread is one.
  explicit draft(std::shared_ptr<registry_state> state) : target_{std::move(state)}, turn_(take_turn()) {
    next_ = target_.state->make_layer_(current().records, current().generation + 1);
    layers_.set_own(layer_ref::adopt(next_));
  }

  // What the registry would hold if the draft were committed now. Not for sorting.
  [[nodiscard]] const owned_layers& layers() const noexcept { return layers_; }

  // May be a record that hides.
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
    prepare_news();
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
    turn_.publish(layer_ref::share(next_));
    target_.owes_delivery = news_ != nullptr;
    if (news_) target_.state->changes_.push(std::move(news_));
  }

 private:
  struct target {
    ~target() {
      if (owes_delivery) state->changes_.deliver();
    }

    std::shared_ptr<registry_state> state;  // Owning, because a listener or a destructor may end the registry.
    bool owes_delivery = false;
  };

  // Taking or dropping an ancestor's layer can destroy its values, so both happen outside the turn.
  cell_core::writer& take_turn() {
    registry_state& state = *target_.state;
    state.refuse_inside_update();
    for (;;) {
      state.add_ancestors_to(layers_);
      cell_core::writer& turn = held_turn_.emplace(state.cell_);
      if (!state.has_newer_ancestor_than(layers_)) return turn;
      held_turn_.reset();
      layers_ = {};
    }
  }

  // Its `after` shares the draft's layer, and so shows the changes that follow.
  void prepare_news() {
    const auto& listeners = target_.state->listeners_;
    if (news_ || listeners.empty()) return;
    // Not one braced list: GCC 11 leaks an aggregate's earlier members when a later one throws.
    auto news = std::make_unique<change>();
    news->before = layers_.with_own(layer_ref::share(&current()));
    news->after = layers_;
    news->listeners = listeners;
    news_ = std::move(news);
  }

  [[nodiscard]] const layer& current() const noexcept { return *static_cast<const layer*>(turn_.current()); }

  // They end from the bottom up: unlock and retire the old layer, let go of the new one, then tell listeners.
  target target_;
  owned_layers layers_;
  std::unique_ptr<change> news_;
  std::optional<cell_core::writer> held_turn_;
  cell_core::writer& turn_;
  layer* next_ = nullptr;
  bool changed_ = false;
};

}  // namespace holdfast::detail
