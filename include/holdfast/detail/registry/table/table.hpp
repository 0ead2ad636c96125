// The records of one layer: a tree that keeps them in order, and a hash index into it.
#pragma once

#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/table/hash_index.hpp>
#include <holdfast/detail/registry/table/record_tree.hpp>
#include <holdfast/entry_id.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Accepts the records before the name of `id`, and those of its versions that `accepts` does.
template <class Accepts>
auto before_version(const id_view& id, const Accepts& accepts) noexcept {
  return [&id, &accepts](const record& each) {
    const std::strong_ordering order = compare_names(each.key, id);
    return std::is_eq(order) ? accepts(each.key.version) : std::is_lt(order);
  };
}

// A value that is cheap to copy.
class table {
 public:
  [[nodiscard]] const hash_index& index() const noexcept { return index_; }
  [[nodiscard]] const record_tree& tree() const noexcept { return tree_; }

  // Counts records, tombstones too.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  // This form is out of line. Users' lookups go to index() directly, and are inlined.
  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const record* find(const id_view& id) const noexcept {
    return index_.find(id);
  }

  [[nodiscard]] const record* find_exact(const id_view& id) const noexcept {
    const record* const found = find(id);
    return found != nullptr && found->key.version.size() == id.version.size() ? found : nullptr;
  }

  // `replacement` takes the place of `id`; either may be absent. If this throws, the contents are unchanged.
  void set(const id_view& id, const record* replacement) {
    const id_view name{id.name, {}, id.ns};
    const record* const old = find_exact(id);
    const record* const old_preferred = find(name);
    record_tree next = tree_.with(id, replacement);
    const record* const preferred = preferred_after(next, old_preferred, old, replacement);
    const hashed_id whole_key{id};
    const hashed_id name_key{name};

    index_.reserve();
    if (!id.version.empty()) index_.prepare(whole_key);
    if (preferred != old_preferred) index_.prepare(name_key);

    if (!id.version.empty()) index_.set(whole_key, old, replacement);
    index_.set(name_key, old_preferred, preferred);
    size_ = size_ - (old != nullptr ? 1 : 0) + (replacement != nullptr ? 1 : 0);
    tree_ = std::move(next);
  }

 private:
  // The record that a lookup by name alone gets.
  static const record* preferred_after(const record_tree& next, const record* before, const record* old,
                                       const record* replacement) {
    if (replacement != nullptr || old != before) return preferred_of(replacement, before);
    const auto is_before = [old](const record& each) { return std::is_lteq(compare_names(each.key, old->key)); };
    for (unsigned kind = old != nullptr ? old->kind : 0U; kind != 0; kind /= 2) {
      const record* const newest = next.last_before(is_before, kind, [](const record& /*each*/) { return true; });
      if (has_name_of(newest, old->key)) return newest;
    }
    return nullptr;
  }

  hash_index index_;
  record_tree tree_;
  std::size_t size_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
