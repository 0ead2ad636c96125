// What sync_directory remembers of each folder, so that a call which finds no change costs only a listing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/plugins/folder_sync.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class synced_folders {
 public:
  sync_report sync(load_steps& steps, const std::filesystem::path& given, const plugin_folder& listing) {
    std::filesystem::path folder = os::absolute_path(given);
    if (!folder.has_filename()) folder = folder.parent_path();
    const memory_ptr last = recall(folder);
    const std::uint64_t generation = steps.index().generation();
    const bool same_stamps = last != nullptr && last->fingerprint == listing.fingerprint();
    const bool failures_stand = same_stamps && old_versions_remain(steps, last->failed);
    if (failures_stand && last->generation == generation && last->recent.empty()) return {};

    const auto next = new_shared<memory>();
    next->fingerprint = listing.fingerprint();
    next->generation = generation;
    const std::vector<plugin_folder::file> files = listing.libraries();
    bool same_bytes = same_stamps;
    for (const plugin_folder::file& each : files) {
      const bool is_still_recent = each.facts.is_regular && is_recent(each.facts.stamp);
      const bool was_recent = same_stamps && last->recent.contains(each.name);
      if (!is_still_recent && !was_recent) continue;
      const std::uint64_t hash = each.facts.stamp.size <= largest_hashed ? hash_of_file(folder / each.name) : 0;
      if (is_still_recent) next->recent.insert({each.name, hash});
      if (was_recent && last->recent.at(each.name) != hash) same_bytes = false;
    }
    const bool is_unchanged = same_bytes && failures_stand;
    if (is_unchanged) next->failed = last->failed;

    sync_report report;
    if (!is_unchanged || last->generation != generation) {
      report = folder_sync{steps, given, plugin_path{folder}, next->failed}.run(files);
    }
    remember(folder, next);
    return report;
  }

 private:
  // A larger file cannot be written again within a tick of the file system's clock.
  enum : std::uint64_t { largest_hashed = std::uint64_t{64} << 20U };

  // The state of a folder as one call found it, before that call changed anything. So if a racing call leaves an older
  // state in its place, or this one changed the plugins, the next call only looks more closely.
  struct memory {
    std::uint64_t fingerprint = 0;
    std::uint64_t generation = 0;                     // Of the loader's plugins.
    std::map<os::native_text, std::uint64_t> recent;  // The hashes of files whose stamps could not vouch for them yet.
    sync_failures failed;
  };
  using memory_ptr = std::shared_ptr<const memory>;

  static bool old_versions_remain(const load_steps& steps, const sync_failures& failed) {
    const auto is_mapped = [&](const mapping::key_type& version) { return steps.is_mapped(version); };
    return std::all_of(failed.beside_old_versions.begin(), failed.beside_old_versions.end(), [&](const auto& each) {
      return std::any_of(each.mapped.begin(), each.mapped.end(), is_mapped) || steps.has_open(each.path);
    });
  }

  memory_ptr recall(const std::filesystem::path& folder) {
    const std::lock_guard lock{mutex_};
    const auto found = folders_.find(folder.native());
    return found != folders_.end() ? found->second : nullptr;
  }

  void remember(const std::filesystem::path& folder, memory_ptr latest) {
    const std::lock_guard lock{mutex_};
    folders_.insert({folder.native(), nullptr}).first->second = std::move(latest);
  }

  annotated_mutex mutex_;
  std::map<os::native_text, memory_ptr> folders_;
};

}  // namespace holdfast::inline v0_3::detail
