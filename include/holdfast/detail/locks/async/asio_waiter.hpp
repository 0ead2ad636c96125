// A request as an asynchronous operation of Asio. The argument `Asio` is a type that names the parts of standalone Asio
// or of Boost.Asio, so this file includes neither.
//
// A waiting request is known only to its pool. If its io_context were destroyed, the next release would post to a
// context that is gone. So each context gets a service, which lists such requests and abandons them when it shuts down.
// Neither that service nor Asio's for timers can be removed, and each has the code of the module which made it. So a
// module that has waited is kept loaded.
#pragma once

#include <atomic>
#include <exception>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/async/continuations.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/mutex/wait_within.hpp>
#include <holdfast/detail/platform/call_site.hpp>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <list>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

// The requests of one context that have not been posted to it. The list is reference-counted, because a releasing
// thread may reach it after the service.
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

  // Calls `post` unless the waiter has been abandoned. The context cannot finish shutting down meanwhile. The waiter
  // leaves the list, since its handler must now last until the context drops the task, whose memory may be the
  // handler's.
  template <class Post>
  void post_unless_finished(const async_waiter& waiter, std::optional<place>& its_place, Post post) const {
    const std::lock_guard guard{mutex_};
    if (waiter.is_finished()) return;
    if (its_place) waiters_.erase(*its_place);
    its_place.reset();
    post();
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

HOLDFAST_DETAIL_MODULE_LOCAL inline void keep_this_module_loaded() noexcept {
  static std::atomic<bool> is_kept{false};
  if (!is_kept.load(std::memory_order_relaxed) && !is_kept.exchange(true)) os::keep_module_loaded(&is_kept);
}

// A function that Asio stores with a handler's allocator.
template <class Function, class Allocator>
struct allocated_with : Function {
  using allocator_type = Allocator;
  [[nodiscard]] Allocator get_allocator() const noexcept { return allocator; }

  Allocator allocator;
};

// Where a handler runs. One that names no executor runs on the system's.
template <class Asio, class Handler>
struct handler_traits {
  using association = typename Asio::template executor_of<Handler, typename Asio::system_executor>;
  using executor = typename association::type;
  using allocator = typename Asio::template allocator_of<Handler>::type;

  static executor executor_of(const Handler& handler) { return association::get(handler, {}); }
  static allocator allocator_of(const Handler& handler) { return Asio::template allocator_of<Handler>::get(handler); }

  // Some executors, such as that of any_completion_handler, cannot promise not to run the function inside this call.
  template <class Function>
  static void post(const executor& target, const allocator& memory, Function function) {
    allocated_with<Function, allocator> posted{std::move(function), memory};
    if constexpr (Asio::template can_post<executor>) {
      Asio::post(target, std::move(posted));
    } else {
      Asio::post(typename Asio::system_executor{}, Asio::bind(target, std::move(posted)));
    }
  }
};

struct no_timeout {};

// Timeout is no_timeout, or a duration of the steady clock.
template <class Asio, class State, class Handler, class Timeout>
class asio_waiter final : public request_waiter<State> {
  using traits = handler_traits<Asio, Handler>;
  using executor = typename traits::executor;

 public:
  static void initiate(State& state, Handler handler, Timeout timeout, call_site site) {
    const run_queue_function queue = state.claims.table().run_queue_of_thread();
    ready_list ready;
    if (state.begin(ready, site)) return post_result(state, handler);
    const waiter_ref self{new asio_waiter{state, queue, handler}};
    if (self->join_queues(timeout, ready)) return;
    self->retain();
    self->run();
  }

 private:
  static constexpr bool is_timed = !std::is_same_v<Timeout, no_timeout>;

  struct completion {
    explicit completion(Handler& its_handler)
        : work(traits::executor_of(its_handler)), handler(std::move(its_handler)) {}

    typename Asio::template work_guard<executor> work;
    Handler handler;
  };

  // A context that drops this must end the handler then and there. The posting thread may still have its own copy of
  // the task, and could drop that only after the context is gone. The list's mutex orders `is_posted_` before a
  // shutdown.
  class posted_task {
   public:
    posted_task(async_task task, asio_waiter& waiter) noexcept : task_(std::move(task)), waiter_(&waiter) {}
    posted_task(posted_task&& other) noexcept
        : task_(std::move(other.task_)), waiter_(std::exchange(other.waiter_, nullptr)) {}
    ~posted_task() {
      if (waiter_ != nullptr && waiter_->is_posted_.load(std::memory_order_relaxed)) waiter_->abandon();
    }

    void operator()() const { task_(); }

   private:
    async_task task_;
    asio_waiter* waiter_;
  };

  asio_waiter(State& state, run_queue_function queue, Handler& handler)
      : request_waiter<State>(state, queue), completion_(std::in_place, handler) {}

  // A request that needs no wait needs no waiter either.
  static void post_result(State& state, Handler& handler) {
    const executor target = traits::executor_of(handler);
    const typename traits::allocator memory = traits::allocator_of(handler);
    traits::post(target, memory, [done = std::move(state), next = std::move(handler)]() mutable {
      const auto outcome = done.has_keys() ? typename Asio::error_code{} : Asio::aborted();
      std::move(next)(outcome, done.result());
    });
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): only the one thread that finishes it resets the completion

  // Says whether the request waits, or has been dropped because its context is shutting down.
  bool join_queues([[maybe_unused]] Timeout timeout, ready_list& ready) {
    keep_this_module_loaded();
    const executor target = completion_->work.get_executor();
    if (auto* const context = Asio::context_of(target)) {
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
    if constexpr (is_timed) start_timer(target, timeout);
    const bool waits = this->start(ready);
    abandon_on_failure.cancel();
    return waits;
  }

  void start_timer(const executor& target, Timeout timeout) {
    if constexpr (std::is_constructible_v<typename Asio::timer::executor_type, const executor&>) {
      timer_.emplace(target, timeout);
    } else {
      timer_.emplace(typename Asio::system_executor{}, timeout);
    }
    timer_->async_wait([this, alive = counted_ref<async_waiter>::share(this)](typename Asio::error_code cancelled) {
      if (cancelled) return;
      has_timed_out_.store(true, std::memory_order_relaxed);  // The steps of the stop order it before the handler.
      this->stop(stop_cause::timeout);
    });
  }

  // A total cancellation promises that nothing has changed, but an extend or a wait has released its keys.
  static auto honoured_cancellations() noexcept {
    using type = typename Asio::cancellation_type;
    return std::is_same_v<typename State::result_type, bool> ? type::terminal | type::partial : type::all;
  }

  void post(const async_task& task) override {
    // The executor and the allocator are copied, because the task may destroy the originals before the post returns.
    const auto post_task = [&] {
      traits::post(executor{completion_->work.get_executor()}, traits::allocator_of(completion_->handler),
                   posted_task{task, *this});
      is_posted_.store(true, std::memory_order_relaxed);
    };
    waiters_.get() != nullptr ? waiters_->post_unless_finished(*this, place_, post_task) : post_task();
  }

  // Asio's post fails only for lack of memory.
  void resume(const std::exception_ptr& failure) override {
    completion finished{std::move(*completion_)};
    discard();
    const auto outcome = this->has_keys()                                 ? typename Asio::error_code{}
                         : failure != nullptr                             ? Asio::no_memory()
                         : has_timed_out_.load(std::memory_order_relaxed) ? Asio::timed_out()
                                                                          : Asio::aborted();
    std::move(finished.handler)(outcome, this->result());
  }

  // NOLINTEND(bugprone-unchecked-optional-access)

  void discard() noexcept override {
    timer_.reset();
    completion_.reset();
    if (place_) waiters_->remove(*place_);
    place_.reset();
  }

  std::optional<completion> completion_;
  counted_ref<asio_waiters> waiters_;  // Null if the executor has no context.
  std::optional<asio_waiters::place> place_;
  std::optional<std::conditional_t<is_timed, typename Asio::timer, no_timeout>> timer_;
  sync::atomic<bool> has_timed_out_{false};
  sync::atomic<bool> is_posted_{false};
};

// Tokens such as cancel_after ask it for an executor, to run their timers on. A pool has none of its own.
template <class Asio, class Timeout>
struct asio_initiation {
  using executor_type = typename Asio::system_executor;
  [[nodiscard]] executor_type get_executor() const noexcept { return {}; }

  template <class Handler, class State>
  void operator()(Handler&& handler, State state) const {
    asio_waiter<Asio, State, std::decay_t<Handler>, Timeout>::initiate(state, std::forward<Handler>(handler), timeout,
                                                                       site);
  }

  Timeout timeout;
  call_site site;
};

// The limit is a hundred years, so that adding the time to a clock cannot overflow.
template <class Rep, class Period>
std::chrono::nanoseconds asio_timeout(const std::chrono::duration<Rep, Period>& timeout) noexcept {
  return clamped(timeout, std::chrono::hours{876'000});
}

template <class Asio, class Token, class State, class Timeout>
auto initiate_asio_lock(State& state, Timeout timeout, std::remove_reference_t<Token>& token, call_site site) {
  state.require_unused();
  // Asio moves arguments and results several times, and each move of keys that lie inside a guard locks their buckets.
  state.claims.move_to_heap();
  return Asio::template initiate<Token, void(typename Asio::error_code, typename State::result_type)>(
      asio_initiation<Asio, Timeout>{timeout, site}, token, std::move(state));
}

}  // namespace holdfast::inline v0_3::detail
