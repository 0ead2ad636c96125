// A digital_tree that splits into a table of trees when it gets crowded, so that a search among very many nodes misses
// the cache once or twice and not at every level. It stays correct and logarithmic when it cannot grow, so a caller
// that must not allocate need not make room.
//
// It has no destructor, and needs none: once it is empty, it owns no memory.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/digital_tree.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <new>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// The top CommonBits of a hash have picked this object. The next ones pick the tree, and the lower half the path in it.
template <class Node, int CommonBits>
class growing_tree {
 public:
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  template <class Matches>
  HOLDFAST_DETAIL_FAST_PATH Node* find(std::uint64_t hash, Matches matches) {
    return tree_of(hash).find(hash, matches);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    only_.for_each(visit);
    for (std::size_t index = 0; table_ != nullptr && index >> bits_ == 0; ++index) table_[index].for_each(visit);
  }

  HOLDFAST_DETAIL_FAST_PATH void insert(Node& node) noexcept {
    tree_of(node.hash).insert(node);
    ++size_;
  }

  HOLDFAST_DETAIL_FAST_PATH void replace(Node& node, Node& successor) noexcept {
    tree_of(node.hash).replace(node, successor);
  }

  HOLDFAST_DETAIL_FAST_PATH void erase(Node& node) noexcept {
    tree_of(node.hash).erase(node);
    --size_;
    if (!HOLDFAST_DETAIL_LIKELY(table_ == nullptr) && size_ <= few / 4) move_to(nullptr, 0);
  }

  // If there is no memory, it only stays slower.
  void make_room() noexcept {
    if (size_ < few || size_ >> bits_ == 0) return;
    const int bits = static_cast<int>(std::bit_width(size_)) + 1;
    if (tree* const table = new (std::nothrow) tree[std::size_t{1} << bits]) move_to(table, bits);
  }

 private:
  using tree = digital_tree<Node, 32>;
  enum : std::size_t { few = 8 };

  HOLDFAST_DETAIL_FAST_PATH tree& tree_of(std::uint64_t hash) noexcept {
    return HOLDFAST_DETAIL_LIKELY(table_ == nullptr) ? only_ : table_[hash << CommonBits >> (64 - bits_)];
  }

  HOLDFAST_DETAIL_SLOW_PATH void move_to(tree* table, int bits) noexcept {
    const growing_tree old = std::exchange(*this, {});
    table_ = table;
    bits_ = bits;
    old.for_each([this](Node& node) { insert(node); });
    delete[] old.table_;
  }

  tree only_;  // It is empty while there is a table.
  tree* table_ = nullptr;
  std::size_t size_ = 0;
  int bits_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
