// The file that is really opened in a plugin's place.
//
// A copy lets the plugin's own file be overwritten while the code runs, and a name never used before makes the dynamic
// loader map it although an older version is still there. It lies beside the plugin, so that $ORIGIN holds.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/platform/folder.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace holdfast::detail {

class private_copy {
 public:
  private_copy() = default;
  private_copy(const private_copy&) = delete;
  private_copy& operator=(const private_copy&) = delete;
  ~private_copy() { remove(); }

  std::error_code create(const std::filesystem::path& original, std::string_view bytes) {
    for (;;) {
      std::filesystem::path name = original.parent_path() / name_for(original.filename());
      os::file copy{name, os::file::mode::create_private};
      if (copy.error() == std::errc::file_exists) continue;
      if (copy.error()) return copy.error();
      path_ = std::move(name);
      copy.write(bytes);
      copy.close();
      return copy.error();
    }
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  // Windows refuses while the library is mapped, so it is tried after opening and again after closing.
  void remove() noexcept {
    std::error_code error;
    if (!path_.empty()) std::filesystem::remove(path_, error);
    if (!error) path_.clear();
  }

  // Removes what processes left that crashed while loading or, on Windows, ended with a library open. A young copy
  // may be about to be opened. An old one that is in use cannot be harmed: it is mapped already.
  static void sweep(const std::filesystem::path& folder) {
    namespace fs = std::filesystem;
    const auto old = fs::file_time_type::clock::now() - std::chrono::minutes{1};
    // A folder that cannot be listed may still be loaded from.
    [[maybe_unused]] const std::error_code unlisted = os::for_each_in_folder(folder, [&](const fs::path& file) {
      const std::string name = os::path_text(file.filename());
      if (!name.starts_with(prefix()) || !name.ends_with(suffix())) return;
      std::error_code ignored;
      if (fs::last_write_time(file, ignored) < old && !ignored) fs::remove(file, ignored);
    });
  }

  // The count sets this module's calls apart; its address and the time, those of other modules and processes.
  HOLDFAST_DETAIL_MODULE_LOCAL static std::uint64_t fresh_number() noexcept {
    auto& count = sync::per_module<name_count>().value;
    const auto time = static_cast<std::uint64_t>(sync::now().time_since_epoch().count());
    return mix(mix(reinterpret_cast<std::uintptr_t>(&count) + sync::process_id()) ^ time) + count.fetch_add(1);
  }

 private:
  struct name_count {
    sync::atomic<std::uint32_t> value{0};
  };

  static constexpr const char* prefix() noexcept { return ".holdfast-"; }
  // No library's extension, so that neither load_directory nor a file watcher takes a copy for a plugin.
  static constexpr const char* suffix() noexcept { return ".copy"; }

  static std::filesystem::path name_for(const std::filesystem::path& original) {
    char number[24];
    std::snprintf(number, sizeof number, "%016llx-", static_cast<unsigned long long>(fresh_number()));
    std::filesystem::path name = std::string{prefix()} + number;
    // The plugin's name is there for stack traces, if it leaves room.
    if (original.native().size() <= 100) name += original;
    return name += suffix();
  }

  std::filesystem::path path_;
};

}  // namespace holdfast::detail
