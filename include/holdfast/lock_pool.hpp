// holdfast::lock_pool: the calls that striped_mutex and keyed_mutex share.
//
//   auto guard = pool.lock(a, holdfast::shared(b));
//   if (auto guard = pool.try_lock_for(10ms, holdfast::each(keys))) ...
//
// It is their base class, and is not for use by itself: include <holdfast/striped_mutex.hpp> or
// <holdfast/keyed_mutex.hpp>. Its Table argument is internal, and decides what a key is and how it is held.
#pragma once

#include <chrono>
#include <cstddef>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/pools/call_concepts.hpp>
#include <holdfast/detail/pools/key_list.hpp>
#include <holdfast/detail/pools/wait_policy.hpp>
#include <holdfast/pool_guard.hpp>
#include <type_traits>
#include <utility>

namespace holdfast {

/// Every call takes any number of keys, in any order, with repeats; `shared(key)` and `each(range)` are keys too.
/// It gets all of them or none, also when it raises or a key's hash or copy throws.
template <class Table>
class lock_pool {
  static constexpr std::size_t capacity_for(std::size_t keys) noexcept {
    return !std::is_nothrow_move_constructible_v<typename Table::hold::claim> ? 0 : keys < 4 ? 4 : keys;
  }

  template <class... Keys>
  using guard_for = pool_guard<Table, capacity_for(sizeof...(Keys))>;

 public:
  /// What every call returns, or for more than four arguments, converts to.
  using guard = guard_for<>;

  lock_pool(const lock_pool&) = delete;
  lock_pool& operator=(const lock_pool&) = delete;

  /// Blocks until this thread holds the keys. Raises by the pool's nesting rule.
  template <class... Keys>
    requires detail::pool_call<Table, detail::wait_forever, false, Keys...>
  [[nodiscard("a discarded guard unlocks at once")]] HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> lock(Keys&&... keys) {
    return acquire(detail::wait_forever{}, detail::lock_mode::exclusive, keys...);
  }

  /// Never blocks and never raises. The guard says whether it got the keys.
  template <class... Keys>
    requires detail::pool_call<Table, detail::never_wait, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock(Keys&&... keys) {
    return acquire(detail::never_wait{}, detail::lock_mode::exclusive, keys...);
  }

  /// As `lock`, but gives up after `timeout`, which covers all the keys.
  template <class Rep, class Period, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_for(const std::chrono::duration<Rep, Period>& timeout, Keys&&... keys) {
    return acquire(timeout, detail::lock_mode::exclusive, keys...);
  }

  /// As `lock`, but gives up at `deadline`, on any clock.
  template <class Clock, class Duration, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline,
                                                  Keys&&... keys) {
    return acquire(deadline, detail::lock_mode::exclusive, keys...);
  }

  /// `lock` with every key shared.
  template <class... Keys>
    requires detail::pool_call<Table, detail::wait_forever, true, Keys...>
  [[nodiscard("a discarded guard unlocks at once")]] HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> lock_shared(
      Keys&&... keys) {
    return acquire(detail::wait_forever{}, detail::lock_mode::shared, keys...);
  }

  /// `try_lock` with every key shared.
  template <class... Keys>
    requires detail::pool_call<Table, detail::never_wait, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared(Keys&&... keys) {
    return acquire(detail::never_wait{}, detail::lock_mode::shared, keys...);
  }

  /// `try_lock_for` with every key shared.
  template <class Rep, class Period, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared_for(const std::chrono::duration<Rep, Period>& timeout,
                                                       Keys&&... keys) {
    return acquire(timeout, detail::lock_mode::shared, keys...);
  }

  /// `try_lock_until` with every key shared.
  template <class Clock, class Duration, class... Keys>
    requires detail::pool_call<Table, detail::wait_until, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared_until(const std::chrono::time_point<Clock, Duration>& deadline,
                                                         Keys&&... keys) {
    return acquire(deadline, detail::lock_mode::shared, keys...);
  }

  /// Whether this thread holds all these very keys, in either mode. For assertions.
  template <class... Keys>
    requires detail::keys_of<Table, Keys...>
  [[nodiscard]] bool holds(Keys&&... keys) const {
    bool all = true;
    detail::for_each_key([&](auto& key, detail::lock_mode /*mode*/) { all = all && table_.holds(key); },
                         detail::lock_mode::none, keys...);
    return all;
  }

 protected:
  lock_pool() = default;
  template <class... Parts>
  constexpr explicit lock_pool(detail::from_pool /*tag*/, Parts&&... parts) : table_(std::forward<Parts>(parts)...) {}
  ~lock_pool() = default;

  Table table_;

 private:
  // Limit is a wait policy, a duration or a time point.
  template <class Limit, class... Keys>
  HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> acquire(const Limit& limit, detail::lock_mode mode, Keys&... keys) {
    return {detail::from_pool{}, table_, [&](auto& hold) HOLDFAST_DETAIL_FAST_LAMBDA {
              detail::for_each_key([&](auto& key, detail::lock_mode asked)
                                       HOLDFAST_DETAIL_FAST_LAMBDA { table_.add(hold, key, asked); },
                                   mode, keys...);
              if constexpr (requires { Limit::may_wait; }) {
                return table_.acquire(hold, limit);
              } else {
                return detail::wait_within(
                    limit, [&](detail::steady_time end) { return table_.acquire(hold, detail::wait_until{end}); });
              }
            }};
  }
};

}  // namespace holdfast
