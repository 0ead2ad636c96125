// An intrusive multiset of nodes, found by hash. It never allocates, and never needs to be balanced or resized.
//
// It is a digital search tree: the bits of a hash spell a path from the root, and a node lies somewhere on its own
// path. Hashes are well mixed, so a path among n nodes has about log2(n) steps. Nodes with equal hashes lie along one
// path.
#pragma once

#include <bit>
#include <cstdint>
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
  Node* find(std::uint64_t hash, Matches matches) {
    return follow(hash, [&](Node& node) { return node.hash == hash && matches(node); });
  }

  // Whether `matches` is true of any node, whatever its hash.
  template <class Matches>
  bool any_of(Matches matches) const {
    return any_from(root_, matches);
  }

  // Empties the tree. `visit` may put each node into another.
  template <class Visit>
  void take_each(Visit visit) {
    const auto visit_and_go_on = [&](Node& node) { return visit(node), false; };
    any_from(std::exchange(root_, nullptr), visit_and_go_on);
  }

  void insert(Node& node) noexcept {
    node.children[0] = node.children[1] = nullptr;
    follow(node.hash, [](const Node& /*other*/) { return false; }) = &node;
  }

  // Any leaf below a node may take its place, since its path leads through that place.
  void erase(Node& node) noexcept {
    Node*& place = link_to(node);
    Node** leaf = &place;
    while (!is_leaf(**leaf)) leaf = &(*leaf)->children[(*leaf)->children[0] != nullptr ? 0 : 1];
    Node* const successor = std::exchange(*leaf, nullptr);
    if (successor != &node) put(*successor, place, node);
  }

  // The two have the same hash.
  void replace(Node& node, Node& successor) noexcept { put(successor, link_to(node), node); }

 private:
  static bool is_leaf(const Node& node) noexcept { return node.children[0] == nullptr && node.children[1] == nullptr; }

  // Gives the link to the first node on the path for which `stop` is true, or else the null link that ends the path.
  template <class Stop>
  Node*& follow(std::uint64_t hash, Stop stop) {
    Node** link = &root_;
    for (std::uint64_t path = std::rotl(hash, CommonBits); *link != nullptr && !stop(**link);) {
      path = std::rotl(path, 1);
      link = &(*link)->children[path & 1U];
    }
    return *link;
  }

  Node*& link_to(const Node& node) noexcept {
    return follow(node.hash, [&node](const Node& other) { return &other == &node; });
  }

  static void put(Node& successor, Node*& place, const Node& predecessor) noexcept {
    successor.children[0] = predecessor.children[0];
    successor.children[1] = predecessor.children[1];
    place = &successor;
  }

  // It recurses only where a path forks, which happens at most 64 times on the way down.
  template <class Matches>
  static bool any_from(Node* node, Matches& matches) {
    while (node != nullptr) {
      Node* const left = node->children[0];
      Node* const right = node->children[1];
      if (matches(*node) || (left != nullptr && right != nullptr && any_from(right, matches))) return true;
      node = left != nullptr ? left : right;
    }
    return false;
  }

  Node* root_ = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
