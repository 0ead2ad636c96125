// Runs the waiters that a release or a notification lets go on, after the pool's internal locks are unlocked, and
// without growing the stack.
//
// A continuation usually releases its keys, which lets in the next, and so on along the whole queue. So each thread has
// a trampoline: while it runs one continuation, it only queues those that become ready, and the outermost call runs
// them.
#pragma once

#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

class run_queue;

// Gives this thread's queue in the module that built the pool, so that all users of a pool mean the same one.
using run_queue_function = module_function<run_queue& (*)() noexcept>;

class runnable {
 public:
  virtual void run() noexcept = 0;

 protected:
  // The queue is null for a blocked thread. That is never deferred, because the continuation that is running may be
  // waiting for the thread.
  explicit runnable(run_queue_function queue) noexcept : queue_(queue) {}
  ~runnable() = default;

 private:
  friend class runnable_list;
  friend class ready_list;

  runnable* next_ = nullptr;
  run_queue_function queue_;
};

// First in, first out.
class runnable_list {
 public:
  void push(runnable& added) noexcept {
    added.next_ = nullptr;
    (first_ == nullptr ? first_ : last_->next_) = &added;
    last_ = &added;
  }

 protected:
  runnable* pop() noexcept { return first_ != nullptr ? std::exchange(first_, first_->next_) : nullptr; }

  runnable* first_ = nullptr;

 private:
  runnable* last_ = nullptr;
};

class run_queue : public runnable_list {
 public:
  void run_unless_running() noexcept {
    if (!is_running_) run_all();
  }

  // A thread that is about to block calls this even inside a continuation, since those queued here hold keys.
  void run_all() noexcept {
    const bool was_running = std::exchange(is_running_, true);
    while (runnable* const next = pop()) next->run();
    is_running_ = was_running;
  }

 private:
  bool is_running_ = false;
};

// Collects requests under the pool's internal locks, and runs them when it is destroyed. Declare it before anything
// that a continuation must find finished, since a continuation may destroy the pool and the guard that let it in.
class ready_list : public runnable_list {
 public:
  ready_list() noexcept = default;
  ready_list(const ready_list&) = delete;
  ready_list& operator=(const ready_list&) = delete;
  HOLDFAST_DETAIL_FAST_PATH ~ready_list() {
    if (first_ != nullptr) run();
  }

 private:
  HOLDFAST_DETAIL_SLOW_PATH void run() noexcept {
    run_queue* queue = nullptr;
    while (runnable* const next = pop())
      next->queue_.is(nullptr) ? next->run() : (queue = &next->queue_())->push(*next);
    if (queue != nullptr) queue->run_unless_running();
  }
};

}  // namespace holdfast::inline v0_3::detail
