// A layer's records in the order of their ids: an immutable B+ tree, which owns them.
//
// A change copies the path to one leaf and shares every other node. A node that overflows splits, and one that empties
// goes, but small ones are not merged: the height stays logarithmic in the number of records ever added.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/registry/table/record.hpp>
#include <new>

namespace holdfast::inline v0_3::detail {

// Its items follow it in the same block. Each has a record: in a leaf one that it owns, and in a branch the first one
// under a child. A branch's children follow those.
class alignas(void*) tree_node : public counted<tree_node> {
 public:
  enum : std::size_t { most_items = 16 };

  struct item {
    const record* first;
    const tree_node* child;  // Null in a leaf.
  };

  // Shares what the items own. Null for no items.
  static counted_ref<tree_node> make(const item* items, std::size_t size) {
    if (size == 0) return {};
    const std::size_t pointers = items->child != nullptr ? 2 * size : size;
    void* const memory = ::operator new(sizeof(tree_node) + pointers * sizeof(void*));
    return counted_ref<tree_node>::adopt(new (memory) tree_node{items, size});
  }

  static void destroy(const tree_node* ended) noexcept {
    for (std::size_t at = 0; at < ended->size_; ++at) {
      ended->height_ != 0 ? ended->children()[at]->release() : ended->records()[at]->release();
    }
    ended->~tree_node();
    ::operator delete(const_cast<tree_node*>(ended));
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] unsigned height() const noexcept { return height_; }
  [[nodiscard]] item as_item() const noexcept { return {records()[0], this}; }
  item operator[](std::size_t at) const noexcept { return {records()[at], height_ != 0 ? children()[at] : nullptr}; }

  // The version_kinds of the records under the item.
  static std::uint8_t kinds_of(item its) noexcept { return its.child != nullptr ? its.child->kinds_ : its.first->kind; }

  // How many items start with a record that `is_before` accepts. It accepts all records up to some point.
  template <class IsBefore>
  [[nodiscard]] std::size_t count_before(const IsBefore& is_before) const {
    const auto accepts = [&](const record* each) { return is_before(*each); };
    return static_cast<std::size_t>(std::partition_point(records(), records() + size_, accepts) - records());
  }

 private:
  tree_node(const item* items, std::size_t size) noexcept
      : size_(static_cast<std::uint8_t>(size)),
        height_(static_cast<std::uint8_t>(items->child != nullptr ? items->child->height_ + 1 : 0)) {
    for (std::size_t at = 0; at < size; ++at) {
      kinds_ |= kinds_of(items[at]);
      records()[at] = items[at].first;
      if (height_ != 0) children()[at] = items[at].child;
      height_ != 0 ? items[at].child->retain() : items[at].first->retain();
    }
  }

  [[nodiscard]] const record** records() const noexcept {
    return reinterpret_cast<const record**>(const_cast<tree_node*>(this) + 1);
  }
  [[nodiscard]] const tree_node** children() const noexcept {
    return reinterpret_cast<const tree_node**>(records() + size_);
  }

  std::uint8_t size_;
  std::uint8_t height_;  // Zero for a leaf.
  std::uint8_t kinds_ = 0;
};

// A value that is cheap to copy.
class record_tree {
 public:
  [[nodiscard]] const tree_node* root() const noexcept { return root_.get(); }

  // A tree in which `replacement` takes the place of `id`. Either may be absent.
  [[nodiscard]] record_tree with(const id_view& id, const record* replacement) const {
    pieces top = with(root(), id, replacement);
    if (top.second.get() != nullptr) {
      const tree_node::item halves[] = {top.first->as_item(), top.second->as_item()};
      top.first = tree_node::make(halves, 2);
    }
    while (top.first.get() != nullptr && top.first->height() != 0 && top.first->size() == 1) {
      top.first = node_ref::share((*top.first.get())[0].child);
    }
    record_tree result;
    result.root_ = std::move(top.first);
    return result;
  }

  // Goes back through the records that `is_before` accepts, and gives the first that has one of the `kinds` and that
  // `is_wanted` accepts, or null. `is_before` accepts all records up to some point.
  template <class IsBefore, class IsWanted>
  [[nodiscard]] const record* last_before(const IsBefore& is_before, unsigned kinds, const IsWanted& is_wanted) const {
    return root() != nullptr ? last_before(*root(), &is_before, kinds, is_wanted) : nullptr;
  }

  // In order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    if (root() != nullptr) walk(*root(), visit);
  }

 private:
  using node_ref = counted_ref<tree_node>;

  // What a node becomes: none, one or two.
  struct pieces {
    node_ref first;
    node_ref second;
  };

  static pieces with(const tree_node* node, const id_view& id, const record* replacement) {
    if (node == nullptr) {
      const tree_node::item only{replacement, nullptr};
      return {tree_node::make(&only, replacement != nullptr ? 1 : 0), {}};
    }
    // The items from `first` up to `last` give way to the new ones.
    std::size_t last = node->count_before([&](const record& each) { return std::is_lteq(compare_ids(each.key, id)); });
    std::size_t first = last;
    pieces below;
    if (node->height() != 0) {
      last = (std::max<std::size_t>)(last, 1);
      first = last - 1;
      below = with((*node)[first].child, id, replacement);
    } else if (last > 0 && std::is_eq(compare_ids((*node)[last - 1].first->key, id))) {
      first = last - 1;
    }
    tree_node::item items[tree_node::most_items + 1]{};
    std::size_t size = 0;
    for (; size < first; ++size) items[size] = (*node)[size];
    if (node->height() == 0 && replacement != nullptr) items[size++] = {replacement, nullptr};
    if (below.first.get() != nullptr) items[size++] = below.first->as_item();
    if (below.second.get() != nullptr) items[size++] = below.second->as_item();
    for (; last < node->size(); ++last) items[size++] = (*node)[last];
    const std::size_t half = size > tree_node::most_items ? size / 2 : size;
    pieces result;
    result.first = tree_node::make(items, half);
    result.second = tree_node::make(items + half, size - half);
    return result;
  }

  // With no `is_before`, starts from the last record. It enters no child that has none of the kinds.
  template <class IsBefore, class IsWanted>
  static const record* last_before(const tree_node& node, const IsBefore* is_before, unsigned kinds,
                                   const IsWanted& is_wanted) {
    std::size_t count = is_before != nullptr ? node.count_before(*is_before) : node.size();
    for (; count > 0; --count, is_before = nullptr) {
      const tree_node::item next = node[count - 1];
      if ((tree_node::kinds_of(next) & kinds) == 0) continue;
      if (next.child == nullptr) {
        if (is_wanted(*next.first)) return next.first;
      } else if (const record* const found = last_before(*next.child, is_before, kinds, is_wanted)) {
        return found;
      }
    }
    return nullptr;
  }

  template <class Visit>
  static void walk(const tree_node& node, const Visit& visit) {
    for (std::size_t at = 0; at < node.size(); ++at) {
      const tree_node::item next = node[at];
      next.child != nullptr ? walk(*next.child, visit) : visit(*next.first);
    }
  }

  node_ref root_;
};

}  // namespace holdfast::inline v0_3::detail
