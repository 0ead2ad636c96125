// holdfast::boost_asio_lock: a request of an async_keyed_mutex as an asynchronous operation of Boost.Asio, which it
// includes.
//
//   auto guard = co_await holdfast::boost_asio_lock(accounts.lock(a, b), boost::asio::use_awaitable);
#pragma once

#include <holdfast/async_keyed_mutex.hpp>
#include <holdfast/detail/locks/async/asio_waiter.hpp>
#include <utility>

// Some releases of Asio use std::exchange without including <utility>, so these come last.
#include <boost/asio/associated_allocator.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/execution/context.hpp>
#include <boost/asio/execution_context.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/query.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/system_executor.hpp>

namespace holdfast::inline v0_3 {

namespace detail {
// The parts of the library that asio_waiter.hpp uses.
struct boost_asio {
  using error_code = ::boost::system::error_code;
  using execution_context = ::boost::asio::execution_context;
  using cancellation_type = ::boost::asio::cancellation_type;
  using system_executor = ::boost::asio::system_executor;
  using timer = ::boost::asio::steady_timer;
  template <class Handler, class Fallback>
  using executor_of = ::boost::asio::associated_executor<Handler, Fallback>;
  template <class Handler>
  using allocator_of = ::boost::asio::associated_allocator<Handler>;
  template <class Handler>
  using slot_of = ::boost::asio::associated_cancellation_slot<Handler>;
  template <class Executor>
  using work_guard = ::boost::asio::executor_work_guard<Executor>;

  static error_code aborted() noexcept { return ::boost::asio::error::operation_aborted; }
  static error_code no_memory() noexcept { return ::boost::asio::error::no_memory; }
  static error_code timed_out() noexcept { return ::boost::asio::error::timed_out; }

  template <class Executor>
  static constexpr bool can_post =
      requires(const Executor& executor, async_task task) { ::boost::asio::post(executor, task); };
  static void post(const auto& executor, auto function) { ::boost::asio::post(executor, std::move(function)); }
  static auto bind(const auto& executor, auto function) {
    return ::boost::asio::bind_executor(executor, std::move(function));
  }

  // It is null for an executor that belongs to no context, such as that of use_future.
  template <class Executor>
  static execution_context* context_of(const Executor& executor) {
    if constexpr (::boost::asio::can_query<const Executor&, ::boost::asio::execution::context_t>::value) {
      return &::boost::asio::query(executor, ::boost::asio::execution::context);
    } else if constexpr (requires { executor.context(); }) {
      return &executor.context();
    } else {
      return nullptr;
    }
  }

  template <class Service>
  static Service& use_service(execution_context& context) {
    return ::boost::asio::use_service<Service>(context);
  }

  template <class Token, class Signature>
  static auto initiate(auto initiation, auto& token, auto&& state) {
    return ::boost::asio::async_initiate<Token, Signature>(std::move(initiation), token,
                                                           std::forward<decltype(state)>(state));
  }
};
}  // namespace detail

/// Starts `request`, with any completion token. The signature is `void(error_code, guard)` for a `lock`, and
/// `void(error_code, bool)` for an `extend` or a `wait`. It completes on the handler's executor, never inside this
/// call, and counts as outstanding work until then. A cancellation or a stop gives `operation_aborted`. If the
/// executor's context is destroyed first, the request is withdrawn and the handler destroyed. The request must not have
/// an executor of its own.
template <class State, class Token>
auto boost_asio_lock(async_request<State> request, Token&& token,
                     detail::call_site site = detail::call_site::current()) {
  return detail::initiate_asio_lock<detail::boost_asio, Token>(detail::async_access::state_of(request),
                                                               detail::no_timeout{}, token, site);
}

/// The same, but a request that has waited for `timeout` is stopped, and gives `timed_out`.
template <class State, class Rep, class Period, class Token>
auto boost_asio_lock(async_request<State> request, const std::chrono::duration<Rep, Period>& timeout, Token&& token,
                     detail::call_site site = detail::call_site::current()) {
  return detail::initiate_asio_lock<detail::boost_asio, Token>(detail::async_access::state_of(request),
                                                               detail::asio_timeout(timeout), token, site);
}

}  // namespace holdfast::inline v0_3
