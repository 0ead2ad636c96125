// The goal (request_state.hpp) of `wait` on an async guard. Its waiter goes round: it waits in the lists of its keys
// until it is notified, then in their queues until it has them, and then it tests the predicate.
//
// Those steps run on whichever thread let it go on, in the phase `testing` (waiter.hpp). Only the end of the wait goes
// through the request's executor.
#pragma once

#include <exception>
#include <holdfast/detail/locks/async/request_state.hpp>
#include <holdfast/detail/locks/async/waiter.hpp>
#include <holdfast/detail/locks/keys/conditions.hpp>
#include <optional>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class Guard, class Predicate>
struct wait_goal {
  using result_type = bool;
  static constexpr bool may_release = true;
  static constexpr bool has_predicate = true;

  static void require_keys(const Guard& waiting) {
    if (!waiting || async_access::claims_of(waiting).is_empty()) raise_wait_without_keys();
  }

  bool try_at_once(auto& /*claims*/, ready_list& /*ready*/) {
    require_keys(*guard);
    return held_throughout = is_true();
  }

  void give_up(ready_list& ready) const noexcept { async_access::claims_of(*guard).release(ready); }

  // This and the next say whether the request waits. If it does, another thread may have it already.
  bool start(async_waiter& waiter, auto& claims, ready_list& ready) {
    claims.take_from(async_access::claims_of(*guard));
    return await_notification(waiter, claims, request_phase::created, ready);
  }

  bool test_and_wait_again(async_waiter& waiter, auto& claims, ready_list& ready) noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
    try {
      return lock_and_test(waiter, claims, ready);
    } catch (...) {
      failure = std::current_exception();
    }
    withdraw(ready);
    claims.release(ready);
    return false;
#else
    return lock_and_test(waiter, claims, ready);
#endif
  }

  // For a request that ends without success, and so passes its notification on.
  void withdraw(ready_list& ready) noexcept {
    entries.leave();
    entries.pass_on(ready);
  }

  bool result(auto& claims) const {
    if (failure != nullptr) std::rethrow_exception(failure);
    if (!claims.is_queued()) return held_throughout;
    async_access::claims_of(*guard).replace_with(claims);
    return true;
  }

  Guard* guard;
  std::optional<Predicate> predicate;  // It ends with the request, since a cancellation slot may keep the waiter.
  bool held_throughout = false;
  condition_entries entries{};
  std::exception_ptr failure{};

 private:
  bool is_true() { return predicate.has_value() && (*predicate)(); }

  bool lock_and_test(async_waiter& waiter, auto& claims, ready_list& ready) {
    if (!claims.is_queued()) {
      entries.leave();
      if (claims.enqueue(waiter, request_phase::testing)) return true;
    }
    if (!claims.is_queued() || is_true()) return false;
    entries.pass_on(ready);
    return await_notification(waiter, claims, request_phase::testing, ready);
  }

  // The waiter can be woken from the moment that another request can have its keys, and no earlier.
  bool await_notification(async_waiter& waiter, auto& claims, request_phase from, ready_list& ready) {
    entries.join(claims.table(), claims.keys(), waiter);
    const auto begin_waiting = [&] {
      // The claims came with the note of the guard's own request, and left the wait's in the guard.
      if (from == request_phase::created) claims.swap_notes(async_access::claims_of(*guard));
      return waiter.begin_waiting(from);
    };
    if (claims.release_and_then(ready, begin_waiting)) return true;
    entries.leave();
    return false;
  }
};

}  // namespace holdfast::inline v0_3::detail
