// holdfast::pool_guard: what a call on a striped_mutex or a keyed_mutex returns.
//
//   auto guard = locks.lock(&child);
//   while (!guard.extend(child.parent)) {}   // for a key that is known only under the first
//   decltype(locks)::guard member;           // name it as Pool::guard, since its template arguments are internal
#pragma once

#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/call_concepts.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/guard_state.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <system_error>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

namespace detail {
// Selects the constructors that pools use.
struct from_pool {};
}  // namespace detail

/// Holds keys of one pool for the thread that locked them. Moving, unlocking, extending or destroying it on another
/// thread while it holds them aborts. Guards may be destroyed in any order, and must be destroyed before their pool.
/// Name its type as `Pool::guard`, since the template arguments are internal.
template <class Table, std::size_t Capacity>
class [[nodiscard("a discarded guard unlocks at once")]] pool_guard {
  using claim = typename Table::hold::claim;
  using state = detail::guard_state<typename Table::hold, Capacity, typename Table::pair>;
  using ownership = detail::ownership;

 public:
  /// Makes an empty guard, with no keys.
  HOLDFAST_DETAIL_FAST_PATH pool_guard() noexcept { state_.start_buffer(nullptr); }

  /// @private Only a pool calls this.
  template <class Acquire>
  HOLDFAST_DETAIL_FAST_PATH pool_guard(detail::from_pool /*tag*/, Table& pool, Acquire acquire) : pool_guard() {
    state_.buffer.pool = &pool;
    if (acquire(state_.buffer)) state_.owns = ownership::held;
  }

  /// @private Only a pool calls this.
  template <class Wait, class... Keys>
  HOLDFAST_DETAIL_FAST_PATH pool_guard(detail::from_pool /*tag*/, Table& pool, claim a, claim b, Wait wait,
                                       Keys&... keys) {
    pool.acquire_pair(state_, a, b, wait, keys...);
  }

  /// Takes over the keys, held or not, and leaves `other` empty.
  pool_guard(pool_guard&& other) noexcept : pool_guard() { take_over(other); }

  /// Takes over the keys of a call with more arguments. It may allocate; if that fails, `other` is unchanged.
  template <std::size_t OtherCapacity>
  pool_guard(pool_guard<Table, OtherCapacity>&& other) : pool_guard() {
    state_.buffer.make_room_for(other.buffer());
    take_over(other);
  }

  /// Releases what this guard holds, then takes over from `other`.
  pool_guard& operator=(pool_guard&& other) noexcept {
    if (this != &other) {
      release();
      state_.buffer.clear();
      take_over(other);
    }
    return *this;
  }

  /// Releases the keys, if it holds them.
  HOLDFAST_DETAIL_FAST_PATH ~pool_guard() {
    if constexpr (may_be_pair) {
      if (!HOLDFAST_DETAIL_LIKELY(Table::template release_pair<false>(state_))) destroy_out_of_line();
    } else {
      destroy();
    }
  }

  /// Blocks until it holds the same keys again, and raises what the pool's `lock` would. Raises
  /// `std::errc::operation_not_permitted` if the guard has no keys, and `std::errc::resource_deadlock_would_occur` if
  /// it holds them already.
  void lock() {
    if (owns_lock()) detail::raise(std::errc::resource_deadlock_would_occur, "lock() on a guard that holds its keys");
    if (state_.buffer.pool == nullptr) detail::raise(std::errc::operation_not_permitted, "lock() on an empty guard");
    table().acquire(state_.buffer, detail::wait_forever{});
    state_.owns = ownership::held;
  }

  /// Releases the keys and remembers them for `lock()`. Raises `std::errc::operation_not_permitted` if the guard does
  /// not hold them.
  void unlock() {
    if (!owns_lock()) detail::raise(std::errc::operation_not_permitted, "unlock() on a guard that holds nothing");
    release();
  }

  /// Adds keys to those that the guard holds. If it can have them without waiting, it gives true. Otherwise it releases
  /// its own, takes old and new in one call, and gives false: what was read under the guard is then stale. Either way
  /// it holds them all afterwards.
  ///
  /// While the thread has another guard on the pool, this releases nothing and acts as a nested `lock`, which may
  /// raise. It raises `std::errc::operation_not_permitted` if the guard holds nothing. If a key or a stripe throws, the
  /// guard is unchanged, or else empty if it had already released its keys.
  template <class... Keys>
    requires detail::pool_call<Table, detail::wait_forever, false, Keys...>
  [[nodiscard("false means that the guard's keys were released meanwhile")]] bool extend(Keys&&... keys) {
    if (!owns_lock()) detail::raise(std::errc::operation_not_permitted, "extend() on a guard that holds nothing");
    auto& held = buffer();
    table().require_own(held);
    detail::claim_buffer<typename Table::hold, detail::inline_capacity<claim>(sizeof...(Keys))> added;
    const auto add_if_new = [&](auto& key, detail::lock_mode mode) {
      table().add(added, key, mode);
      if (table().covers(held, added.end()[-1])) added.truncate(added.count - 1);
    };
    detail::for_each_key(add_if_new, detail::lock_mode::exclusive, keys...);
    return added.count == 0 || append_and_acquire(added);
  }
  HOLDFAST_DETAIL_REFUSE_CALLS(bool, extend, pool_fault<Table, detail::wait_forever, false, Keys...>);

  /// Whether the keys are held.
  [[nodiscard]] bool owns_lock() const noexcept { return state_.owns != ownership::none; }
  /// Whether the keys are held, for `if (auto guard = pool.try_lock(...))`. A temporary guard has no such test,
  /// because it unlocks before the body of the `if` runs.
  explicit operator bool() const& noexcept { return owns_lock(); }
  explicit operator bool() const&& HOLDFAST_DETAIL_REFUSED(
      "a temporary guard unlocks at once: name it, as in if (auto guard = pool.try_lock(key)), or call owns_lock()");

 private:
  template <class, std::size_t>
  friend class pool_guard;

  static constexpr bool may_be_pair = requires(state& own) { Table::template release_pair<false>(own); };

  typename state::buffer_type& buffer() noexcept {
    if constexpr (may_be_pair) {
      if (state_.is_pair()) Table::expand_pair(state_);
    }
    return state_.buffer;
  }

  // Only for a guard that keeps its keys in a buffer, and not as a pair: see guard_state.hpp.
  [[nodiscard]] Table& table() const noexcept { return *static_cast<Table*>(state_.buffer.pool); }

  // Afterwards the guard has an empty buffer, even if it held a pair.
  HOLDFAST_DETAIL_FAST_PATH void release() noexcept {
    if (!owns_lock()) return;
    if constexpr (may_be_pair) {
      if (Table::unlock_pair(state_)) return;
    }
    auto& held = buffer();
    table().release(held);
    state_.owns = ownership::none;
  }

  HOLDFAST_DETAIL_FAST_PATH void destroy() noexcept {
    release();
    state_.buffer.~claim_buffer();
  }

  HOLDFAST_DETAIL_SLOW_PATH void destroy_out_of_line() noexcept {
    if (!Table::template release_pair<true>(state_)) destroy();
  }

  template <std::size_t OtherCapacity>
  void take_over(pool_guard<Table, OtherCapacity>& other) noexcept {
    auto& source = other.buffer();
    state_.owns = std::exchange(other.state_.owns, ownership::none);
    if (owns_lock()) other.table().begin_move(source, !source.on_heap());
    state_.buffer.move_claims_from(source);
    if (owns_lock()) table().end_move(source, state_.buffer);
    source.clear();
  }

  bool append_and_acquire(const detail::claim_span<claim>& added) {
    auto& all = state_.buffer;
    const std::size_t old_count = all.count;
    all.reserve(old_count + added.count, [&](claim* copies) { table().relink(all, copies); });
    detail::scope_exit undo{[&] { owns_lock() ? all.truncate(old_count) : all.clear(); }};
    for (claim& each : added) all.emplace(std::move(each));
    const bool held_throughout = table().extend_or_release(all, old_count);
    if (!held_throughout) {
      state_.owns = ownership::none;
      lock();
    }
    undo.cancel();
    return held_throughout;
  }

  // A pool changes this through its own pointers, even when the guard is const.
  mutable state state_;
};

}  // namespace holdfast::inline v0_3
