// The entries of one layer: a hash trie whose copies share every node that they do not change.
//
// A trie of single entries mispredicts a branch at each level, and a flat table must be copied whole. Here the
// leaves are flat tables of up to 96 names, so paths are short and nearly all of one length. A full leaf becomes a
// branch by itself: no write rehashes the rest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/registry/leaf.hpp>
#include <holdfast/detail/registry/version_set.hpp>
#include <holdfast/entry_id.hpp>
#include <string_view>
#include <utility>

namespace holdfast::detail {

// Repeats what a lookup needs of a node's header, which saves it one wait for memory.
struct node_link {
  node_link() noexcept = default;
  explicit node_link(node_ref target) noexcept
      : node(std::move(target)), index_mask(node.get() != nullptr ? node->index_mask : 0) {}

  node_ref node;
  std::uint32_t index_mask = 0;
};

struct branch : table_node {
  static constexpr unsigned bits = 4;
  static constexpr unsigned width = 1U << bits;

  branch() noexcept : table_node(0) {}

  node_link children[width];
};

inline void table_node::destroy(const table_node* node) noexcept {
  if (node->is_branch()) {
    delete static_cast<const branch*>(node);
  } else {
    leaf::destroy(static_cast<const leaf*>(node));
  }
}

// A value that is cheap to copy.
class table {
 public:
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const version_set* find_versions(const name_key& key) const noexcept {
    const node_link* link = &root_;
    for (std::uint32_t path = key.digest.hash; link->index_mask == 0; path >>= branch::bits) {
      if (link->node.get() == nullptr) return nullptr;
      link = &static_cast<const branch*>(link->node.get())->children[path % branch::width];
    }
    return static_cast<const leaf*>(link->node.get())->find(key, link->index_mask);
  }

  [[nodiscard]] const record* find_exact(const name_key& key, std::string_view version) const noexcept {
    const version_set* const versions = find_versions(key);
    return versions != nullptr ? versions->find(version) : nullptr;
  }

  // `replacement` takes the place of `id`; either may be absent. If this throws, the contents are unchanged.
  void set(const id_view& id, const record_ref& replacement) {
    const name_key key{id.name, id.ns};
    const version_set* const found = find_versions(key);
    const bool existed = found != nullptr && found->find(id.version) != nullptr;
    version_set next = found != nullptr ? *found : version_set{key.digest};
    next.set(id.version, replacement);
    exchange(root_, 0, found, next);
    size_ = size_ - (existed ? 1 : 0) + (replacement.get() != nullptr ? 1 : 0);
  }

  // Counts records, tombstones too.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  // In no order. Stops when `visit` returns false, and then returns false.
  template <class Visit>
  bool for_each_name(Visit visit) const {
    return walk(root_.node.get(), visit);
  }

  template <class Visit>
  void for_each_record(Visit visit) const {
    for_each_name([&](const version_set& versions) {
      versions.best_if([&](const record& each) {
        visit(each);
        return false;
      });
      return true;
    });
  }

 private:
  static constexpr std::size_t largest_leaf = 96;
  static constexpr unsigned path_bits = 20;  // Leaves at the end of a whole path grow without splitting.

  template <class Visit>
  static bool walk(const table_node* node, Visit& visit) {
    if (node == nullptr) return true;
    if (!node->is_branch()) {
      for (const version_set& each : *static_cast<const leaf*>(node)) {
        if (!visit(each)) return false;
      }
      return true;
    }
    for (const node_link& child : static_cast<const branch*>(node)->children) {
      if (!walk(child.node.get(), visit)) return false;
    }
    return true;
  }

  static void exchange(node_link& link, unsigned shift, const version_set* old, const version_set& next) {
    node_ref& node = link.node;
    if (node.get() == nullptr || !node->is_branch()) {
      link = build(sets_after(static_cast<const leaf*>(node.get()), old, next), shift);
      return;
    }
    // A branch that only this table reaches is changed in place, so a transaction copies each at most once.
    if (node->is_shared()) node = node_ref::adopt(new branch{static_cast<const branch&>(*node.get())});
    auto& children = const_cast<branch*>(static_cast<const branch*>(node.get()))->children;
    exchange(children[(next.hash() >> shift) % branch::width], shift + branch::bits, old, next);
    const auto is_null = [](const node_link& child) { return child.node.get() == nullptr; };
    if (std::all_of(children, children + branch::width, is_null)) node = {};
  }

  static version_sets sets_after(const leaf* before, const version_set* old, const version_set& next) {
    version_sets sets;
    if (before != nullptr) {
      sets.reserve(before->size() + 1);
      for (const version_set& each : *before) {
        if (&each != old) sets.push_back(&each);
      }
    }
    if (next.preferred() != nullptr) sets.push_back(&next);
    return sets;
  }

  static node_link build(const version_sets& sets, unsigned shift) {
    if (sets.size() <= largest_leaf || shift == path_bits) return node_link{leaf::make(sets)};
    version_sets parts[branch::width];
    for (const version_set* each : sets) parts[(each->hash() >> shift) % branch::width].push_back(each);
    auto* const made = new branch;
    node_link owner{node_ref::adopt(made)};
    for (unsigned index = 0; index < branch::width; ++index) {
      made->children[index] = build(parts[index], shift + branch::bits);
    }
    return owner;
  }

  node_link root_;
  std::size_t size_ = 0;
};

}  // namespace holdfast::detail
