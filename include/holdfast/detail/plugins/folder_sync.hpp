// One call of sync_directory that has found its folder, or the loader's plugins, changed since the last.
//
// It unloads first, since a new file may offer what a deleted one did. Then it reloads, each plugin after those that it
// needs, and then it loads. Every step is an ordinary load or unload, so no lock is held from one to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/load_steps.hpp>
#include <holdfast/detail/plugins/plugin_folder.hpp>
#include <holdfast/plugin_reports.hpp>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// The files that are not to be tried again yet.
struct sync_failures {
  struct beside_old_version {
    plugin_path path;
    std::vector<mapping::key_type> mapped;
  };

  std::set<os::native_text> names;
  // Those of which an older version was mapped. That may have been the cause, and collect() removes it without
  // changing the folder.
  std::vector<beside_old_version> beside_old_versions;
};

class folder_sync {
 public:
  // `given` is the folder as the caller spelled it. The files in `failed` are not tried, and new failures are added.
  folder_sync(load_steps& steps, const std::filesystem::path& given, const plugin_path& folder, sync_failures& failed)
      : steps_(steps), given_(given), folder_(folder), failed_(failed) {}

  sync_report run(const std::vector<plugin_folder::file>& files) {
    choose_names(files);
    unload_what_is_gone(files);
    for (candidate& each : candidates_) each.is_stale = each.loaded != nullptr && has_changed(each);
    // The old revisions must not be kept open by this call, since a listener may collect.
    for (candidate& each : candidates_) each.was_loaded = std::exchange(each.loaded, nullptr) != nullptr;
    for (candidate& each : candidates_) reload_after_its_needs(each, 0);
    for (candidate& each : candidates_) {
      // A reload may have taken the plugin that had this name to another file.
      if (!each.is_stale && steps_.index().find(each.path).best() == nullptr) each.was_loaded = false;
      if (!each.was_loaded) attempt(each);
    }
    // An id may have moved from a plugin to one that was tried before it.
    for (bool again = !reloaded_.empty(); std::exchange(again, false);) {
      for (candidate& each : candidates_) {
        if (each.outcome.code() == errc::already_registered && attempt(each)) again = true;
      }
    }
    sync_report report{paths_of(loaded_), paths_of(reloaded_), paths_of(unloaded_), {}};
    for (candidate& each : candidates_) {
      if (each.outcome.ok()) continue;
      failed_.names.insert(each.file->name);
      if (each.mapped.empty()) each.mapped = steps_.mapped_versions(each.path);
      if (each.was_loaded || !each.mapped.empty() || steps_.has_open(each.path)) {
        failed_.beside_old_versions.push_back({each.path, std::move(each.mapped)});
      }
      report.failed.push_back({given_ / each.file->name, std::move(each.outcome)});
    }
    return report;
  }

 private:
  // One file, under one of its names.
  struct candidate {
    const plugin_folder::file* file = nullptr;
    plugin_path path;
    plugin_ptr loaded;
    std::vector<mapping::key_type> mapped;  // Its versions when it was tried.
    bool was_loaded = false;
    bool is_stale = false;
    bool was_visited = false;
    status outcome;
  };

  [[nodiscard]] std::vector<std::filesystem::path> paths_of(const std::set<os::native_text>& names) const {
    std::vector<std::filesystem::path> paths;
    paths.reserve(names.size());
    for (const os::native_text& name : names) paths.push_back(given_ / name);
    return paths;
  }

  // Where several names lead to one file, this keeps one. It prefers a name of a loaded plugin, and then a link,
  // because a link keeps its name when a new version is installed.
  void choose_names(const std::vector<plugin_folder::file>& files) {
    const auto rank = [](const candidate& each) {
      const bool names_it = each.loaded != nullptr && each.loaded->names.front() == each.path.spelled;
      return (each.loaded != nullptr ? 4 : 0) + (each.file->facts.is_link ? 2 : 0) + (names_it ? 1 : 0);
    };
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> by_inode;
    for (const plugin_folder::file& each : files) {
      if (each.is_superseded) continue;
      candidate next;
      next.file = &each;
      next.path = plugin_path{folder_, each.name, each.facts};
      next.loaded = steps_.index().find(next.path).best();
      if (next.loaded != nullptr) present_.insert(next.loaded->number);
      const os::file_stamp& stamp = each.facts.stamp;
      const std::size_t first = by_inode.insert({{stamp.device, stamp.inode}, candidates_.size()}).first->second;
      if (first == candidates_.size() || !candidates_[first].file->facts.stamp.is_of_same_file_as(stamp)) {
        candidates_.push_back(std::move(next));
      } else if (rank(next) > rank(candidates_[first])) {
        candidates_[first] = std::move(next);
      }
    }
    for (std::size_t at = 0; at < candidates_.size(); ++at) by_file_.insert({candidates_[at].path.file.native(), at});
  }

  // A plugin stays while any path that it was loaded by exists, even one that this call would not have loaded.
  void unload_what_is_gone(const std::vector<plugin_folder::file>& files) {
    std::set<os::native_text> superseded;
    for (const plugin_folder::file& each : files) {
      if (each.is_superseded) superseded.insert(each.name);
    }
    for (plugin_ptr& plugin : steps_.index().all()) {
      if (present_.contains(plugin->number)) continue;
      const std::filesystem::path* ours = nullptr;
      bool exists = false;
      for (const std::filesystem::path& name : plugin->names) {
        const bool is_here =
            name.parent_path() == folder_.spelled ||
            os::facts_of(name.parent_path()).stamp.is_of_same_file_as(os::facts_of(folder_.spelled).stamp);
        if (is_here && ours == nullptr) ours = &name;
        exists =
            exists || !((is_here && superseded.contains(name.filename().native())) || os::facts_of(name).is_missing());
      }
      if (ours != nullptr && !exists && steps_.unload(plugin_path{*ours}, plugin->revision.get())) {
        unloaded_.insert(ours->filename().native());
      }
      plugin.reset();
    }
  }

  // A write within one tick of the file system's clock can leave the stamp as it was. Where that may have happened,
  // this compares the hash of the bytes.
  static bool has_changed(const candidate& each) {
    const plugin_revision& revision = *each.loaded->revision;
    const file_version& version = revision.code().version();
    const os::file_stamp& stamp = each.path.stamp;
    if (!stamp.matches(version.stamp)) return true;
    const bool stamp_vouches =
        stamp == version.stamp && (!version.was_recent || revision.was_verified.load(std::memory_order_relaxed));
    if (stamp_vouches || !version.hash) return false;
    const bool is_settled = !is_recent(stamp);
    if (hash_of_file(each.path.file) != *version.hash) return true;
    if (is_settled) revision.was_verified.store(true, std::memory_order_relaxed);
    return false;
  }

  void reload_after_its_needs(candidate& each, int depth) {
    if (!each.is_stale || std::exchange(each.was_visited, true) || failed_.names.contains(each.file->name)) return;
    std::vector<need> needs;
    // What is wrong with the file shows when it is reloaded.
    if (const library_file contents{each.path.file, steps_.terms().entry_symbol};
        contents.outcome().ok() && depth < 100) {
      static_cast<void>(need_finder{each.path, steps_.terms(), steps_.index()}.find(contents, needs));
    }
    for (const need& needed : needs) {
      const auto found = by_file_.find(plugin_path{needed.path}.file.native());
      if (found != by_file_.end()) reload_after_its_needs(candidates_[found->second], depth + 1);
    }
    attempt(each);
  }

  // A new plugin counts as loaded even if one that needs it has just loaded it.
  bool attempt(candidate& each) {
    if (failed_.names.contains(each.file->name)) {
      if (each.was_loaded || steps_.index().find(each.path).best() == nullptr) return false;
      failed_.names.erase(each.file->name);
    }
    each.mapped = steps_.mapped_versions(each.path);
    const bool installed =
        steps_.load(each.outcome, each.path, each.was_loaded ? load_mode::if_changed : load_mode::if_absent);
    explain(each.outcome, each.was_loaded ? "reload the plugin" : "load the plugin", given_ / each.file->name);
    if (each.outcome.ok() && (installed || !each.was_loaded)) {
      (each.was_loaded ? reloaded_ : loaded_).insert(each.file->name);
    }
    return each.outcome.ok();
  }

  load_steps& steps_;
  const std::filesystem::path& given_;
  const plugin_path& folder_;
  sync_failures& failed_;
  std::vector<candidate> candidates_;
  std::map<os::native_text, std::size_t> by_file_;  // Places in candidates_.
  std::set<std::uint64_t> present_;                 // The numbers of the plugins that some name in the folder leads to.
  std::set<os::native_text> loaded_;
  std::set<os::native_text> reloaded_;
  std::set<os::native_text> unloaded_;
};

}  // namespace holdfast::inline v0_3::detail
