// holdfast::striped_mutex: a fixed pool of mutexes, picked by key, whose calls cannot deadlock with each other.
//
//   constinit holdfast::striped_mutex<> locks;
//   auto guard = locks.lock(&source, &destination);   // in either order, on any thread
//
// Use it to lock objects that have no room for a mutex, or several at once. Unrelated keys may share a stripe. So
// when you order this pool against other locks, or wait for a thread that uses it, treat the whole pool as one mutex.
// If calls must nest, or holds are long, use keyed_mutex.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/striped/stripe_table.hpp>
#include <holdfast/error.hpp>
#include <holdfast/keys.hpp>
#include <holdfast/locks/lock_pool.hpp>
#include <holdfast/mutex.hpp>
#include <holdfast/pool_options.hpp>
#include <holdfast/shared_mutex.hpp>
#include <span>
#include <type_traits>

namespace holdfast::inline v0_3 {

namespace detail {
template <class Mutex>
using stripe_for =
    std::conditional_t<std::is_same_v<Mutex, mutex>, stripe_mutex,
                       std::conditional_t<std::is_same_v<Mutex, shared_mutex>, shared_stripe_mutex, Mutex>>;
}  // namespace detail

/// A fixed pool of `Stripes` mutexes, picked by key, whose calls cannot deadlock with each other. It has the try, timed
/// and shared calls of lock_pool exactly when `Mutex` supports them. A call takes any number of keys, in any order,
/// with repeats, and gets all or none; `shared(key)` and `each(range)` are keys too.
///
/// With `std::dynamic_extent` for `Stripes`, the constructor takes the number.
///
/// As a key, a pointer is its address, and a smart pointer its pointee's. Numbers are equal by value, and strings,
/// views and literals by text. A path is its generic text, with repeated separators collapsed. Other types use
/// `std::hash`. Keys with equal 64-bit hashes count as one.
///
/// While a thread holds keys of the pool, a call that could wait raises `errc::nested_lock`, unless it only reads keys
/// that the thread only reads. In a re-entrant pool it may name any key that the thread holds in a strong enough mode.
/// Only `try_lock` and a guard's `extend` add keys. A thread may hold 4,096 guards of striped pools, and a further call
/// raises `std::errc::no_lock_available`.
template <std::size_t Stripes = 256, detail::lockable_by<detail::wait_forever> Mutex = mutex>
class striped_mutex : public lock_pool<detail::stripe_table<Stripes, detail::stripe_for<Mutex>>> {
  using table = detail::stripe_table<Stripes, detail::stripe_for<Mutex>>;

 public:
  using typename lock_pool<table>::guard;

  /// Makes a pool with no name and no monitor. It may be `constinit`. Do not unload the shared library that constructed
  /// the pool while the pool exists.
  striped_mutex() = default;

  /// Makes a pool with a name, with a monitor, or with re-entry. It may be `constinit`.
  constexpr explicit striped_mutex(const pool_options& options)
    requires(Stripes != std::dynamic_extent)
      : lock_pool<table>(detail::from_pool{}, options) {}

  /// Makes a pool whose stripes are on the heap. Raises `std::errc::invalid_argument` unless there are from 1 to
  /// 16,777,216.
  template <std::integral Count>
    requires(Stripes == std::dynamic_extent)
  explicit striped_mutex(Count stripes, const pool_options& options = {})
      : lock_pool<table>(detail::from_pool{}, stripes, options) {}

  /// Blocks until this thread holds every key. Raises `errc::nested_lock` if it holds any already, unless the pool is
  /// re-entrant and it holds them all.
  [[nodiscard("a discarded guard unlocks at once")]] guard lock_all() {
    return {
        detail::from_pool{}, this->table_, [this](auto& hold) {
          hold.emplace(detail::stripe_claim{UINT64_MAX, detail::lock_mode::exclusive, detail::key_kind::whole_pool});
          this->table_.acquire(hold, detail::wait_forever{});
        }};
  }

  /// Gives the index of the stripe of `key`, below `Stripes`. The mapping may differ between versions of holdfast.
  template <class Key>
    requires(Stripes != std::dynamic_extent) && detail::keys_of<table, Key> && detail::stripe_key<Key>
  [[nodiscard]] static std::size_t stripe_of(Key&& key) {
    return detail::stripe_index(detail::hash_stripe_key(key), Stripes);
  }

  /// Gives the index of the stripe of `key`, where the number of stripes was given at run time.
  template <class Key>
    requires(Stripes == std::dynamic_extent) && detail::keys_of<table, Key> && detail::stripe_key<Key>
  [[nodiscard]] std::size_t stripe_of(Key&& key) const {
    return detail::stripe_index(detail::hash_stripe_key(key), stripe_count());
  }
  HOLDFAST_DETAIL_REFUSE_CALLS(std::size_t, stripe_of, key_fault<table, Keys...>);

  /// The number of stripes.
  template <std::size_t Fixed = Stripes>
    requires(Fixed != std::dynamic_extent)
  [[nodiscard]] static constexpr std::size_t stripe_count() noexcept {
    return Stripes;
  }

  /// The number of stripes that was given at run time.
  template <std::size_t Fixed = Stripes>
    requires(Fixed == std::dynamic_extent)
  [[nodiscard]] std::size_t stripe_count() const noexcept {
    return this->table_.stripe_count();
  }
};

/// A striped_mutex that also has the `_shared` calls, and takes `shared(key)`.
template <std::size_t Stripes = 256>
using striped_shared_mutex = striped_mutex<Stripes, shared_mutex>;

}  // namespace holdfast::inline v0_3
