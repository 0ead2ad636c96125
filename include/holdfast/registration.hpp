// holdfast::registration: keeps one entry registered for as long as it lives.
//
//   const holdfast::registration h264_entry = codecs.add_scoped("h264", make_h264);
//
// At namespace scope, with a constinit registry, this registers from a static initialiser in any link order.
// For an entry that should simply stay, use registry::add.
#pragma once

#include <holdfast/detail/registry/draft.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <holdfast/entry_id.hpp>
#include <memory>
#include <utility>

namespace holdfast::inline v0_3 {

template <class T>
class registry;

/// Keeps one entry registered for as long as it lives, as `registry::add_scoped` gives it. It can be moved, and may end
/// on any thread, before or after its registry. It does not keep the value alive.
class [[nodiscard("the entry is removed at once: keep the registration, or use add()")]] registration {
 public:
  /// Makes a registration that holds no entry, as a move leaves one.
  registration() noexcept = default;
  /// Takes over the entry of `other`, which then holds none.
  registration(registration&& other) noexcept : claim_(std::move(other.claim_)) {}
  /// Removes this registration's entry as the destructor would, and takes over that of `other`.
  registration& operator=(registration&& other) noexcept {
    registration{std::move(other)}.claim_.swap(claim_);
    return *this;
  }

  /// Removes the entry, if it is still the one that was added. Blocks for other writers, and aborts inside that
  /// registry's `update`. Running out of memory here terminates the program.
  ~registration() { reset(); }

  /// Removes the entry, unless it has been removed or replaced since: a newer entry with the same id stays. An
  /// overlay then shows what it did before. Blocks for other writers. Aborts inside that registry's `update`.
  /// If it throws std::bad_alloc, it still holds the entry.
  void reset() {
    if (claim_ == nullptr) return;
    std::shared_ptr<detail::registry_state> state = claim_->state.lock();
    if (state == nullptr) return release();
    state->abort_inside_update(
        "a registration ended inside its registry's update(). End it afterwards, or release() it and call "
        "remove() on the transaction.");
    detail::draft change{std::move(state)};
    const detail::record* const current = change.find_own(claim_->id);
    if (current != nullptr && current->source.get() == claim_->source.get()) {
      claim_->replaced_tombstone ? change.hide(claim_->id) : change.set(claim_->id, {});
      change.commit();
    }
    release();
  }

  /// Leaves the entry registered for good.
  void release() noexcept { claim_.reset(); }

  /// Whether it has yet to be reset or released.
  explicit operator bool() const noexcept { return claim_ != nullptr; }

 private:
  template <class>
  friend class registry;

  struct claim {
    std::weak_ptr<detail::registry_state> state;
    entry_id id;
    // The constructor uses draft::set, which shares this origin with no other record. So its address tells the entry
    // from a later one with the same id. Holding the record itself would keep the value alive.
    detail::origin_ref source;
    bool replaced_tombstone;
  };

  // The claim is complete before the commit, so that a failed allocation adds nothing.
  registration(std::shared_ptr<detail::registry_state> state, const detail::record_ref& added)
      : claim_(new claim{state, {}, added->source, false}) {
    claim_->id = added->key;  // Not in the braces, where GCC 11 would leak `state` if this threw.
    detail::draft change{std::move(state)};
    claim_->replaced_tombstone = change.find_own(added->key) != nullptr;
    change.refuse_duplicate(*added.get());
    change.set(added->key, added);
    change.commit();
  }

  std::unique_ptr<claim> claim_;
};

}  // namespace holdfast::inline v0_3
