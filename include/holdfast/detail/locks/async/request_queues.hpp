// The queues of an async_keyed_mutex: for each key in use, its holders and then its waiters, in order of arrival.
//
// A request joins the queues of all its keys in one step, under the pool's one mutex. So any two requests stand in the
// same order in every queue that they share. A node is admitted when nothing ahead of it conflicts with it, and a
// request is granted when all its nodes are. The oldest waiting request therefore waits only for holders, which is why
// nothing starves and no ring of requests can wait for each other. This is the discipline of Verona's behaviours.
//
//   key a:  [R1 write]  R3 write   R4 read          [ ] is admitted
//   key b:  [R2 read]  [R3 read]   R5 write         R3 waits for key a, and R5 waits for R2 and R3
//
// The nodes live in guards and requests. Nothing here compares keys, and all of it needs the pool's mutex.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/async/waiter.hpp>
#include <holdfast/detail/locks/keys/digital_tree.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <new>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// Finds the first node of a key's queue by its hash. It is a hash table whose buckets are digital trees, so it stays
// correct and logarithmic when it cannot grow: a request that is granted at once must not allocate.
//
// It has no destructor, and needs none: once it is empty and has shrunk, it owns no memory.
template <class Node>
class queue_index {
 public:
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  template <class Matches>
  Node* find(std::uint64_t hash, Matches matches) {
    return tree_of(hash).find(hash, matches);
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (std::size_t index = 0; index < tree_count(); ++index) {
      trees()[index].for_each(visit);
    }
  }

  void insert(Node& node) noexcept {
    tree_of(node.hash).insert(node);
    ++size_;
  }

  void replace(Node& node, Node& successor) noexcept { tree_of(node.hash).replace(node, successor); }

  void erase(Node& node) noexcept {
    tree_of(node.hash).erase(node);
    --size_;
  }

  // Grows if `added` more nodes would crowd it. If there is no memory it only stays slower.
  void make_room(std::size_t added) noexcept {
    const std::size_t wanted = size_ + added;
    if (wanted <= 2 * tree_count()) return;
    const int bits = static_cast<int>(std::bit_width(wanted));
    if (tree* const trees = new (std::nothrow) tree[std::size_t{1} << bits]) move_to(trees, bits - fixed_bits);
  }

  void shrink_if_sparse() noexcept {
    if (size_ <= fixed_trees / 2 && heap_ != nullptr) move_to(nullptr, 0);
  }

 private:
  // The top of a hash picks the tree, and the lower half the path in it.
  using tree = digital_tree<Node, 32>;
  static constexpr int fixed_bits = sync::key_bucket_bits;
  static constexpr std::size_t fixed_trees = std::size_t{1} << fixed_bits;

  [[nodiscard]] std::size_t tree_count() const noexcept { return fixed_trees << extra_bits_; }
  tree* trees() noexcept { return heap_ != nullptr ? heap_ : fixed_; }
  tree& tree_of(std::uint64_t hash) noexcept { return trees()[hash >> (64 - fixed_bits - extra_bits_)]; }

  HOLDFAST_DETAIL_SLOW_PATH void move_to(tree* heap, int extra_bits) noexcept {
    tree* const old = trees();
    const std::size_t old_count = tree_count();
    heap_ = heap;
    extra_bits_ = extra_bits;
    for (std::size_t index = 0; index < old_count; ++index) {
      old[index].take_each([this](Node& node) { tree_of(node.hash).insert(node); });
    }
    if (old != fixed_) delete[] old;
  }

  tree* heap_ = nullptr;
  int extra_bits_ = 0;
  std::size_t size_ = 0;
  tree fixed_[fixed_trees];
};

// One request's claim on one key.
struct async_node {
  // The links are set when the node joins a queue.
  HOLDFAST_DETAIL_FAST_PATH async_node(std::uint64_t key_hash, lock_mode asked) noexcept
      : hash(key_hash), mode(asked) {}

  std::uint64_t hash;
  async_node* children[2];  // The first nodes of the queues are in a queue_index.
  // A queue is a ring, so the first node's `previous` is the last.
  async_node* next;
  async_node* previous;
  async_waiter* waiter;  // Valid until the node is admitted.
  lock_mode mode;
  bool is_queued = false;  // A key that a request repeats is queued once.
  bool is_first = false;
  bool is_admitted = false;
};

class request_queues {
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
      index.insert(node);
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
    if (node.next == &node) return index.erase(node);
    async_node& next = *node.next;
    next.previous = node.previous;
    next.previous->next = &next;
    if (node.is_first) {
      index.replace(node, next);
      next.is_first = true;
    }
    admit_from(next, ready);
  }

  // Puts a copy of an admitted node in its place.
  HOLDFAST_DETAIL_FAST_PATH void replace(async_node& node, async_node& copy) noexcept {
    copy.is_queued = copy.is_admitted = true;
    copy.is_first = node.is_first;
    copy.next = node.next != &node ? node.next : &copy;
    copy.previous = node.previous != &node ? node.previous : &copy;
    link_neighbours_to(copy);
    if (node.is_first) index.replace(node, copy);
  }

  queue_index<async_node> index;

 private:
  static void link_neighbours_to(async_node& node) noexcept { node.previous->next = node.next->previous = &node; }

  // It stops at the first node that it does not admit, so over a node's life this takes constant time.
  static void admit_from(async_node& start, ready_list& ready) noexcept {
    for (async_node* node = &start; !node->is_admitted; node = node->next) {
      if (!node->is_first && !admits_behind(*node->previous, node->mode)) return;
      node->is_admitted = true;
      async_waiter& waiter = *node->waiter;
      // If the step fails, the request was stopped or abandoned, and another thread is about to take it out.
      if (--waiter.keys_awaited == 0 && waiter.step(request_phase::waiting, request_phase::granted)) ready.push(waiter);
    }
  }
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
