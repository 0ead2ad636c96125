// holdfast::keyed_mutex: locks on exact keys, as many as you like, with nesting and deadlock reports.
//
//   holdfast::keyed_mutex<std::string> files;
//   auto guard = files.lock(holdfast::shared(from), to);
//
// Unrelated keys never block each other, so it suits long holds and nested calls. It has the calls of
// striped_mutex, which is faster for short holds.
#pragma once

#include <functional>
#include <holdfast/detail/locks/keyed/key_table.hpp>
#include <holdfast/error.hpp>
#include <holdfast/keys.hpp>
#include <holdfast/locks/lock_pool.hpp>
#include <holdfast/pool_options.hpp>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3 {

/// A pool of locks on exact keys, in which unrelated keys never block each other. A call takes any number of keys, in
/// any order, with repeats, and gets all or none; `shared(key)` and `each(range)` are keys too. Arguments convert to
/// `Key`, and the guard owns the copies. A number that `Key` cannot hold exactly raises `std::errc::value_too_large`.
///
/// Calls nest, and a sole reader may upgrade with its guard's `extend`. A call that would wait in a cycle of this
/// pool's keys raises `errc::deadlock`; one made with nothing held never does. After it has waited for 1 ms, a call
/// goes ahead of younger ones. Its keys may then stand free for up to 25 ms while it collects the rest. If that is not
/// enough, the limit becomes twice the longest hold that it has waited through.
///
/// `Equal` runs under an internal lock, so it must be quick and must not use the pool. A forked child must not use a
/// pool that other threads were using at the fork.
template <class Key = const void*, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
  requires detail::keyed_by<Key, Hash, Equal>
class keyed_mutex : public lock_pool<detail::key_table<Key, Hash, Equal>> {
 public:
  /// Makes a pool with no name and no monitor. It may be `constinit`. Do not unload the shared library that constructed
  /// the pool while the pool exists.
  keyed_mutex() = default;

  /// Makes a pool with copies of a hash and an equality that have state.
  constexpr explicit keyed_mutex(const Hash& hash, const Equal& equal = Equal{})
      : keyed_mutex(pool_options{}, hash, equal) {}

  /// Makes a pool with a name, with a monitor, or with re-entry. It may be `constinit`.
  constexpr explicit keyed_mutex(const pool_options& options, const Hash& hash = Hash{}, const Equal& equal = Equal{})
      : keyed_mutex::lock_pool(detail::from_pool{}, options, hash, equal) {}
};

}  // namespace holdfast::inline v0_3
HOLDFAST_DETAIL_END_FALSE_WARNINGS
