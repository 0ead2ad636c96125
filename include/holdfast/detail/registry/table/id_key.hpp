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

// What a record keeps of its name, whose text may lie in another block of memory.
struct name_digest {
  std::uint64_t words[4];

  HOLDFAST_DETAIL_FAST_PATH static name_digest of(std::string_view name) noexcept {
    const word_reader text{name.data(), name.size()};
    if (!HOLDFAST_DETAIL_LIKELY(name.size() >= 4)) return {{text.of_1_to_3(), 0, 0, 0}};
    const word_reader::pair outer = text.ends(0);
    const word_reader::pair inner = text.ends(8);
    return {{outer.front | text.of_4_to(7), outer.back, inner.front, inner.back}};
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::uint64_t difference(const name_digest& other) const noexcept {
    return (words[0] ^ other.words[0]) | (words[1] ^ other.words[1]) | (words[2] ^ other.words[2]) |
           (words[3] ^ other.words[3]);
  }
};

class id_key {
 public:
  // Whether the words cover the whole id.
  HOLDFAST_DETAIL_FAST_PATH static bool is_short(const id_view& id) noexcept {
    return id.name.size() <= 32 && id.version.size() <= 8 && id.ns.size() <= 16;
  }

  // For a short id.
  HOLDFAST_DETAIL_FAST_PATH explicit id_key(const id_view& id) noexcept : name_(name_digest::of(id.name)) {
    std::uint64_t state = mix_pair(name_.words[0], name_.words[1]);
    std::uint64_t rest = id.name.size();
    if (!is_name_alone(id)) {
      version_ = version_word(id.version);
      ns_ = ns_words(id.ns);
      rest += mix_pair(version_, ns_.front) + ns_.back + (id.version.size() << 8U) + (id.ns.size() << 16U);
    }
    state += 3 * mix_pair(name_.words[2], name_.words[3]);
    hash_ = os::folded_product(state + 5 * rest, 0x9E3779B97F4A7C15U);
  }

  [[nodiscard]] std::uint64_t hash() const noexcept { return hash_; }

  // The same in every module. All of its bits are well mixed.
  static std::uint64_t hash_of(const id_view& id) noexcept {
    if (is_short(id)) return id_key{id}.hash();
    return os::folded_product(absorb(absorb(absorb(0, id.name), id.version), id.ns), 0x9E3779B97F4A7C15U);
  }

  // Whether `other`, whose name has that digest, is `id`, from which this key was made. If `id` has no version, that of
  // `other` does not count.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool matches(const id_view& id, const entry_id& other,
                                                       const name_digest& others_name) const noexcept {
    const std::size_t version_size = id.version.size();
    const std::size_t others_size = other.version.size() & (0 - std::size_t{version_size != 0});
    if (((id.name.size() ^ other.name.size()) | (version_size ^ others_size) | (id.ns.size() ^ other.ns.size())) != 0) {
      return false;
    }
    if (is_name_alone(id)) return name_.difference(others_name) == 0;
    const word_reader::pair ns = ns_words({other.ns.data(), id.ns.size()});
    return (name_.difference(others_name) | (version_ ^ version_word({other.version.data(), version_size})) |
            (ns_.front ^ ns.front) | (ns_.back ^ ns.back)) == 0;
  }

 private:
  // This one branch is worth its risk: it halves the work for a program that uses names alone.
  HOLDFAST_DETAIL_FAST_PATH static bool is_name_alone(const id_view& id) noexcept {
    return (id.version.size() | id.ns.size()) == 0;
  }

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

  static std::uint64_t absorb(std::uint64_t state, std::string_view text) noexcept {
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

  name_digest name_;
  std::uint64_t version_ = 0;
  word_reader::pair ns_{};
  std::uint64_t hash_;
};

}  // namespace holdfast::inline v0_3::detail
