// What a folder of plugins holds at one moment.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/platform/folder.hpp>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/private_copy.hpp>
#include <string>
#include <system_error>
#include <vector>

namespace holdfast::inline v0_3::detail {

// Whether a folder's file should be tried: .so, .so.1.2, .dylib or .dll, in either case.
inline bool is_named_as_library(os::native_view file_name) {
  std::string name;
  for (const auto letter : file_name) {
    const bool is_upper = letter >= 'A' && letter <= 'Z';
    name += static_cast<std::uint32_t>(letter) > 127 ? '?' : static_cast<char>(is_upper ? letter - 'A' + 'a' : letter);
  }
  if (os::native_library_format() == os::library_format::pe) return name.ends_with(".dll");
  const std::size_t version = name.rfind(".so.");
  if (version != std::string::npos && name.find_first_not_of("0123456789.", version + 4) == std::string::npos) {
    return true;
  }
  return name.ends_with(".so") ||
         (os::native_library_format() == os::library_format::mach_o && name.ends_with(".dylib"));
}

class plugin_folder {
 public:
  struct file {
    os::native_text name;
    os::file_facts facts;
    // A version such as libx.so.1, while the link libx.so leads to another.
    bool is_superseded = false;
    os::native_text link;  // For the version that such a link does lead to, the link's name.
  };

  std::error_code list(const std::filesystem::path& folder) {
    if (!can_name_a_file(folder)) return std::make_error_code(std::errc::no_such_file_or_directory);
    return os::for_each_in_folder(folder, [&](os::native_view name, const auto& ask) {
      if (private_copy::is_name(name)) return;
      const os::file_facts facts = ask();
      if (facts.is_missing() && !facts.is_link) return;
      // A folder's stamp is left out, because it may be the one where copies are written.
      const os::file_stamp stamp = facts.is_folder ? os::file_stamp{} : facts.stamp;
      fingerprint_ += mix(hash_bytes(name.data(), name.size() * sizeof name[0], hash_bytes(&stamp, sizeof stamp)));
      if (!facts.is_folder) files_.push_back({os::native_text{name}, facts, false, {}});
    });
  }

  // Changes when any file but a private copy is added, removed or written.
  [[nodiscard]] std::uint64_t fingerprint() const noexcept { return fingerprint_; }

  // Sorted, so that which of two colliding plugins loads does not depend on the file system.
  [[nodiscard]] std::vector<file> libraries() const {
    std::vector<file> found;
    for (const file& each : files_) {
      if (is_named_as_library(each.name)) found.push_back(each);
    }
    std::sort(found.begin(), found.end(), [](const file& left, const file& right) { return left.name < right.name; });
    // The names that start with a link's name follow it.
    for (auto link = found.begin(); link != found.end(); ++link) {
      if (!link->facts.is_link || link->facts.error) continue;
      for (auto other = link + 1; other != found.end() && other->name.starts_with(link->name); ++other) {
        const auto is_version = [](auto letter) { return letter == '.' || (letter >= '0' && letter <= '9'); };
        const os::native_view rest = os::native_view{other->name}.substr(link->name.size());
        if (rest[0] != '.' || !std::all_of(rest.begin(), rest.end(), is_version)) continue;
        if (!other->facts.stamp.is_of_same_file_as(link->facts.stamp)) {
          other->is_superseded = true;
        } else if (other->link.empty()) {
          other->link = link->name;
        }
      }
    }
    return found;
  }

 private:
  std::vector<file> files_;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
