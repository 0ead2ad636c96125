// The changes that a registry's listeners have yet to hear of. The registry has no thread, so writers deliver them.
//
// There are two lanes, and one thread at a time delivers from each. One has every change, for the ordinary listeners.
// The other has at most one merged change for each latest_only listener, so a slow one of those holds up no change that
// would queue. A writer that finds a lane taken leaves its change to the thread that has it.
//
// That could keep a thread in a slow latest_only listener for as long as others write. So once it has served its own
// change and the next, it lets the lane go and sleeps briefly. A writer that comes meanwhile takes over. If none does,
// the thread delivers after all, and offers for twice as long the next time, up to the length of the calls that it has
// just made: a writer that came during those will be back by then, unless it is waiting for the next call. No writer
// ever waits for a listener.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/registry/layer_stack.hpp>
#include <holdfast/detail/registry/listeners.hpp>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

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

// Changes, oldest first, and the thread that is delivering one of them.
class change_lane {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool is_taken() const noexcept { return deliverer_ != thread{}; }
  [[nodiscard]] bool is_taken_by_this_thread() const noexcept { return deliverer_ == sync::thread_id(); }
  [[nodiscard]] bool needs_deliverer() const noexcept { return size_ != 0 && !is_taken(); }

  void push(std::unique_ptr<change> added) noexcept {
    std::unique_ptr<change>& end = first_ ? last_->next : first_;
    last_ = added.get();
    end = std::move(added);
    ++size_;
  }

  std::unique_ptr<change> remove(const change* queued) noexcept {
    change* previous = nullptr;
    for (change* each = first_.get(); each != queued; each = each->next.get()) previous = each;
    if (last_ == queued) last_ = previous;
    --size_;
    std::unique_ptr<change>& link = previous != nullptr ? previous->next : first_;
    std::unique_ptr<change> removed = std::move(link);
    link = std::move(removed->next);
    return removed;
  }

  // Calls the listeners of the oldest change, and ends it, with `lock` released.
  void deliver_first(std::unique_lock<raw_mutex>& lock) noexcept {
    std::unique_ptr<change> next = remove(first_.get());
    next->listeners.front()->pending = nullptr;
    deliverer_ = sync::thread_id();
    lock.unlock();
    for (const listener_ref& each : next->listeners) each->call(next->before, next->after);
    next.reset();
    lock.lock();
    deliverer_ = {};
  }

 private:
  using thread = decltype(sync::thread_id());

  std::unique_ptr<change> first_;
  change* last_ = nullptr;
  std::size_t size_ = 0;
  thread deliverer_{};
};

// Whoever pushes calls deliver() later, so the queue is empty when its registry ends.
class change_queue {
 public:
  // Called under the registry's write lock, which puts the changes in order. A notice that is merged stays with the
  // caller, and takes the state that it displaced, since values may end with that and must not under a lock.
  void push(notice_list& notices) noexcept {
    const std::lock_guard guard{mutex_};
    for (std::unique_ptr<change>& made : notices) {
      const listener& recipient = *made->listeners.front().get();
      if (recipient.pending != nullptr) {
        std::swap(recipient.pending->after, made->after);
      } else if (recipient.merges) {
        recipient.pending = made.get();
        merged_.push(std::move(made));
      } else {
        ordinary_.push(std::move(made));
      }
    }
  }

  // Takes out what is pending for a listener that merges. The caller ends it, under no lock.
  [[nodiscard]] std::unique_ptr<change> withdraw(const listener& ended) noexcept {
    const std::lock_guard guard{mutex_};
    const change* const pending = std::exchange(ended.pending, nullptr);
    return pending != nullptr ? merged_.remove(pending) : nullptr;
  }

  // Returns when each lane is empty, or another thread will see to it.
  void deliver() noexcept {
    std::unique_lock lock{mutex_};
    // Calls never nest: a listener's own write is heard after it returns.
    if (ordinary_.is_taken_by_this_thread() || merged_.is_taken_by_this_thread()) return;
    if (merged_.is_taken()) has_other_writers_ = true;
    // A round is one call for each listener that had a change pending when the round began.
    std::size_t left_in_round = merged_.size();
    steady_time round_began = left_in_round != 0 ? sync::now() : steady_time{};
    offer_length offer{0};
    while (ordinary_.needs_deliverer() || merged_.needs_deliverer()) {
      if (ordinary_.needs_deliverer()) {
        ordinary_.deliver_first(lock);
      } else if (left_in_round != 0) {
        --left_in_round;
        end_offers();
        merged_.deliver_first(lock);
      } else {
        if (std::exchange(has_other_writers_, false)) {
          offer = (std::min)(offer, sync::now() - round_began + shortest_offer());
          if (offer.count() != 0 && offer_lane(lock, offer)) return;
          offer = (std::max)(2 * offer, shortest_offer());
        }
        left_in_round = merged_.size();
        round_began = sync::now();
      }
    }
  }

 private:
  using offer_length = steady_time::duration;

  static constexpr offer_length shortest_offer() noexcept { return std::chrono::milliseconds{1}; }

  // Says whether another thread took the lane of merged changes in that time.
  bool offer_lane(std::unique_lock<raw_mutex>& lock, offer_length length) noexcept {
    const std::uint32_t seen = takeovers_.load(std::memory_order_relaxed);
    is_offered_ = true;
    lock.unlock();
    sync::wait(takeovers_, seen, sync::now() + length);
    lock.lock();
    return takeovers_.load(std::memory_order_relaxed) != seen;
  }

  void end_offers() noexcept {
    if (!std::exchange(is_offered_, false)) return;
    takeovers_.fetch_add(1, std::memory_order_relaxed);
    sync::wake_all(&takeovers_);
  }

  raw_mutex mutex_;  // It guards all the rest.
  change_lane ordinary_;
  change_lane merged_;
  bool has_other_writers_ = false;  // Whether one has left a merged change to the lane's thread in this round.
  bool is_offered_ = false;
  wait_word takeovers_{0};
};

}  // namespace holdfast::inline v0_3::detail
