// What the checks of the library formats share. They are plain functions of bytes, so each runs on every system.
//
// The dynamic loader maps a file and trusts its headers: a file that is cut short crashes it. The checks catch such
// accidents. They do not make a hostile file safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <string>
#include <string_view>

namespace holdfast::detail {

// The processor that a library is for. `number` is the format's own; a zero in the expected one matches any.
struct machine_type {
  std::uint32_t number = 0;
  unsigned bits = 64;
  bool big_endian = false;

  [[nodiscard]] bool accepts(const machine_type& found) const noexcept {
    return (number == 0 || number == found.number) && bits == found.bits && big_endian == found.big_endian;
  }
};

// A file's bytes. Nothing here reads past their end, whatever it is asked.
class file_image {
 public:
  explicit file_image(std::string_view bytes, bool big_endian = false) noexcept
      : bytes_(bytes), big_endian_(big_endian) {}

  [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t length) const noexcept {
    return offset <= bytes_.size() && length <= bytes_.size() - offset;
  }

  // Zero past the end.
  [[nodiscard]] std::uint64_t number(std::uint64_t offset, unsigned width) const noexcept {
    if (!holds(offset, width)) return 0;
    std::uint64_t value = 0;
    for (unsigned step = 0; step < width; ++step) {
      const auto at = static_cast<std::size_t>(offset + (big_endian_ ? step : width - 1 - step));
      value = value << 8U | static_cast<unsigned char>(bytes_[at]);
    }
    return value;
  }

  [[nodiscard]] std::uint32_t u16(std::uint64_t at) const noexcept { return static_cast<std::uint32_t>(number(at, 2)); }
  [[nodiscard]] std::uint32_t u32(std::uint64_t at) const noexcept { return static_cast<std::uint32_t>(number(at, 4)); }

  [[nodiscard]] std::string cut_short(const char* part) const {
    return "the file is cut short: it ends after " + decimal(static_cast<long long>(bytes_.size())) +
           " bytes, before the end of " + part + ". If it is still being written, try again when it is complete";
  }

 private:
  std::string_view bytes_;
  bool big_endian_;
};

inline std::string damaged(const char* how) {
  return std::string{"the file is damaged or only partly written: "} + how;
}

// `name_of` gives a format's name for a machine number, or null.
inline std::string wrong_machine(const machine_type& expected, const machine_type& found,
                                 const char* (*name_of)(std::uint32_t)) {
  const auto describe = [name_of](const machine_type& machine) {
    const char* const name = name_of(machine.number);
    return (name != nullptr ? name : "machine " + decimal(machine.number)) + " (" + decimal(machine.bits) + "-bit" +
           (machine.big_endian ? ", big-endian)" : ")");
  };
  return "it is for another architecture: expected " + describe(expected) + ", found " + describe(found);
}

}  // namespace holdfast::detail
