// The leaves of a table: small flat hash maps that are filled once and then only read.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/registry/name_key.hpp>
#include <holdfast/detail/registry/version_set.hpp>
#include <memory>
#include <new>
#include <string_view>
#include <vector>

namespace holdfast::detail {

// A leaf or a branch.
struct table_node : counted<table_node> {
  explicit table_node(std::uint32_t mask) noexcept : index_mask(mask) {}
  static void destroy(const table_node* node) noexcept;

  [[nodiscard]] bool is_branch() const noexcept { return index_mask == 0; }

  std::uint32_t index_mask;  // The size of a leaf's index, less one.
};

using node_ref = counted_ref<table_node>;
using version_sets = std::vector<const version_set*>;

// One allocation holds the leaf, its index and its version sets. The index is a table of bytes with linear probing:
// zero for free, else the number of a version set, from one. It is cheap to keep seven eighths of it free, so the first
// probe nearly always decides, and the processor predicts that.
class leaf : public table_node {
 public:
  // Copies the version sets, which are not empty and have different names. Null for none.
  static node_ref make(const version_sets& sets) {
    if (sets.empty()) return {};
    const std::size_t index_size = std::bit_ceil(8 * std::clamp<std::size_t>(sets.size(), 8, most_indexed));
    void* const memory = ::operator new(sizeof(leaf) + index_size + sets.size() * sizeof(version_set));
    return node_ref::adopt(new (memory) leaf{index_size, sets});
  }

  static void destroy(const leaf* ended) noexcept {
    std::destroy(ended->begin(), ended->end());
    ended->~leaf();
    ::operator delete(const_cast<leaf*>(ended));
  }

  // `mask` is index_mask, which the caller has nearer to hand.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const version_set* find(const name_key& key,
                                                                  std::size_t mask) const noexcept {
    for (std::size_t place = home_of(key.digest.hash);; ++place) {
      const std::size_t number = index()[place & mask];
      if (number == 0) break;
      const version_set& candidate = first_set(mask)[number - 1];
      if (candidate.is_named(key)) [[likely]]
        return &candidate;
    }
    // Only names chosen to collide make a leaf so large.
    if (size_ > most_indexed) [[unlikely]]
      return find_unindexed(key.name, key.ns);
    return nullptr;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const version_set* begin() const noexcept { return first_set(index_mask); }
  [[nodiscard]] const version_set* end() const noexcept { return begin() + size_; }

 private:
  enum : std::size_t { most_indexed = 255 };

  leaf(std::size_t index_size, const version_sets& sets) noexcept
      : table_node(static_cast<std::uint32_t>(index_size - 1)), size_(sets.size()) {
    auto* const places = reinterpret_cast<unsigned char*>(this + 1);
    std::uninitialized_fill_n(places, index_size, static_cast<unsigned char>(0));
    for (std::size_t at = 0; at < size_; ++at) {
      new (places + index_size + at * sizeof(version_set)) version_set{*sets[at]};
      if (at >= most_indexed) continue;
      std::uint32_t place = home_of(sets[at]->hash());
      while (places[place & index_mask] != 0) ++place;
      places[place & index_mask] = static_cast<unsigned char>(at + 1);
    }
  }

  // Branches use the 20 bits below.
  static std::uint32_t home_of(std::uint32_t hash) noexcept { return hash >> 20U; }

  [[nodiscard]] const unsigned char* index() const noexcept { return reinterpret_cast<const unsigned char*>(this + 1); }
  [[nodiscard]] const version_set* first_set(std::size_t mask) const noexcept {
    return std::launder(reinterpret_cast<const version_set*>(index() + mask + 1));
  }

  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const version_set* find_unindexed(std::string_view name,
                                                                            std::string_view ns) const noexcept {
    const name_key key{name, ns};
    for (const version_set& each : *this) {
      if (each.is_named(key)) return &each;
    }
    return nullptr;
  }

  std::size_t size_;
};

}  // namespace holdfast::detail
