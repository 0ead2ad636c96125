// Finds the first node of a key's queue by its hash. It is a hash table whose buckets are digital trees, so it stays
// correct and logarithmic when it cannot grow: a request that is granted at once must not allocate.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/digital_tree.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <new>
#include <utility>

namespace holdfast::inline v0_3::detail {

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
      trees()[index].any_of([&](const Node& node) { return visit(node), false; });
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

}  // namespace holdfast::inline v0_3::detail
