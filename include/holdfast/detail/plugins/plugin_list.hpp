// Which plugins a loader has loaded, under each path that names them, kept in step with the registry's entries.
//
// The list changes under the registry's write lock, just before the entries are published. So the two change as one for
// every writer, and a listener already sees the new list. Its readers take only the table's mutex.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/library_table.hpp>
#include <holdfast/detail/registry/draft.hpp>
#include <holdfast/detail/registry/state.hpp>
#include <holdfast/error.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

enum class load_mode {
  if_absent,
  replacing,
  if_changed,  // Replaces, unless a racing call has installed the same version of the file.
};

// One run of a plugin's registration. It never changes once it is listed, and its destructor runs the plugin's code.
struct plugin {
  struct entry {
    record_ref added;
    bool was_hidden = false;  // The registry is an overlay, which hid its parent's entry of that id before.
  };

  use_ptr code;
  std::vector<entry> entries;
  std::uint64_t number = 0;                  // The order of first loading.
  std::vector<std::filesystem::path> names;  // Each spelling that it was loaded by, the first one first.
  std::vector<os::native_text> keys;         // Where it is listed.
};

using plugin_ptr = std::shared_ptr<const plugin>;

// A plugin that has registered, on its way into the list.
struct pending_plugin {
  std::shared_ptr<plugin> next;
  load_mode mode = load_mode::if_absent;
  status outcome;      // A failure if an id is taken, or offered twice.
  plugin_ptr serving;  // Otherwise `next`, or an earlier one if that lost a race.
};

// In each function the plugins are declared before the draft. One may be the last owner of its values, and so must end
// after the write lock is released.
class plugin_list {
 public:
  using state_ptr = std::shared_ptr<registry_state>;

  explicit plugin_list(library_table& table) noexcept : table_(table) {}

  // During a change the answer may be a moment ahead of the entries.
  [[nodiscard]] plugin_ptr find(const plugin_path& path) const { return look_up(path).best(); }
  [[nodiscard]] bool has_name(const os::native_text& spelled) const {
    return first_under(key('n', spelled)) != nullptr;
  }

  // The entries of this one have been published. With `remember`, the spelling goes on naming the plugin from now on.
  plugin_ptr find_published(state_ptr state, const plugin_path& path, bool remember) {
    matches found;
    const draft locked{std::move(state)};  // Only for its write lock, which waits for a commit in progress to publish.
    found = look_up(path);
    if (remember && found.by_name == nullptr && found.by_file != nullptr) {
      const auto renamed = new_shared<plugin>(*found.by_file);
      take_place(*renamed, found, path);
      exchange({found.by_file}, {renamed});
    }
    return found.best();
  }

  // If the loaded plugin has close actions for the very mapping that `again` has joined, gives that plugin, which from
  // now on counts as loaded with `again`'s ticket. Otherwise null.
  plugin_ptr renew(state_ptr state, const library& again) {
    plugin_ptr loaded;
    const draft locked{std::move(state)};
    loaded = find(again.path);
    if (loaded == nullptr || loaded->code->actions.empty() || !loaded->code->shares_mapping_with(again)) return nullptr;
    loaded->code->ticket = (std::max)(loaded->code->ticket, again.ticket);
    return loaded;
  }

  // Takes out those of `removed` that are still listed, and puts in each of `added` that can be, all in one write.
  // Afterwards the others of `removed` are null.
  void commit(const state_ptr& state, std::span<pending_plugin* const> added, std::span<plugin_ptr> removed) {
    while (!try_commit(state, added, removed)) {
    }
  }

  bool remove(state_ptr state, const plugin_path& path) {
    std::vector<plugin_ptr> left;
    draft change{std::move(state)};
    left.push_back(find(path));
    if (left.front() == nullptr) return false;
    withdraw(change, *left.front());
    exchange(left, {});
    change.commit();
    return true;
  }

  // In the order of first loading.
  [[nodiscard]] std::vector<plugin_ptr> all() const {
    std::vector<plugin_ptr> every;
    {
      const std::lock_guard lock{table_};
      for (const auto& [place, each] : by_key_) {
        if (place[0] == 'f') every.push_back(each);
      }
    }
    std::sort(every.begin(), every.end(), [](const auto& a, const auto& b) { return a->number < b->number; });
    return every;
  }

  // The number of changes so far.
  [[nodiscard]] std::uint64_t generation() const {
    const std::lock_guard lock{table_};
    return generation_;
  }

 private:
  // A name is the path as it was given. The two differ after a symbolic link was pointed at another file.
  struct matches {
    plugin_ptr by_name;
    plugin_ptr by_file;

    [[nodiscard]] const plugin_ptr& best() const noexcept { return by_name != nullptr ? by_name : by_file; }
  };

  // The letter says whether the rest is a name, a file or an inode.
  static os::native_text key(char letter, const os::native_text& text) {
    return static_cast<os::path_char>(letter) + os::path_key(text);
  }

  static os::native_text inode_key(const os::file_stamp& stamp) {
    const std::string number = decimal(static_cast<long long>((mix(stamp.device) ^ stamp.inode) >> 1U));
    return key('i', {number.begin(), number.end()});
  }

  [[nodiscard]] plugin_ptr first_under(const os::native_text& wanted) const {
    const std::lock_guard lock{table_};
    const auto found = by_key_.find(wanted);
    return found != by_key_.end() ? found->second : nullptr;
  }

  [[nodiscard]] matches look_up(const plugin_path& path) const {
    matches found{first_under(key('n', path.spelled.native())), first_under(key('f', path.file.native()))};
    if (found.by_file != nullptr || path.stamp == os::file_stamp{}) return found;
    std::vector<plugin_ptr> alike;
    {
      const os::native_text inode = inode_key(path.stamp);
      const std::lock_guard lock{table_};
      for (auto [at, end] = by_key_.equal_range(inode); at != end; ++at) alike.push_back(at->second);
    }
    // A deleted file's number is soon reused, so an equal one only says where to look.
    for (const plugin_ptr& each : alike) {
      if (os::facts_of(each->code->path.file).stamp.is_of_same_file_as(path.stamp)) found.by_file = each;
    }
    return found;
  }

  // False if one of `added` has failed, and then nothing has changed. The next try leaves that one out, and so leaves
  // its old version in.
  bool try_commit(const state_ptr& state, std::span<pending_plugin* const> added, std::span<plugin_ptr> removed) {
    std::vector<plugin_ptr> left;
    std::vector<plugin_ptr> entered;
    std::vector<plugin_ptr> not_listed;
    draft change{state};
    for (plugin_ptr& each : removed) {
      if (each == nullptr) continue;
      plugin_ptr listed = first_under(key('f', each->code->path.file.native()));
      if (listed != nullptr && listed->code == each->code) {
        left.push_back(std::move(listed));
      } else {
        not_listed.push_back(std::move(each));
      }
    }
    for (pending_plugin* const each : added) {
      if (!each->outcome.ok()) continue;
      const matches old = look_up(each->next->code->path);
      const bool wins = old.best() == nullptr || supersedes(*each->next->code, *old.best()->code, each->mode);
      each->serving = wins ? each->next : old.best();
      if (!wins) continue;
      // If a link now leads to a file that was loaded as a plugin of its own, the two become one.
      if (old.by_name != nullptr) left.push_back(old.by_name);
      if (old.by_file != nullptr && old.by_file != old.by_name) left.push_back(old.by_file);
      take_place(*each->next, old, each->next->code->path);
      entered.push_back(each->next);
    }
    for (const plugin_ptr& each : left) withdraw(change, *each);
    for (pending_plugin* const each : added) {
      if (each->outcome.ok() && each->serving == each->next) each->outcome = offer(change, *each->next);
      if (!each->outcome.ok() && std::exchange(each->serving, nullptr) != nullptr) return false;
    }
    exchange(left, entered, added);  // The last step that can fail.
    change.commit();
    return true;
  }

  static bool supersedes(const library& next, const library& current, load_mode mode) noexcept {
    if (mode == load_mode::if_absent || next.ticket < current.ticket) return false;
    const file_version& ours = next.version;
    return mode == load_mode::replacing || !ours.stamp.matches(current.version.stamp) ||
           !ours.has_bytes_of(current.version);
  }

  // An entry that the host has since removed or replaced is no longer the plugin's, even if it has the same value.
  static void withdraw(draft& change, const plugin& leaving) {
    for (const auto& [added, was_hidden] : leaving.entries) {
      if (change.find_own(added->key) != added.get()) continue;
      was_hidden ? change.hide(added->key) : static_cast<void>(change.revert(added->key));
    }
  }

  static status offer(draft& change, plugin& offering) {
    for (auto& [added, was_hidden] : offering.entries) {
      const record* const taken = change.find_own(added->key);
      if (taken != nullptr && !taken->is_tombstone()) return already_registered(*taken, offering);
      was_hidden = taken != nullptr;
      change.add(added);
    }
    return {};
  }

  static status already_registered(const record& taken, const plugin& offering) {
    for (const plugin::entry& each : offering.entries) {
      if (each.added.get() != &taken) continue;
      return {make_error_code(errc::already_registered), "it offers " + to_string(taken.key) + " twice"};
    }
    return {make_error_code(errc::already_registered),
            to_string(taken.key) + " is already registered, from " + taken.origin_text() +
                ". Remove that one first, or unload it through the loader that loaded it, or give this one another "
                "version or namespace"};
  }

  void take_place(plugin& next, const matches& old, const plugin_path& path) {
    next.number = old.best() != nullptr ? old.best()->number : ++last_number_;
    next.names.clear();
    // The names of the file that a link has left stay with that file.
    if (old.by_name != nullptr && old.by_name != old.by_file) next.names.push_back(path.spelled);
    if (old.by_file != nullptr)
      next.names.insert(next.names.end(), old.by_file->names.begin(), old.by_file->names.end());
    if (old.by_name == nullptr) next.names.push_back(path.spelled);
    next.keys = {key('f', next.code->path.file.native()), inode_key(next.code->version.stamp)};
    for (const std::filesystem::path& name : next.names) next.keys.push_back(key('n', name.native()));
  }

  // Changes nothing if it throws.
  void exchange(const std::vector<plugin_ptr>& left, const std::vector<plugin_ptr>& entered,
                std::span<pending_plugin* const> registered = {}) {
    std::multimap<os::native_text, plugin_ptr> added;
    for (const plugin_ptr& each : entered) {
      for (const os::native_text& place : each->keys) added.insert({place, each});
    }
    const std::lock_guard lock{table_};
    for (const plugin_ptr& each : left) {
      each->code->is_retired = true;
      for (const os::native_text& place : each->keys) {
        for (auto [at, end] = by_key_.equal_range(place); at != end;)
          at = at->second == each ? by_key_.erase(at) : std::next(at);
      }
    }
    // One that lost a race has still registered, and may be running code, so only collect() may close it.
    for (const pending_plugin* each : registered) {
      each->next->code->is_accepted = each->next->code->is_retired = each->outcome.ok();
    }
    for (const plugin_ptr& each : entered) each->code->is_retired = false;
    by_key_.merge(added);
    if (!left.empty() || !entered.empty()) ++generation_;
  }

  library_table& table_;
  std::multimap<os::native_text, plugin_ptr> by_key_;
  std::uint64_t generation_ = 0;
  std::uint64_t last_number_ = 0;  // The registry's write lock guards it.
};

}  // namespace holdfast::inline v0_3::detail
