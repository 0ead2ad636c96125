// The waiters of a coroutine, a callback and a blocked thread. The one for Asio is in asio_waiter.hpp.
#pragma once

#include <cstdint>
#include <exception>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/locks/async/request_state.hpp>
#include <holdfast/detail/locks/async/waiter.hpp>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/platform/call_site.hpp>
#include <optional>
#include <utility>

namespace holdfast::inline v0_3::detail {

// A waiter that has taken over a request_state.
template <class State>
class request_waiter : public async_waiter {
 public:
  // Joins the queues, and says whether the request waits. If not, the caller goes on with it. If so, another thread may
  // have resumed it before this returns.
  bool start([[maybe_unused]] ready_list& ready) {
    on_stop_.emplace(state_.stop, stopper{this});
    if constexpr (has_predicate) {
      return state_.goal.start(*this, state_.claims, ready);
    } else {
      return state_.claims.enqueue(*this, request_phase::created);
    }
  }

  typename State::result_type result() { return state_.result(); }

 protected:
  request_waiter(State& state, run_queue_function queue) noexcept
      : async_waiter(queue, has_predicate), state_(std::move(state)) {}

  explicit request_waiter(State& state) noexcept : request_waiter(state, state.claims.table().run_queue_of_thread()) {}

  [[nodiscard]] bool has_keys() const noexcept { return state_.has_keys(); }

 private:
  using stops = stop_traits<typename State::stop_type>;
  static constexpr bool has_predicate = State::goal_type::has_predicate;

  struct stopper {
    void operator()() const noexcept { waiter->stop(); }
    async_waiter* waiter;
  };

  bool test_and_wait_again([[maybe_unused]] ready_list& ready) noexcept final {
    if constexpr (has_predicate) return state_.goal.test_and_wait_again(*this, state_.claims, ready);
    return false;
  }

  void end_callbacks() noexcept final {
    if (!stops::owns_source) on_stop_.reset();
    if constexpr (has_predicate) state_.goal.predicate.reset();
  }

  void release_keys(ready_list& ready) noexcept final {
    if constexpr (has_predicate) state_.goal.withdraw(ready);
    state_.claims.release(ready);
  }

  State state_;
  std::optional<typename stops::template callback<stopper>> on_stop_;
};

// Owns the reference that a new waiter starts with, and keeps the waiter's derived type.
template <class Waiter>
class waiter_ref {
 public:
  waiter_ref() noexcept = default;
  explicit waiter_ref(Waiter* made) noexcept : waiter_(made), reference_(counted_ref<async_waiter>::adopt(made)) {}

  explicit operator bool() const noexcept { return reference_.get() != nullptr; }
  Waiter* operator->() const noexcept { return waiter_; }

 private:
  Waiter* waiter_ = nullptr;
  counted_ref<async_waiter> reference_;
};

// The executor is moved out of the waiter first, to avoid an ownership cycle: it may own the queue that the task goes
// into, and the task owns the waiter.
template <class Post>
void post_once(Post& executor, const async_task& task) {
  Post post(std::move(executor));
  post(async_task{task});
}

// The handle is kept as an address, so that this works with any coroutine type and needs no <coroutine>.
template <class State, class Post>
class coroutine_waiter final : public request_waiter<State> {
 public:
  template <class Handle>
  coroutine_waiter(State& state, Post& executor, Handle coroutine)
      : request_waiter<State>(state),
        post_(std::move(executor)),
        coroutine_(coroutine.address()),
        resume_([](void* address) { Handle::from_address(address).resume(); }) {}

  typename State::result_type result_or_rethrow() {
    if (failure_ != nullptr) std::rethrow_exception(failure_);
    return this->result();
  }

 private:
  void post(const async_task& task) override { post_once(post_, task); }

  void resume(const std::exception_ptr& failure) override {
    failure_ = failure;
    resume_(coroutine_);
  }

  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Post post_;
  void* coroutine_;
  void (*resume_)(void*);
  std::exception_ptr failure_;
};

// It lives in the coroutine's frame, so its destructor is what withdraws the request of a destroyed coroutine.
template <class State, class Post>
class request_awaiter {
 public:
  request_awaiter(State& state, Post& executor) noexcept : state_(state), post_(executor) {}
  request_awaiter(request_awaiter&&) noexcept = default;
  HOLDFAST_DETAIL_FAST_PATH ~request_awaiter() {
    if (waiter_) waiter_->abandon();
  }

  HOLDFAST_DETAIL_FAST_PATH bool await_ready(call_site site = call_site::current()) {
    if (begins_in_suspend) site_ = site;
    ready_list none;
    return !begins_in_suspend && state_.begin(none, site);
  }

  template <class Handle>
  HOLDFAST_DETAIL_SLOW_PATH bool await_suspend(Handle coroutine) {
    ready_list ready;
    if (begins_in_suspend && state_.begin(ready, site_)) return false;
    waiter_ = waiter_ref{new coroutine_waiter<State, Post>{state_, post_, coroutine}};
    return waiter_->start(ready);
  }

  [[nodiscard("name the guard, or test the result of extend")]] HOLDFAST_DETAIL_FAST_PATH typename State::result_type
  await_resume() {
    return waiter_ ? waiter_->result_or_rethrow() : state_.result();
  }

 private:
  // An extend or a wait releases its keys and begins to wait in one call, so that its ready_list is never in the frame.
  static constexpr bool begins_in_suspend = State::goal_type::may_release;

  State& state_;
  Post& post_;
  call_site site_{"", 0};
  waiter_ref<coroutine_waiter<State, Post>> waiter_;
};

// An exception from the callback terminates the program, since there is often no caller for it to go to.
template <class Callback, class Source>
void call_back(Callback& callback, Source& source) noexcept {
  callback(source.result());
}

template <class State, class Post, class Callback>
class callback_waiter final : public request_waiter<State> {
 public:
  callback_waiter(State& state, Post& executor, Callback& callback)
      : request_waiter<State>(state), post_(std::move(executor)), callback_(std::move(callback)) {}

 private:
  void post(const async_task& task) override { post_once(post_, task); }

  void resume(const std::exception_ptr& failure) override {
    // Without its keys the callback must not run: only one that can be stopped has a reason to test its guard.
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only one thread finishes a waiter
    failure != nullptr ? report_failed_post(failure) : call_back(*callback_, *this);
    discard();
  }

  void discard() noexcept override { callback_.reset(); }

  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Post post_;
  std::optional<Callback> callback_;
};

template <class State>
class thread_waiter final : public request_waiter<State> {
 public:
  explicit thread_waiter(State& state) noexcept : request_waiter<State>(state, run_queue_function{nullptr}) {}

  // Says whether it was resumed before the limit passed. The acquire pairs with the release in resume().
  template <wait_limit Limit>
  bool sleep_until_resumed(const Limit& limit) noexcept {
    while (resumed_.load(std::memory_order_acquire) == 0) {
      if (limit.has_passed()) return false;
      limit.sleep({resumed_, 0});
    }
    return true;
  }

 private:
  void post(const async_task& task) override { task(); }

  void resume(const std::exception_ptr& /*failure*/) override {
    resumed_.store(1, std::memory_order_release);
    sync::wake_one(&resumed_);
  }

  wait_word resumed_{0};
};

}  // namespace holdfast::inline v0_3::detail
