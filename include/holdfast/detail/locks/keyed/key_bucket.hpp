// One bucket of a keyed pool: who holds its keys and who waits for them. All of it lives in guards and on waiters'
// stacks, so nothing is kept for an idle key. Nothing here compares keys; it goes by hash.
//
// A bucket is a thin lock. While it has at most one holder and nothing else, one word is its whole state, and a key is
// taken or released by one compare-and-swap. Anything else locks the bucket's mutex and inflates it.
//
//   word_   empty              Nothing is held, reserved or awaited.
//           a node's address   That holder alone. No other thread may read the node without inflating.
//           inflated           The trees have the state. Only a thread that has the mutex changes this value.
//
// The buckets of a monitored pool have another number for empty. So the inlined fast path for taking a key fails on
// them, and a pool without a monitor never has to ask whether it has one.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <holdfast/detail/locks/keyed/key_node.hpp>
#include <holdfast/detail/locks/keyed/key_queue.hpp>
#include <holdfast/detail/locks/keys/digital_tree.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

class alignas(cache_line) key_bucket {
  using node_tree = digital_tree<key_node, bucket_bits>;

 public:
  enum : unsigned char { unmonitored_empty = 0, inflated = 1, monitored_empty = 2 };

  key_bucket() = default;
  // A template, so that it need not be a constant expression with the model checker's atomics.
  constexpr key_bucket(std::same_as<unsigned char> auto empty) noexcept : word_(empty), empty_(empty) {}

  // The acquire pairs with the last holder's release, and the release shows the node to a thread that inflates.
  HOLDFAST_DETAIL_FAST_PATH bool try_hold_alone(key_node& node, std::uintptr_t empty) noexcept {
    node.status = node_status::held;
    std::uintptr_t seen = empty;
    if (HOLDFAST_DETAIL_LIKELY(word_.compare_exchange_strong(seen, address_of(&node), std::memory_order_acq_rel)))
      return true;
    node.status = node_status::absent;
    return false;
  }

  // The slow path uses this form. It reads the word first, to spare a contended cache line a write that would fail.
  bool try_hold_if_empty(key_node& node) noexcept {
    return node.status == node_status::absent && looks_empty() && try_hold_alone(node, empty_);
  }

  // The acquire pairs with the release in unlock(), so that a thread which read the node has finished with it.
  HOLDFAST_DETAIL_FAST_PATH void release(key_node& node, std::uintptr_t empty) noexcept {
    std::uintptr_t seen = address_of(&node);
    if (HOLDFAST_DETAIL_LIKELY(word_.compare_exchange_strong(seen, empty, std::memory_order_acq_rel))) {
      node.status = node_status::absent;
    } else {
      release_inflated(node);
    }
  }

  // The answer may be stale, but true does prove that the calling thread has no node in this bucket.
  [[nodiscard]] bool looks_empty() const noexcept { return word_.load(std::memory_order_relaxed) == empty_; }

  void lock() noexcept {
    mutex_.lock();
    if (is_inflated_) return;
    is_inflated_ = true;
    const std::uintptr_t only = word_.exchange(inflated, std::memory_order_acquire);
    if (only != empty_) holders.insert(*reinterpret_cast<key_node*>(only));
  }

  // The system call comes last, so that the thread which it wakes does not find the bucket locked.
  void unlock() noexcept {
    const wait_word* const sleeper = std::exchange(to_wake_, nullptr);
    if (queues.empty() && reservations.empty() && !holders.has_several()) {
      is_inflated_ = false;
      word_.store(holders.empty() ? empty_ : address_of(holders.root()), std::memory_order_release);
      holders.clear();
    }
    mutex_.unlock();
    if (sleeper != nullptr) sync::wake_one(sleeper);
  }

  // Everything below needs the lock.

  void set_status(key_node& node, node_status status) noexcept {
    node_tree* const from = tree_for(node.status);
    node_tree* const to = tree_for(status);
    if (from != to && from != nullptr) from->erase(node);
    if (from != to && to != nullptr) to->insert(node);
    node.status = status;
    if (from != nullptr && to != &holders) wake_first_waiters(node.hash);
  }

  // Waiters may have taken a moving node for their own key, so they try again.
  void replace(key_node& node, key_node& successor) noexcept {
    successor.status = node_status::held;
    holders.replace(node, successor);
    if (node.status == node_status::moving) wake_first_waiters(node.hash);
  }

  // A waiter that got the key leaves the waking to its own release, unless the next one can share the key with it. One
  // that is no longer first passes its wake on too, since it may have been woken before another went ahead of it.
  void dequeue(key_waiter& waiter) noexcept {
    key_waiter* const next = waiter.behind();
    queues.erase(waiter);
    if (next == nullptr) return;
    // Otherwise each waiter would keep a free key reserved for another 20 ms.
    next->call.gives_way_until = (std::min)(next->call.gives_way_until, waiter.call.gives_way_until);
    if (waiter.wanted.status != node_status::held || !waiter.wanted.excludes(next->wanted)) wake(*next);
  }

  void wake(key_waiter& waiter) noexcept {
    const wait_word* const sleeper = waiter.signal();
    if (sleeper == nullptr) return;
    if (to_wake_ != nullptr) sync::wake_one(to_wake_);
    to_wake_ = sleeper;
  }

  node_tree holders;
  node_tree reservations;  // They are apart so that a release does not slow down with their number.
  key_queues queues;

 private:
  static std::uintptr_t address_of(const key_node* node) noexcept { return reinterpret_cast<std::uintptr_t>(node); }

  node_tree* tree_for(node_status status) noexcept {
    return status == node_status::absent ? nullptr : status == node_status::reserved ? &reservations : &holders;
  }

  HOLDFAST_DETAIL_SLOW_PATH void release_inflated(key_node& node) noexcept {
    lock();
    // The key has been in use, so the time that it stood free for a reservation starts again.
    queues.find_first(node.hash, [](key_waiter& first) {
      first.call.gives_way_until = no_deadline();
      return false;
    });
    set_status(node, node_status::absent);
    unlock();
  }

  // A release must not throw, so it cannot compare keys. If two keys have one hash, a waiter is woken for nothing.
  void wake_first_waiters(std::uint64_t hash) noexcept {
    queues.find_first(hash, [this](key_waiter& first) {
      wake(first);
      return false;
    });
  }

  sync::atomic<std::uintptr_t> word_{unmonitored_empty};
  stripe_mutex mutex_;
  unsigned char empty_ = unmonitored_empty;
  bool is_inflated_ = false;
  const wait_word* to_wake_ = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
