// How an argument becomes the key of a pool of exact keys.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/because.hpp>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <system_error>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class Argument, class Key>
concept pointee_key = std::is_pointer_v<Key> && smart_pointer<Argument> && requires(Argument& pointer) {
  { pointer.get() } -> std::convertible_to<Key>;
};

// A view made from a temporary string would dangle inside the guard.
template <class Argument, class Key>
concept dangling_key = text_object<Key> && std::is_trivially_copyable_v<Key> && text_object<Argument> &&
                       !std::is_reference_v<Argument> && !std::is_trivially_copyable_v<Argument>;

template <class Argument, class Key>
concept exact_key = !dangling_key<Argument, Key> &&
                    (std::convertible_to<Argument&, Key> || pointee_key<Argument, Key> ||
                     (text_object<Argument> && text_object<Key> && std::constructible_from<Key, Argument&>));

template <class Number>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH void raise_key_too_large(Number number) {
  detail::raise(std::errc::value_too_large, "the key " + describe(detail::label_of(number, 0)) +
                                                " does not fit the pool's Key type. Give the pool a wider Key, or cast "
                                                "the argument if only its low bits are meant.");
}

template <class Key, class Argument>
Key to_key(Argument& argument) {
  if constexpr (pointee_key<Argument, Key>) {
    return argument.get();
  } else if constexpr (std::is_integral_v<Key> && std::is_integral_v<Argument>) {
    // Otherwise two different numbers would be one key, and a thread that holds one would re-enter the other.
    const auto key = static_cast<Key>(argument);
    if constexpr (sizeof(Argument) > sizeof(Key)) {
      if (static_cast<Argument>(key) != argument) raise_key_too_large(argument);
    }
    return key;
  } else {
    return static_cast<Key>(argument);
  }
}

// clang-format off
template <class Key, class Hash, class Equal>
concept keyed_by =
    because(!c_string<Key>, "a char* key could mean its text or its address: use std::string or const void*") &&
    because(std::is_invocable_r_v<std::size_t, const Hash&, const Key&>,
            "the key of a keyed_mutex needs a std::hash, or a Hash argument") &&
    std::copy_constructible<Key> && std::predicate<const Equal&, const Key&, const Key&>;
// clang-format on

// A pool's node, with the guard's copy of its key. A copy or a move of it is not linked into the pool.
template <class Key, class Node>
struct key_claim : Node {
  template <class Argument, class Hash>
  HOLDFAST_DETAIL_FAST_PATH key_claim(Argument& argument, lock_mode asked, const Hash& hash_of)
      : Node(0, asked), key(to_key<Key>(argument)) {
    this->hash = hash_of(key);
  }

  // NOLINTNEXTLINE(bugprone-copy-constructor-init): other threads may be changing the links
  key_claim(const key_claim& other) : Node(other.hash, other.mode), key(other.key) {}

  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it is as noexcept as the key's
  key_claim(key_claim&& other) noexcept(std::is_nothrow_move_constructible_v<Key>)
      : Node(other.hash, other.mode), key(std::move(other.key)) {}

  Key key;
};

// The part of a pool's table that turns a call's arguments into claims.
template <class Key, class Hash>
class exact_keys {
 public:
  template <class Argument>
  static constexpr bool is_ambiguous = c_string<Argument> && std::is_pointer_v<Key>;
  template <class Argument>
  static constexpr bool is_key = exact_key<Argument, Key>;

  exact_keys() = default;
  constexpr explicit exact_keys(const Hash& hash) : hash_(hash) {}

  HOLDFAST_DETAIL_FAST_PATH void add(auto& buffer, auto& argument, lock_mode mode) const {
    buffer.emplace(argument, mode, hasher());
  }

  [[nodiscard]] auto hasher() const noexcept {
    return [this](const Key& key) { return mix(static_cast<std::uint64_t>(hash_(key))); };
  }

 private:
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Hash hash_{};
};

}  // namespace holdfast::inline v0_3::detail
