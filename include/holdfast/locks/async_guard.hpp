// holdfast::async_guard: the keys that a request on an async_keyed_mutex was granted.
//
//   auto guard = co_await nodes.lock(child);
//   while (!co_await guard.extend(parent_of(child))) {}
//   decltype(nodes)::guard member;   // name it as Pool::guard, since its template arguments are internal
#pragma once

#include <concepts>
#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/async/async_claims.hpp>
#include <holdfast/detail/locks/async/request_state.hpp>
#include <holdfast/detail/locks/async/wait_goal.hpp>
#include <holdfast/detail/locks/keys/call_concepts.hpp>
#include <holdfast/locks/async_request.hpp>
#include <system_error>
#include <utility>

namespace holdfast::inline v0_3 {

/// Holds keys of an async_keyed_mutex. It belongs to no thread: it may be moved, held across `co_await`, and destroyed
/// anywhere, but before its pool. Releasing its keys may run the continuations that this lets in. Name its type as
/// `Pool::guard`, since the template arguments are internal.
template <class Table, std::size_t Capacity>
class [[nodiscard("a discarded guard unlocks at once")]] async_guard {
  // After a release, the request carries the guard's keys as well as its own.
  template <std::size_t Arguments>
  using extension = async_request<
      detail::request_state<detail::async_claims<Table, (Capacity == 0 || Arguments < Capacity ? Capacity : Arguments)>,
                            detail::extend_goal<async_guard>>>;
  template <class Predicate>
  using condition = async_request<
      detail::request_state<detail::async_claims<Table, Capacity>, detail::wait_goal<async_guard, Predicate>>>;

 public:
  /// Makes an empty guard, with no keys.
  async_guard() noexcept = default;

  /// @private Only a request calls this.
  template <std::size_t OtherCapacity>
  HOLDFAST_DETAIL_FAST_PATH async_guard(detail::async_access /*tag*/,
                                        detail::async_claims<Table, OtherCapacity>& claims) noexcept {
    if (claims.is_queued()) claims_.take_from(claims);
  }

  /// Takes over the keys, and leaves `other` empty.
  async_guard(async_guard&& other) noexcept { claims_.take_from(other.claims_); }

  /// Takes over the keys of a call with more arguments. It may allocate; if that fails, `other` is unchanged.
  template <std::size_t OtherCapacity>
  async_guard(async_guard<Table, OtherCapacity>&& other) {
    claims_.make_room_for(detail::async_access::claims_of(other));
    claims_.take_from(detail::async_access::claims_of(other));
  }

  /// Releases what this guard holds, and takes over the keys of `other`.
  async_guard& operator=(async_guard&& other) noexcept {
    if (this != &other) {
      detail::ready_list ready;
      claims_.release(ready);
      claims_.take_from(other.claims_);
    }
    return *this;
  }

  /// Releases the keys, if it holds them.
  HOLDFAST_DETAIL_FAST_PATH ~async_guard() = default;

  /// Releases the keys and leaves the guard empty. Raises `std::errc::operation_not_permitted` if it holds none.
  void unlock() {
    if (!owns_lock()) detail::raise(std::errc::operation_not_permitted, "unlock() on a guard that holds nothing");
    claims_.release();
  }

  /// Gives an async_request that adds keys to this guard, which must stay where it is until the request is over. If the
  /// keys can be had without waiting, the result is true. Otherwise it releases the guard's keys, waits for old and new
  /// together, and the result is false: what was read under the guard is then stale. If it is stopped, or fails after
  /// that release, the guard is left empty. Raises `std::errc::operation_not_permitted` if the guard holds nothing.
  template <class... Keys>
    requires detail::keys_of<Table, Keys...>
  extension<sizeof...(Keys)> extend(Keys&&... keys) HOLDFAST_DETAIL_LIFETIME_BOUND {
    detail::extend_goal<async_guard>::require_held(*this);
    return {detail::async_access{}, {this}, claims_.table(), detail::lock_mode::exclusive, keys...};
  }
  HOLDFAST_DETAIL_REFUSE_CALLS(extension<0>, extend, key_fault<Table, Keys...>);

  /// Gives an async_request that ends once `predicate()` is true, and then gives true. Until then it releases the keys,
  /// waits until the pool notifies one of them, and locks them again. The predicate runs with the keys held, on any
  /// thread, and must not block. The guard must stay where it is until the request is over. If the request is stopped
  /// or times out, it gives false and leaves the guard empty. An exception of the predicate goes to the coroutine or
  /// the blocked thread, or counts as one of the callback. Raises `std::errc::operation_not_permitted` if the guard
  /// holds no key.
  template <std::predicate Predicate>
    requires std::move_constructible<Predicate>
  condition<Predicate> wait(Predicate predicate) HOLDFAST_DETAIL_LIFETIME_BOUND {
    detail::wait_goal<async_guard, Predicate>::require_keys(*this);
    return {detail::async_access{}, {this, std::move(predicate)}, claims_.table(), detail::lock_mode::none};
  }

  /// Makes every key of the guard shared, and lets no writer in between. That may run the continuations of readers.
  /// Raises `std::errc::operation_not_permitted` if the guard holds nothing.
  void downgrade() {
    if (!owns_lock()) detail::raise(std::errc::operation_not_permitted, "downgrade() on a guard that holds nothing");
    claims_.downgrade();
  }

  /// Whether it holds keys.
  [[nodiscard]] bool owns_lock() const noexcept { return claims_.is_queued(); }
  /// Whether it holds keys, for `if (auto guard = pool.try_lock(...))`. A temporary guard has no such test,
  /// because it unlocks before the body of the `if` runs.
  explicit operator bool() const& noexcept { return owns_lock(); }
  explicit operator bool() const&& HOLDFAST_DETAIL_REFUSED(
      "a temporary guard unlocks at once: name it, as in if (auto guard = pool.try_lock(key)), or call owns_lock()");

 private:
  friend struct detail::async_access;

  detail::async_claims<Table, Capacity> claims_;
};

}  // namespace holdfast::inline v0_3
