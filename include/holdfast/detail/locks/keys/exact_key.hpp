// How an argument becomes the key of a pool of exact keys.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <string>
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
concept exact_key = std::convertible_to<Argument&, Key> || pointee_key<Argument, Key> ||
                    (text_object<Argument> && text_object<Key> && std::constructible_from<Key, Argument&>);

// A number, or what converts to one by itself, as an unscoped enum, a std::atomic and a std::reference_wrapper do.
template <class Argument>
concept number_like = requires(Argument& argument) {
  requires arithmetic<decltype(+argument)>;
  requires std::convertible_to<Argument&, decltype(+argument)>;
};

template <class Number>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH void raise_inexact_key(Number number) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.15g", static_cast<double>(number));
  const std::string text = integer<Number> && !wide_integer<Number> ? describe(detail::label_of(number, 0)) : digits;
  detail::raise(std::errc::value_too_large,
                "the pool's Key type cannot hold the key " + text +
                    " exactly. Give the pool a wider Key, or cast the argument if the converted value is meant.");
}

template <class Key, class Argument>
Key to_key(Argument& argument) {
  if constexpr (pointee_key<Argument, Key>) {
    return argument.get();
  } else if constexpr (arithmetic<Key> && number_like<Argument>) {
    // Otherwise two different numbers would be one key.
    const decltype(+argument) number = argument;  // NOLINT(bugprone-signed-char-misuse): the sign is wanted
    if (!detail::holds_exactly<Key>(number)) detail::raise_inexact_key(number);
    return static_cast<Key>(number);
  } else {
    return static_cast<Key>(argument);
  }
}

// exact_keys asserts the rest, since only an assertion puts advice into the first error about a class.
template <class Key, class Hash, class Equal>
concept keyed_by = std::copy_constructible<Key> && std::predicate<const Equal&, const Key&, const Key&>;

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
template <class Key, class Hash, class Equal>
class exact_keys {
  static_assert(!c_string<Key>, "a char* Key could mean its text or its address: use std::string or const void*");
  static_assert(std::is_invocable_r_v<std::size_t, const Hash&, const Key&>,
                "the Key of a keyed pool needs a std::hash: specialise that, or give the pool a Hash argument");

 public:
  template <class Argument>
  static constexpr call_fault fault_of = c_string<Argument> && std::is_pointer_v<Key> ? call_fault::text_or_address
                                         : dangling_key<Argument, Key>                ? call_fault::dangling_view
                                         : exact_key<Argument, Key>                   ? call_fault::none
                                                                                      : call_fault::no_conversion;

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
