// Those who listen to a registry, and the queue of changes that they have yet to hear of.
#pragma once

#include <exception>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/mutex/recursive_lock.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace holdfast::detail {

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
  // Then, the one change that is queued for it, if any. The queue's mutex guards it.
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
  mutable recursive_lock<>
      running_;  // Held across a call. Only unsubscribe() ever waits for it, which is unsubscribe()'s promise.
  mutable std::unique_ptr<listener_function> function_;
  mutable bool ended_by_caller_ = false;  // Then call() destroys the function; otherwise unsubscribe() does.
  mutable sync::atomic<bool> ended_{false};
  mutable raw_mutex exception_mutex_;
  mutable std::exception_ptr exception_;
};

using listener_ref = counted_ref<listener>;

struct change {
  owned_layers before;
  owned_layers after;
  std::vector<listener_ref> listeners;  // Of those subscribed when it was made: one that merges, or all that do not.
  std::unique_ptr<change> next;
};

using notice_list = std::vector<std::unique_ptr<change>>;

// What one write has to tell.
inline notice_list make_notices(const owned_layers& before, const owned_layers& after,
                                const std::vector<listener_ref>& listeners) {
  notice_list notices;
  change* for_the_others = nullptr;
  for (const listener_ref& each : listeners) {
    change* notice = each->merges ? nullptr : for_the_others;
    if (notice == nullptr) {
      // Not one braced list: GCC 11 leaks an aggregate's earlier members when a later one throws.
      notice = notices.emplace_back(std::make_unique<change>()).get();
      notice->before = before;
      notice->after = after;
    }
    if (!each->merges) for_the_others = notice;
    notice->listeners.push_back(each);
  }
  return notices;
}

// Whoever pushes calls deliver() later, so the queue is empty when its registry ends.
class change_queue {
 public:
  // Called under the registry's write lock, which puts the changes in order. A notice that is merged stays with the
  // caller, and takes the state that it displaced, since values may end with that and must not under a lock.
  void push(notice_list& notices) noexcept {
    const std::lock_guard guard{mutex_};
    for (std::unique_ptr<change>& made : notices) {
      const listener& hearer = *made->listeners.front().get();
      if (hearer.pending != nullptr) {
        std::swap(hearer.pending->after, made->after);
        continue;
      }
      if (hearer.merges) hearer.pending = made.get();
      std::unique_ptr<change>& end = first_ ? last_->next : first_;
      last_ = made.get();
      end = std::move(made);
    }
  }

  // Takes out what is pending for a listener that merges. The caller ends it, under no lock.
  [[nodiscard]] std::unique_ptr<change> withdraw(const listener& ended) noexcept {
    const std::lock_guard guard{mutex_};
    const change* const pending = std::exchange(ended.pending, nullptr);
    if (pending == nullptr) return nullptr;
    change* previous = nullptr;
    for (change* each = first_.get(); each != pending; each = each->next.get()) previous = each;
    if (last_ == pending) last_ = previous;
    std::unique_ptr<change>& link = previous != nullptr ? previous->next : first_;
    return std::exchange(link, std::unique_ptr<change>{std::move(link->next)});
  }

  // Delivers until none is left. If a thread is doing so already, even this one, leaves the rest to it.
  void deliver() noexcept {
    for (bool started = false; const std::unique_ptr<change> next = pop(started); started = true) {
      for (const listener_ref& each : next->listeners) each->call(next->before, next->after);
    }
  }

 private:
  std::unique_ptr<change> pop(bool started) noexcept {
    const std::lock_guard guard{mutex_};
    if (delivering_ && !started) return nullptr;
    delivering_ = first_ != nullptr;
    if (!delivering_) return nullptr;
    std::unique_ptr<change> popped = std::move(first_);
    first_ = std::move(popped->next);
    popped->listeners.front()->pending = nullptr;
    return popped;
  }

  raw_mutex mutex_;
  std::unique_ptr<change> first_;
  change* last_ = nullptr;
  bool delivering_ = false;
};

}  // namespace holdfast::detail
