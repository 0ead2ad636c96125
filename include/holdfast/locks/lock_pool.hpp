// holdfast::lock_pool: the calls that striped_mutex and keyed_mutex share.
//
//   auto guard = pool.lock(a, holdfast::shared(b));
//   if (auto guard = pool.try_lock_for(10ms, holdfast::each(keys))) ...
//
// It is their base class, and is not for use by itself: include <holdfast/striped_mutex.hpp> or
// <holdfast/keyed_mutex.hpp>. Its Table argument is internal, and decides what a key is and how it is held.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/call_concepts.hpp>
#include <holdfast/detail/locks/keys/conditions.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/mutex/stop_limit.hpp>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/stop_token.hpp>
#include <holdfast/locks/pool_guard.hpp>
#include <utility>

namespace holdfast::inline v0_3 {

/// The base class that has the locking calls of striped_mutex and keyed_mutex.
///
/// Every call takes any number of keys, in any order, with repeats; `shared(key)` and `each(range)` are keys too. It
/// gets all of them or none, also when it raises or a key's hash or copy throws. A call that could wait also raises
/// `errc::lock_order` if the pool's monitor has `order_check::raise` and the call would invert the order of its pools.
/// Any call on a striped_mutex raises `std::errc::no_lock_available` if the thread holds 4,096 such guards.
template <class Table>
class lock_pool {
  using claim = typename Table::hold::claim;

  template <class... Keys>
  using guard_for = pool_guard<Table, detail::inline_capacity<claim>(sizeof...(Keys))>;

 public:
  /// The guard that every call returns. A call with more than four arguments returns a larger one, which converts to
  /// this.
  using guard = guard_for<>;

  lock_pool(const lock_pool&) = delete;
  lock_pool& operator=(const lock_pool&) = delete;

  /// Blocks until this thread holds the keys. Unless the pool is re-entrant, it raises `errc::nested_lock` for a key
  /// that another guard of this thread holds, except where both holds are shared. On a thread that holds keys, a
  /// striped_mutex also raises that for any other key or a stronger mode, and a keyed_mutex raises `errc::deadlock` if
  /// waiting would close a cycle.
  template <class... Keys>
    requires detail::pool_call<Table, detail::wait_forever, false, Keys...>
  [[nodiscard("a discarded guard unlocks at once")]] HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> lock(Keys&&... keys) {
    return acquire(detail::wait_forever{}, detail::lock_mode::exclusive, keys...);
  }

  /// Takes the keys if that needs no wait. The guard says whether it got them. It also fails on a free key that is kept
  /// for a starving waiter and, in a striped pool, if another thread holds any key of the same stripe. Unless the pool
  /// is re-entrant, another guard of this thread counts as a holder. It never raises `errc::nested_lock` or
  /// `errc::deadlock`, but hashing, copying or comparing a key may throw.
  template <class... Keys>
    requires detail::pool_call<Table, detail::never_wait, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock(Keys&&... keys) {
    return acquire(detail::never_wait{}, detail::lock_mode::exclusive, keys...);
  }

  /// Blocks until this thread holds the keys, or for `timeout` in all. The guard says whether it got them. It raises
  /// what `lock` raises.
  template <class Rep, class Period, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_for(const std::chrono::duration<Rep, Period>& timeout, Keys&&... keys) {
    return acquire(timeout, detail::lock_mode::exclusive, keys...);
  }

  /// Blocks until this thread holds the keys, or until `deadline` on any clock, even if that clock is set meanwhile.
  /// The guard says whether it got them. It raises what `lock` raises.
  template <class Clock, class Duration, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline,
                                                  Keys&&... keys) {
    return acquire(deadline, detail::lock_mode::exclusive, keys...);
  }

  /// Blocks until this thread holds every key in shared mode. It raises what `lock` raises.
  template <class... Keys>
    requires detail::pool_call<Table, detail::wait_forever, true, Keys...>
  [[nodiscard("a discarded guard unlocks at once")]] HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> lock_shared(
      Keys&&... keys) {
    return acquire(detail::wait_forever{}, detail::lock_mode::shared, keys...);
  }

  /// Takes every key in shared mode if that needs no wait. The guard says whether it got them. It never raises
  /// `errc::nested_lock` or `errc::deadlock`, but hashing, copying or comparing a key may throw.
  template <class... Keys>
    requires detail::pool_call<Table, detail::never_wait, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared(Keys&&... keys) {
    return acquire(detail::never_wait{}, detail::lock_mode::shared, keys...);
  }

  /// Blocks until this thread holds every key in shared mode, or for `timeout` in all. The guard says whether it got
  /// them. It raises what `lock` raises.
  template <class Rep, class Period, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared_for(const std::chrono::duration<Rep, Period>& timeout,
                                                       Keys&&... keys) {
    return acquire(timeout, detail::lock_mode::shared, keys...);
  }

  /// Blocks until this thread holds every key in shared mode, or until `deadline`. The guard says whether it got them.
  /// It raises what `lock` raises.
  template <class Clock, class Duration, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared_until(const std::chrono::time_point<Clock, Duration>& deadline,
                                                         Keys&&... keys) {
    return acquire(deadline, detail::lock_mode::shared, keys...);
  }

#if HOLDFAST_DETAIL_STOP_TOKEN
  /// Blocks until this thread holds the keys, or a stop is requested. After a stop the guard holds nothing, even if the
  /// keys are free. It raises what `lock` raises.
  template <class... Keys>
    requires detail::pool_call<Table, detail::wait_until, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_until(const std::stop_token& stop, Keys&&... keys) {
    return acquire(detail::stop_limit{stop}, detail::lock_mode::exclusive, keys...);
  }

  /// Blocks until this thread holds every key in shared mode, or a stop is requested. After a stop the guard holds
  /// nothing, even if the keys are free. It raises what `lock` raises.
  template <class... Keys>
    requires detail::pool_call<Table, detail::wait_until, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared_until(const std::stop_token& stop, Keys&&... keys) {
    return acquire(detail::stop_limit{stop}, detail::lock_mode::shared, keys...);
  }
#endif

  /// Whether this thread holds all these very keys, in either mode. It waits for no key, and is meant for assertions.
  template <class... Keys>
    requires detail::keys_of<Table, Keys...>
  [[nodiscard]] bool holds(Keys&&... keys) const {
    bool all = true;
    detail::for_each_key([&](auto& key, detail::lock_mode /*mode*/) { all = all && table_.holds(key); },
                         detail::lock_mode::none, keys...);
    return all;
  }

  /// Wakes the oldest waiter in a guard's `wait` on this key, if there is one. Change what the predicate reads while
  /// you hold the key exclusively, or the waiter may miss it. The notification may come after the release. If that
  /// waiter's predicate is false, or it gives up, the notification passes to the next that was waiting already.
  template <class Argument>
    requires detail::one_key_of<Table, Argument>
  void notify_one(Argument&& key) {
    table_.notify(key, detail::notify_count::one);
  }

  /// Wakes every waiter in a guard's `wait` on this key. The key need not be held.
  template <class Argument>
    requires detail::one_key_of<Table, Argument>
  void notify_all(Argument&& key) {
    table_.notify(key, detail::notify_count::all);
  }

  HOLDFAST_DETAIL_REFUSE_CALLS(void, notify_one, key_fault<Table, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(void, notify_all, key_fault<Table, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, lock, pool_fault<Table, detail::wait_forever, false, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock, pool_fault<Table, detail::never_wait, false, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock_for, timed_fault<Table, detail::wait_until, false, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock_until, timed_fault<Table, detail::wait_until, false, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, lock_shared, pool_fault<Table, detail::wait_forever, true, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock_shared, pool_fault<Table, detail::never_wait, true, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock_shared_for, timed_fault<Table, detail::wait_until, true, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(guard, try_lock_shared_until, timed_fault<Table, detail::wait_until, true, Keys...>);
  HOLDFAST_DETAIL_REFUSE_CALLS(bool, holds, key_fault<Table, Keys...>);

 protected:
  lock_pool() = default;
  template <class... Parts>
  constexpr explicit lock_pool(detail::from_pool /*tag*/, Parts&&... parts) : table_(std::forward<Parts>(parts)...) {}
  ~lock_pool() = default;

  Table table_;

 private:
  // The Table (stripe_table.hpp or key_table.hpp) does the locking. A claim is one key with its mode, and a hold is a
  // guard's claims together with its link in the thread's list of guards. A Limit says how long the call may wait
  // (wait_policy.hpp).
  template <class Limit, class... Keys>
  HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> acquire(const Limit& limit, detail::lock_mode mode, Keys&... keys) {
    // Hashing a key may call a function, after which a compiler would no longer know how many claims the guard has. So
    // a pool that keeps only hashes works them out before there is a guard, unless a range leaves that number open
    // anyway.
    constexpr bool hashes_first = Table::keeps_only_hashes && !(detail::key_argument<Keys>::is_range || ...);
    std::uint64_t hashes[sizeof...(Keys)] = {};
    std::size_t hashed = 0;
    if constexpr (hashes_first) {
      const auto hash = [&](auto& key, detail::lock_mode /*asked*/)
                            HOLDFAST_DETAIL_FAST_LAMBDA { hashes[hashed++] = table_.hash_of(key); };
      detail::for_each_key(hash, mode, keys...);
    }
    return {detail::from_pool{}, table_, [&](auto& hold) HOLDFAST_DETAIL_FAST_LAMBDA {
              const auto add = [&]<class Key>([[maybe_unused]] Key& key, detail::lock_mode asked)
                                   HOLDFAST_DETAIL_FAST_LAMBDA {
                                     if constexpr (hashes_first) {
                                       hold.emplace(claim{hashes[hold.count], asked, detail::kind_of<Key>()});
                                     } else {
                                       table_.add(hold, key, asked);
                                     }
                                   };
              detail::for_each_key(add, mode, keys...);
              [[maybe_unused]] const bool acquired = table_.acquire(hold, limit);
              // A thread that requests a stop and then unlocks must not find that the waiter got in after all.
              // Of the types that reach here, only a stop_limit is a wait_limit.
              if constexpr (detail::wait_limit<Limit>) {
                if (!acquired || !limit.has_passed()) return;
                table_.release(hold);
                hold.disown();
              }
            }};
  }
};

}  // namespace holdfast::inline v0_3
