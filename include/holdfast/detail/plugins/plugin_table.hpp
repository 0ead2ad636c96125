// Keeps the list of loaded plugins and the registry's entries in step. Each change of the list is made under the
// registry's write lock, just before the entries are published. So the two change as one for every writer, and a
// listener already sees the new list.
#pragma once

#include <algorithm>
#include <cstdint>
#include <holdfast/detail/plugins/plugin_index.hpp>
#include <holdfast/detail/registry/draft.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <holdfast/error.hpp>
#include <initializer_list>
#include <memory>
#include <utility>

namespace holdfast::inline v0_3::detail {

enum class load_mode {
  if_absent,
  replacing,
  if_changed,  // Replaces, unless a racing call has installed the same version of the file.
};

// In each function the plugins are declared before the draft. One may be the last owner of a revision, and so must end
// after the write lock is released.
class plugin_table {
 public:
  using state_ptr = std::shared_ptr<registry_state>;

  // Takes the write lock, since during a change the list is a moment ahead of the entries. With `remember`, the
  // spelling goes on naming the plugin from now on.
  plugin_ptr find(state_ptr state, const plugin_path& path, bool remember) {
    plugin_index::matches found;
    const draft locked{std::move(state)};
    found = index_.find(path);
    if (remember && found.by_name == nullptr && found.by_file != nullptr) {
      index_.exchange(found, successor(found, path, found.by_file->revision));
    }
    return found.best();
  }

  // If the loaded revision has started the very mapping that `again` has joined, gives that revision, which from now on
  // counts as made with that ticket. Otherwise null.
  std::shared_ptr<const plugin_revision> renew(state_ptr state, library& again, std::uint64_t ticket) {
    plugin_index::matches found;
    const draft locked{std::move(state)};
    found = index_.find(again.path());
    if (found.best() == nullptr) return nullptr;
    const std::shared_ptr<const plugin_revision>& loaded = found.best()->revision;
    if (!loaded->code().handle().has_close_actions_for_mapping_of(again.handle())) return nullptr;
    loaded->ticket = (std::max)(loaded->ticket, ticket);
    return loaded;
  }

  // Gives the revision that is loaded afterwards, which is an earlier one if `next` lost a race. Null if an id is
  // taken, or offered twice.
  std::shared_ptr<const plugin_revision> install(status& outcome, state_ptr state,
                                                 const std::shared_ptr<const plugin_revision>& next, load_mode mode) {
    const plugin_path& path = next->code().path();
    plugin_index::matches old;
    draft change{std::move(state)};
    old = index_.find(path);
    if (old.best() != nullptr && !supersedes(*next, *old.best()->revision, mode)) return old.best()->revision;

    // If a link now leads to a file that was loaded as a plugin of its own, the two become one.
    for (const listed_plugin* each : {old.by_name.get(), old.by_file.get()}) {
      if (each != nullptr) withdraw(change, *each->revision);
    }
    for (const record_ref& added : next->records) {
      const record* const taken = change.find_own(added->key);
      if (taken != nullptr && !taken->is_tombstone()) {
        outcome = already_registered(*taken, *next);
        return nullptr;
      }
      change.add(added);
    }
    index_.exchange(old, successor(old, path, next));  // The last step that can fail.
    change.commit();
    return next;
  }

  // With `only`, it removes no other revision.
  bool remove(state_ptr state, const plugin_path& path, const plugin_revision* only = nullptr) {
    plugin_index::matches old;
    draft change{std::move(state)};
    old = index_.find(path);
    const plugin_ptr& removed = old.best();
    if (removed == nullptr || (only != nullptr && removed->revision.get() != only)) return false;
    withdraw(change, *removed->revision);
    index_.exchange({removed, nullptr}, nullptr);
    change.commit();
    return true;
  }

  [[nodiscard]] const plugin_index& index() const noexcept { return index_; }

 private:
  static bool supersedes(const plugin_revision& next, const plugin_revision& current, load_mode mode) noexcept {
    if (mode == load_mode::if_absent || next.ticket < current.ticket) return false;
    const file_version& ours = next.code().version();
    const file_version& theirs = current.code().version();
    return mode == load_mode::replacing || !ours.stamp.matches(theirs.stamp) || !ours.has_bytes_of(theirs);
  }

  // An entry that the host has since removed or replaced is no longer the plugin's, even if it has the same value.
  static void withdraw(draft& change, const plugin_revision& revision) {
    for (const record_ref& each : revision.records) {
      if (change.find_own(each->key) == each.get()) change.revert(each->key);
    }
  }

  [[nodiscard]] plugin_ptr successor(const plugin_index::matches& old, const plugin_path& path,
                                     std::shared_ptr<const plugin_revision> revision) const {
    auto next = new_shared<listed_plugin>();
    next->number = old.best() != nullptr ? old.best()->number : index_.generation();
    next->revision = std::move(revision);
    // The names of the file that a link has left stay with that file.
    if (old.by_name != nullptr && old.by_name != old.by_file) next->names.push_back(path.spelled);
    if (old.by_file != nullptr) {
      for (const std::filesystem::path& name : old.by_file->names) next->names.push_back(name);
    }
    if (old.by_name == nullptr) next->names.push_back(path.spelled);
    return next;
  }

  static status already_registered(const record& taken, const plugin_revision& offering) {
    for (const record_ref& each : offering.records) {
      if (each.get() != &taken) continue;
      return {make_error_code(errc::already_registered), "it offers " + to_string(taken.key) + " twice"};
    }
    return {make_error_code(errc::already_registered),
            to_string(taken.key) + " is already registered, from " + taken.origin_text() +
                ". Remove that one first, or unload it through the loader that loaded it, or give this one another "
                "version or namespace"};
  }

  plugin_index index_;
};

}  // namespace holdfast::inline v0_3::detail
