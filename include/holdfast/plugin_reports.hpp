// What a plugin_loader tells its caller. <holdfast/plugin_loader.hpp> includes this.
//
//   for (const auto& failure : loader.load_directory("plugins").failed) std::puts(failure.status.message().c_str());
#pragma once

#include <filesystem>
#include <holdfast/entry_id.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <vector>

namespace holdfast::inline v0_3 {

/// One of the plugins that `plugin_loader::loaded` lists.
struct loaded_plugin {
  std::filesystem::path path;         ///< The path that it was first loaded by, made absolute.
  std::vector<entry_id> entries;      ///< What its latest load registered, in that order.
  std::filesystem::path mapped_path;  ///< The file whose code runs: its private copy, or else its own file.
};

/// What `load_directory` did. Both lists are sorted by name.
struct directory_report {
  /// A library that did not load.
  struct failure {
    std::filesystem::path path;  ///< The folder as it was given, and the file's name.
    holdfast::status status;     ///< What `load(status, path)` gave.
  };

  std::vector<std::filesystem::path> loaded;  ///< The files that are now loaded, whether or not by this call.
  std::vector<failure> failed;                ///< The files that did not load.
};

/// What `sync_directory` changed. Each list is sorted by name, and all are empty if nothing had changed.
struct sync_report {
  /// A file that has failed for the first time since it was written. Its old version, if it has one, still serves.
  using failure = directory_report::failure;

  std::vector<std::filesystem::path> loaded;    ///< Files that were not loaded before, and now are.
  std::vector<std::filesystem::path> reloaded;  ///< Files that had changed, and whose new version now serves.
  std::vector<std::filesystem::path> unloaded;  ///< Files that are gone. Their libraries stay open until `collect`.
  std::vector<failure> failed;                  ///< Files that did not load, and were not reported before.
};

/// What `collect` did with each loaded library that has since been unloaded or replaced. Loaded plugins are in neither
/// list.
struct collect_report {
  /// Why a library is still mapped.
  enum class reason {
    in_use,    ///< An entry, snapshot, view, factory or instance from it lives, or a plugin that needs it is open.
    resident,  ///< It was closed, but the system keeps it: see "Libraries that stay" in the manual.
  };

  /// A library that is still mapped. The next `collect` looks at it again.
  struct kept_library {
    std::filesystem::path path;  ///< The plugin's own file, and not its private copy.
    reason why;                  ///< Whether the program or the system keeps it.
    std::string message;         ///< The reason and its cure, for a log.
  };

  std::vector<std::filesystem::path> closed;  ///< Closed by this call, and unmapped unless another load shares it.
  std::vector<kept_library> kept;             ///< The libraries that are still mapped, each with the reason.
};

}  // namespace holdfast::inline v0_3
