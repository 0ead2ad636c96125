// One write to a registry, published whole or not at all.
//
// A registry is a cell (cell/core.hpp) whose value is a layer: an immutable table of records. A write goes like this:
//
//   1. The constructor takes the cell's write lock and makes the next layer, which at first shares its whole table
//      with the current one.
//   2. Each change copies only the parts of that table which it touches (table.hpp). Readers see none of it.
//   3. commit() publishes the layer, and queues a notice if there are listeners. Without it nothing has changed.
//   4. Destroying the draft unlocks, wakes waiters, retires the old layer, and then calls the listeners
//      (change_queue.hpp).
#pragma once

#include <cstddef>
#include <holdfast/detail/cell/core.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <holdfast/detail/registry/valid_id.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace holdfast::inline v0_3::detail {

// No value may be destroyed under the write lock, since that runs user code. So the caller keeps the records that it
// passes alive until the draft has ended, and the draft keeps the old layer until it has unlocked.
class draft {
 public:
  // Blocks for other writers. Raises nested_update if this thread is one.
  explicit draft(std::shared_ptr<registry_state> state) : target_{std::move(state)}, writer_(lock_for_writing()) {
    next_ = target_.state->make_layer_(current().records, current().generation + 1);
    layers_.set_own(layer_ref::adopt(next_));
  }

  // What the registry would hold if the draft were committed now. Do not call sorted() on it, which would cache a list
  // of records that may still change.
  [[nodiscard]] const owned_layers& layers() const noexcept { return layers_; }

  // Looks only in the layer being written. The result may be a tombstone.
  [[nodiscard]] const record* find_own(const id_view& id) const noexcept { return next_->records.find_exact(id); }

  void refuse_duplicate(const record& added) const {
    const record* const first = find_own(added.key);
    if (first == nullptr || first->is_tombstone()) return;
    detail::raise(errc::already_registered, to_string(added.key) + " is already registered, from " +
                                                first->origin_text() + "; the second is from " + added.origin_text() +
                                                ". Use replace() or get_or_add(), or another version or namespace.");
  }

  void add(const record_ref& added) {
    refuse_duplicate(*added.get());
    put(added);
  }

  // An entry with no version would be found in place of every version, and whoever says "replace" means one of those.
  void replace(const record_ref& added) {
    refuse_missing_version("replace", added->key, "Name one, or call add() for an entry that has no version.");
    put(added);
  }

  // Puts `replacement` in the place of `id`. Either may be absent.
  void set(const id_view& id, const record_ref& replacement) {
    // Here, because commit() must not fail. The notice shares the draft's layer, and so has the changes that follow.
    if (notice_.empty()) notice_ = target_.state->changes_.prepare(current(), layers_);
    next_->records.set(id, replacement.get());
    changed_ = true;
  }

  void hide(const id_view& id) { set(id, record_ref::adopt(new record{entry_id{id}, nullptr, {}})); }

  bool remove(const id_view& id) {
    require_valid(id);
    refuse_missing_version("remove", id, "Name one, or call remove_all().");
    if (layers_.find_exact(id) == nullptr) return false;
    layers_.find_exact(id, 1) != nullptr ? hide(id) : set(id, {});
    return true;
  }

  // Gives the number of versions that were visible. If it throws, the draft is unchanged.
  std::size_t remove_all(const id_view& name) {
    require_valid(name);
    if (!name.version.empty()) {
      detail::raise(errc::invalid_id, "remove_all() was given " + to_string(name) +
                                          ". Leave the version out, or call remove() for that one.");
    }
    // The copy also keeps each record alive while its id is in use.
    table before = next_->records;
    scope_exit restore{[&, was_changed = changed_]() noexcept {
      next_->records = std::move(before);
      changed_ = was_changed;
    }};
    const version_search search{layers_, name.name, name.ns};
    std::size_t count = 0;
    for (const record* each = search.newest(); each != nullptr; each = search.newest_before(each->key.version)) {
      remove(each->key);
      ++count;
    }
    restore.cancel();
    return count;
  }

  bool revert(const id_view& id) {
    require_valid(id);
    if (find_own(id) != nullptr) {
      set(id, {});
      return true;
    }
    if (const record* const versioned = id.version.empty() ? next_->records.find(id) : nullptr) {
      detail::raise(errc::invalid_id, "revert() was given " + to_string(id) +
                                          " with no version, but this registry has added or hidden only versions of "
                                          "it, such as " +
                                          to_string(versioned->key) + ". Name one.");
    }
    return false;
  }

  // The last call. It cannot fail, so an update's body may end by changing something else to match.
  void commit() noexcept {
    if (!changed_) return;
    writer_.publish(layer_ref::share(next_));
    target_.must_deliver = !notice_.empty();
    target_.is_first_merge = target_.must_deliver && target_.state->changes_.push(notice_);
  }

 private:
  // The registry that is written. Its destructor runs last, and tells the listeners when no lock is held.
  struct target {
    ~target() {
      if (is_first_merge) {
        print_failure(
            "a registry's listeners are 1,024 changes behind, so further changes are merged into the last. For slow "
            "work, subscribe with holdfast::latest_only or call wait_for_change().");
      }
      if (must_deliver) state->changes_.deliver();
    }

    std::shared_ptr<registry_state> state;  // Owning, because a listener or a destructor may end the registry.
    bool must_deliver = false;
    bool is_first_merge = false;
  };

  // Taking or dropping an ancestor's layer can destroy its values, so both happen outside the write lock. If an
  // ancestor changed in between, it starts again: listeners must never be shown an older parent than they saw before.
  cell_core::writer& lock_for_writing() {
    registry_state& state = *target_.state;
    state.refuse_inside_update();
    for (;;) {
      layers_.take_ancestors_of(state);
      cell_core::writer& writer = held_writer_.emplace(state.cell);
      if (layers_.has_current_ancestors_of(state)) return writer;
      held_writer_.reset();
    }
  }

  void put(const record_ref& added) {
    origin_ref& latest = target_.state->latest_origin_;
    if (latest.get() == nullptr || latest->from.text() != added->origin_text()) latest = added->source;
    added->source = latest;
    set(added->key, added);
  }

  // Raises if `id` has no version, while every visible entry of its name has one.
  void refuse_missing_version(const char* call, const id_view& id, const char* remedy) const {
    if (!id.version.empty() || layers_.find(id) == nullptr || layers_.find_exact(id) != nullptr) return;
    constexpr int most_named = 8;
    std::string message = call + ("() was given " + to_string(id)) + " with no version, but it has only versions:";
    const version_search search{layers_, id.name, id.ns};
    const record* each = search.newest();
    for (int named = 0; each != nullptr && named < most_named; ++named) {
      message += (named == 0 ? " " : ", ") + detail::quoted(each->key.version);
      each = search.newest_before(each->key.version);
    }
    detail::raise(errc::invalid_id, message + (each != nullptr ? " and older ones. " : ". ") + remedy);
  }

  [[nodiscard]] const layer& current() const noexcept { return *static_cast<const layer*>(writer_.current()); }

  // The order matters. Members are destroyed from the bottom up. `held_writer_` unlocks and retires the old layer.
  // `notice_` and `layers_` then release their layers, which may destroy values. `target_` calls the listeners last.
  target target_;
  owned_layers layers_;
  notice notice_;
  std::optional<cell_core::writer> held_writer_;
  cell_core::writer& writer_;
  layer* next_ = nullptr;
  bool changed_ = false;
};

}  // namespace holdfast::inline v0_3::detail
