// What a key of a striped pool is: a 64-bit hash whose high bits pick the stripe.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <string>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

template <class Key, class Plain = std::remove_cvref_t<Key>>
concept hashable_key = requires(const Plain& key) {
  { std::hash<Plain>{}(key) } -> std::convertible_to<std::size_t>;
};

template <class Key>
concept stripe_key = address_key<Key> || text_object<Key> || smart_pointer<Key> || path_key<Key> ||
                     integer<std::remove_cvref_t<Key>> || hashable_key<Key>;

template <class Character>
HOLDFAST_DETAIL_FAST_PATH std::uint64_t hash_text(std::basic_string_view<Character> text) noexcept {
  return hash_bytes(text.data(), text.size() * sizeof(Character));
}

// Equal paths may differ in how often they repeat a separator. The text is copied only if it does repeat one.
inline std::uint64_t hash_generic_path(std::string_view text) {
  if (text.find("//") == std::string_view::npos) return hash_text(text);
  std::string collapsed{text};
  const auto end = std::unique(collapsed.begin(), collapsed.end(), [](char a, char b) { return a == '/' && b == '/'; });
  return hash_bytes(collapsed.data(), static_cast<std::size_t>(end - collapsed.begin()));
}

template <class Path>
std::uint64_t hash_path(const Path& path) {
  if constexpr (Path::preferred_separator == '/' && sizeof(typename Path::value_type) == 1) {
    return hash_generic_path(path.native());
  } else if constexpr (requires { path.generic_u8string(); }) {
    const auto text = path.generic_u8string();  // Unlike the system's narrow encoding, UTF-8 has every character.
    return hash_generic_path({reinterpret_cast<const char*>(text.data()), text.size()});
  } else {
    return hash_generic_path(path.generic_string());
  }
}

// A whole number is the same key as the integer, and a fraction is one key in every type that has it.
template <std::floating_point Number>
std::uint64_t hash_number(Number number) noexcept {
  if (holds_exactly<std::int64_t>(number)) return mix(static_cast<std::uint64_t>(static_cast<std::int64_t>(number)));
  if (holds_exactly<std::uint64_t>(number)) return mix(static_cast<std::uint64_t>(number));
  return mix(holds_exactly<double>(number) ? std::hash<double>{}(static_cast<double>(number))
                                           : std::hash<Number>{}(number));
}

// One that fits in 64 bits is the same key as a narrower integer. Of any other, the upper half counts too.
template <wide_integer Number>
std::uint64_t hash_number(Number number) noexcept {
  const bool is_narrow = holds_exactly<std::int64_t>(number) || holds_exactly<std::uint64_t>(number);
  return is_narrow ? mix(static_cast<std::uint64_t>(number)) : hash_bytes(&number, sizeof number);
}

template <stripe_key Key>
HOLDFAST_DETAIL_FAST_PATH std::uint64_t hash_stripe_key(Key& key) {
  using plain = std::remove_cv_t<Key>;
  if constexpr (text_literal<Key> || text_object<Key>) {
    return hash_text(detail::text_of(key));
  } else if constexpr (std::is_null_pointer_v<plain>) {
    return mix(0);
  } else if constexpr (address_key<Key>) {
    return mix(reinterpret_cast<std::uintptr_t>(static_cast<std::decay_t<Key>>(key)));
  } else if constexpr (smart_pointer<Key>) {
    return mix(reinterpret_cast<std::uintptr_t>(key.get()));
  } else if constexpr (std::floating_point<plain> || wide_integer<plain>) {
    return detail::hash_number(key);
  } else if constexpr (integer<plain>) {
    return mix(static_cast<std::uint64_t>(key));
  } else if constexpr (path_key<Key>) {
    return detail::hash_path(key);
  } else {
    return mix(std::hash<plain>{}(key));
  }
}

}  // namespace holdfast::inline v0_3::detail
