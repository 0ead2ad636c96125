// Which revision of which plugin is loaded, under each path that names it. No user code runs under the mutex, because
// whoever takes a plugin out still has a pointer to it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/detail/plugins/plugin_path.hpp>
#include <holdfast/detail/registry/table/record.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// One run of a plugin's registration. Its destructor runs the plugin's code.
struct plugin_revision {
  plugin_revision(use_ptr its_use, std::uint64_t its_ticket) noexcept : ticket(its_ticket), use(std::move(its_use)) {}
  plugin_revision(const plugin_revision&) = delete;
  plugin_revision& operator=(const plugin_revision&) = delete;
  ~plugin_revision() { code().advance_to(library::stage::retired); }

  [[nodiscard]] library& code() const noexcept { return use->get(); }

  // Drawn before the file was read: a higher one saw a file at least as new. The registry's write lock guards it.
  mutable std::uint64_t ticket;
  use_ptr use;
  std::vector<record_ref> records;
  // Set once the file was seen to have these bytes at a time when its stamp was no longer recent.
  mutable sync::atomic<bool> was_verified{false};
};

// It never changes once it is in the index.
struct listed_plugin {
  std::uint64_t number = 0;                  // The order of first loading.
  std::vector<std::filesystem::path> names;  // Each spelling that it was loaded by, the first one first.
  std::shared_ptr<const plugin_revision> revision;
};

using plugin_ptr = std::shared_ptr<const listed_plugin>;

class plugin_index {
 public:
  // The two differ after a link was pointed at another file.
  struct matches {
    plugin_ptr by_name;
    plugin_ptr by_file;

    [[nodiscard]] const plugin_ptr& best() const noexcept { return by_name != nullptr ? by_name : by_file; }
  };

  [[nodiscard]] plugin_ptr named(const os::native_text& spelled) const { return first_under(name_key(spelled)); }

  [[nodiscard]] matches find(const plugin_path& path) const {
    matches found{named(path.spelled.native()), first_under(file_key(path.file))};
    if (found.by_file != nullptr || path.stamp == os::file_stamp{}) return found;
    // A deleted file's number is soon reused, so an equal one only says where to look.
    for (const plugin_ptr& each : all_under(inode_key(path.stamp))) {
      if (os::facts_of(each->revision->code().path().file).stamp.is_of_same_file_as(path.stamp)) found.by_file = each;
    }
    return found;
  }

  // Takes out those of `old` that are not null, and puts in `next` if that is not. Changes nothing if it throws.
  void exchange(const matches& old, const plugin_ptr& next) {
    key_map added;
    std::map<std::uint64_t, plugin_ptr> listed;
    if (next != nullptr) {
      for (key& each : keys_of(*next)) added.insert({std::move(each), next});
      listed.insert({next->number, next});
    }
    const std::vector<key> keys_by_name = old.by_name != nullptr ? keys_of(*old.by_name) : std::vector<key>{};
    const std::vector<key> keys_by_file = old.by_file != nullptr ? keys_of(*old.by_file) : std::vector<key>{};

    const std::lock_guard lock{mutex_};
    if (old.by_name != nullptr) erase(*old.by_name, keys_by_name);
    if (old.by_file != nullptr) erase(*old.by_file, keys_by_file);
    plugins_.merge(listed);
    by_key_.merge(added);
    ++generation_;
  }

  [[nodiscard]] std::vector<plugin_ptr> all() const {
    std::vector<plugin_ptr> every;
    const std::lock_guard lock{mutex_};
    every.reserve(plugins_.size());
    for (const auto& [number, plugin] : plugins_) every.push_back(plugin);
    return every;
  }

  // The number of changes so far.
  [[nodiscard]] std::uint64_t generation() const {
    const std::lock_guard lock{mutex_};
    return generation_;
  }

 private:
  // A name or a file has the path and a number that tells which. An inode has only its number.
  using key = std::pair<os::native_text, std::uint64_t>;
  using key_map = std::multimap<key, plugin_ptr>;

  static key name_key(const os::native_text& spelled) { return {os::path_key(spelled), 0}; }
  static key file_key(const std::filesystem::path& file) { return {os::path_key(file.native()), 1}; }
  static key inode_key(const os::file_stamp& stamp) { return {{}, (mix(stamp.device) ^ stamp.inode) << 2U | 2U}; }

  static std::vector<key> keys_of(const listed_plugin& plugin) {
    const library& code = plugin.revision->code();
    std::vector<key> keys;
    keys.reserve(plugin.names.size() + 2);
    keys.push_back(file_key(code.path().file));
    keys.push_back(inode_key(code.version().stamp));
    for (const std::filesystem::path& name : plugin.names) keys.push_back(name_key(name.native()));
    return keys;
  }

  void erase(const listed_plugin& plugin, const std::vector<key>& keys) noexcept {
    plugins_.erase(plugin.number);
    for (const key& each : keys) {
      for (auto [at, end] = by_key_.equal_range(each); at != end;) {
        at = at->second.get() == &plugin ? by_key_.erase(at) : std::next(at);
      }
    }
  }

  [[nodiscard]] plugin_ptr first_under(const key& wanted) const {
    const std::lock_guard lock{mutex_};
    const auto found = by_key_.find(wanted);
    return found != by_key_.end() ? found->second : nullptr;
  }

  [[nodiscard]] std::vector<plugin_ptr> all_under(const key& wanted) const {
    std::vector<plugin_ptr> found;
    const std::lock_guard lock{mutex_};
    for (auto [at, end] = by_key_.equal_range(wanted); at != end; ++at) found.push_back(at->second);
    return found;
  }

  mutable annotated_mutex mutex_;
  std::map<std::uint64_t, plugin_ptr> plugins_;
  key_map by_key_;
  std::uint64_t generation_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
