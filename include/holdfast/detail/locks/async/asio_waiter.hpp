// A request as an asynchronous operation of Asio. The argument `Asio` is a type that names the parts of standalone Asio
// or of Boost.Asio, so this file includes neither.
//
// A waiting request is known only to its pool. If its io_context were destroyed, the next release would post to a
// context that is gone. So each context gets a service, which lists such requests and abandons them when it shuts down.
#pragma once

#include <exception>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/async/continuations.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <list>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

// The unfinished requests of one context. The list is reference-counted, because a releasing thread may reach it after
// the service.
class asio_waiters : public counted<asio_waiters> {
 public:
  using place = std::list<async_waiter*>::iterator;

  // Gives nothing once the context has shut down.
  std::optional<place> add(async_waiter& waiter) const {
    std::list<async_waiter*> node{&waiter};
    const auto added = node.begin();
    const std::lock_guard guard{mutex_};
    if (has_shut_down_) return std::nullopt;
    waiters_.splice(waiters_.begin(), node);
    return added;
  }

  void remove(place removed) const noexcept {
    std::list<async_waiter*> node;
    const std::lock_guard guard{mutex_};
    node.splice(node.begin(), waiters_, removed);
  }

  // Calls `post` unless the waiter has been abandoned. The context cannot finish shutting down meanwhile.
  template <class Post>
  void post_unless_finished(const async_waiter& waiter, Post post) const {
    const std::lock_guard guard{mutex_};
    if (!waiter.is_finished()) post();
  }

  // Abandons every waiter, the newest first, because withdrawing the newest seldom grants another request. A waiter
  // leaves the list once its handler is destroyed.
  void shut_down() const noexcept {
    std::unique_lock guard{mutex_};
    has_shut_down_ = true;
    while (!waiters_.empty()) {
      async_waiter& waiter = *waiters_.front();
      auto alive = counted_ref<async_waiter>::share(&waiter);
      const request_phase last = waiter.finish();
      guard.unlock();
      last != request_phase::finished ? waiter.clean_up_after(last) : sync::yield();
      alive = {};
      guard.lock();
    }
  }

 private:
  mutable raw_mutex mutex_;
  mutable std::list<async_waiter*> waiters_;
  mutable bool has_shut_down_ = false;
};

template <class Asio>
class asio_service final : public Asio::execution_context::service {
 public:
  // Each module has its own id, and so its own service in a context, which does no harm.
  HOLDFAST_DETAIL_MODULE_LOCAL static inline typename Asio::execution_context::id id;

  explicit asio_service(typename Asio::execution_context& owner) : Asio::execution_context::service(owner) {}

  const counted_ref<asio_waiters> waiters = counted_ref<asio_waiters>::adopt(new asio_waiters);

 private:
  void shutdown() override { waiters->shut_down(); }
};

template <class Asio, class State, class Handler>
class asio_waiter final : public request_waiter<State> {
 public:
  // Even a request that needs no wait gets a waiter, which keeps the guard in one place until the handler runs.
  static void initiate(State& state, Handler handler) {
    const run_queue_function queue = state.claims.table().run_queue_of_thread();
    ready_list ready;
    const bool has_result = state.begin(ready);
    const waiter_ref self{new asio_waiter{state, queue, handler}};
    if (has_result) {
      static_cast<void>(self->step(request_phase::created, request_phase::granted));
    } else if (self->begin_waiting()) {
      return;
    }
    self->retain();
    self->run();
  }

 private:
  using executor = typename Asio::template executor_of<Handler>::type;

  struct completion {
    explicit completion(Handler& its_handler)
        : work(Asio::template executor_of<Handler>::get(its_handler)), handler(std::move(its_handler)) {}

    typename Asio::template work_guard<executor> work;
    Handler handler;
  };

  asio_waiter(State& state, run_queue_function queue, Handler& handler)
      : request_waiter<State>(state, queue), completion_(std::in_place, handler) {}

  // NOLINTBEGIN(bugprone-unchecked-optional-access): only the one thread that finishes it resets the completion

  // Says whether the request waits, or has been dropped because its context is shutting down.
  bool begin_waiting() {
    if (auto* const context = Asio::context_of(completion_->work.get_executor())) {
      waiters_ = Asio::template use_service<asio_service<Asio>>(*context).waiters;
      place_ = waiters_->add(*this);
      if (!place_) return true;
    }
    scope_exit abandon_on_failure{[this] { this->abandon(); }};
    if (auto slot = Asio::template slot_of<Handler>::get(completion_->handler); slot.is_connected()) {
      // This handler is left in the slot after completion, where it does nothing. Clearing the slot would be wrong,
      // because by then it may serve another operation.
      slot.assign([this, alive = counted_ref<async_waiter>::share(this)](typename Asio::cancellation_type type) {
        if ((type & honoured_cancellations()) != Asio::cancellation_type::none) this->stop();
      });
    }
    const bool waits = this->start();
    abandon_on_failure.cancel();
    return waits;
  }

  // A total cancellation promises that nothing has changed, but an extend that waits has released its keys.
  static auto honoured_cancellations() noexcept {
    using type = typename Asio::cancellation_type;
    return std::is_same_v<typename State::result_type, bool> ? type::terminal | type::partial : type::all;
  }

  void post(const async_task& task) override {
    // The executor is copied, because the task may run and destroy the original before the post returns.
    const auto post_task = [&] { Asio::post(executor{completion_->work.get_executor()}, async_task{task}); };
    waiters_.get() != nullptr ? waiters_->post_unless_finished(*this, post_task) : post_task();
  }

  // Asio's post fails only for lack of memory.
  void resume(const std::exception_ptr& failure) override {
    leave_list();
    completion finished{std::move(*completion_)};
    completion_.reset();
    const bool succeeded = this->has_keys();
    std::move(finished.handler)(succeeded            ? typename Asio::error_code{}
                                : failure != nullptr ? Asio::no_memory()
                                                     : Asio::aborted(),
                                this->result());
  }

  // NOLINTEND(bugprone-unchecked-optional-access)

  void discard() noexcept override {
    completion_.reset();
    leave_list();
  }

  void leave_list() noexcept {
    if (place_) waiters_->remove(*place_);
    place_.reset();
  }

  std::optional<completion> completion_;
  counted_ref<asio_waiters> waiters_;  // Null for a request that needed no wait, or has no context.
  std::optional<asio_waiters::place> place_;
};

template <class Asio, class Token, class State>
auto initiate_asio_lock(State& state, std::remove_reference_t<Token>& token) {
  state.require_unused();
  // Asio moves arguments and results several times, and each move of keys that lie inside a guard takes the pool's
  // mutex.
  state.claims.move_to_heap();
  const auto initiation = []<class Handler>(Handler&& handler, State&& its_state) {
    asio_waiter<Asio, State, std::decay_t<Handler>>::initiate(its_state, std::forward<Handler>(handler));
  };
  return Asio::template initiate<Token, void(typename Asio::error_code, typename State::result_type)>(initiation, token,
                                                                                                      std::move(state));
}

}  // namespace holdfast::inline v0_3::detail
