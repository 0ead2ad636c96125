// holdfast::async_request: what `lock` on an async_keyed_mutex, and `extend` and `wait` on its guard, return.
//
//   auto guard = co_await accounts.lock(a, b).on(post).until(stop);   // in a coroutine
//   accounts.lock(a, b).then([](auto guard) {});                      // with a callback
//   auto guard = accounts.lock(a, b).wait();                          // on a plain thread
//
// Its template arguments are internal: keep one in `auto`.
#pragma once

#include <concepts>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/async/continuations.hpp>
#include <holdfast/detail/locks/async/request_state.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/platform/call_site.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

/// A request for keys of an async_keyed_mutex. It owns copies of its keys, and does nothing until it is awaited, waited
/// for or given a callback. It takes its place in the queues then. Using it a second time, or after a move, raises
/// `std::errc::operation_not_permitted`.
template <class State, class Post = detail::run_in_place>
class HOLDFAST_DETAIL_WARN_UNUSED
    [[nodiscard("a request locks nothing by itself: co_await it, or call wait() or then()")]] async_request {
 public:
  /// What the request gives. For `lock` it is a guard, which is empty if the request was stopped. For `extend` it is a
  /// `bool` that says whether the keys were held throughout. For a guard's `wait` it says whether the predicate came
  /// true.
  using result_type = typename State::result_type;

  /// @private Only a pool or a guard calls this.
  template <class... Keys>
  HOLDFAST_DETAIL_FAST_PATH async_request(detail::async_access /*tag*/, typename State::goal_type goal,
                                          typename State::claims_type::table_type& pool, detail::lock_mode mode,
                                          Keys&... keys)
      : state_(std::move(goal)) {
    state_.claims.add(pool, mode, keys...);
  }

  /// @private Only `on` calls this.
  async_request(detail::async_access /*tag*/, State& state, Post& post)
      : post_(std::move(post)), state_(std::move(state)) {}

  /// @private Only `until` calls this.
  template <class OtherState>
  async_request(detail::async_access /*tag*/, OtherState& state, Post& post, typename State::stop_type& stop)
      : post_(std::move(post)), state_(state, std::move(stop)) {}

  /// Takes over the keys, executor and stop token of `other`.
  async_request(async_request&& other) = default;  // NOLINT(performance-noexcept-move-constructor): as the executor's

  /// Prints a line to `stderr` if the request was never used, since it has then locked nothing. It is silent after a
  /// move or `discard()`, and while an exception unwinds the stack.
  HOLDFAST_DETAIL_FAST_PATH ~async_request() {
    if (!HOLDFAST_DETAIL_LIKELY(state_.is_used)) detail::report_unused_request();
  }

  /// Gives the request up without using it, so that its destructor is silent. It does nothing to one that was used.
  void discard() noexcept { state_.is_used = true; }

  /// Gives this request with an executor. If the request has to wait, it goes on through `post(task)`, where `task` is
  /// a copyable `void()`. A task that is destroyed unrun releases the keys. If `post` throws, the keys are released,
  /// and a coroutine goes on at once with that exception. A callback is destroyed unrun, after a line on `stderr`.
  template <std::move_constructible Executor>
    requires std::invocable<Executor&, detail::async_task>
  async_request<State, Executor> on(Executor post) {
    state_.require_unused();
    return detail::async_access::make<async_request<State, Executor>>(state_, post);
  }

  /// Gives this request with a stop token. If a stop is requested before the keys are granted, the request leaves the
  /// queues and goes on without them. A stopped `extend` or `wait` gives false and leaves its guard empty. The token is
  /// a `std::stop_token`, or any other that has the members of C++26's `stoppable_token`, whose source must last until
  /// the request goes on.
  template <detail::stoppable_token Token = detail::usual_stop_token>
  async_request<typename State::template with_stop<Token>, Post> until(Token stop) {
    state_.require_unused();
    return {detail::async_access{}, state_, post_, stop};
  }

  /// Awaits the result, and suspends the coroutine only if the keys cannot be had at once. Without an executor, it is
  /// resumed on the thread that released or stopped it, after any continuation that is running there has returned or
  /// suspended. Destroying the suspended coroutine withdraws the request.
  auto operator co_await() noexcept { return detail::request_awaiter<State, Post>{state_, post_}; }

  /// Calls `callback(result)`: inside this call if the keys can be had at once, and otherwise as a coroutine would be
  /// resumed. A callback that throws terminates the program.
  template <std::move_constructible Callback>
    requires std::invocable<Callback&, result_type>
  void then(Callback callback, detail::call_site site = detail::call_site::current()) {
    detail::ready_list ready;
    if (state_.begin(ready, site)) return detail::call_back(callback, state_);
    const detail::waiter_ref waiter{new detail::callback_waiter<State, Post, Callback>{state_, post_, callback}};
    if (!waiter->start(ready)) waiter->resume_once();
  }

  /// Blocks this thread until the keys are granted or the request is stopped. It uses no executor. If it has to
  /// wait inside a continuation, it first runs those that this thread has let in.
  [[nodiscard]] result_type wait(detail::call_site site = detail::call_site::current()) {
    return block(detail::wait_forever{}, site);
  }

  /// As `wait`, but after `timeout` the request is stopped, and so gives an empty guard or false. The time starts once
  /// the continuations that it runs first have returned.
  template <class Rep, class Period>
  [[nodiscard]] result_type wait_for(const std::chrono::duration<Rep, Period>& timeout,
                                     detail::call_site site = detail::call_site::current()) {
    return block(timeout, site);
  }

  /// As `wait`, but at `deadline`, on any clock, the request is stopped, and so gives an empty guard or false.
  template <class Clock, class Duration>
  [[nodiscard]] result_type wait_until(const std::chrono::time_point<Clock, Duration>& deadline,
                                       detail::call_site site = detail::call_site::current()) {
    return block(deadline, site);
  }

 private:
  friend struct detail::async_access;

  template <class Limit>
  result_type block(const Limit& limit, detail::call_site site) {
    if (detail::ready_list ready; state_.begin(ready, site, detail::sync::thread_id())) return state_.result();
    // This thread's pending continuations, and those that an extend has just let in, run before the request is queued.
    // Otherwise one that blocked on the same keys would stand behind a request that only its own thread can end. There
    // are two queues of them if another module built the pool.
    detail::run_queue& pool_queue = state_.claims.table().run_queue_of_thread()();
    pool_queue.run_all();
    detail::sync::per_thread<detail::run_queue>().run_all();
    const detail::waiter_ref waiter{new detail::thread_waiter<State>{state_}};
    if (detail::ready_list ready; !waiter->start(ready)) return waiter->result();
    pool_queue.run_all();  // A guard's wait has only now released its keys.
    {
      // For when the time is up, or the clock has thrown.
      detail::scope_exit give_up{[&] {
        waiter->stop(detail::stop_cause::timeout);
        waiter->sleep_until_resumed(detail::deadline{});
      }};
      const auto sleep = [&](const auto& policy) { return waiter->sleep_until_resumed(policy.limit()); };
      if (detail::with_wait_policy(limit, sleep)) give_up.cancel();
    }
    return waiter->result();
  }

  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Post post_;
  State state_;
};

}  // namespace holdfast::inline v0_3
