// holdfast::pool_guard: what a call on a striped_mutex or a keyed_mutex returns.
//
//   auto guard = locks.lock(&child);
//   while (!guard.extend(child.parent)) {}   // for a key that is known only under the first
//   guard.wait([&] { return child.is_ready; });   // until locks.notify_one(&child)
//   decltype(locks)::guard member;           // name it as Pool::guard, since its template arguments are internal
#pragma once

#include <concepts>
#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/call_concepts.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/held_guards.hpp>
#include <holdfast/detail/locks/keys/sleeping_thread.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/mutex/stop_limit.hpp>
#include <holdfast/detail/platform/stop_token.hpp>
#include <system_error>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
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

 public:
  /// Makes an empty guard, with no keys.
  HOLDFAST_DETAIL_FAST_PATH pool_guard() noexcept : keys_() {}

  /// @private Only a pool calls this.
  template <class Acquire>
  HOLDFAST_DETAIL_FAST_PATH pool_guard(detail::from_pool /*tag*/, Table& pool, Acquire acquire) : keys_() {
    keys_.pool = &pool;
    acquire(keys_);
  }

  /// Takes over the keys, held or not, and leaves `other` empty.
  HOLDFAST_DETAIL_FAST_PATH pool_guard(pool_guard&& other) noexcept : keys_() { take_over(other); }

  /// Takes over the keys of a call with more arguments. It may allocate; if that fails, `other` is unchanged.
  template <std::size_t OtherCapacity>
  pool_guard(pool_guard<Table, OtherCapacity>&& other) : keys_() {
    keys_.make_room_for(other.keys_);
    take_over(other);
  }

  /// Releases what this guard holds, then takes over from `other`.
  HOLDFAST_DETAIL_FAST_PATH pool_guard& operator=(pool_guard&& other) noexcept {
    if (this != &other) {
      if (keys_.pool != nullptr) clear();
      take_over(other);
    }
    return *this;
  }

  /// Releases the keys, if it holds them.
  HOLDFAST_DETAIL_FAST_PATH ~pool_guard() {
    if (HOLDFAST_DETAIL_LIKELY(owns_lock())) table().release(keys_);
  }

  /// Blocks until it holds the same keys again, and raises what the pool's `lock` would. Raises
  /// `std::errc::operation_not_permitted` if the guard has no keys, and `std::errc::resource_deadlock_would_occur` if
  /// it holds them already.
  void lock() {
    if (owns_lock()) detail::raise(std::errc::resource_deadlock_would_occur, "lock() on a guard that holds its keys");
    if (keys_.pool == nullptr) detail::raise(std::errc::operation_not_permitted, "lock() on an empty guard");
    Table::reset(keys_);
    table().acquire(keys_, detail::wait_forever{});
  }

  /// Releases the keys and remembers them for `lock()`. Raises `std::errc::operation_not_permitted` if the guard does
  /// not hold them.
  void unlock() {
    if (!owns_lock()) detail::raise(std::errc::operation_not_permitted, "unlock() on a guard that holds nothing");
    table().release(keys_);
    keys_.disown();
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
    keys_.require_own();
    detail::claim_buffer<typename Table::hold, detail::inline_capacity<claim>(sizeof...(Keys))> added;
    const auto add_if_new = [&](auto& key, detail::lock_mode mode) {
      table().add(added, key, mode);
      if (table().covers(keys_, added.end()[-1])) added.truncate(added.count - 1);
    };
    detail::for_each_key(add_if_new, detail::lock_mode::exclusive, keys...);
    return added.count == 0 || append_and_acquire(added);
  }
  HOLDFAST_DETAIL_REFUSE_CALLS(bool, extend, pool_fault<Table, detail::wait_forever, false, Keys...>);

  /// Returns once `predicate()` is true, which it calls with the keys held. Until then it releases the keys, sleeps
  /// until the pool notifies one of them, and locks them again. Whoever changes what it reads must hold one of the
  /// keys exclusively. Raises `errc::nested_lock` if the thread has another guard on the pool or this one is from
  /// `lock_all`, and `std::errc::operation_not_permitted` if it holds no key. If locking again raises, the guard is
  /// left unlocked.
  template <std::predicate Predicate>
  void wait(Predicate predicate) {
    wait_within(detail::wait_forever{}, predicate);
  }

  /// As `wait`, but it sleeps for `timeout` at most. It gives `predicate()`, and holds the keys either way.
  template <class Rep, class Period, std::predicate Predicate>
  [[nodiscard]] bool wait_for(const std::chrono::duration<Rep, Period>& timeout, Predicate predicate) {
    return wait_within(timeout, predicate);
  }

  /// As `wait`, but it sleeps until `deadline` at most, on any clock. It gives `predicate()`, and holds the keys either
  /// way.
  template <class Clock, class Duration, std::predicate Predicate>
  [[nodiscard]] bool wait_until(const std::chrono::time_point<Clock, Duration>& deadline, Predicate predicate) {
    return wait_within(deadline, predicate);
  }

#if HOLDFAST_DETAIL_STOP_TOKEN
  /// As `wait`, but a stop request ends the sleep too. It gives `predicate()`, and holds the keys either way.
  template <std::predicate Predicate>
  [[nodiscard]] bool wait_until(const std::stop_token& stop, Predicate predicate) {
    return wait_within(detail::stop_limit{stop}, predicate);
  }
#endif

  /// Makes every key of the guard shared, and lets no writer in between. A stripe stays exclusive while another guard
  /// of the thread needs that. Raises `std::errc::operation_not_permitted` if the guard holds nothing, or is from
  /// `lock_all`.
  template <class Pool = Table>
    requires Pool::can_downgrade
  void downgrade() {
    if (!owns_lock()) detail::raise(std::errc::operation_not_permitted, "downgrade() on a guard that holds nothing");
    keys_.require_own();
    table().downgrade(keys_);
  }
  template <class Pool = Table>
    requires(!Pool::can_downgrade)
  void downgrade(...) const HOLDFAST_DETAIL_REFUSED(
      "the pool's mutex type cannot downgrade: use holdfast::striped_shared_mutex, or give it unlock_and_lock_shared");

  /// Whether the keys are held.
  [[nodiscard]] bool owns_lock() const noexcept { return keys_.thread != 0; }
  /// Whether the keys are held, for `if (auto guard = pool.try_lock(...))`. A temporary guard has no such test,
  /// because it unlocks before the body of the `if` runs.
  explicit operator bool() const& noexcept { return owns_lock(); }
  explicit operator bool() const&& HOLDFAST_DETAIL_REFUSED(
      "a temporary guard unlocks at once: name it, as in if (auto guard = pool.try_lock(key)), or call owns_lock()");

 private:
  template <class, std::size_t>
  friend class pool_guard;

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH Table& table() const noexcept { return *static_cast<Table*>(keys_.pool); }

  template <class Limit, class Predicate>
  bool wait_within(const Limit& limit, Predicate& predicate) {
    if (!owns_lock() || keys_.count == 0) detail::raise_wait_without_keys();
    keys_.require_own();
    table().require_only_guard(keys_);
    if (predicate()) return true;
    detail::condition_entries entries;
    return detail::with_wait_policy(limit, [&](const auto& policy) {
      while (!policy.limit().has_passed()) {
        detail::ready_list ready;
        detail::scope_exit pass_on{[&] { entries.pass_on(ready); }};
        detail::sleeping_thread self;
        entries.join(table(), keys_, self);
        unlock();
        self.sleep(policy.limit());
        entries.leave();
        lock();
        if (predicate()) return pass_on.cancel(), true;
      }
      return false;
    });
  }

  void clear() noexcept {
    if (owns_lock()) table().release(keys_);
    keys_.clear();
  }

  template <std::size_t OtherCapacity>
  HOLDFAST_DETAIL_FAST_PATH void take_over(pool_guard<Table, OtherCapacity>& other) noexcept {
    const bool is_held = other.owns_lock();
    if (is_held) other.keys_.require_own();
    if (is_held) other.table().begin_move(other.keys_, !other.keys_.on_heap());
    keys_.move_claims_from(other.keys_);
    if (is_held) table().end_move(other.keys_, keys_);
    other.keys_.clear();
  }

  bool append_and_acquire(const detail::claim_span<claim>& added) {
    const std::size_t old_count = keys_.count;
    keys_.reserve(old_count + added.count, [&](claim* copies) { table().relink(keys_, copies); });
    detail::scope_exit undo{[&] { owns_lock() ? keys_.truncate(old_count) : keys_.clear(); }};
    for (claim& each : added) keys_.emplace(std::move(each));
    const bool held_throughout = table().extend_or_release(keys_, old_count);
    if (!held_throughout) lock();
    undo.cancel();
    return held_throughout;
  }

  // The thread's other guards and a pool's other threads change this, even when the guard is const.
  mutable detail::claim_buffer<typename Table::hold, Capacity> keys_;
};

}  // namespace holdfast::inline v0_3
HOLDFAST_DETAIL_END_FALSE_WARNINGS
