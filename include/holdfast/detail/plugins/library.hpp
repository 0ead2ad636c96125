// A `library` is the record of one load of a file. Several may share one mapping. Each has a dlopen handle of its own,
// so the dynamic loader does the counting. They live in library_table.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/plugin_path.hpp>
#include <holdfast/detail/plugins/private_copy.hpp>
#include <list>
#include <memory>
#include <string>
#include <vector>

namespace holdfast::inline v0_3::detail {

struct library;

// Keeps a library open. A loaded plugin has one, as do each of its values and the libraries that need it. Ending the
// last only lowers a count, and never unmaps anything. So even the plugin's own code may do that, provided that no
// thread calls collect() before that code has returned.
using use_ptr = std::shared_ptr<library>;

using close_actions = std::list<std::function<void()>>;

struct library {
  enum class stage {
    opening,   // It may be inside dlopen, or have failed there.
    open,      // It has a handle, so the library is whole and stays so.
    closing,   // A thread runs its close actions, or is inside dlclose.
    closed,    // That thread asks whether the system has kept it.
    resident,  // It has, so each collect asks again.
  };

  enum class source {
    loader,   // It opened the file or a copy.
    program,  // The program had linked or opened the file.
    // The system mapped it for a plugin that links it. Such a library is no loader's, and in no report. It does not
    // own its handle: if it is bound to a symbol of that plugin, holding it would keep both mapped for ever.
    linked,
    builtin,  // It is the module that called load_builtin, and there is no handle.
  };

  [[nodiscard]] void* symbol(const std::string& name) const noexcept { return os::find_symbol(handle, name.c_str()); }
  [[nodiscard]] bool is_opening_or_open() const noexcept { return now <= stage::open; }

  // Whether this thread is inside that loader's load of it, so that a call now comes from the plugin's own code.
  [[nodiscard]] bool is_starting_on_this_thread(std::uint64_t by_loader) const noexcept {
    return loader == by_loader && thread == sync::thread_id() && !is_started;
  }

  // For two versions of one plugin.
  [[nodiscard]] bool shares_mapping_with(const library& other) const noexcept {
    if (copy != nullptr || other.copy != nullptr) return mapped_path.native() == other.mapped_path.native();
    return version.stamp.is_of_same_file_as(other.version.stamp);
  }

  // These are set before it enters the table. If the file changes during dlopen, `version` is cleared under the mutex.
  plugin_path path;
  file_version version;
  source from = source::loader;
  std::filesystem::path mapped_path;  // What the dynamic loader knows it by.
  std::shared_ptr<private_copy> copy;
  bool may_share = false;  // Whether other loads may open that copy.
  bool is_global = false;
  std::vector<unique_symbol> unique_symbols;
  std::vector<use_ptr> needs;  // What it requires, and the plugins that it links.

  // These belong to the thread that loads it, and in the end to the one that closes it.
  std::vector<use_ptr> bound_to;  // The other libraries that the system has bound it to.
  close_actions actions;          // The latest first.

  // The table's mutex guards these.
  std::uint64_t loader = 0;  // Zero once that loader has ended.
  stage now = stage::opening;
  std::uintptr_t thread = sync::thread_id();  // The one that opens or closes it.
  void* handle = nullptr;
  std::shared_ptr<std::vector<std::uint64_t>> used_by;  // Each loader that has run the statics of its mapping.
  close_actions inherited_actions;                      // From those that shared its mapping, and have left.
  bool is_started = false;                              // Its registration has returned, or will never run.
  bool is_only_opened = false;  // Another library needs it, and it has none of the loader's interface.
  bool is_accepted = false;     // Its entries were committed, or lost only to a racing load's.
  bool is_retired = false;      // Those entries are not in the registry any more.
  bool is_torn_down = false;    // Its mapping's close actions have begun.

  // Drawn before the file was read: a higher one saw a file at least as new. The loading thread sets it, and once the
  // plugin is listed, the registry's write lock guards it.
  std::uint64_t ticket = 0;
  // Set once the file was seen to have these bytes at a time when its stamp was no longer recent.
  sync::atomic<bool> was_verified{false};
  // It rises only under the table's mutex.
  sync::atomic<std::size_t> uses{0};
};

}  // namespace holdfast::inline v0_3::detail
