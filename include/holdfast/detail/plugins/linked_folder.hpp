// A folder for copies that cannot lie beside their plugins. It has a link to each entry of the plugins' own folder, so
// $ORIGIN and dladdr lead from a copy to the same libraries and data as from the plugin. Where a search path climbs out
// of that folder, as $ORIGIN/../lib does, the folders above it have their like too.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/folder.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/private_copy.hpp>
#include <system_error>
#include <vector>

namespace holdfast::inline v0_3::detail {

class linked_folder {
 public:
  // The same for all that may share one.
  static std::uint64_t number_for(const std::filesystem::path& base, const std::filesystem::path& original,
                                  std::size_t levels) {
    const os::native_text text = base.native() + os::path_char{} + original.native();
    return hash_bytes(text.data(), text.size() * sizeof text[0], levels);
  }

  // `levels` is how many folders above `original` it stands for as well.
  std::error_code create(const std::filesystem::path& base, const std::filesystem::path& original, std::size_t levels) {
    if (const std::error_code error = lock_.create(base, "links", number_for(base, original, levels), nullptr)) {
      return error;
    }
    std::vector<std::filesystem::path> upwards{original};
    while (upwards.size() <= levels && upwards.back().has_relative_path())
      upwards.push_back(upwards.back().parent_path());
    for (std::size_t at = upwards.size(); at-- > 0;) {
      os::native_text name = upwards[at].filename().native();
      std::replace(name.begin(), name.end(), '$', '_');  // dlopen would expand $LIB.
      levels_.push_back({upwards[at], levels_.empty() ? lock_.folder() : levels_.back().links / name});
      if (const std::error_code error = os::make_private_folder(levels_.back().links)) return error;
    }
    return {};
  }

  // Adds links for the entries that are new. Any threads may call it at once.
  std::error_code update() {
    std::uint64_t stamps = 0;
    bool is_settled = true;
    for (const level& each : levels_) {
      const os::file_stamp stamp = os::facts_of(each.original).stamp;
      stamps = hash_bytes(&stamp, sizeof stamp, stamps);
      is_settled = is_settled && !is_recent(stamp);
    }
    if (stamps == linked_stamps_.load(std::memory_order_relaxed)) return {};
    for (const level& each : levels_) {
      std::error_code failed;
      // A folder that cannot be listed gets no links. A plugin that needs none of them is still safe from overwriting.
      [[maybe_unused]] const std::error_code unlisted =
          os::for_each_in_folder(each.original, [&](os::native_view name, const auto&) {
            if (failed || private_copy::is_name(name)) return;
            std::filesystem::create_symlink(each.original / name, each.links / name, failed);
            if (failed == std::errc::file_exists) failed.clear();
          });
      if (failed) return failed;
    }
    if (is_settled) linked_stamps_.store(stamps, std::memory_order_relaxed);
    return {};
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return levels_.back().links; }

 private:
  struct level {
    std::filesystem::path original;
    std::filesystem::path links;
  };

  private_copy lock_;
  std::vector<level> levels_;  // From the top down.
  sync::atomic<std::uint64_t> linked_stamps_{0};
};

}  // namespace holdfast::inline v0_3::detail
