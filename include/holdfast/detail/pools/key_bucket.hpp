// One bucket of a keyed pool: who holds its keys and who waits for them. All of it lives in guards and on waiters'
// stacks, so nothing is kept for an idle key. Nothing here compares keys; it goes by hash.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/pools/key_list.hpp>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::detail {

// The top bits of a hash pick the bucket, and the rest the path in its tree.
constexpr int bucket_bits = sync::key_bucket_bits;

// One thread's hold on one key. While it is linked, `children` and `moving` belong to the bucket's mutex.
struct key_node {
  std::uint64_t hash = 0;
  std::uintptr_t thread = 0;
  key_node* children[2] = {};
  lock_mode mode = lock_mode::none;
  bool linked = false;  // A key that a call repeats is linked once.
  bool moving = false;  // Its guard is being moved, so the key cannot be compared. Others wait.

  [[nodiscard]] bool excludes(const key_node& other) const noexcept {
    return hash == other.hash && thread != other.thread && stronger(mode, other.mode) == lock_mode::exclusive;
  }
};

struct key_waiter {
  explicit key_waiter(const key_node& node) noexcept : wanted(node), since(sync::now()) {}

  const key_node& wanted;
  steady_time since;
  // A plain writer can get in only if the first plain writer with its hash can, so only that one is woken.
  // Readers, upgraders and waiters whose hash collides with another key's are not plain.
  bool plain_writer = false;
  sync::atomic<std::uint32_t> woken{0};  // Written under the bucket's mutex.
  key_waiter* next = nullptr;
};

class alignas(cache_line) key_bucket {
 public:
  HOLDFAST_DETAIL_FAST_PATH void lock() noexcept { mutex_.lock(); }
  HOLDFAST_DETAIL_FAST_PATH void unlock() noexcept { mutex_.unlock(); }

  [[nodiscard]] bool idle() const noexcept { return root_ == nullptr && waiters_ == nullptr; }
  [[nodiscard]] const key_waiter* first_waiter() const noexcept { return waiters_; }

  // Holders form a digital search tree: a node lies somewhere on the path that its hash spells, so a call for a
  // million keys stays O(n log n) without any balancing. Stops at the link to the first node for which `stop` is
  // true, else at the null link that ends the path.
  template <class Stop>
  HOLDFAST_DETAIL_FAST_PATH key_node*& walk(std::uint64_t hash, Stop stop) {
    key_node** link = &root_;
    for (std::uint64_t path = std::rotl(hash, bucket_bits); *link != nullptr && !stop(**link);) {
      path = std::rotl(path, 1);
      link = &(*link)->children[path & 1U];
    }
    return *link;
  }

  HOLDFAST_DETAIL_FAST_PATH void insert(key_node& node) noexcept {
    node.children[0] = node.children[1] = nullptr;
    node.linked = true;
    walk(node.hash, [](const key_node& /*other*/) { return false; }) = &node;
  }

  // Any leaf below a node may take its place.
  HOLDFAST_DETAIL_FAST_PATH void erase(key_node& node) noexcept {
    key_node*& place = link_to(node);
    key_node** leaf = &place;
    while ((*leaf)->children[0] != nullptr || (*leaf)->children[1] != nullptr) {
      leaf = &(*leaf)->children[(*leaf)->children[0] != nullptr ? 0 : 1];
    }
    key_node* const heir = std::exchange(*leaf, nullptr);
    if (heir != &node) put(*heir, place, node);
    node.linked = false;
    wake(node.hash);
  }

  void replace(key_node& node, key_node& heir) noexcept {
    heir.linked = true;
    put(heir, link_to(node), node);
    wake(node.hash);
  }

  void enqueue(key_waiter& waiter) noexcept { link_to(nullptr) = &waiter; }
  void dequeue(key_waiter& waiter) noexcept { link_to(&waiter) = waiter.next; }

  HOLDFAST_DETAIL_FAST_PATH void wake(std::uint64_t hash) noexcept {
    if (waiters_ != nullptr) [[unlikely]]
      wake_waiters(hash);
  }

 private:
  HOLDFAST_DETAIL_FAST_PATH key_node*& link_to(const key_node& node) noexcept {
    return walk(node.hash, [&node](const key_node& other) { return &other == &node; });
  }

  key_waiter*& link_to(const key_waiter* waiter) noexcept {
    key_waiter** link = &waiters_;
    while (*link != waiter) link = &(*link)->next;
    return *link;
  }

  static void put(key_node& heir, key_node*& place, const key_node& predecessor) noexcept {
    heir.children[0] = predecessor.children[0];
    heir.children[1] = predecessor.children[1];
    place = &heir;
  }

  HOLDFAST_DETAIL_SLOW_PATH void wake_waiters(std::uint64_t hash) noexcept {
    bool passed_plain_writer = false;
    for (key_waiter* waiter = waiters_; waiter != nullptr; waiter = waiter->next) {
      if (waiter->wanted.hash != hash) continue;
      if (waiter->plain_writer && std::exchange(passed_plain_writer, true)) continue;
      if (waiter->woken.exchange(1, std::memory_order_relaxed) == 0) sync::wake_one(&waiter->woken);
    }
  }

  raw_mutex mutex_;
  key_node* root_ = nullptr;
  key_waiter* waiters_ = nullptr;  // Oldest first.
};

}  // namespace holdfast::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
