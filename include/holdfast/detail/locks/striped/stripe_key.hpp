// What a key of a striped pool is: a 64-bit hash whose high bits pick the stripe.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

template <class Key, class Plain = std::remove_cvref_t<Key>>
concept hashable_key = requires(const Plain& key) {
  { std::hash<Plain>{}(key) } -> std::convertible_to<std::size_t>;
};

template <class Key>
concept stripe_key = address_key<Key> || text_object<Key> || smart_pointer<Key> ||
                     std::integral<std::remove_cvref_t<Key>> || hashable_key<Key>;

template <class Character>
HOLDFAST_DETAIL_FAST_PATH std::uint64_t hash_text(std::basic_string_view<Character> text) noexcept {
  return hash_bytes(text.data(), text.size() * sizeof(Character));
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
  } else if constexpr (std::integral<plain>) {
    return mix(static_cast<std::uint64_t>(key));
  } else {
    return mix(std::hash<plain>{}(key));
  }
}

}  // namespace holdfast::inline v0_3::detail
