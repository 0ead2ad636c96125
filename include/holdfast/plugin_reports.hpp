// What a plugin_loader tells its caller. <holdfast/plugin_loader.hpp> includes this.
//
//   for (const auto& failure : loader.load_directory("plugins").failed) std::puts(failure.status.message().c_str());
#pragma once

#include <filesystem>
#include <holdfast/entry_id.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <vector>

namespace holdfast {

/// A plugin that is loaded.
struct loaded_plugin {
  std::filesystem::path path;     ///< As it was first loaded, made absolute.
  std::vector<entry_id> entries;  ///< What its latest load registered, in that order.
};

/// What `load_directory` did. Both lists are sorted by name.
struct directory_report {
  /// A library that did not load.
  struct failure {
    std::filesystem::path path;
    holdfast::status status;  ///< What `load(status, path)` gave.
  };

  std::vector<std::filesystem::path> loaded;  ///< Including those that were loaded already.
  std::vector<failure> failed;
};

/// What `sync_directory` changed. Each list is sorted by name, and all are empty if nothing had changed.
struct sync_report {
  /// A file that was tried in this call and did not load. Its old version, if it has one, still serves.
  using failure = directory_report::failure;

  std::vector<std::filesystem::path> loaded;
  std::vector<std::filesystem::path> reloaded;
  std::vector<std::filesystem::path> unloaded;
  std::vector<failure> failed;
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
    std::filesystem::path path;
    reason why;
    std::string message;  ///< The reason and its cure, for a log.
  };

  std::vector<std::filesystem::path> closed;  ///< Closed by this call, and unmapped unless another load shares it.
  std::vector<kept_library> kept;
};

}  // namespace holdfast
