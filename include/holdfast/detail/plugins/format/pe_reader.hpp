// What a DLL exports, and where its notes are. Field names in comments are those of the PE format.
#pragma once

#include <cstdint>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <holdfast/detail/plugins/format/pe_check.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

class pe_reader : pe_layout {
 public:
  using check = pe_check;

  // The file has passed its check.
  pe_reader(const file_image& file, const machine_type& /*machine*/) : pe_layout(file) {}

  // The table of names is sorted.
  [[nodiscard]] bool exports(std::string_view name) const {
    const extent exported = directory(0);
    if (exported.size == 0) return false;
    const std::uint64_t header = offset_of(exported.start);
    const std::uint64_t names = offset_of(file_.u32(header + 32));             // AddressOfNames
    for (std::uint64_t low = 0, high = file_.u32(header + 24); low < high;) {  // NumberOfNames
      const std::uint64_t middle = low + (high - low) / 2;
      const int order = file_.text(offset_of(file_.u32(names + 4 * middle)), name.size() + 1).compare(name);
      if (order == 0) return true;
      if (order < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return false;
  }

  [[nodiscard]] std::vector<file_image> note_areas() const {
    std::vector<file_image> areas;
    for (std::uint64_t section = sections_.start; section < sections_.start + sections_.size; section += section_size) {
      if (file_.bytes(section, 8) != "holdfast") continue;
      extent data = data_of(section);
      if (const std::uint64_t used = file_.u32(section + 8); used < data.size) data.size = used;  // VirtualSize
      areas.push_back(file_.part(data));
    }
    return areas;
  }

  // Windows binds an import to a file's name, which a private copy does not have, so loading it first would not help.
  [[nodiscard]] static std::vector<std::string> links() { return {}; }
  [[nodiscard]] static std::string soname() { return {}; }

 private:
  // The end of the file, if no section has the address.
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address) const {
    for (std::uint64_t section = sections_.start; section < sections_.start + sections_.size; section += section_size) {
      const std::uint64_t within = address - address_of(section);
      if (within < data_of(section).size) return data_of(section).start + within;
    }
    return file_.size();
  }
};

}  // namespace holdfast::inline v0_3::detail
