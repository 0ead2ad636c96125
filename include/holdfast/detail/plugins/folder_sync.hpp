// One call of sync_directory. It compares the folder with the loaded plugins, and gives load_call.hpp what differs.
//
// The loader remembers a hash of the folder's names and stamps, and the generation of its list of plugins. If both are
// the same and no failed file is due, the call is done.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/load_call.hpp>
#include <holdfast/detail/plugins/plugin_folder.hpp>
#include <holdfast/plugin_reports.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class folder_sync {
  // A file that has failed. The cause may pass without a change that the folder shows, so it is tried again.
  struct failure {
    plugin_path path;
    std::size_t versions;  // How many were mapped afterwards. One may have been the cause, and collect() removes it.
    std::chrono::milliseconds pause;
    decltype(sync::now()) retry_at;
  };

  // The state of a folder as one call found it, before that call changed anything. So if a racing call leaves an older
  // state in its place, or this one changed the plugins, the next call only looks more closely.
  struct memory {
    std::uint64_t fingerprint = 0;
    std::uint64_t generation = 0;  // Of the loader's plugins.
    bool is_settled = false;       // No file was so young that another write could leave its stamp as it was.
    std::map<os::native_text, failure> failed;
  };

 public:
  // By folder. The table's mutex guards them.
  using memories = std::map<os::native_text, std::shared_ptr<const memory>>;

  // `given` is the folder as the caller spelled it.
  folder_sync(loader_state& loader, const std::filesystem::path& given) noexcept : loader_(loader), given_(given) {}

  // If it finds no change, it costs only the listing.
  sync_report run(memories& folders, const plugin_folder& listing) {
    const os::native_text key = (os::absolute_path(given_) / "").native();
    std::unique_lock lock{loader_.table};
    const auto known = folders.find(key);
    const std::shared_ptr<const memory> last = known != folders.end() ? known->second : new_shared<const memory>();
    lock.unlock();
    const std::uint64_t generation = loader_.plugins.generation();
    has_changed_ = last->fingerprint != listing.fingerprint();
    const auto has_due = [&](const auto& each) { return is_due(each.second); };
    if (!has_changed_ && last->is_settled && last->generation == generation &&
        std::none_of(last->failed.begin(), last->failed.end(), has_due)) {
      return {};
    }

    const std::vector<plugin_folder::file> files = listing.libraries();
    const bool is_settled =
        std::none_of(files.begin(), files.end(), [](const auto& each) { return is_recent(each.facts.stamp); });
    const auto next = new_shared<memory>(memory{listing.fingerprint(), generation, is_settled, {}});
    folder_ = plugin_path{std::filesystem::path{key}.parent_path()};
    sync_report report = apply(files, *last, *next);
    lock.lock();
    folders.insert({key, nullptr}).first->second = next;
    return report;
  }

 private:
  // One file, under one of its names.
  struct candidate {
    const plugin_folder::file* file = nullptr;
    plugin_path path;
    plugin_ptr loaded;
    load_call::job* job = nullptr;
  };

  sync_report apply(const std::vector<plugin_folder::file>& files, const memory& last, memory& next) {
    choose_names(files);
    load_call call{loader_, true, gone_plugins(files)};
    for (candidate& each : candidates_) {
      // The old versions must not be kept open by this call, since a listener may collect.
      const plugin_ptr loaded = std::move(each.loaded);
      if (loaded != nullptr && !has_changed(*loaded->code, each.path)) continue;
      if (const auto failed = last.failed.find(each.file->name);
          failed != last.failed.end() && !is_due(failed->second)) {
        next.failed.insert(*failed);
      } else {
        each.job = &call.add(each.path, loaded != nullptr ? load_mode::if_changed : load_mode::if_absent);
      }
    }
    // Reloads come first, since they may give up ids.
    for (const load_mode mode : {load_mode::if_changed, load_mode::if_absent}) {
      for (const candidate& each : candidates_) {
        if (each.job != nullptr && each.job->load.mode == mode) call.run(*each.job);
      }
    }

    sync_report report;
    std::set<os::native_text> unloaded;
    for (const std::vector<std::filesystem::path>& names : call.finish()) {
      // The last name stands in if a link on the way has been pointed elsewhere meanwhile.
      const auto own = std::find_if(names.begin(), names.end() - 1, [&](const auto& name) { return is_here(name); });
      unloaded.insert(own->filename().native());
    }
    for (const os::native_text& name : unloaded) report.unloaded.push_back(given_ / name);
    for (const candidate& each : candidates_) {
      if (each.job == nullptr) continue;
      const bool is_new = each.job->load.mode == load_mode::if_absent;
      status outcome = each.job->failure();
      // A new plugin counts as loaded even if one that needs it has loaded it.
      if (outcome.ok() && (is_new || each.job->installed))
        (is_new ? report.loaded : report.reloaded).push_back(given_ / each.file->name);
      if (outcome.ok() || !note_failure(each, last, next)) continue;
      if (outcome.code() == errc::not_a_plugin && (call.is_needed(each.path) || count_versions(each.path) != 0) &&
          is_new)
        continue;
      explain(outcome, is_new ? "load the plugin" : "reload the plugin", given_ / each.file->name);
      report.failed.push_back({given_ / each.file->name, std::move(outcome)});
    }
    return report;
  }

  // Says whether it is the first failure since the file was written.
  bool note_failure(const candidate& failed, const memory& last, memory& next) {
    constexpr std::chrono::milliseconds first_pause{100};
    const auto time = sync::now();
    const auto earlier = last.failed.find(failed.file->name);
    const bool is_first = earlier == last.failed.end() || earlier->second.path.stamp != failed.path.stamp;
    failure noted = is_first ? failure{failed.path, 0, first_pause, time + first_pause} : earlier->second;
    if (time >= noted.retry_at) noted.retry_at = time + (noted.pause *= 2);
    noted.versions = count_versions(failed.path);
    next.failed.insert({failed.file->name, std::move(noted)});
    return is_first;
  }

  [[nodiscard]] bool is_due(const failure& failed) const {
    return has_changed_ || sync::now() >= failed.retry_at ||
           (failed.versions != 0 && count_versions(failed.path) < failed.versions);
  }

  [[nodiscard]] std::size_t count_versions(const plugin_path& path) const {
    std::size_t count = 0;
    loader_.table.any_version(path, [&](const library& /*each*/) { return ++count, false; });
    return count;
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
      next.loaded = loader_.plugins.find(next.path);
      if (next.loaded != nullptr) present_.insert(next.loaded->number);
      const os::file_stamp& stamp = each.facts.stamp;
      const std::size_t first = by_inode.insert({{stamp.device, stamp.inode}, candidates_.size()}).first->second;
      if (first == candidates_.size() || !candidates_[first].file->facts.stamp.is_of_same_file_as(stamp)) {
        candidates_.push_back(std::move(next));
      } else if (rank(next) > rank(candidates_[first])) {
        candidates_[first] = std::move(next);
      }
    }
  }

  [[nodiscard]] bool is_here(const std::filesystem::path& name) const {
    return name.parent_path() == folder_.spelled ||
           os::facts_of(name.parent_path()).stamp.is_of_same_file_as(os::facts_of(folder_.spelled).stamp);
  }

  // A plugin stays while any path that it was loaded by exists, even one that this call would not have loaded.
  [[nodiscard]] std::vector<plugin_ptr> gone_plugins(const std::vector<plugin_folder::file>& files) const {
    std::set<os::native_text> superseded;
    for (const plugin_folder::file& each : files) {
      if (each.is_superseded) superseded.insert(each.name);
    }
    std::vector<plugin_ptr> gone = loader_.plugins.all();
    std::erase_if(gone, [&](const plugin_ptr& each) {
      if (present_.contains(each->number) || each->code->from == library::source::builtin) return true;
      bool is_ours = false;
      for (const std::filesystem::path& name : each->names) {
        const bool was_here = is_here(name);
        if (!(was_here && superseded.contains(name.filename().native())) && !os::facts_of(name).is_missing())
          return true;
        is_ours = is_ours || was_here;
      }
      return !is_ours;
    });
    return gone;
  }

  // A write within one tick of the file system's clock can leave the stamp as it was. Where that may have happened,
  // this compares the hash of the bytes.
  static bool has_changed(library& loaded, const plugin_path& path) {
    const file_version& version = loaded.version;
    if (!path.stamp.matches(version.stamp)) return true;
    const bool is_old_enough = !version.was_recent || loaded.was_verified.load(std::memory_order_relaxed);
    if (path.stamp == version.stamp && is_old_enough) return false;
    const bool is_settled = !is_recent(path.stamp);
    if (!version.has_bytes_of(version_of_file(path.file))) return true;
    if (is_settled) loaded.was_verified.store(true, std::memory_order_relaxed);
    return false;
  }

  loader_state& loader_;
  const std::filesystem::path& given_;
  plugin_path folder_;
  bool has_changed_ = false;  // Any file of the folder has, since the last call.
  std::vector<candidate> candidates_;
  std::set<std::uint64_t> present_;  // The numbers of the plugins that some name in the folder leads to.
};

}  // namespace holdfast::inline v0_3::detail
