// The queues of an async_keyed_mutex: for each key in use, its holders and then its waiters, in order of arrival.
//
// A request locks the buckets of all its keys, in the order of their indices, joins every queue, and unlocks. So any
// two requests stand in the same order in every queue that they share. A node is admitted when nothing ahead of it
// conflicts with it, and a request is granted when all its nodes are. The oldest waiting request therefore waits only
// for holders, which is why nothing starves and no ring of requests can wait for each other. This is the discipline of
// Verona's behaviours.
//
//   key a:  [R1 write]  R3 write   R4 read          [ ] is admitted
//   key b:  [R2 read]  [R3 read]   R5 write         R3 waits for key a, and R5 waits for R2 and R3
//
// The nodes live in guards and requests. Nothing here compares keys.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/async/waiter.hpp>
#include <holdfast/detail/locks/keys/growing_tree.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/platform/sync.hpp>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// One request's claim on one key.
struct async_node {
  // The links are set when the node joins a queue.
  HOLDFAST_DETAIL_FAST_PATH async_node(std::uint64_t key_hash, lock_mode asked) noexcept
      : hash(key_hash), mode(asked) {}

  std::uint64_t hash;
  async_node* children[2];  // The first nodes of a bucket's queues are in a tree.
  // A queue is a ring, so the first node's `previous` is the last.
  async_node* next;
  async_node* previous;
  async_waiter* waiter;      // Valid until the node is admitted.
  const request_note* note;  // Null unless the pool has a monitor.
  lock_mode mode;
  bool is_queued = false;  // A key that a request repeats is queued once.
  bool is_first = false;
  bool is_admitted = false;
};

// Everything but the mutex needs the mutex.
class alignas(cache_line) request_bucket {
 public:
  // Whether a node in this mode would be admitted directly behind `ahead`.
  [[nodiscard]] static bool admits_behind(const async_node& ahead, lock_mode mode) noexcept {
    return ahead.is_admitted && stronger(ahead.mode, mode) == lock_mode::shared;
  }

  // `first` is the first node for the same key, or null.
  HOLDFAST_DETAIL_FAST_PATH void append(async_node& node, async_node* first) noexcept {
    node.is_queued = true;
    node.is_first = first == nullptr;
    if (first == nullptr) {
      node.is_admitted = true;
      node.next = node.previous = &node;
      firsts.insert(node);
    } else {
      node.is_admitted = admits_behind(*first->previous, node.mode);
      node.previous = first->previous;
      node.next = first;
      link_neighbours_to(node);
    }
  }

  // Adds the requests that this grants to `ready`.
  HOLDFAST_DETAIL_FAST_PATH void remove(async_node& node, ready_list& ready) noexcept {
    node.is_queued = false;
    if (node.next == &node) return firsts.erase(node);
    async_node& next = *node.next;
    next.previous = node.previous;
    next.previous->next = &next;
    if (node.is_first) {
      firsts.replace(node, next);
      next.is_first = true;
    }
    admit_from(next, ready);
  }

  // Puts a copy of an admitted node in its place.
  HOLDFAST_DETAIL_FAST_PATH void replace(async_node& node, async_node& copy) noexcept {
    copy.is_queued = copy.is_admitted = true;
    copy.is_first = node.is_first;
    copy.waiter = nullptr;
    copy.note = node.note;
    copy.next = node.next != &node ? node.next : &copy;
    copy.previous = node.previous != &node ? node.previous : &copy;
    link_neighbours_to(copy);
    if (node.is_first) firsts.replace(node, copy);
  }

  // It stops at the first node that it does not admit, so over a node's life this takes constant time.
  static void admit_from(async_node& start, ready_list& ready) noexcept {
    for (async_node* node = &start; !node->is_admitted; node = node->next) {
      if (!node->is_first && !admits_behind(*node->previous, node->mode)) return;
      node->is_admitted = true;
      // If it cannot be woken, the request was stopped or abandoned, and another thread is about to take it out.
      async_waiter& waiter = *node->waiter;
      if (waiter.count_admission() && waiter.try_wake()) ready.push(waiter);
    }
  }

  // Whoever gets the last key may destroy the pool while the releasing thread is still unlocking this.
  raw_mutex mutex;
  growing_tree<async_node, sync::key_bucket_bits> firsts;

 private:
  static void link_neighbours_to(async_node& node) noexcept { node.previous->next = node.next->previous = &node; }
};

constexpr std::size_t request_bucket_count = std::size_t{1} << sync::key_bucket_bits;

constexpr std::size_t bucket_index(const async_node& node) noexcept {
  return static_cast<std::size_t>(node.hash >> (64 - sync::key_bucket_bits));
}

// Holds the mutexes of the buckets of some nodes. It does not look at the nodes again, since they may be gone before
// it.
class locked_buckets {
 public:
  template <class Node>
  HOLDFAST_DETAIL_FAST_PATH locked_buckets(request_bucket* buckets, const Node* first, const Node* last) noexcept {
    if (HOLDFAST_DETAIL_LIKELY(last - first == 1 || last - first == 2)) {
      // No branch on which is lower: for random keys it would be mispredicted half the time.
      const std::size_t a = bucket_index(*first);
      const std::size_t b = bucket_index(last[-1]);
      const std::size_t lower = a < b ? a : b;
      lower_ = buckets + lower;
      higher_ = buckets + (a ^ b ^ lower);
      lower_->mutex.lock();
      if (a != b) higher_->mutex.lock();
    } else {
      lower_ = buckets;
      lock_many(first, last);
    }
  }
  locked_buckets(const locked_buckets&) = delete;
  locked_buckets& operator=(const locked_buckets&) = delete;

  HOLDFAST_DETAIL_FAST_PATH ~locked_buckets() {
    if (HOLDFAST_DETAIL_LIKELY(higher_ != nullptr)) {
      lower_->mutex.unlock();
      if (higher_ != lower_) higher_->mutex.unlock();
    } else {
      for_each_of_many([](auto& mutex) { mutex.unlock(); });
    }
  }

 private:
  // A bitmap puts the buckets in order and drops repeats.
  template <class Node>
  HOLDFAST_DETAIL_SLOW_PATH void lock_many(const Node* first, const Node* last) noexcept {
    for (std::uint64_t& word : many_) word = 0;
    for (; first != last; ++first) many_[bucket_index(*first) / 64] |= std::uint64_t{1} << bucket_index(*first) % 64;
    for_each_of_many([](auto& mutex) { mutex.lock(); });
  }

  HOLDFAST_DETAIL_SLOW_PATH void for_each_of_many(auto action) const noexcept {
    for (std::size_t word = 0; word < std::size(many_); ++word) {
      for (std::uint64_t rest = many_[word]; rest != 0; rest &= rest - 1) {
        action(lower_[word * 64 + static_cast<std::size_t>(std::countr_zero(rest))].mutex);
      }
    }
  }

  // With no higher bucket, the lower is the pool's first, and the bitmap says which are locked.
  request_bucket* lower_;
  request_bucket* higher_ = nullptr;
  std::uint64_t many_[(request_bucket_count + 63) / 64];
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
