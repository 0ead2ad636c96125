// An intrusive multiset of nodes, found by hash. It never allocates, and never needs to be balanced or resized.
//
// It is a digital search tree: the bits of a hash spell a path from the root, and a node lies somewhere on its own
// path. Hashes are well mixed, so a path among n nodes has about log2(n) steps. After the 64 bits of its hash, a node's
// path goes on with the bits of its address, so that many nodes with one hash also form a tree and not a list.
#pragma once

#include <bit>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// A Node has the members `std::uint64_t hash` and `Node* children[2]`, of which the second belongs to the tree. The top
// CommonBits of the hash are the same in all its nodes, since they picked the tree.
template <class Node, int CommonBits>
class digital_tree {
 public:
  [[nodiscard]] bool empty() const noexcept { return root_ == nullptr; }
  [[nodiscard]] Node* root() const noexcept { return root_; }
  [[nodiscard]] bool has_several() const noexcept { return root_ != nullptr && !is_leaf(*root_); }

  // Forgets every node.
  void clear() noexcept { root_ = nullptr; }

  // Gives the first node with this hash for which `matches` is true, or null.
  template <class Matches>
  HOLDFAST_DETAIL_FAST_PATH Node* find(std::uint64_t hash, Matches matches) {
    Node* node = root_;
    std::uint64_t path = std::rotl(hash, CommonBits);
    for (int depth = 0; depth < hash_bits; ++depth) {
      if (node == nullptr || (node->hash == hash && matches(*node))) return node;
      path = std::rotl(path, 1);
      node = node->children[path & 1U];
    }
    return find_below(node, matches);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    const auto visit_and_go_on = [&](Node& node) { return visit(node), false; };
    find_below(root_, visit_and_go_on);
  }

  HOLDFAST_DETAIL_FAST_PATH void insert(Node& node) noexcept {
    node.children[0] = node.children[1] = nullptr;
    (HOLDFAST_DETAIL_LIKELY(empty()) ? root_ : link_to(node)) = &node;
  }

  HOLDFAST_DETAIL_FAST_PATH void erase(Node& node) noexcept {
    HOLDFAST_DETAIL_LIKELY(root_ == &node && is_leaf(node)) ? clear() : erase_among_others(node);
  }

  HOLDFAST_DETAIL_FAST_PATH void replace(Node& node, Node& successor) noexcept {
    erase(node);
    insert(successor);
  }

 private:
  enum : int { hash_bits = 64 };

  static bool is_leaf(const Node& node) noexcept { return node.children[0] == nullptr && node.children[1] == nullptr; }

  // Any leaf below a node may take its place, since its path leads through that place.
  HOLDFAST_DETAIL_SLOW_PATH void erase_among_others(Node& node) noexcept {
    Node*& place = link_to(node);
    Node** leaf = &place;
    while (!is_leaf(**leaf)) leaf = &(*leaf)->children[(*leaf)->children[0] != nullptr ? 0 : 1];
    Node* const successor = std::exchange(*leaf, nullptr);
    if (successor == &node) return;
    successor->children[0] = node.children[0];
    successor->children[1] = node.children[1];
    place = successor;
  }

  // Gives the link to the node, or else the null link that ends its path.
  HOLDFAST_DETAIL_SLOW_PATH Node*& link_to(const Node& node) noexcept {
    Node** link = &root_;
    std::uint64_t path = std::rotl(node.hash, CommonBits);
    for (int depth = 0; *link != nullptr && *link != &node; ++depth) {
      path = std::rotl(depth == hash_bits ? mix(reinterpret_cast<std::uintptr_t>(&node)) : path, 1);
      link = &(*link)->children[path & 1U];
    }
    return *link;
  }

  // It recurses only where a path forks, which happens at most 128 times on the way down.
  template <class Matches>
  HOLDFAST_DETAIL_SLOW_PATH static Node* find_below(Node* node, Matches& matches) {
    while (node != nullptr) {
      Node* const left = node->children[0];
      Node* const right = node->children[1];
      if (matches(*node)) return node;
      if (Node* const found = left != nullptr && right != nullptr ? find_below(right, matches) : nullptr) return found;
      node = left != nullptr ? left : right;
    }
    return nullptr;
  }

  Node* root_ = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
