// Which revision of which plugin is loaded. No user code runs under its mutex: a revision is moved out to be destroyed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/detail/plugins/registration_call.hpp>
#include <holdfast/mutex.hpp>
#include <holdfast/plugin_reports.hpp>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace holdfast::detail {

// The two ways in which a path names a plugin.
struct plugin_path {
  std::filesystem::path spelled;  // Absolute. Still names the plugin after a link in it is pointed elsewhere.
  std::filesystem::path file;     // With links followed, as far as they exist.

  explicit plugin_path(const std::filesystem::path& given) {
    // The system would stop at a zero, and so mean some other file. Both stay empty, and name nothing.
    if (given.empty() || given.native().find(std::filesystem::path::value_type{}) != std::string::npos) return;
    std::error_code error;
    spelled = os::absolute_path(given);
    file = std::filesystem::weakly_canonical(spelled, error);
    // With MinGW that turns a network path into a local one.
    if (error || (!std::filesystem::exists(file, error) && std::filesystem::exists(spelled, error))) file = spelled;
    file.make_preferred();
  }
};

// One run of a plugin's registration. Its destructor runs the plugin's code.
struct plugin_revision {
  plugin_revision(const std::shared_ptr<library>& its_code, std::uint64_t its_ticket)
      : first_path(its_code->path()), ticket(its_ticket), use(std::make_unique<library_use>(its_code)) {}
  plugin_revision(const plugin_revision&) = delete;
  plugin_revision& operator=(const plugin_revision&) = delete;
  ~plugin_revision() { code().advance_to(library::stage::retired); }

  [[nodiscard]] library& code() const noexcept { return use->get(); }

  std::filesystem::path first_path;  // Handed on from revision to revision, under the table's mutex.
  std::uint64_t ticket;              // Drawn before the file was read: a higher one saw a file at least as new.
  std::shared_ptr<library_use> use;
  std::vector<offered_entry> entries;
};

class plugin_table {
 public:
  using revision_ptr = std::shared_ptr<plugin_revision>;
  // A list, because moving a revision between a call's own and the table's neither fails nor destroys it.
  using revisions = std::list<revision_ptr>;

  [[nodiscard]] revision_ptr find(const plugin_path& path) const {
    const std::lock_guard lock{mutex_};
    for (const revision_ptr& each : loaded_) {
      if (each->code().file() == path.file) return each;
    }
    for (const revision_ptr& each : loaded_) {
      if (each->first_path == path.spelled || each->code().path() == path.spelled) return each;
    }
    // Hard links, mounts and letter case. Inode numbers are not kept: a deleted file's number is soon reused.
    for (const revision_ptr& each : loaded_) {
      if (os::file::same(each->code().file(), path.file)) return each;
    }
    return nullptr;
  }

  // Puts the revision in `swapped`, if any, in the place of `old`, if any, and leaves `old` in `swapped`.
  void exchange(const plugin_revision* old, revisions& swapped) noexcept {
    const std::lock_guard lock{mutex_};
    auto place = loaded_.begin();
    while (place != loaded_.end() && place->get() != old) ++place;
    const bool replaces = place != loaded_.end();
    if (replaces && !swapped.empty()) swapped.front()->first_path.swap((*place)->first_path);
    loaded_.splice(place, swapped);
    if (replaces) swapped.splice(swapped.end(), loaded_, place);
  }

  [[nodiscard]] std::vector<loaded_plugin> list() const {
    std::vector<loaded_plugin> plugins;
    const std::lock_guard lock{mutex_};
    for (const revision_ptr& each : loaded_) {
      loaded_plugin& plugin = plugins.emplace_back();
      plugin.path = each->first_path;
      for (const offered_entry& entry : each->entries) plugin.entries.push_back(entry.id);
    }
    return plugins;
  }

 private:
  mutable holdfast::mutex mutex_;
  revisions loaded_;
};

}  // namespace holdfast::detail
