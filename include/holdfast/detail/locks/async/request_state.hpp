// What a request consists of, whichever way it is used: its keys, its stop token, and what it gives in the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/async/async_claims.hpp>
#include <holdfast/detail/locks/async/stop_tokens.hpp>
#include <holdfast/detail/platform/call_site.hpp>
#include <system_error>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Guards and requests are friends of this type, which gives the code that makes and runs them their private members.
struct async_access {
  static auto& claims_of(auto& guard) noexcept { return guard.claims_; }
  static auto& state_of(auto& request) noexcept { return request.state_; }

  template <class Type, class... Parts>
  HOLDFAST_DETAIL_FAST_PATH static Type make(Parts&&... parts) {
    return Type(async_access{}, std::forward<Parts>(parts)...);
  }
};

// It cannot abort, because a coroutine that is cancelled before it reaches its co_await drops a request in the same
// way.
HOLDFAST_DETAIL_SLOW_PATH inline void report_unused_request() noexcept {
  if (std::uncaught_exceptions() > 0) return;
  print_failure(
      "a request of an async_keyed_mutex was destroyed unused, so it locked nothing. co_await it, or call wait() or "
      "then(). Call discard() if it is not wanted.");
}

// A goal is the part of a request that differs between lock(), extend() and wait(). It says what to try before waiting,
// what to do if a stop came before that, and how the claims become a result. Claims that are not queued by then were
// stopped, unless `held_throughout` is set.

template <class Guard>
struct lock_goal {
  using result_type = Guard;
  static constexpr bool held_throughout = false;
  static constexpr bool may_release = false;
  static constexpr bool has_predicate = false;

  HOLDFAST_DETAIL_FAST_PATH static bool try_at_once(auto& claims, ready_list& /*ready*/) {
    return claims.try_acquire();
  }
  static void give_up(ready_list& /*ready*/) noexcept {}
  HOLDFAST_DETAIL_FAST_PATH static Guard result(auto& claims) noexcept { return async_access::make<Guard>(claims); }
};

template <class Guard>
struct extend_goal {
  using result_type = bool;
  static constexpr bool may_release = true;
  static constexpr bool has_predicate = false;

  static void require_held(const Guard& extended) {
    if (extended) return;
    detail::raise(std::errc::operation_not_permitted,
                  "extend() on a guard that holds nothing. The guard must hold keys, and stay where it is until the "
                  "request is over.");
  }

  bool try_at_once(auto& claims, ready_list& ready) {
    require_held(*guard);
    held_throughout = async_access::claims_of(*guard).extend_or_release(claims, ready);
    return held_throughout || claims.try_acquire();
  }

  // False with a guard that holds keys would mean that it holds them all, so a stop always leaves the guard empty.
  void give_up(ready_list& ready) const noexcept { async_access::claims_of(*guard).release(ready); }

  bool result(auto& claims) const noexcept {
    if (!claims.is_queued()) return held_throughout;
    async_access::claims_of(*guard).replace_with(claims);
    return false;
  }

  Guard* guard;
  bool held_throughout = false;
};

// Claims is an async_claims, and Goal is one of the two types above or a wait_goal.
template <class Claims, class Goal, class Stop = usual_stop_token>
struct request_state {
  using claims_type = Claims;
  using goal_type = Goal;
  using stop_type = Stop;
  using result_type = typename Goal::result_type;
  template <class Token>
  using with_stop = request_state<Claims, Goal, Token>;

  HOLDFAST_DETAIL_FAST_PATH explicit request_state(Goal its_goal) noexcept : goal(std::move(its_goal)) {}

  template <class OtherStop>
  request_state(request_state<Claims, Goal, OtherStop>& other, Stop token) noexcept
      : goal(std::move(other.goal)), is_used(std::exchange(other.is_used, true)), stop(std::move(token)) {
    claims.take_from(other.claims);
  }

  request_state(request_state&& other) noexcept : request_state(other, std::move(other.stop)) {}

  HOLDFAST_DETAIL_FAST_PATH ~request_state() = default;

  void require_unused() const {
    if (!is_used) return;
    detail::raise(std::errc::operation_not_permitted,
                  "a request of an async_keyed_mutex was used twice, or after it was moved from or discarded. Call "
                  "lock() or extend() again for a new one.");
  }

  // Uses the request up. Says whether the result is there without waiting. An extend that releases its keys adds those
  // that it lets in to `ready`. They should run only once it has joined the queues, or they could keep it out for ever.
  // A thread that is about to block runs them first all the same, for the reason that async_request::block gives.
  HOLDFAST_DETAIL_FAST_PATH bool begin(ready_list& ready, call_site site, std::uintptr_t blocked_thread = 0) {
    require_unused();
    claims.begin_call(site, blocked_thread);
    is_used = true;
    if (stop_traits<Stop>::is_stopped(stop)) {
      goal.give_up(ready);
      return true;
    }
    return goal.try_at_once(claims, ready);
  }

  HOLDFAST_DETAIL_FAST_PATH result_type result() { return goal.result(claims); }

  [[nodiscard]] bool has_keys() const noexcept { return claims.is_queued() || goal.held_throughout; }

  Claims claims;
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Goal goal;
  bool is_used = false;
  Stop stop;
};

}  // namespace holdfast::inline v0_3::detail
