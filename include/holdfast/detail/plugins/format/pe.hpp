// DLLs: whether one is whole enough to hand to LoadLibrary, what it exports, and where its notes are. Field names in
// comments are those of the PE format.
#pragma once

#include <cstdint>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

// Where a PE file's tables are.
class pe_layout {
 protected:
  enum : std::uint32_t { layout_32 = 0x10B, layout_64 = 0x20B, section_size = 40 };

  explicit pe_layout(const file_image& file)
      : file_(file),
        header_(file.u32(60)),  // e_lfanew
        optional_{header_ + 24, file.u16(header_ + 20)},
        layout_(file.u16(optional_.start)),
        sections_{optional_.start + optional_.size, std::uint64_t{file.u16(header_ + 6)} * section_size} {}

  [[nodiscard]] extent directory(std::uint64_t index) const {
    const std::uint64_t directories = optional_.start + (layout_ == layout_32 ? 96 : 112);
    const std::uint64_t at = directories + 8 * index;
    const bool present = index < file_.u32(directories - 4) && at + 8 <= optional_.start + optional_.size;
    return present ? extent{file_.u32(at), file_.u32(at + 4)} : extent{};
  }

  [[nodiscard]] std::uint64_t address_of(std::uint64_t section) const { return file_.u32(section + 12); }
  // PointerToRawData and SizeOfRawData.
  [[nodiscard]] extent data_of(std::uint64_t section) const {
    return {file_.u32(section + 20), file_.u32(section + 16)};
  }

  file_image file_;
  std::uint64_t header_;
  extent optional_;
  std::uint32_t layout_;
  extent sections_;
};

class pe_check : pe_layout {
 public:
  // What is wrong with the file, or nothing.
  static std::string fault_in(const file_image& file, const machine_type& expected) {
    if (file.bytes(0, 2) != "MZ") return "it is not a shared library: it does not start as a DLL does";
    const pe_check check{file};
    const std::uint64_t header = check.header_;
    if (!file.holds(0, 64) || !file.holds(header, 24 + check.optional_.size)) return file.cut_short("its header");
    if (file.u32(header) != signature || (check.layout_ != layout_32 && check.layout_ != layout_64)) {
      return damaged("it has no PE header");
    }

    const machine_type found{file.u16(header + 4), check.layout_ == layout_32 ? 32U : 64U};
    if (!expected.accepts(found)) return wrong_machine(expected, found, &machine_name);
    if ((file.u16(header + 22) & dll_flag) == 0) return "it is not a shared library, but a program";
    std::string fault = check.fault_in_sections();
    if (!fault.empty()) return fault;

    // These two follow the sections. The symbols' string table starts with its own size.
    const extent certificates = check.directory(certificate_directory);
    if (!file.holds(certificates.start, certificates.size)) return file.cut_short("its signature");
    const std::uint64_t symbols = file.u32(header + 12);
    const std::uint64_t strings = symbols + std::uint64_t{file.u32(header + 16)} * symbol_size;
    if (symbols != 0 && !(file.holds(strings, 4) && file.holds(strings, file.u32(strings)))) {
      return file.cut_short("its symbols");
    }
    return {};
  }

 private:
  enum : std::uint32_t { signature = 0x4550, dll_flag = 0x2000 };
  enum : std::uint32_t { symbol_size = 18, certificate_directory = 4, relocation_directory = 5 };

  explicit pe_check(const file_image& file) : pe_layout(file) {}

  static const char* machine_name(std::uint32_t number) noexcept {
    switch (number) {
      case 0x14C: return "x86";
      case 0x1C4: return "ARM";
      case 0x8664: return "x86-64";
      case 0xAA64: return "ARM64";
      default: return nullptr;
    }
  }

  [[nodiscard]] std::string fault_in_sections() const {
    if (sections_.size == 0) return damaged("it has no sections");
    if (!file_.holds(sections_.start, sections_.size)) return file_.cut_short("its section headers");
    const extent relocations = directory(relocation_directory);
    for (std::uint64_t section = sections_.start; section < sections_.start + sections_.size; section += section_size) {
      const std::uint64_t address = address_of(section);
      const extent data = data_of(section);
      if (data.start == 0 || data.size == 0) continue;
      if (!file_.holds(data.start, data.size)) return file_.cut_short("a section");
      // Relocations are the last thing loaded. A block of no size shows a file that is still being filled in.
      const bool has_relocations =
          relocations.size != 0 && relocations.start >= address && relocations.start - address < data.size;
      if (has_relocations && file_.u32(data.start + (relocations.start - address) + 4) == 0) {
        return damaged("its relocations are blank");
      }
    }
    return {};
  }
};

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

  // The names of the DLLs that it imports from.
  [[nodiscard]] std::vector<std::string> links() const {
    constexpr std::uint64_t entry_size = 20;
    constexpr std::size_t most_imports = 4096;
    std::vector<std::string> names;
    const extent imported = directory(1);
    for (std::uint64_t entry = offset_of(imported.start); imported.size != 0 && names.size() < most_imports;
         entry += entry_size) {
      const std::uint32_t name = file_.u32(entry + 12);
      if (name == 0) break;
      names.emplace_back(file_.text(offset_of(name), 256));
    }
    return names;
  }

  // Windows binds an import to a file's name, which a private copy does not have.
  [[nodiscard]] static std::string soname() { return {}; }
  [[nodiscard]] static std::string search_path() { return {}; }
  [[nodiscard]] static std::vector<unique_symbol> unique_symbols() { return {}; }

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
