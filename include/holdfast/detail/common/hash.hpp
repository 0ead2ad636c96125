// Hashes that are the same in every module. They spread honest keys and do not resist chosen ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <holdfast/detail/platform/config.hpp>

namespace holdfast::inline v0_3::detail {

// One-to-one, so that distinct words stay distinct. The high bits are the well-mixed ones.
constexpr std::uint64_t mix(std::uint64_t word) noexcept {
  word *= 0x9E3779B97F4A7C15U;
  return (word ^ (word >> 32U)) * 0xD6E8FEB86659FD93U;
}

// Undoes mix(). The factors are the inverses of its own, modulo 2^64.
constexpr std::uint64_t unmix(std::uint64_t hash) noexcept {
  hash *= 0xCFEE444D8B59A89BU;
  return (hash ^ (hash >> 32U)) * 0xF1DE83E19937733DU;
}

template <class Word>
HOLDFAST_DETAIL_FAST_PATH std::uint64_t load_word(const unsigned char* bytes) noexcept {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The high bits are the well-mixed ones.
HOLDFAST_DETAIL_FAST_PATH std::uint64_t hash_bytes(const void* data, std::size_t size,
                                                   std::uint64_t seed = 0) noexcept {
  const auto* bytes = static_cast<const unsigned char*>(data);
  std::uint64_t state = mix(seed + size + 1);
  std::uint64_t last = 0;
  if (size >= 8) {
    last = load_word<std::uint64_t>(bytes + size - 8);
    for (std::size_t at = 0; at + 8 < size; at += 8) state = mix(state ^ load_word<std::uint64_t>(bytes + at));
  } else if (size >= 4) {
    last = load_word<std::uint32_t>(bytes) << 32U | load_word<std::uint32_t>(bytes + size - 4);
  } else if (size > 0) {
    last = std::uint64_t{bytes[0]} << 16U | std::uint64_t{bytes[size / 2]} << 8U | bytes[size - 1];
  }
  return mix(state ^ last);
}

}  // namespace holdfast::inline v0_3::detail
