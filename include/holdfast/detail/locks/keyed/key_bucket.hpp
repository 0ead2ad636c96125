// One bucket of a keyed pool: who holds its keys and who waits for them. All of it lives in guards and on waiters'
// stacks, so nothing is kept for an idle key. Nothing here compares keys; it goes by hash.
//
// A bucket is a thin lock. While it has at most one holder and nothing else, one word is its whole state, and a key is
// taken or released by one compare-and-swap. Anything else locks the bucket's mutex and inflates it.
//
//   word_   empty              Nothing is held, reserved or awaited.
//           a node's address   That holder alone. No other thread may read the node without inflating.
//           inflated           The trees have the state. Only a thread that has the mutex changes this value.
#pragma once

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
  // The acquire pairs with the last holder's release, and the release shows the node to a thread that inflates.
  HOLDFAST_DETAIL_FAST_PATH bool try_hold_alone(key_node& node) noexcept {
    node.status = node_status::held;
    std::uintptr_t seen = empty;
    if (HOLDFAST_DETAIL_LIKELY(word_.compare_exchange_strong(seen, address_of(&node), std::memory_order_acq_rel)))
      return true;
    node.status = node_status::absent;
    return false;
  }

  // The slow path uses this form. It reads the word first, to spare a contended cache line a write that would fail.
  bool try_hold_if_empty(key_node& node) noexcept {
    return node.status == node_status::absent && looks_empty() && try_hold_alone(node);
  }

  // The acquire pairs with the release in unlock(), so that a thread which read the node has finished with it.
  HOLDFAST_DETAIL_FAST_PATH void release(key_node& node) noexcept {
    std::uintptr_t seen = address_of(&node);
    if (HOLDFAST_DETAIL_LIKELY(word_.compare_exchange_strong(seen, empty, std::memory_order_acq_rel))) {
      node.status = node_status::absent;
    } else {
      release_inflated(node);
    }
  }

  // Puts a copy in the place of a held node, if that is alone in the bucket. The orders are those of the two above.
  bool try_replace_alone(key_node& node, key_node& successor) noexcept {
    successor.status = node_status::held;
    std::uintptr_t seen = address_of(&node);
    return word_.compare_exchange_strong(seen, address_of(&successor), std::memory_order_acq_rel);
  }

  // The answer may be stale, but true does prove that the calling thread has no node in this bucket.
  [[nodiscard]] bool looks_empty() const noexcept { return word_.load(std::memory_order_relaxed) == empty; }

  void lock() noexcept {
    mutex_.lock();
    if (is_inflated_) return;
    is_inflated_ = true;
    const std::uintptr_t only = word_.exchange(inflated, std::memory_order_acquire);
    if (only == empty) return;
    key_node& holder = *reinterpret_cast<key_node*>(only);
    holders_like(holder).insert(holder);
  }

  // The system call comes last, so that the thread which it wakes does not find the bucket locked.
  void unlock() noexcept {
    const wait_word* const sleeper = std::exchange(to_wake_, nullptr);
    node_tree& holders = writers_.empty() ? readers_ : writers_;
    const bool has_several = holders.has_several() || (!writers_.empty() && !readers_.empty());
    if (queues.empty() && reservations.empty() && !has_several) {
      is_inflated_ = false;
      word_.store(address_of(holders.root()), std::memory_order_release);
      holders.clear();
    }
    mutex_.unlock();
    if (sleeper != nullptr) sync::wake_one(sleeper);
  }

  // Everything below needs the lock.

  // Gives a holder with this hash, and `mode` or a stronger one, for which `matches` is true. Writers come first.
  template <class Matches>
  key_node* find_holder(std::uint64_t hash, lock_mode mode, Matches matches) {
    key_node* const writer = writers_.find(hash, matches);
    return writer != nullptr || mode == lock_mode::exclusive ? writer : readers_.find(hash, matches);
  }

  template <class Visit>
  void for_each_holder(Visit visit) const {
    writers_.for_each(visit);
    readers_.for_each(visit);
  }

  void set_status(key_node& node, node_status status) noexcept {
    node_tree* const from = tree_for(node, node.status);
    node_tree* const to = tree_for(node, status);
    if (from != to && from != nullptr) from->erase(node);
    if (from != to && to != nullptr) to->insert(node);
    node.status = status;
    if (from != nullptr && to != &holders_like(node)) wake_first_waiters(node.hash);
  }

  void downgrade(key_node& writer) noexcept {
    writers_.erase(writer);
    writer.mode = lock_mode::shared;
    readers_.insert(writer);
    wake_first_waiters(writer.hash);
  }

  // Waiters may have taken a moving node for their own key, so they try again.
  void replace(key_node& node, key_node& successor) noexcept {
    successor.status = node_status::held;
    holders_like(node).replace(node, successor);
    if (node.status == node_status::moving) wake_first_waiters(node.hash);
  }

  // A waiter that got the key leaves the waking to its own release, unless the next one can share the key with it. One
  // that is no longer first passes its wake on too, since it may have been woken before another went ahead of it.
  void dequeue(key_waiter& waiter) noexcept {
    key_waiter* const next = waiter.behind();
    queues.erase(waiter);
    if (next == nullptr) return;
    if (waiter.wanted.status != node_status::held || !waiter.wanted.excludes(next->wanted)) wake(*next);
  }

  // For a waiter that gives way to a reservation. One whose thread holds keys need not, so it must not sleep behind it.
  void wake_nested_waiter_behind(const key_waiter& waiter) noexcept {
    key_waiter* next = waiter.behind();
    while (next != nullptr && !next->call.holds_keys) next = next->behind();
    if (next != nullptr) wake(*next);
  }

  void wake(key_waiter& waiter) noexcept {
    const wait_word* const sleeper = waiter.signal();
    if (sleeper == nullptr) return;
    if (to_wake_ != nullptr) sync::wake_one(to_wake_);
    to_wake_ = sleeper;
  }

  node_tree reservations;  // They are apart so that a release does not slow down with their number.
  key_queues queues;

 private:
  enum : std::uintptr_t { empty = 0, inflated = 1 };

  static std::uintptr_t address_of(const key_node* node) noexcept { return reinterpret_cast<std::uintptr_t>(node); }

  node_tree& holders_like(const key_node& node) noexcept {
    return node.mode == lock_mode::shared ? readers_ : writers_;
  }

  node_tree* tree_for(const key_node& node, node_status status) noexcept {
    if (status == node_status::absent) return nullptr;
    return status == node_status::reserved ? &reservations : &holders_like(node);
  }

  HOLDFAST_DETAIL_SLOW_PATH void release_inflated(key_node& node) noexcept {
    lock();
    // The key has been in use, so the time that it stood free for a reservation starts again.
    queues.find_first(node.hash, [](key_waiter& first) {
      first.call.gives_way_since = no_deadline();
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

  // They are apart so that a reader need not look at the other readers of its key.
  node_tree writers_;
  node_tree readers_;
  sync::atomic<std::uintptr_t> word_{empty};
  stripe_mutex mutex_;
  bool is_inflated_ = false;
  const wait_word* to_wake_ = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
