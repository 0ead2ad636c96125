// An id prepared for a hash lookup.
//
// Real ids vary in length, so the usual ways to hash and compare text mispredict several branches a lookup, which costs
// more than all the rest. Here each part is read into a fixed number of words with no branch on its length: a load
// that the text is too short for is pointed at zeros. The words overlap, and with the length they say all that there
// is to say of a name of up to 32 bytes, a version of up to 8 and a namespace of up to 16.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/arithmetic.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/entry_id.hpp>
#include <string_view>

namespace holdfast::inline v0_3::detail {

// Reads words from text that is no longer than 32 bytes.
class word_reader {
 public:
  HOLDFAST_DETAIL_FAST_PATH word_reader(const char* text, std::size_t size) noexcept
      : bytes_(reinterpret_cast<const unsigned char*>(text)), size_(size) {}

  // Each of the following gives zero for text whose length is outside the range that it is meant for.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::uint64_t of_1_to_3() const noexcept {
    const unsigned char* const from = bytes_if_below(size_ - 1, 3);
    return std::uint64_t{from[0]} | std::uint64_t{from[size_ / 2]} << 8U | std::uint64_t{*(from + size_ - 1)} << 16U;
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::uint64_t of_4_to(std::size_t longest) const noexcept {
    const unsigned char* const from = bytes_if_below(size_ - 4, longest - 3);
    return load_word<std::uint32_t>(from) | load_word<std::uint32_t>(from + size_ - 4) << 32U;
  }

  struct pair {
    std::uint64_t front;
    std::uint64_t back;
  };

  // The words that lie `inset` bytes from each end, of text that has at least eight bytes more than that.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH pair ends(std::size_t inset) const noexcept {
    const unsigned char* const from = bytes_if_below(inset + 7, size_);
    return {load_word<std::uint64_t>(from + inset), load_word<std::uint64_t>(from + size_ - inset - 8)};
  }

 private:
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const unsigned char* bytes_if_below(std::size_t left,
                                                                              std::size_t right) const noexcept {
    // A literal, since a variable would be a unique symbol under GCC. Loads reach 16 bytes back and 32 forward.
    const char* const zeros =
        "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    return os::select_if_below(left, right, bytes_, reinterpret_cast<const unsigned char*>(zeros) + 16);
  }

  const unsigned char* bytes_;
  std::size_t size_;
};

class id_key {
 public:
  // Whether the words cover the whole id.
  HOLDFAST_DETAIL_FAST_PATH static bool is_short(const id_view& id) noexcept {
    return id.name.size() <= 32 && id.version.size() <= 8 && id.ns.size() <= 16;
  }

  // For a short id.
  HOLDFAST_DETAIL_FAST_PATH explicit id_key(const id_view& id) noexcept : sizes_(sizes_of(id)) {
    const word_reader name{id.name.data(), id.name.size()};
    outer_ = name.ends(0);
    inner_ = name.ends(8);
    outer_.front |= HOLDFAST_DETAIL_LIKELY(id.name.size() >= 4) ? name.of_4_to(7) : name.of_1_to_3();
    if (is_name_alone()) return;
    ns_ = ns_words(id.ns);
    version_ = version_word(id.version);
  }

  // What a record keeps, so that a lookup reads none of its text. A part that is too long matches no short one.
  static id_key of_any(const id_view& id) noexcept {
    id_key key{{id.name.substr(0, 32), id.version.substr(0, 8), id.ns.substr(0, 16)}};
    key.sizes_ = sizes_of(id);
    return key;
  }

  // The products do not wait for each other. The sizes count, since "1" and "11" have the same words.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::uint32_t hash() const noexcept {
    const std::uint64_t of_name = mix_pair(outer_.front, outer_.back) + mix_pair(inner_.front + sizes_, inner_.back);
    return high_half(
        is_name_alone() ? of_name : of_name + mix_pair(ns_.back, ns_.front) + mix_pair(version_, 0xA0761D6478BD642FU));
  }

  // The same in every module.
  static std::uint32_t hash_of(const id_view& id) noexcept {
    if (is_short(id)) return id_key{id}.hash();
    return high_half(absorb(absorb(absorb(0, id.version), id.ns), id.name));
  }

  // Whether `other` has this id. If this has no version, that of `other` does not count.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool matches(const id_key& other) const noexcept {
    if (outer_.front != other.outer_.front || outer_.back != other.outer_.back) return false;
    if (inner_.front != other.inner_.front || inner_.back != other.inner_.back) return false;
    if (is_name_alone()) return static_cast<std::uint32_t>(sizes_) == static_cast<std::uint32_t>(other.sizes_);
    const std::uint64_t if_versioned = 0 - std::uint64_t{sizes_ >> 32U != 0};
    return sizes_ == (other.sizes_ & (if_versioned | 0xFFFFFFFFU)) && version_ == (other.version_ & if_versioned) &&
           ns_.front == other.ns_.front && ns_.back == other.ns_.back;
  }

 private:
  // A part of a valid id has at most 4,096 bytes.
  HOLDFAST_DETAIL_FAST_PATH static std::uint64_t sizes_of(const id_view& id) noexcept {
    return std::uint64_t{id.version.size()} << 32U | id.ns.size() << 16U | id.name.size();
  }

  // This one branch is worth its risk: it halves the work for a program that uses names alone.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool is_name_alone() const noexcept { return sizes_ >> 16U == 0; }

  HOLDFAST_DETAIL_FAST_PATH static std::uint64_t version_word(std::string_view version) noexcept {
    const word_reader text{version.data(), version.size()};
    return text.of_1_to_3() | text.of_4_to(8);
  }

  HOLDFAST_DETAIL_FAST_PATH static word_reader::pair ns_words(std::string_view ns) noexcept {
    const word_reader text{ns.data(), ns.size()};
    const word_reader::pair ends = text.ends(0);
    return {ends.front | text.of_1_to_3() | text.of_4_to(7), ends.back};
  }

  // The constants keep a word of zeros from cancelling its partner.
  HOLDFAST_DETAIL_FAST_PATH static std::uint64_t mix_pair(std::uint64_t left, std::uint64_t right) noexcept {
    return os::folded_product(left ^ 0xD6E8FEB86659FD93U, right ^ 0x9E3779B97F4A7C15U);
  }

  // Every bit of either factor reaches this half of a folded product.
  HOLDFAST_DETAIL_FAST_PATH static std::uint32_t high_half(std::uint64_t sum) noexcept {
    return static_cast<std::uint32_t>(sum >> 32U);
  }

  static std::uint64_t absorb(std::uint64_t state, std::string_view text) noexcept {
    if (text.empty()) return state + 1;
    state += text.size();
    if (text.size() <= 16) {
      const word_reader::pair words = ns_words(text);
      return mix_pair(words.front, words.back ^ state);
    }
    const auto* const bytes = reinterpret_cast<const unsigned char*>(text.data());
    const auto step = [&](std::size_t at) {
      state = mix_pair(load_word<std::uint64_t>(bytes + at), load_word<std::uint64_t>(bytes + at + 8) ^ state);
    };
    for (std::size_t at = 0; at + 16 < text.size(); at += 16) step(at);
    step(text.size() - 16);
    return state;
  }

  std::uint64_t sizes_;
  word_reader::pair outer_;  // The name's first and last words.
  word_reader::pair inner_;  // The words next to those.
  word_reader::pair ns_{};
  std::uint64_t version_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
