// holdfast::inspect_plugin: reads what a plugin's file says of itself, and runs none of its code.
//
//   const holdfast::plugin_info info = holdfast::inspect_plugin("plugins/libh264.so");
//   for (const auto& [key, value] : info.metadata) std::cout << key << ": " << value << '\n';
//
// A loader makes the same checks by itself, so this is for listing and choosing plugins. <holdfast/plugin_loader.hpp>
// includes this.
#pragma once

#include <algorithm>
#include <filesystem>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/platform/cancellation.hpp>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/error.hpp>
#include <map>
#include <string>
#include <vector>

namespace holdfast::inline v0_3 {

/// What `inspect_plugin` found.
struct plugin_info {
  /// False if only loading it can tell its interfaces: its file has no notes, or the text of an interface's name was
  /// not known when it was compiled.
  bool inspectable = false;
  /// The names given to HOLDFAST_PLUGIN, sorted, each once.
  std::vector<std::string> interfaces;
  /// The keys and values given to HOLDFAST_PLUGIN_METADATA.
  std::map<std::string, std::string> metadata;
};

/// Reads what a plugin's file says of itself, and runs none of its code. It puts in `outcome` what
/// `inspect_plugin(path)` would raise, and then gives an empty result.
inline plugin_info inspect_plugin(status& outcome, const std::filesystem::path& path) {
  const detail::os::cancellation_disabled uncancelled;
  const detail::library_file contents{path, detail::plugin_abi::descriptor_symbol()};
  outcome = contents.outcome();
  if (outcome.ok() && !contents.is_plugin()) outcome = detail::no_entry_point(detail::plugin_abi::descriptor_symbol());
  detail::explain(outcome, "inspect the plugin", path);
  if (!outcome.ok()) return {};

  plugin_info info{contents.notes().name_every_interface(), {}, contents.notes().metadata};
  for (const detail::declared_interface& each : contents.notes().interfaces) info.interfaces.push_back(each.name);
  std::sort(info.interfaces.begin(), info.interfaces.end());
  info.interfaces.erase(std::unique(info.interfaces.begin(), info.interfaces.end()), info.interfaces.end());
  return info;
}
/// Reads what a plugin's file says of itself, and runs none of its code. It reads only headers and notes, in time and
/// memory that do not grow with the file's size. Raises `errc::load_failed` if the file is missing, damaged or for
/// another machine, `errc::not_a_plugin` for an ordinary library, and `errc::incompatible_plugin` for notes of a later
/// format.
inline plugin_info inspect_plugin(const std::filesystem::path& path) {
  return detail::or_raise([&](status& outcome) { return inspect_plugin(outcome, path); });
}

}  // namespace holdfast::inline v0_3
