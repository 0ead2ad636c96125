// How an argument becomes the key of a keyed pool, and the guard's copy of it.
#pragma once

#include <concepts>
#include <holdfast/detail/pools/key_bucket.hpp>
#include <holdfast/detail/pools/key_list.hpp>
#include <type_traits>
#include <utility>

namespace holdfast::detail {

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

template <class Key, class Argument>
Key to_key(Argument& argument) {
  if constexpr (pointee_key<Argument, Key>) {
    return argument.get();
  } else {
    return static_cast<Key>(argument);
  }
}

template <class Key>
struct key_claim : key_node {
  template <class Argument, class Hash>
  HOLDFAST_DETAIL_FAST_PATH key_claim(Argument& argument, lock_mode asked, const Hash& hash_of)
      : key(to_key<Key>(argument)) {
    hash = hash_of(key);
    mode = asked;
  }

  // Leaves the links behind: other threads may be changing them. key_bucket::replace carries them over.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it is as noexcept as the key's
  key_claim(key_claim&& other) noexcept(std::is_nothrow_move_constructible_v<Key>)
      : key_node{other.hash, other.thread, {}, other.mode}, key(std::move(other.key)) {}

  Key key;
};

}  // namespace holdfast::detail
