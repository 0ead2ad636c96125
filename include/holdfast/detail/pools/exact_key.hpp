// How an argument becomes the key of a pool of exact keys.
#pragma once

#include <concepts>
#include <holdfast/detail/pools/key_list.hpp>
#include <type_traits>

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

}  // namespace holdfast::detail
