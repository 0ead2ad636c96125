// What the checks and readers of the library formats share. They are plain functions of bytes, so each runs on every
// system.
//
// The dynamic loader maps a file and trusts its headers: a file that is cut short crashes it. The checks catch such
// accidents. They do not make a hostile file safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <string>
#include <string_view>

namespace holdfast::inline v0_3::detail {

// The processor that a library is for. `number` is the format's own; a zero in the expected one matches any.
struct machine_type {
  std::uint32_t number = 0;
  unsigned bits = 64;
  bool big_endian = false;

  [[nodiscard]] bool accepts(const machine_type& found) const noexcept {
    return (number == 0 || number == found.number) && bits == found.bits && big_endian == found.big_endian;
  }
};

struct extent {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

// A variable of which GCC and glibc allow one definition in a process, whichever libraries have it.
struct unique_symbol {
  std::string name;
  bool is_writable = false;
  std::uint64_t hash = 0;  // Of its bytes, if it is not.
};

// No table of a real library has more entries. A walk stops here, so that a huge damaged file is refused quickly.
enum : std::uint32_t { longest_walk = 1U << 16U };

// A file that is read piece by piece.
class byte_source {
 public:
  // The bytes stay valid until the next call. There are fewer if the file has shrunk, or cannot be read.
  virtual std::string_view read(std::uint64_t offset, std::size_t length) = 0;

 protected:
  ~byte_source() = default;
};

// A view of a file's bytes, in memory or not. Nothing here reads past their end, whatever it is asked.
class file_image {
 public:
  explicit file_image(std::string_view bytes) noexcept : memory_(bytes.data()), whole_{0, bytes.size()} {}
  file_image(byte_source& source, std::uint64_t size) noexcept : source_(&source), whole_{0, size} {}

  [[nodiscard]] file_image in_order(bool big_endian) const noexcept {
    file_image ordered = *this;
    ordered.big_endian_ = big_endian;
    return ordered;
  }

  // Empty if the file does not hold all of it.
  [[nodiscard]] file_image part(extent wanted) const noexcept {
    file_image inner = *this;
    inner.whole_ = holds(wanted.start, wanted.size) ? extent{whole_.start + wanted.start, wanted.size} : extent{};
    return inner;
  }

  [[nodiscard]] std::uint64_t size() const noexcept { return whole_.size; }

  [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t length) const noexcept {
    return offset <= size() && length <= size() - offset;
  }

  // Valid until the file is next read. Empty past the end.
  [[nodiscard]] std::string_view bytes(std::uint64_t offset, std::size_t length) const {
    if (!holds(offset, length)) return {};
    if (source_ != nullptr) return source_->read(whole_.start + offset, length);
    return {memory_ + whole_.start + offset, length};
  }

  // The text up to a zero byte, valid as bytes() is. It is cut after `longest` bytes.
  [[nodiscard]] std::string_view text(std::uint64_t offset, std::size_t longest) const {
    if (offset > size()) return {};
    const std::string_view found =
        bytes(offset, size() - offset < longest ? static_cast<std::size_t>(size() - offset) : longest);
    return found.substr(0, found.find('\0'));
  }

  // Zero past the end.
  [[nodiscard]] std::uint64_t number(std::uint64_t offset, unsigned width) const {
    const std::string_view found = bytes(offset, width);
    std::uint64_t value = 0;
    for (std::size_t step = 0; step < found.size(); ++step) {
      value = value << 8U | static_cast<unsigned char>(found[big_endian_ ? step : found.size() - 1 - step]);
    }
    return value;
  }

  [[nodiscard]] std::uint32_t u16(std::uint64_t at) const { return static_cast<std::uint32_t>(number(at, 2)); }
  [[nodiscard]] std::uint32_t u32(std::uint64_t at) const { return static_cast<std::uint32_t>(number(at, 4)); }

  [[nodiscard]] std::string cut_short(const char* part) const {
    return "the file is cut short: it ends after " + decimal(static_cast<long long>(size())) +
           " bytes, before the end of " + part + ". If it is still being written, try again when it is complete";
  }

 private:
  const char* memory_ = nullptr;
  byte_source* source_ = nullptr;
  extent whole_;
  bool big_endian_ = false;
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

}  // namespace holdfast::inline v0_3::detail
