// 64-bit Mach-O libraries, alone or in a universal file: whether one is whole enough to hand to dlopen, what it
// exports, and where its notes are. Field names in comments are those of <mach-o/loader.h>.
#pragma once

#include <cstdint>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

class mach_o_check {
 public:
  enum : std::uint32_t { header_size = 32, segment_command = 0x19 };

  // What is wrong with the file, or nothing.
  static std::string fault_in(const file_image& file, const machine_type& expected) {
    file_image own = file;
    const std::string fault = choose_architecture(own, expected);
    return fault.empty() ? fault_in_thin(own, expected) : fault;
  }

  // Narrows a universal file to its part for this machine. Gives what is wrong, or nothing.
  static std::string choose_architecture(file_image& own, const machine_type& expected) {
    const file_image file = own.in_order(true);
    if (file.u32(0) != universal_magic && file.u32(0) != wide_universal_magic) return {};
    const unsigned word = file.u32(0) == wide_universal_magic ? 8 : 4;
    const std::uint64_t step = word == 8 ? 32 : 20;
    const std::uint64_t end = 8 + step * file.u32(4);
    if (!file.holds(0, end)) return file.cut_short("its list of architectures");
    if (file.u32(4) > longest_walk) return damaged("it lists too many architectures");
    extent chosen;
    machine_type found;
    for (std::uint64_t slice = 8; slice < end; slice += step) {
      const extent place{file.number(slice + 8, word), file.number(slice + 8 + word, word)};
      if (!file.holds(place.start, place.size)) return file.cut_short("an architecture");
      found.number = file.u32(slice);
      if (expected.accepts(found)) chosen = place;
    }
    own = own.part(chosen);
    return chosen.size == 0 ? wrong_machine(expected, found, &machine_name) : std::string{};
  }

 private:
  enum : std::uint32_t { thin_magic = 0xFEEDFACF, universal_magic = 0xCAFEBABE, wide_universal_magic = 0xCAFEBABF };
  enum : std::uint32_t { dynamic_library = 6, bundle = 8 };

  static const char* machine_name(std::uint32_t number) noexcept {
    switch (number) {
      case 0x1000007: return "x86-64";
      case 0x100000C: return "ARM64";
      default: return nullptr;
    }
  }

  static std::string fault_in_thin(const file_image& file, const machine_type& expected) {
    if (file.u32(0) != thin_magic) return "it is not a shared library: it does not start as a 64-bit Mach-O file does";
    const std::uint64_t end = header_size + std::uint64_t{file.u32(20)};  // sizeofcmds
    if (!file.holds(0, end)) return file.cut_short("its load commands");
    const machine_type found{file.u32(4)};
    if (!expected.accepts(found)) return wrong_machine(expected, found, &machine_name);
    if (file.u32(12) != dynamic_library && file.u32(12) != bundle) {
      return "it is not a shared library, but another kind of Mach-O file";
    }
    if (file.u32(16) > longest_walk) return damaged("it has too many load commands");
    // The last segment reaches the end of the file, so any cut shows.
    std::uint64_t command = header_size;
    for (std::uint32_t left = file.u32(16); left > 0; --left) {
      const std::uint64_t size = file.u32(command + 4);
      if (size < 8 || size > end - command) return damaged("a load command has an impossible size");
      if (file.u32(command) == segment_command &&
          !file.holds(file.number(command + 40, 8), file.number(command + 48, 8))) {  // fileoff, filesize
        return file.cut_short("a segment");
      }
      command += size;
    }
    return {};
  }
};

class mach_o_reader {
 public:
  using check = mach_o_check;

  // The file has passed its check for this machine.
  mach_o_reader(const file_image& file, const machine_type& machine) : file_(file) {
    check::choose_architecture(file_, machine);
  }

  [[nodiscard]] bool exports(std::string_view name) const {
    std::uint64_t place = 0;  // Of the trie's offset and size.
    for_each_command([&](std::uint32_t type, extent command) {
      if (type == dyld_info_command) place = command.start + 40;
      if (type == exports_command) place = command.start + 8;
    });
    // A file from before the trie is left to the dynamic loader.
    return place == 0 ||
           is_in_trie(file_.part({file_.u32(place), file_.u32(place + 4)}), std::string{"_"}.append(name));
  }

  [[nodiscard]] std::vector<file_image> note_areas() const {
    constexpr std::uint64_t segment_size = 72;
    constexpr std::uint64_t section_size = 80;
    std::vector<file_image> areas;
    std::uint32_t seen = 0;
    for_each_command([&](std::uint32_t type, extent command) {
      if (type != check::segment_command) return;
      for (std::uint64_t at = segment_size; at + section_size <= command.size && seen++ < longest_walk;
           at += section_size) {
        const std::uint64_t section = command.start + at;
        if (file_.text(section, 16) != "__holdfast") continue;
        areas.push_back(file_.part({file_.u32(section + 48), file_.number(section + 40, 8)}));  // offset, size
      }
    });
    return areas;
  }

  // dyld binds a dependant to a path, which a private copy does not have, so loading it first would not help.
  [[nodiscard]] static std::vector<std::string> links() { return {}; }
  [[nodiscard]] static std::string soname() { return {}; }
  [[nodiscard]] static std::string search_path() { return {}; }
  [[nodiscard]] static std::vector<unique_symbol> unique_symbols() { return {}; }

 private:
  enum : std::uint32_t { dyld_info_command = 0x22, exports_command = 0x33, required_flag = 0x80000000 };

  template <class Visit>
  void for_each_command(Visit visit) const {
    std::uint64_t command = check::header_size;
    for (std::uint32_t left = file_.u32(16); left > 0; --left) {
      const std::uint64_t size = file_.u32(command + 4);
      visit(file_.u32(command) & ~std::uint32_t{required_flag}, extent{command, size});
      command += size;
    }
  }

  static std::uint64_t take_uleb128(const file_image& trie, std::uint64_t& at) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = trie.number(at++, 1);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  // A node has the size of its export, the export, a count of edges, and for each a label and the next node's offset.
  static bool is_in_trie(const file_image& trie, std::string_view rest) {
    for (std::uint64_t at = 0;;) {
      const std::uint64_t export_size = take_uleb128(trie, at);
      if (rest.empty()) return export_size != 0;
      at += export_size;
      bool followed = false;
      for (std::uint64_t edges = trie.number(at++, 1); edges > 0 && !followed; --edges) {
        const std::string_view label = trie.text(at, longest_walk);
        followed = !label.empty() && rest.starts_with(label);
        if (followed) rest.remove_prefix(label.size());
        at += label.size() + 1;
        const std::uint64_t next = take_uleb128(trie, at);
        if (followed) at = next;
      }
      if (!followed) return false;
    }
  }

  file_image file_;
};

}  // namespace holdfast::inline v0_3::detail
