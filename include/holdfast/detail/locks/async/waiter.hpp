// A request that has to wait, and how it goes on afterwards. It is on the heap and reference-counted, because the
// queue, a stop callback, a posted task and the coroutine can each be the last to need it.
//
//   created --> waiting --> granted --------------> finished
//      |           '------> stopping --> stopped ------^
//      '--> granted or stopped, when it turns out not to wait
//
// A request is `waiting` while it stands in its keys' queues. One with a predicate (wait_goal.hpp) is also `waiting`
// while it waits for a notification, and goes round before it is granted. It is `woken` once it has been notified or
// has got its keys, and `testing` while one thread locks the keys again or calls the predicate. A stop can come at any
// point of that. In `testing` the stop only moves to `stopping`, and the testing thread does the rest.
//
//   waiting --> woken --> testing --> waiting, or granted
//
// Each step is one atomic operation on `phase_`, and whoever wins it does the work. The winner of the step out of
// `waiting` inherits the reference that the queue held. The winner of the step to `finished`, which can be taken from
// any phase but `stopping` and `testing`, either resumes the request or discards it. A loser touches nothing else,
// since the pool may be gone.
//
// The steps are acq_rel, so each winner sees what the last one did to the keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/locks/keys/conditions.hpp>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/detail/locks/keys/run_queue.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

enum class request_phase : std::uint32_t { created, waiting, woken, testing, granted, stopping, stopped, finished };

class async_task;

// For what an executor threw, when no coroutine can be given it.
inline void report_failed_post([[maybe_unused]] const std::exception_ptr& failure) noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
  const char* const message = "the executor of a request of an async_keyed_mutex threw: ";
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& thrown) {
    print_failure(message, thrown.what());
  } catch (...) {
    print_failure(message, "something that is no std::exception");
  }
#endif
}

// What a monitor counts of a request that waits. The pool lists its keys.
struct lists_no_keys {
  void operator()(key_sink& /*sink*/) const noexcept {}
};
using monitored_wait = scoped_wait<lists_no_keys>;

enum class stop_cause { request, timeout };

class async_waiter : public counted<async_waiter>, public condition_waiter {
 public:
  async_waiter(const async_waiter&) = delete;
  async_waiter& operator=(const async_waiter&) = delete;
  virtual ~async_waiter() = default;

  [[nodiscard]] bool step(request_phase from, request_phase to, stop_cause cause = stop_cause::request) noexcept {
    std::uint32_t expected = number_of(from);
    if (!phase_.compare_exchange_strong(expected, number_of(to), std::memory_order_acq_rel)) return false;
    // The keys are still in the queues, so the pool and its monitor still exist.
    if (from == request_phase::waiting) end_monitored_wait(cause);
    return true;
  }

  // Gives the queue its reference, or gives false if the request has been stopped. The caller has a reference too.
  [[nodiscard]] bool begin_waiting(request_phase from) noexcept {
    retain();
    if (step(from, request_phase::waiting)) return true;
    release();
    return false;
  }

  [[nodiscard]] bool try_wake() noexcept final {
    return step(request_phase::waiting, has_predicate_ ? request_phase::woken : request_phase::granted);
  }

  // The caller has locked the buckets of all the keys.
  void expect_admissions(std::size_t count) noexcept { keys_awaited_.store(count, std::memory_order_relaxed); }

  // Says whether that was the last. The keys are in several buckets, so this orders their releases before the grant.
  [[nodiscard]] bool count_admission() noexcept { return keys_awaited_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

  void end_monitored_wait(stop_cause cause = stop_cause::request) noexcept {
    if (monitored != nullptr) monitored->has_timed_out = cause == stop_cause::timeout;
    delete std::exchange(monitored, nullptr);
  }

  // Gives the phase that it was in. Unless that is `finished`, the caller must now resume it or clean up after it. It
  // waits out a stop that is taking the keys from the queues, because the caller may go on to destroy the pool, and
  // likewise a predicate, which is brief.
  [[nodiscard]] request_phase finish() noexcept {
    for (;;) {
      const request_phase last = phase();
      if (last == request_phase::stopping) {
        sync::wait(phase_, number_of(last), no_deadline());
      } else if (last == request_phase::testing) {
        sync::yield();
      } else if (step(last, request_phase::finished)) {
        return last;
      }
    }
  }

  [[nodiscard]] bool is_finished() const noexcept { return phase() == request_phase::finished; }

  // Ends the wait without the keys. It does nothing once they are granted.
  void stop(stop_cause cause = stop_cause::request) noexcept {
    request_phase last = request_phase::created;
    while (!step(last, last == request_phase::created ? request_phase::stopped : request_phase::stopping, cause)) {
      last = phase();
      if (last >= request_phase::granted) return;
    }
    if (last == request_phase::created || last == request_phase::testing) return;
    // The destructor of a stop callback blocks while that callback runs, and this one may run many continuations. So it
    // keeps the waiter alive until it has, and no other thread is left waiting in that destructor.
    const auto alive = counted_ref<async_waiter>::share(this);
    ready_list ready;
    if (last == request_phase::waiting) ready.push(*this);  // One that was woken is about to be run anyway.
    complete_stop(ready);
  }

  // Goes on with the request, unless that has been done or it has been abandoned.
  void resume_once() {
    if (finish() == request_phase::finished) return;
    end_callbacks();
    resume(nullptr);
  }

  // Nobody will resume the request, so it gives up its keys or its place in the queues.
  void abandon() noexcept { clean_up_after(finish()); }

  void clean_up_after(request_phase last) noexcept {
    if (last == request_phase::finished) return;
    end_callbacks();
    ready_list ready;
    release_keys(ready);
    discard();
    if (last == request_phase::waiting) release();
  }

  // Tests the predicate again, if there is one, and posts the request to its executor unless it must wait once more.
  // Either way it uses up the reference to the waiter that the queue passed to the ready_list.
  void run() noexcept final;

  monitored_wait* monitored = nullptr;  // It belongs to the winner of the step out of `waiting`.

 protected:
  async_waiter(run_queue_function queue, bool has_predicate) noexcept
      : condition_waiter(queue), has_predicate_(has_predicate) {}

  // For a request with a predicate, in `testing`. Says whether it waits again.
  virtual bool test_and_wait_again(ready_list& ready) noexcept = 0;
  // Ends what the program gave the request for its wait: a predicate, and a place in a stop source.
  virtual void end_callbacks() noexcept = 0;
  virtual void release_keys(ready_list& ready) noexcept = 0;
  // Arranges for `task` to be called. It may throw.
  virtual void post(const async_task& task) = 0;
  // `failure` is what post() threw, if anything. The keys have then been released.
  virtual void resume(const std::exception_ptr& failure) = 0;
  // Destroys whatever would have been resumed.
  virtual void discard() noexcept {}

 private:
  friend class async_task;

  static constexpr std::uint32_t number_of(request_phase phase) noexcept { return static_cast<std::uint32_t>(phase); }
  [[nodiscard]] request_phase phase() const noexcept { return request_phase{phase_.load(std::memory_order_relaxed)}; }

  void complete_stop(ready_list& ready) noexcept {
    release_keys(ready);
    static_cast<void>(step(request_phase::stopping, request_phase::stopped));
    sync::wake_all(&phase_);
  }

  [[nodiscard]] bool waits_again() noexcept {
    if (!has_predicate_ || !step(request_phase::woken, request_phase::testing)) return false;
    ready_list ready;
    if (test_and_wait_again(ready)) return true;
    if (!step(request_phase::testing, request_phase::granted)) complete_stop(ready);
    return false;
  }

  const bool has_predicate_;
  sync::atomic<std::size_t> keys_awaited_{0};
  // It is a number so that a thread can wait on it.
  sync::atomic<std::uint32_t> phase_{number_of(request_phase::created)};
  sync::atomic<std::uint32_t> task_copies_{1};
};

// What an executor is given. Its copies share one reference. If the last is destroyed unrun, the request is abandoned.
class async_task {
 public:
  explicit async_task(async_waiter& waiter) noexcept : waiter_(&waiter) {}
  async_task(const async_task& other) noexcept : waiter_(other.waiter_) {
    if (waiter_ != nullptr) waiter_->task_copies_.fetch_add(1, std::memory_order_relaxed);
  }
  async_task(async_task&& other) noexcept : waiter_(std::exchange(other.waiter_, nullptr)) {}
  async_task& operator=(async_task other) noexcept {
    std::swap(waiter_, other.waiter_);
    return *this;
  }
  ~async_task() {
    // The order makes every other copy's use of the waiter come before the release of its reference.
    if (waiter_ == nullptr || waiter_->task_copies_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    if (!waiter_->is_finished()) waiter_->abandon();
    waiter_->release();
  }

  void operator()() const {
    if (waiter_ != nullptr) waiter_->resume_once();
  }

 private:
  async_waiter* waiter_;
};

inline void async_waiter::run() noexcept {
  if (waits_again()) return release();
  const async_task task{*this};
  if (is_finished()) return;  // Its executor may be gone too.
#if HOLDFAST_DETAIL_EXCEPTIONS
  std::exception_ptr failure;
  try {
    return post(task);
  } catch (...) {
    failure = std::current_exception();
  }
  if (finish() == request_phase::finished) return report_failed_post(failure);
  end_callbacks();
  ready_list ready;
  release_keys(ready);
  resume(failure);
#else
  post(task);
#endif
}

// The executor of a request that was given none.
struct run_in_place {
  void operator()(const async_task& task) const noexcept { task(); }
};

}  // namespace holdfast::inline v0_3::detail
