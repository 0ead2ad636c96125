// holdfast::plugin_options: how a plugin_loader opens libraries. <holdfast/plugin_loader.hpp> includes this.
//
//   holdfast::plugin_loader<codec_factory> loader{codecs, "acme.codec/1", {.host_data = &log, .copy_folder = cache}};
#pragma once

#include <filesystem>
#include <holdfast/detail/platform/config.hpp>

namespace holdfast::inline v0_3 {

/// How a plugin_loader opens libraries, as the last argument of its constructor.
struct plugin_options {
  /// What each plugin's `host_data()` gives.
  void* host_data = nullptr;

  /// Whether to open a copy of each plugin, so that its file may be overwritten while it runs. If false, or if no
  /// folder takes a copy, the file itself is opened, and must then be replaced only by renaming another over it.
  bool private_copy = true;

  /// Where copies are written. It is made if it is missing, and a load fails if it cannot be used. If empty, each copy
  /// lies beside its plugin or, where that folder takes none, in a temporary one.
  std::filesystem::path copy_folder{};

  /// Whether libraries that are opened later can use the symbols of a plugin and its dependencies, as the modules of an
  /// embedded interpreter must (`RTLD_GLOBAL`). Then `reload` refuses: unload and collect a plugin to replace it.
  bool global_symbols = false;
};

}  // namespace holdfast::inline v0_3
