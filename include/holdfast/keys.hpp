// The words that all three lock pools understand in a list of keys.
//
//   auto guard = locks.lock(holdfast::shared(&rates), holdfast::each(accounts));
#pragma once

#include <holdfast/detail/locks/keys/key_list.hpp>
#include <utility>

namespace holdfast::inline v0_3 {

/// Asks a pool for `key`, or for all of an `each(range)`, in shared mode. The result refers to an lvalue argument,
/// which must outlive it, and keeps an rvalue.
template <class Key>
[[nodiscard]] constexpr detail::shared_key<Key> shared(Key&& key) {
  return {std::forward<Key>(key)};
}

/// Asks a pool for every element of `range`, which is walked once. The result refers to an lvalue argument, which must
/// outlive it, and keeps an rvalue.
template <detail::key_range Range>
[[nodiscard]] constexpr detail::each_key<Range> each(Range&& range) {
  return {std::forward<Range>(range)};
}

}  // namespace holdfast::inline v0_3
