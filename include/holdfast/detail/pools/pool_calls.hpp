// The calls that striped_mutex and keyed_mutex share. The Table decides what a key is and how it is held.
#pragma once

#include <chrono>
#include <cstddef>
#include <holdfast/detail/common/because.hpp>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/pools/key_list.hpp>
#include <holdfast/detail/pools/pool_guard.hpp>
#include <holdfast/detail/pools/wait_policy.hpp>
#include <type_traits>
#include <utility>

namespace holdfast::detail {

// clang-format off
template <class Table, class... Keys>
concept keys_of =
    because(sizeof...(Keys) > 0, "name at least one key") &&
    because(!(Table::template is_ambiguous<key_in<Keys>> || ...),
            "a char* key could mean its text or its address: pass std::string_view(p) or static_cast<const void*>(p)") &&
    because((Table::template is_key<key_in<Keys>> && ...),
            "a key of a striped_mutex needs a std::hash, and a key of a keyed_mutex must convert to a Key that owns its value; wrap a range of keys in holdfast::each");

template <class Table, class Wait, bool AllShared, class... Keys>
concept pool_call =
    keys_of<Table, Keys...> &&
    because(Table::template offers<Wait>, "the pool's mutex type has no try or timed form") &&
    because(!(AllShared || ... || key_argument<Keys>::has_shared) || Table::template offers_shared<Wait>,
            "the pool's mutex type has no such shared form: use holdfast::striped_shared_mutex");
// clang-format on

/// Every call takes any number of keys, in any order, with repeats; `shared(key)` and `each(range)` are keys too.
/// It gets all of them or none, also when it raises or a key's hash or copy throws.
template <class Table>
class pool_calls {
  static constexpr std::size_t capacity_for(std::size_t keys) noexcept {
    return !std::is_nothrow_move_constructible_v<typename Table::hold::claim> ? 0 : keys < 4 ? 4 : keys;
  }

  template <class... Keys>
  using guard_for = pool_guard<Table, capacity_for(sizeof...(Keys))>;

 public:
  /// What every call returns, or for more than four arguments, converts to.
  using guard = guard_for<>;

  pool_calls(const pool_calls&) = delete;
  pool_calls& operator=(const pool_calls&) = delete;

  /// Blocks until this thread holds the keys. Raises by the pool's nesting rule.
  template <class... Keys>
    requires pool_call<Table, wait_forever, false, Keys...>
  [[nodiscard("a discarded guard unlocks at once")]] HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> lock(Keys&&... keys) {
    return acquire(wait_forever{}, lock_mode::exclusive, keys...);
  }

  /// Never blocks and never raises. The guard says whether it got the keys.
  template <class... Keys>
    requires pool_call<Table, never_wait, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock(Keys&&... keys) {
    return acquire(never_wait{}, lock_mode::exclusive, keys...);
  }

  /// As `lock`, but gives up after `timeout`, which covers all the keys.
  template <class Rep, class Period, class... Keys>
    requires pool_call<Table, wait_until, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_for(const std::chrono::duration<Rep, Period>& timeout, Keys&&... keys) {
    return acquire(timeout, lock_mode::exclusive, keys...);
  }

  /// As `lock`, but gives up at `deadline`, on any clock.
  template <class Clock, class Duration, class... Keys>
    requires pool_call<Table, wait_until, false, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_until(const std::chrono::time_point<Clock, Duration>& deadline,
                                                  Keys&&... keys) {
    return acquire(deadline, lock_mode::exclusive, keys...);
  }

  /// `lock` with every key shared.
  template <class... Keys>
    requires pool_call<Table, wait_forever, true, Keys...>
  [[nodiscard("a discarded guard unlocks at once")]] HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> lock_shared(
      Keys&&... keys) {
    return acquire(wait_forever{}, lock_mode::shared, keys...);
  }

  /// `try_lock` with every key shared.
  template <class... Keys>
    requires pool_call<Table, never_wait, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared(Keys&&... keys) {
    return acquire(never_wait{}, lock_mode::shared, keys...);
  }

  /// `try_lock_for` with every key shared.
  template <class Rep, class Period, class... Keys>
    requires pool_call<Table, wait_until, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared_for(const std::chrono::duration<Rep, Period>& timeout,
                                                       Keys&&... keys) {
    return acquire(timeout, lock_mode::shared, keys...);
  }

  /// `try_lock_until` with every key shared.
  template <class Clock, class Duration, class... Keys>
    requires pool_call<Table, wait_until, true, Keys...>
  [[nodiscard]] guard_for<Keys...> try_lock_shared_until(const std::chrono::time_point<Clock, Duration>& deadline,
                                                         Keys&&... keys) {
    return acquire(deadline, lock_mode::shared, keys...);
  }

  /// Whether this thread holds all these very keys, in either mode. For assertions.
  template <class... Keys>
    requires keys_of<Table, Keys...>
  [[nodiscard]] bool holds(Keys&&... keys) const {
    bool all = true;
    for_each_key([&](auto& key, lock_mode /*mode*/) { all = all && table_.holds(key); }, lock_mode::none, keys...);
    return all;
  }

 protected:
  pool_calls() = default;
  template <class... Parts>
  constexpr explicit pool_calls(from_pool /*tag*/, Parts&&... parts) : table_(std::forward<Parts>(parts)...) {}
  ~pool_calls() = default;

  Table table_;

 private:
  // Limit is a wait policy, a duration or a time point.
  template <class Limit, class... Keys>
  HOLDFAST_DETAIL_FAST_PATH guard_for<Keys...> acquire(const Limit& limit, lock_mode mode, Keys&... keys) {
    return {from_pool{}, table_, [&](auto& hold) HOLDFAST_DETAIL_FAST_LAMBDA {
              for_each_key([&](auto& key, lock_mode asked)
                               HOLDFAST_DETAIL_FAST_LAMBDA { table_.add(hold, key, asked); },
                           mode, keys...);
              if constexpr (requires { Limit::may_wait; }) {
                return table_.acquire(hold, limit);
              } else {
                return wait_within(limit, [&](steady_time end) { return table_.acquire(hold, wait_until{end}); });
              }
            }};
  }
};

}  // namespace holdfast::detail
