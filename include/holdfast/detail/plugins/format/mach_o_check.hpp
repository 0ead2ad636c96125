// Whether a 64-bit Mach-O file, alone or in a universal file, is whole enough to hand to dlopen.
#pragma once

#include <cstdint>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <string>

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

}  // namespace holdfast::inline v0_3::detail
