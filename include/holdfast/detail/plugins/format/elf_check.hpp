// Whether an ELF file is whole enough to hand to dlopen. Field names in comments are those of the System V ABI.
#pragma once

#include <cstdint>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <string>

namespace holdfast::inline v0_3::detail {

// The 32-bit and 64-bit layouts differ mostly in the size of a word, so a field lies some words past a fixed offset.
class elf_layout {
 protected:
  enum : std::uint32_t { loaded_segment = 1, dynamic_segment = 2, note_segment = 4 };  // p_type
  enum : std::uint32_t { end_tag = 0, symbol_table_tag = 6 };                          // d_tag

  explicit elf_layout(const file_image& file)
      : file_(file.in_order(file.number(5, 1) == 2)), word_(file.number(4, 1) == 1 ? 4 : 8) {}

  [[nodiscard]] std::uint64_t word_at(std::uint64_t offset, std::uint64_t words) const {
    return file_.number(offset + words * word_, word_);
  }
  [[nodiscard]] std::uint64_t header_field(std::uint64_t offset) const {
    return file_.u16(offset + std::uint64_t{3} * word_);
  }

  file_image file_;
  unsigned word_;
};

class elf_check : elf_layout {
 public:
  // What is wrong with the file, or nothing.
  static std::string fault_in(const file_image& identity, const machine_type& expected) {
    if (identity.bytes(0, 4) != "\177ELF") return "it is not a shared library: it does not start as an ELF file does";
    const std::uint64_t word_class = identity.number(4, 1);
    const std::uint64_t byte_order = identity.number(5, 1);
    if (!identity.holds(0, word_class == 1 ? 52 : 64)) return identity.cut_short("its header");
    if ((word_class != 1 && word_class != 2) || (byte_order != 1 && byte_order != 2)) {
      return damaged("its header names no word size or no byte order");
    }

    const elf_check check{identity};
    const machine_type found{check.file_.u16(18), check.word_ * 8, byte_order == 2};
    if (!expected.accepts(found)) return wrong_machine(expected, found, &machine_name);
    if (check.file_.u16(16) != shared_object) return "it is not a shared library, but another kind of ELF file";
    const std::string fault = check.fault_in_segments();
    return fault.empty() ? check.fault_in_sections() : fault;
  }

 private:
  enum : std::uint32_t { shared_object = 3 };                      // e_type
  enum : std::uint32_t { string_section = 3, empty_section = 8 };  // sh_type

  explicit elf_check(const file_image& file) : elf_layout(file) {}

  static const char* machine_name(std::uint32_t number) noexcept {
    switch (number) {
      case 3: return "x86";
      case 21: return "PowerPC";
      case 22: return "s390";
      case 40: return "ARM";
      case 62: return "x86-64";
      case 183: return "ARM64";
      case 243: return "RISC-V";
      default: return nullptr;
    }
  }

  [[nodiscard]] std::string fault_in_segments() const {
    const std::uint64_t table = word_at(24, 1);   // e_phoff
    const std::uint64_t step = header_field(30);  // e_phentsize
    const std::uint64_t count = header_field(32);
    if (step != 8 + 6 * word_) return damaged("its program headers have the wrong size");
    if (!file_.holds(table, step * count)) return file_.cut_short("its program headers");

    bool has_code = false;
    std::uint64_t dynamic = 0;
    for (std::uint64_t segment = table; segment < table + step * count; segment += step) {
      const std::uint32_t type = file_.u32(segment);
      if (type != loaded_segment && type != dynamic_segment) continue;
      const std::uint64_t size = word_at(segment, 4);  // p_filesz, after p_offset and two addresses
      if (!file_.holds(word_at(segment, 1), size)) return file_.cut_short("a segment");
      if (size > word_at(segment, 5)) return damaged("a segment is larger than its memory");
      if (type == dynamic_segment) dynamic = segment;
      has_code = has_code || type == loaded_segment;
    }
    if (!has_code || dynamic == 0) return damaged("it has nothing to load, or no dynamic segment");
    if (!names_symbols(word_at(dynamic, 1), word_at(dynamic, 4))) return damaged("its dynamic segment is incomplete");
    return {};
  }

  // False for the zeros of a file that was given its size first and is being filled in.
  [[nodiscard]] bool names_symbols(std::uint64_t start, std::uint64_t size) const {
    const std::uint64_t step = std::uint64_t{2} * word_;
    bool has_symbols = false;
    for (std::uint64_t entry = start; entry + step <= start + size && entry < start + longest_walk * step;
         entry += step) {
      if (word_at(entry, 0) == end_tag) return has_symbols;
      has_symbols = has_symbols || word_at(entry, 0) == symbol_table_tag;
    }
    return false;
  }

  // The dynamic loader ignores sections, but their table is written last: if it is sound, so is what precedes it.
  [[nodiscard]] std::string fault_in_sections() const {
    const std::uint64_t table = word_at(24, 2);   // e_shoff
    const std::uint64_t step = header_field(34);  // e_shentsize
    const std::uint64_t count = header_field(36);
    const std::uint64_t names = header_field(38);  // e_shstrndx
    if (table == 0 || count == 0) return {};       // Stripped, or too many to count in the header.
    if (!file_.holds(table, step * count)) return file_.cut_short("its section headers");
    if (step != 16 + 6 * word_ || file_.u32(table + 4) != 0 ||
        (names != 0 && names < count && file_.u32(table + names * step + 4) != string_section)) {
      return damaged("its section headers are not where its header says");
    }
    for (std::uint64_t section = table + step; section < table + step * count; section += step) {
      const std::uint32_t type = file_.u32(section + 4);
      if (type != 0 && type != empty_section && !file_.holds(word_at(section + 8, 2), word_at(section + 8, 3))) {
        return file_.cut_short("a section");
      }
    }
    return {};
  }
};

}  // namespace holdfast::inline v0_3::detail
