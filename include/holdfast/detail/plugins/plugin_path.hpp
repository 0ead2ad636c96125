// The ways in which a path names a plugin.
#pragma once

#include <filesystem>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/platform/path.hpp>
#include <holdfast/detail/plugins/library_file.hpp>
#include <system_error>

namespace holdfast::inline v0_3::detail {

struct plugin_path {
  std::filesystem::path spelled;  // Absolute. Still names the plugin after a link in it is pointed elsewhere.
  std::filesystem::path file;     // With links followed, as far as they exist.
  os::file_stamp stamp;           // Shows hard links and second mounts.

  plugin_path() = default;

  // A path that cannot name a file leaves all three empty, and names no plugin.
  explicit plugin_path(const std::filesystem::path& given) {
    if (!can_name_a_file(given)) return;
    spelled = os::absolute_path(given);
    const os::file_facts facts = os::facts_of(spelled);
    stamp = facts.stamp;
    std::error_code error;
    file = facts.error ? std::filesystem::weakly_canonical(spelled, error) : std::filesystem::canonical(spelled, error);
    // With MinGW that turns a network path into a local one.
    if (error || (!facts.error && file.native() != spelled.native() && os::facts_of(file).error)) file = spelled;
    file.make_preferred();
  }

  // For a file of a folder that has just been listed, which need not be asked about again.
  plugin_path(const plugin_path& folder, const os::native_text& name, const os::file_facts& facts) {
    if (facts.is_link) {
      *this = plugin_path{folder.spelled / name};
      return;
    }
    spelled = folder.spelled / name;
    file = folder.file.native() == folder.spelled.native() ? spelled : folder.file / name;
    stamp = facts.stamp;
  }

  // The versions of a plugin have the same resolved path, or the same path as given. The two differ once a symbolic
  // link has been pointed elsewhere.
  [[nodiscard]] bool is_version_of(const plugin_path& other) const noexcept {
    return file.native() == other.file.native() || spelled.native() == other.spelled.native();
  }
};

}  // namespace holdfast::inline v0_3::detail
