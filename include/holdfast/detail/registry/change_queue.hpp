// The changes that a registry's listeners have yet to hear of. The registry has no thread, so writers deliver them.
//
// A lane is a list of listeners and a bounded queue of changes. A write that finds the queue full merges into the last
// change, by giving it a later `after`. So no writer waits for room, and each change starts where the one before it
// ended. Ordinary listeners have a lane of 1,024 changes. Those that asked for latest_only have a lane of one, where a
// slow call holds up no change that would queue.
//
// One thread at a time delivers from a lane, and other writers leave their changes to it. So that it is not kept there
// for ever, it offers its place once it has delivered for a millisecond while other writers arrived: it lets the lanes
// go, and pauses for as long as those calls took. A writer that arrives during the pause takes over. If none does, the
// thread goes on. Writers that wait for their listener's call before they write again never arrive during a pause, and
// nothing but a thread of the registry's own could relieve the deliverer of those.
//
// No change is left behind, because a thread returns only if each lane is empty or taken, or a later writer has come.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/registry/listeners.hpp>
#include <mutex>
#include <utility>

namespace holdfast::inline v0_3::detail {

// The model checker (platform/sync.hpp) has a small bound, so that a few writes fill the queue.
#if defined(HOLDFAST_DETAIL_SYNC_HEADER)
constexpr std::size_t most_queued_changes = 2;
#else
constexpr std::size_t most_queued_changes = 1024;
#endif

// The queue's mutex guards all of it. Listeners also come and go under the registry's write lock.
class change_lane {
 public:
  explicit change_lane(std::size_t bound) noexcept : bound_(bound) {}
  change_lane(const change_lane&) = delete;
  change_lane& operator=(const change_lane&) = delete;

  // No change is queued now, since whoever pushes one keeps the registry's state alive until deliver() has returned.
  ~change_lane() {
    while (oldest_ != nullptr) std::exchange(oldest_, oldest_->newer_)->release();
  }

  [[nodiscard]] bool has_listeners() const noexcept { return oldest_ != nullptr; }
  [[nodiscard]] bool is_taken_by_this_thread() const noexcept { return deliverer_ == sync::thread_id(); }
  [[nodiscard]] bool needs_deliverer() const noexcept { return size_ != 0 && deliverer_ == 0; }

  void add(const listener& added) noexcept {
    added.retain();
    added.first_write_ = writes_ + 1;
    added.older_ = std::exchange(newest_, &added);
    (added.older_ != nullptr ? added.older_->newer_ : oldest_) = &added;
  }

  // The caller has a reference to the listener. It must let go of the result under no lock.
  [[nodiscard]] change_ref remove(const listener& removed) noexcept {
    if (next_to_call_ == &removed) next_to_call_ = removed.newer_;
    (removed.older_ != nullptr ? removed.older_->newer_ : oldest_) = removed.newer_;
    (removed.newer_ != nullptr ? removed.newer_->older_ : newest_) = removed.older_;
    change_ref unheard = std::move(removed.first_change_);
    removed.release();
    return unheard;
  }

  // Says whether the change was merged into the last one. `made->after` then has the layers that it replaced, so that
  // the caller can release them, and destroy their values, outside the lock.
  bool push(const change_ref& made) noexcept {
    ++writes_;
    // A listener may have subscribed between two writes that merge. Its first call must still start where it did.
    for (const listener* each = newest_; each != nullptr && each->first_write_ == writes_; each = each->older_)
      each->first_change_ = made;
    const bool is_full = size_ == bound_;
    if (is_full) {
      std::swap(last_->after, made->after);
    } else {
      (size_++ != 0 ? last_->next : first_) = made;
      last_ = made.get();
    }
    last_->last_write = writes_;
    return is_full;
  }

  // Tells the oldest change to those who subscribed before its last write. Calls and releases run with `lock` let go.
  void deliver_first(std::unique_lock<raw_mutex>& lock) noexcept {
    change_ref told = std::exchange(first_, std::move(first_->next));
    --size_;
    deliverer_ = sync::thread_id();
    for (next_to_call_ = oldest_; next_to_call_ != nullptr && next_to_call_->first_write_ <= told->last_write;) {
      listener_ref called = listener_ref::share(std::exchange(next_to_call_, next_to_call_->newer_));
      change_ref first = std::move(called->first_change_);
      lock.unlock();
      called->call((first.get() != nullptr ? first : told)->before, told->after);
      first = {};
      called = {};
      lock.lock();
    }
    lock.unlock();
    told = {};
    lock.lock();
    deliverer_ = 0;
  }

 private:
  // The listeners, in the order in which they subscribed. The lane has a reference to each.
  const listener* oldest_ = nullptr;
  const listener* newest_ = nullptr;
  const listener* next_to_call_ = nullptr;

  change_ref first_;
  const change* last_ = nullptr;  // Valid unless the queue is empty.
  std::size_t size_ = 0;
  std::size_t bound_;
  std::uint64_t writes_ = 0;
  std::uintptr_t deliverer_ = 0;
};

// What one write has to tell each lane. It is null for a lane with no listener.
struct notice {
  [[nodiscard]] bool empty() const noexcept { return ordinary.get() == nullptr && latest_only.get() == nullptr; }

  change_ref ordinary;
  change_ref latest_only;
};

// All but deliver() is called under the registry's write lock, which puts writes and subscriptions in one order.
class change_queue {
 public:
  void add(const listener& added) noexcept {
    const std::lock_guard guard{mutex_};
    lane_of(added).add(added);
  }

  [[nodiscard]] change_ref remove(const listener& removed) noexcept {
    const std::lock_guard guard{mutex_};
    return lane_of(removed).remove(removed);
  }

  // Allocates what push() needs, for a write that takes the place of the layer `current` with that of `after`.
  [[nodiscard]] notice prepare(const layer& current, const owned_layers& after) const {
    const auto change_for = [&](const change_lane& lane) {
      if (!lane.has_listeners()) return change_ref{};
      return change_ref::adopt(new change{after.with_own(layer_ref::share(&current)), after});
    };
    notice made;
    made.ordinary = change_for(ordinary_);
    made.latest_only = change_for(latest_only_);
    return made;
  }

  // Says whether this was the first write to merge for ordinary listeners. The caller must end `made` under no lock,
  // and then call deliver().
  bool push(const notice& made) noexcept {
    const std::lock_guard guard{mutex_};
    if (made.latest_only.get() != nullptr) latest_only_.push(made.latest_only);
    return made.ordinary.get() != nullptr && ordinary_.push(made.ordinary) && !std::exchange(has_merged_, true);
  }

  // Returns when each lane is empty, or another thread will see to it.
  void deliver() noexcept {
    std::unique_lock lock{mutex_};
    // Calls never nest: a listener's own write is heard after it returns.
    if (ordinary_.is_taken_by_this_thread() || latest_only_.is_taken_by_this_thread()) return;
    std::uint32_t seen = arrivals_.fetch_add(1, std::memory_order_relaxed) + 1;
    if (std::exchange(is_offered_, false)) sync::wake_all(&arrivals_);
    steady_time turn_began{};
    while (ordinary_.needs_deliverer() || latest_only_.needs_deliverer()) {
      const std::uint32_t arrived = arrivals_.load(std::memory_order_relaxed);
      const steady_time time = sync::now();
      if (arrived == seen) turn_began = time;
      if (time - turn_began < std::chrono::milliseconds{1}) {
        (ordinary_.needs_deliverer() ? ordinary_ : latest_only_).deliver_first(lock);
        continue;
      }
      seen = arrived;
      is_offered_ = true;
      lock.unlock();
      // A signal ends a sleep early, and must not shorten the offer.
      const steady_time offer_ends = time + (time - turn_began);
      while (arrivals_.load(std::memory_order_relaxed) == seen && sync::now() < offer_ends) {
        sync::wait(arrivals_, seen, offer_ends);
      }
      lock.lock();
      if (arrivals_.load(std::memory_order_relaxed) != seen) return;
    }
  }

 private:
  change_lane& lane_of(const listener& member) noexcept { return member.is_latest_only ? latest_only_ : ordinary_; }

  raw_mutex mutex_;  // It guards all the rest.
  change_lane ordinary_{most_queued_changes};
  change_lane latest_only_{1};
  wait_word arrivals_{0};  // Counts the writers that have come to deliver. A thread that offers its place sleeps on it.
  bool is_offered_ = false;
  bool has_merged_ = false;
};

}  // namespace holdfast::inline v0_3::detail
