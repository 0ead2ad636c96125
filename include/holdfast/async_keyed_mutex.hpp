// holdfast::async_keyed_mutex: locks on exact keys, for coroutines, callbacks and threads at once.
//
//   holdfast::async_keyed_mutex<std::string> accounts;
//   auto guard = co_await accounts.lock(from, holdfast::shared(rates), to);
//
// A waiting task blocks no thread, and a guard may be held across `co_await`. Where only threads lock, keyed_mutex is
// faster, and has nesting and deadlock reports. For Asio, see <holdfast/asio.hpp>.
#pragma once

#include <cstddef>
#include <functional>
#include <holdfast/detail/locks/async/async_table.hpp>
#include <holdfast/detail/locks/keys/call_concepts.hpp>
#include <holdfast/error.hpp>
#include <holdfast/keys.hpp>
#include <holdfast/locks/async_guard.hpp>
#include <holdfast/locks/async_request.hpp>
#include <holdfast/pool_options.hpp>

namespace holdfast::inline v0_3 {

/// A pool of locks on exact keys, for coroutines, callbacks and threads at once.
///
/// Requests are granted first come, first served, all their keys at once: when no holder and no earlier request
/// conflicts. So none starves, and requests that are made with nothing held never deadlock. There is no re-entry: a
/// task that holds keys asks for more with its guard's `extend`, never with `lock`.
///
/// Every call takes any number of keys, in any order, with repeats; `shared(key)` and `each(range)` are keys too.
/// Arguments convert to `Key`, and a number that it cannot hold exactly raises `std::errc::value_too_large`. `Equal`
/// and the move constructor of `Key` run under an internal lock, so they must be quick and must not use the pool.
template <class Key = const void*, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
  requires detail::keyed_by<Key, Hash, Equal>
class async_keyed_mutex {
  using table = detail::async_table<Key, Hash, Equal>;

  static constexpr std::size_t guard_capacity(std::size_t arguments) noexcept {
    return detail::inline_capacity<typename table::claim>(arguments);
  }

  // Many requests may wait at once, so one without a range has no room to spare.
  template <class... Keys>
  static constexpr std::size_t request_capacity() noexcept {
    const bool has_range = (detail::key_argument<Keys>::is_range || ...);
    return has_range || guard_capacity(sizeof...(Keys)) == 0 ? guard_capacity(sizeof...(Keys)) : sizeof...(Keys);
  }

  template <class... Keys>
  using guard_for = async_guard<table, guard_capacity(sizeof...(Keys))>;
  template <class... Keys>
  using request_for = async_request<detail::request_state<detail::async_claims<table, request_capacity<Keys...>()>,
                                                          detail::lock_goal<guard_for<Keys...>>>>;

 public:
  /// The guard that every request gives. A call with more than four arguments gives a larger one, which converts to
  /// this.
  using guard = guard_for<>;

  /// Makes a pool with no name and no monitor. It may be `constinit`. Do not unload the shared library that constructed
  /// the pool while the pool exists.
  async_keyed_mutex() = default;

  /// Makes a pool with copies of a hash and an equality that have state.
  constexpr explicit async_keyed_mutex(const Hash& hash, const Equal& equal = Equal{})
      : table_(pool_options{}, hash, equal) {}

  /// Makes a pool with a name or a monitor. It may be `constinit`.
  constexpr explicit async_keyed_mutex(const pool_options& options, const Hash& hash = Hash{},
                                       const Equal& equal = Equal{})
      : table_(options, hash, equal) {}

  async_keyed_mutex(const async_keyed_mutex&) = delete;
  async_keyed_mutex& operator=(const async_keyed_mutex&) = delete;

  /// Aborts if any key is held or awaited. A static pool that was constant-initialised is exempt, and goes on working.
  ~async_keyed_mutex() { table_.end(); }

  /// Gives an async_request for the keys, and does not block. The request does nothing until it is awaited, waited for
  /// or given a callback.
  template <class... Keys>
    requires detail::keys_of<table, Keys...>
  HOLDFAST_DETAIL_FAST_PATH request_for<Keys...> lock(Keys&&... keys) {
    return {detail::async_access{}, {}, table_, detail::lock_mode::exclusive, keys...};
  }

  /// Gives an async_request for every key in shared mode, and does not block. The request does nothing until it is
  /// awaited, waited for or given a callback.
  template <class... Keys>
    requires detail::keys_of<table, Keys...>
  HOLDFAST_DETAIL_FAST_PATH request_for<Keys...> lock_shared(Keys&&... keys) {
    return {detail::async_access{}, {}, table_, detail::lock_mode::shared, keys...};
  }

  /// Takes the keys if no holder and no waiting request conflicts with them. The guard says whether it got them.
  template <class... Keys>
    requires detail::keys_of<table, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock(Keys&&... keys) {
    return try_acquire(detail::lock_mode::exclusive, keys...);
  }

  /// Takes every key in shared mode if no writer holds or awaits any. The guard says whether it got them.
  template <class... Keys>
    requires detail::keys_of<table, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared(Keys&&... keys) {
    return try_acquire(detail::lock_mode::shared, keys...);
  }

  /// Wakes the oldest waiter in a guard's `wait` on this key, if there is one. Change what the predicate reads while
  /// you hold the key exclusively, or the waiter may miss it. The notification may come after the release. If that
  /// waiter's predicate is false, or it gives up, the notification passes to the next that was waiting already. It may
  /// run that waiter's predicate and continuation.
  template <class Argument>
    requires detail::one_key_of<table, Argument>
  void notify_one(Argument&& key) {
    table_.notify(key, detail::notify_count::one);
  }

  /// Wakes every waiter in a guard's `wait` on this key. The key need not be held.
  template <class Argument>
    requires detail::one_key_of<table, Argument>
  void notify_all(Argument&& key) {
    table_.notify(key, detail::notify_count::all);
  }

  HOLDFAST_DETAIL_REFUSE_CALLS(void, notify_one, key_fault<table, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(void, notify_all, key_fault<table, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(request_for<>, lock, key_fault<table, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(request_for<>, lock_shared, key_fault<table, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock, key_fault<table, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock_shared, key_fault<table, Keys...>);

 private:
  template <class... Keys>
  guard_for<Keys...> try_acquire(detail::lock_mode mode, Keys&... keys) {
    guard_for<Keys...> result;
    auto& claims = detail::async_access::claims_of(result);
    claims.add(table_, mode, keys...);
    claims.begin_call({"", 0});
    if (!claims.try_acquire()) {
      claims.count_refusal();
      claims.release();
    }
    return result;
  }

  table table_;
};

}  // namespace holdfast::inline v0_3
