// A name and its namespace, prepared for looking up. The version is left out, so that all versions of a name meet.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <string_view>

namespace holdfast::detail {

// What a table keeps of a name. For up to 16 bytes and no namespace it is all of it, so a lookup reads no text.
struct name_digest {
  std::uint64_t head = 0;  // The first and last bytes, which may overlap.
  std::uint64_t tail = 0;
  std::uint32_t size = 0;  // Zero unless head and tail are all there is.
  std::uint32_t hash = 0;

  // The same in every module.
  HOLDFAST_DETAIL_FAST_PATH static name_digest of(std::string_view name, std::string_view ns) noexcept {
    const auto* const bytes = reinterpret_cast<const unsigned char*>(name.data());
    const std::size_t size = name.size();
    name_digest digest;
    if (size >= 8) {
      digest.head = load_word<std::uint64_t>(bytes);
      digest.tail = load_word<std::uint64_t>(bytes + size - 8);
    } else if (size >= 4) {
      digest.head = load_word<std::uint32_t>(bytes);
      digest.tail = load_word<std::uint32_t>(bytes + size - 4);
    } else if (size > 0) {
      digest.head = std::uint64_t{bytes[0]} << 8U | bytes[size / 2];
      digest.tail = bytes[size - 1];
    }
    // Not hash_bytes: its six multiplications in a row would take as long as the rest of the lookup.
    std::uint64_t state = stir(digest.head) + size;
    if (size <= 16 && ns.empty()) [[likely]] {
      digest.size = static_cast<std::uint32_t>(size);
    } else {
      for (std::size_t at = 8; at + 8 < size; at += 8) state = stir(state ^ load_word<std::uint64_t>(bytes + at));
      if (!ns.empty()) state ^= hash_bytes(ns.data(), ns.size());
    }
    digest.hash = static_cast<std::uint32_t>(mix(state ^ digest.tail) >> 32U);
    return digest;
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool matches(const name_digest& other) const noexcept {
    return ((head ^ other.head) | (tail ^ other.tail) | (size ^ other.size)) == 0;
  }

 private:
  static constexpr std::uint64_t stir(std::uint64_t word) noexcept { return std::rotl(word * 0xD6E8FEB86659FD93U, 29); }
};

struct name_key {
  HOLDFAST_DETAIL_FAST_PATH name_key(std::string_view its_name, std::string_view its_ns) noexcept
      : digest(name_digest::of(its_name, its_ns)), name(its_name), ns(its_ns) {}

  name_digest digest;
  std::string_view name;
  std::string_view ns;
};

}  // namespace holdfast::detail
