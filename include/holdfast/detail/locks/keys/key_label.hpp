// Keys, pools and threads as errors and reports show them. A key's label has a fixed size and owns nothing, so it can
// outlive its key.
//
// Labels are made under internal locks, where nothing that may block or throw can run. So a key of a type that is not
// listed here is shown by its hash, even if it has an operator<<.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <holdfast/detail/common/quoted.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <string>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

enum class key_kind : unsigned char { hashed, address, signed_number, unsigned_number, text, whole_pool };

template <class Key>
concept printable_text =
    text_literal<Key> || (text_object<Key> && character<typename std::remove_cvref_t<Key>::value_type>);

template <class Key>
constexpr key_kind kind_of() noexcept {
  using plain = std::remove_cvref_t<Key>;
  if constexpr (printable_text<Key>) {
    return key_kind::text;
  } else if constexpr (address_key<Key> || smart_pointer<Key>) {
    return key_kind::address;
  } else if constexpr (integer<plain> && !wide_integer<plain>) {
    return std::is_signed_v<plain> ? key_kind::signed_number : key_kind::unsigned_number;
  } else {
    return key_kind::hashed;
  }
}

struct key_label {
  // Of a longer text, both ends are kept: paths and URLs mostly begin alike.
  enum : std::size_t { text_room = 48, half = text_room / 2 };

  template <class Character>
  void set_text(std::uint64_t hash, std::basic_string_view<Character> whole) noexcept {
    value = hash;
    kind = key_kind::text;
    is_cut = whole.size() > text_room;
    size = static_cast<unsigned char>(is_cut ? std::size_t{text_room} : whole.size());
    if (!is_cut) return copy(whole, text);
    copy(whole.substr(0, half), text);
    copy(whole.substr(whole.size() - half), text + half);
  }

  // A text that is known only by its hash is still the same key.
  [[nodiscard]] bool is_same_key(const key_label& other) const noexcept {
    if (value != other.value || (kind == key_kind::whole_pool) != (other.kind == key_kind::whole_pool)) return false;
    return kind != other.kind || std::string_view{text, size} == std::string_view{other.text, other.size};
  }

  std::uint64_t value = 0;  // The number or the address, and for every other key its hash.
  key_kind kind = key_kind::hashed;
  bool is_cut = false;
  unsigned char size = 0;
  char text[text_room] = {};

 private:
  template <class Character>
  static void copy(std::basic_string_view<Character> from, char* to) noexcept {
    if constexpr (sizeof(Character) == 1) {
      std::copy(from.begin(), from.end(), to);
    } else {
      for (const Character each : from) *to++ = static_cast<std::uint32_t>(each) < 128 ? static_cast<char>(each) : '?';
    }
  }
};

// For a key of a pool of exact keys.
template <class Key>
key_label label_of(const Key& key, std::uint64_t hash) noexcept {
  key_label label{hash, kind_of<Key>()};
  if constexpr (printable_text<Key>) {
    label.set_text(hash, detail::text_of(key));
  } else if constexpr (address_key<Key>) {
    label.value = reinterpret_cast<std::uintptr_t>(key);
  } else if constexpr (smart_pointer<Key>) {
    if constexpr (noexcept(key.get()) && std::is_pointer_v<decltype(key.get())>) {
      label.value = reinterpret_cast<std::uintptr_t>(key.get());
    } else {
      label.kind = key_kind::hashed;
    }
  } else if constexpr (integer<Key> && !wide_integer<Key>) {
    label.value = static_cast<std::uint64_t>(key);  // NOLINT(bugprone-signed-char-misuse): the sign is wanted
  } else if constexpr (std::is_enum_v<Key>) {
    return detail::label_of(static_cast<std::underlying_type_t<Key>>(key), hash);
  } else if constexpr (path_key<Key>) {
    return detail::label_of(key.native(), hash);
  }
  return label;
}

inline std::string describe(const key_label& label) {
  const auto value = static_cast<unsigned long long>(label.value);
  const std::string_view text{label.text, label.size};
  char number[24] = {};
  switch (label.kind) {
    case key_kind::whole_pool: return "every key";
    case key_kind::text:
      if (!label.is_cut) return detail::quoted(text);
      return detail::quoted(std::string{text}.insert(key_label::half, "..."));
    case key_kind::hashed: std::snprintf(number, sizeof number, "#%016llx", value); break;
    case key_kind::address: std::snprintf(number, sizeof number, "0x%llx", value); break;
    case key_kind::signed_number: std::snprintf(number, sizeof number, "%lld", static_cast<long long>(value)); break;
    case key_kind::unsigned_number: std::snprintf(number, sizeof number, "%llu", value); break;
  }
  return number;
}

inline std::string describe(const key_label& label, lock_mode mode) {
  return mode == lock_mode::shared ? describe(label) + " (shared)" : describe(label);
}

// Such as `striped_mutex "images"`, or `keyed_mutex at 0x5581d3a0`.
inline std::string describe_pool(std::string_view type, std::string_view name, const void* address) {
  const key_label place{reinterpret_cast<std::uintptr_t>(address), key_kind::address};
  return std::string(type)
      .append(name.empty() ? " at " : " ")
      .append(name.empty() ? describe(place) : detail::quoted(name));
}

inline std::string describe_thread(std::uint64_t system_id) {
  return "thread " + decimal(static_cast<long long>(system_id));
}

}  // namespace holdfast::inline v0_3::detail
