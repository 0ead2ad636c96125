// The threads that sleep for the keys of one bucket: a queue for each key. All of it is under the bucket's lock.
//
// A release wakes only the first waiter of a queue, and a waiter that leaves wakes the next if that may get in. So a
// queue is ordered such that, when its first waiter cannot have the key, no other needs to try:
//
//   1. Readers whose thread holds a key that another thread waits for. Only a writer that holds the key keeps them out.
//   2. A reader that wants to upgrade. Every other writer waits for it.
//   3. All others, oldest call first. A reader here may wait behind a writer while other readers hold the key.
//
// The exception is a waiter that gives way to a reservation. It wakes the next one that need not (key_request.hpp).
//
// A running thread may take a free key ahead of the queue, until the first waiter is starving. That is when it has
// slept for 1 ms at the front, or when it wakes, has waited for 1 ms in all, and finds the key taken again. Time spent
// further back does not count by itself, or in a long queue every release would hand the key to a sleeping thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <holdfast/detail/locks/keyed/key_node.hpp>
#include <holdfast/detail/locks/keys/digital_tree.hpp>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/fairness.hpp>
#include <holdfast/detail/platform/sync.hpp>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// It lives on the stack of the waiting thread.
class key_waiter {
 public:
  key_waiter(const key_node& node, key_call& waiting_call) noexcept
      : wanted(node), call(waiting_call), hash(node.hash) {}

  [[nodiscard]] bool is_queued() const noexcept { return next_ != nullptr; }

  [[nodiscard]] key_waiter* behind() const noexcept { return next_->is_first_ ? nullptr : next_; }

  // For the first waiter: whether a younger call must leave the key to it.
  [[nodiscard]] bool is_preferred() const noexcept {
    if (gives_way_) return false;
    if (is_woken()) return is_starving_ && sync::now() < preference_end();
    return is_starving_ || sync::now() - first_since_ >= starvation_threshold();
  }

  // A woken thread may be suspended before it runs, so its preference lapses.
  [[nodiscard]] steady_time preference_end() const noexcept {
    return is_woken() ? woken_at_ + preference_lifetime() : no_deadline();
  }

  // Gives the word that the system must be asked to wake, or null. The waiter may be gone by then, which is harmless.
  [[nodiscard]] const wait_word* signal() noexcept {
    if (is_woken()) return nullptr;
    woken_at_ = sync::now();
    if (woken_at_ - first_since_ >= starvation_threshold()) is_starving_ = true;
    if (is_first_ && woken_at_ > held_since_)
      call.longest_hold = (std::max)(call.longest_hold, woken_at_ - held_since_);
    return (word_.fetch_or(signalled, std::memory_order_relaxed) & asleep) != 0 ? &word_ : nullptr;
  }

  // Called after a failed attempt. `gives_way` means that the key was free, and is reserved for an older call. Gives
  // whether the key will be kept for this waiter, in which case it is worth a spin.
  bool prepare_to_sleep(bool gives_way) noexcept {
    const steady_time time = sync::now();
    // While this thread was suspended, any number of holds may have begun and ended.
    const bool has_lapsed = time >= preference_end();
    held_since_ = gives_way ? no_deadline() : has_lapsed ? time : (std::min)(held_since_, time);
    word_.store(0, std::memory_order_relaxed);
    woken_at_ = no_deadline();
    gives_way_ = gives_way;
    if (is_first_ && time - call.since >= starvation_threshold()) is_starving_ = true;
    return is_first_ && is_starving_ && !gives_way;
  }

  // The only call that is made without the bucket's lock. The word orders nothing, since that lock is taken next.
  template <wait_limit Limit>
  void sleep(const Limit& limit, steady_time until, bool spin_first) noexcept {
    const auto is_signalled = [this] { return (word_.load(std::memory_order_relaxed) & signalled) != 0; };
    if (spin_first && spin_closely(is_signalled, preferred_spin)) return;
    if ((word_.fetch_or(asleep, std::memory_order_relaxed) & signalled) == 0)
      limit.sleep({word_, asleep, until, stop_unit});
  }

  const key_node& wanted;
  key_call& call;
  bool upgrades = false;  // Its thread holds the key already, in shared mode.

  // The first waiters of a bucket's queues form a digital_tree.
  std::uint64_t hash;
  key_waiter* children[2] = {};

 private:
  friend class key_queues;

  enum : std::uint32_t { signalled = 1, asleep = 2, stop_unit = 4 };

  [[nodiscard]] bool is_woken() const noexcept { return woken_at_ != no_deadline(); }
  [[nodiscard]] int rank() const noexcept {
    return wanted.mode == lock_mode::shared && call.is_awaited ? 1 : upgrades ? 2 : 3;
  }
  [[nodiscard]] bool comes_before(const key_waiter& other) const noexcept {
    return rank() != other.rank() ? rank() < other.rank() : is_older(call, wanted, other.call, other.wanted);
  }

  // A queue is a ring, so the first waiter's `previous_` is the last.
  key_waiter* next_ = nullptr;
  key_waiter* previous_ = nullptr;
  bool is_first_ = false;
  bool is_starving_ = false;
  bool gives_way_ = false;
  steady_time first_since_{};
  steady_time woken_at_ = no_deadline();
  // Since when the key has been held against the first waiter. That one has preference after 1 ms, so the holds that
  // keep it out any longer began before then.
  steady_time held_since_ = no_deadline();
  wait_word word_{0};
};

class key_queues {
 public:
  [[nodiscard]] bool empty() const noexcept { return firsts_.empty(); }

  // Looks among the first waiters of the queues whose keys have this hash.
  template <class Matches>
  key_waiter* find_first(std::uint64_t hash, Matches matches) {
    return firsts_.find(hash, matches);
  }

  // `first` is the first waiter for the same key, or null.
  void insert(key_waiter& waiter, key_waiter* first) noexcept {
    if (first == nullptr) {
      waiter.next_ = waiter.previous_ = &waiter;
      firsts_.insert(waiter);
      return make_first(waiter);
    }
    const bool goes_first = waiter.comes_before(*first);
    key_waiter* previous = first->previous_;
    while (!goes_first && waiter.comes_before(*previous)) previous = previous->previous_;
    waiter.previous_ = previous;
    waiter.next_ = previous->next_;
    previous->next_ = waiter.next_->previous_ = &waiter;
    if (goes_first) pass_front(*first, waiter);
  }

  void erase(key_waiter& waiter) noexcept {
    key_waiter* const next = waiter.next_;
    waiter.previous_->next_ = next;
    next->previous_ = waiter.previous_;
    waiter.next_ = nullptr;
    if (waiter.is_first_) next == &waiter ? firsts_.erase(waiter) : pass_front(waiter, *next);
  }

 private:
  static void make_first(key_waiter& waiter) noexcept {
    waiter.is_first_ = true;
    waiter.first_since_ = waiter.held_since_ = sync::now();
  }

  void pass_front(key_waiter& from, key_waiter& to) noexcept {
    firsts_.replace(from, to);
    from.is_first_ = false;
    // Otherwise each waiter would keep a free key reserved for the whole time again.
    to.call.gives_way_since = from.call.gives_way_since;
    make_first(to);
  }

  digital_tree<key_waiter, bucket_bits> firsts_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
