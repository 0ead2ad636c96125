// The ids at which two states of a registry may differ, found without visiting the nodes that their trees share.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/layer.hpp>
#include <vector>

namespace holdfast::inline v0_3::detail {

// What is left of a walk through a tree, with the next part on top. This and its user are templates, so that only a
// program which calls them pays to compile them.
template <class Item>
class tree_cursor {
 public:
  explicit tree_cursor(const tree_node* root) {
    if (root != nullptr) rest_.push_back(root->as_item());
  }

  // A record has height 1, and the end 0.
  [[nodiscard]] unsigned height() const noexcept {
    if (rest_.empty()) return 0;
    return top().child != nullptr ? top().child->height() + 2 : 1;
  }

  [[nodiscard]] const Item& top() const noexcept { return rest_.back(); }
  void skip() noexcept { rest_.pop_back(); }

  // Opens the next node, or puts the next record into `passed`.
  void advance(record_list& passed) {
    const Item next = top();
    skip();
    if (next.child == nullptr) return passed.push_back(next.first);
    for (std::size_t at = next.child->size(); at-- > 0;) rest_.push_back((*next.child)[at]);
  }

 private:
  std::vector<Item> rest_;
};

// Appends the records that only one of the trees has. Either may be null.
template <class Item = tree_node::item>
void add_unshared_records(const tree_node* before, const tree_node* after, record_list& unshared) {
  tree_cursor<Item> left{before};
  tree_cursor<Item> right{after};
  while (left.height() != 0 && right.height() != 0) {
    if (left.top().first != right.top().first) {
      const bool left_is_first = std::is_lteq(compare_ids(left.top().first->key, right.top().first->key));
      (left_is_first ? left : right).advance(unshared);
    } else if (left.top().child != right.top().child) {
      (left.height() >= right.height() ? left : right).advance(unshared);
    } else {
      left.skip();
      right.skip();
    }
  }
  while (left.height() != 0) left.advance(unshared);
  while (right.height() != 0) right.advance(unshared);
}

// One record for each such id, in order. Layers are paired from the farthest, so an overlay pairs up with its parent.
template <class Before, class After>
record_list candidates_for_change(const Before& before, const After& after) {
  const auto root_of = [](const auto& layers, std::size_t distance) {
    return distance < layers.depth() ? layers[layers.depth() - 1 - distance].records.tree().root() : nullptr;
  };
  record_list all;
  for (std::size_t distance = 0; distance < (std::max)(before.depth(), after.depth()); ++distance) {
    add_unshared_records(root_of(before, distance), root_of(after, distance), all);
  }
  // Pointers, because ordering a vector's iterators defines a unique symbol under GCC.
  std::sort(all.data(), all.data() + all.size(),
            [](const record* left, const record* right) { return std::is_lt(left->key <=> right->key); });
  const auto has_same_id = [](const record* left, const record* right) { return left->key == right->key; };
  const auto* const end = std::unique(all.data(), all.data() + all.size(), has_same_id);
  while (all.data() + all.size() != end) all.pop_back();
  return all;
}

}  // namespace holdfast::inline v0_3::detail
