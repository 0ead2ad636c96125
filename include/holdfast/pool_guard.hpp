// holdfast::pool_guard: what a call on a striped_mutex or a keyed_mutex returns.
//
//   auto guard = locks.lock(&a, &b);
//   decltype(locks)::guard member;      // name it as Pool::guard, since its template arguments are internal
#pragma once

#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/pools/claim_buffer.hpp>
#include <holdfast/detail/pools/wait_policy.hpp>
#include <system_error>
#include <utility>

namespace holdfast {

namespace detail {
// Selects the constructors that pools use.
struct from_pool {};
}  // namespace detail

/// Holds keys of one pool for the thread that locked them. Moving, unlocking or ending it on another thread while
/// it holds them aborts. Guards may end in any order, and must end before their pool.
template <class Table, std::size_t Capacity>
class [[nodiscard("a discarded guard unlocks at once")]] pool_guard {
 public:
  /// An empty guard, with no keys.
  pool_guard() noexcept = default;

  template <class Acquire>
  HOLDFAST_DETAIL_FAST_PATH pool_guard(detail::from_pool /*tag*/, Table& pool, Acquire acquire) {
    hold_.pool = &pool;
    owns_ = acquire(hold_);
  }

  /// Takes over the keys, held or not, and leaves `other` empty.
  pool_guard(pool_guard&& other) noexcept { take_over(other); }

  /// The same from a call with more keys. It may allocate; if that fails, `other` is unchanged.
  template <std::size_t OtherCapacity>
  pool_guard(pool_guard<Table, OtherCapacity>&& other) {
    hold_.make_room_for(other.hold_);
    take_over(other);
  }

  /// Releases what this guard holds, then takes over from `other`.
  pool_guard& operator=(pool_guard&& other) noexcept {
    if (this != &other) {
      release();
      hold_.clear();
      take_over(other);
    }
    return *this;
  }

  HOLDFAST_DETAIL_FAST_PATH ~pool_guard() { release(); }

  /// Locks the same keys again, as the pool's `lock` would. Raises if the guard is empty or holds them already.
  void lock() {
    if (hold_.pool == nullptr) detail::raise(std::errc::operation_not_permitted, "lock() on an empty guard");
    if (owns_) detail::raise(std::errc::resource_deadlock_would_occur, "lock() on a guard that holds its keys");
    owns_ = table().acquire(hold_, detail::wait_forever{});
  }

  /// Releases the keys and remembers them for `lock()`. Raises if the guard does not hold them.
  void unlock() {
    if (!owns_) detail::raise(std::errc::operation_not_permitted, "unlock() on a guard that holds nothing");
    release();
    owns_ = false;
  }

  /// Whether the keys are held.
  [[nodiscard]] bool owns_lock() const noexcept { return owns_; }
  /// The same, for `if (auto guard = pool.try_lock(...))`.
  explicit operator bool() const noexcept { return owns_; }

 private:
  template <class, std::size_t>
  friend class pool_guard;

  [[nodiscard]] Table& table() const noexcept { return *static_cast<Table*>(hold_.pool); }

  HOLDFAST_DETAIL_FAST_PATH void release() noexcept {
    if (!Table::release_quickly(hold_) && owns_) table().release(hold_);
  }

  template <std::size_t OtherCapacity>
  void take_over(pool_guard<Table, OtherCapacity>& other) noexcept {
    owns_ = std::exchange(other.owns_, false);
    if (owns_) other.table().begin_move(other.hold_, !other.hold_.on_heap());
    hold_.move_claims_from(other.hold_);
    if (owns_) table().end_move(other.hold_, hold_);
    other.hold_.clear();
  }

  detail::claim_buffer<typename Table::hold, Capacity> hold_;
  bool owns_ = false;
};

}  // namespace holdfast
