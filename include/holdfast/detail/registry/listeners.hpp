// Those who listen to a registry. change_queue.hpp holds what they have yet to hear of.
#pragma once

#include <exception>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/mutex/recursive_lock.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <memory>
#include <mutex>
#include <utility>

namespace holdfast::inline v0_3::detail {

// The user's function, behind the snapshots' type. It is destroyed when its subscription ends, so nothing that is
// still queued points at the subscriber's code.
struct listener_function {
  listener_function() = default;
  listener_function(const listener_function&) = delete;
  listener_function& operator=(const listener_function&) = delete;
  virtual ~listener_function() = default;

  // Returns what the user's function threw.
  virtual std::exception_ptr call(const owned_layers& before, const owned_layers& after) noexcept = 0;
};

struct change;

// Shared by the subscription, the registry and queued changes. Only one thread calls it at a time.
class listener : public counted<listener> {
 public:
  listener(std::unique_ptr<listener_function> function, bool its_merges) noexcept
      : merges(its_merges), function_(std::move(function)) {}

  const bool merges;  // Whether it asked for latest_only.
  // For a listener that merges, the one change that is queued for it, or null. The queue's mutex guards it.
  mutable change* pending = nullptr;

  void call(const owned_layers& before, const owned_layers& after) const noexcept {
    std::unique_ptr<listener_function> ended_from_inside;
    std::exception_ptr thrown;
    const std::lock_guard running{running_};
    if (ended_.load(std::memory_order_relaxed)) return;
    thrown = function_->call(before, after);
    if (ended_by_caller_) ended_from_inside = std::move(function_);
    const std::lock_guard guard{exception_mutex_};
    if (!exception_) std::swap(exception_, thrown);
  }

  // Waits for a running call, unless this thread is in it.
  void unsubscribe() const noexcept {
    ended_.store(true, std::memory_order_relaxed);
    if (running_.is_held_by_this_thread()) {
      ended_by_caller_ = true;
      return;
    }
    std::unique_ptr<listener_function> function;
    std::exception_ptr untaken;
    const std::lock_guard running{running_};
    function = std::move(function_);
    untaken = take_exception();
  }

  [[nodiscard]] std::exception_ptr take_exception() const noexcept {
    const std::lock_guard guard{exception_mutex_};
    return std::exchange(exception_, nullptr);
  }

 private:
  // It is held across a call, so that unsubscribe() can wait for that call to end. Nothing else ever waits for it.
  mutable recursive_lock<> running_;
  mutable std::unique_ptr<listener_function> function_;
  mutable bool ended_by_caller_ = false;  // Then call() destroys the function; otherwise unsubscribe() does.
  mutable sync::atomic<bool> ended_{false};
  mutable raw_mutex exception_mutex_;
  mutable std::exception_ptr exception_;
};

using listener_ref = counted_ref<listener>;

}  // namespace holdfast::inline v0_3::detail
