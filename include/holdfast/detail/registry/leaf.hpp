// The leaves of a table: small flat hash maps that are filled once and then only read.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/registry/family.hpp>
#include <holdfast/detail/registry/name_key.hpp>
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
using family_list = std::vector<const family*>;

// One allocation holds the leaf, its index and its families. The index is a table of bytes with linear probing:
// zero for free, else the number of a family, from one. It is cheap to keep seven eighths of it free, so the first
// probe nearly always decides, and the processor predicts that.
class leaf : public table_node {
 public:
  // Copies the families, which are not empty and have different names. Null for none.
  static node_ref make(const family_list& families) {
    if (families.empty()) return {};
    const std::size_t index_size = std::bit_ceil(8 * std::clamp<std::size_t>(families.size(), 8, most_indexed));
    void* const memory = ::operator new(sizeof(leaf) + index_size + families.size() * sizeof(family));
    return node_ref::adopt(new (memory) leaf{index_size, families});
  }

  static void destroy(const leaf* ended) noexcept {
    std::destroy(ended->begin(), ended->end());
    ended->~leaf();
    ::operator delete(const_cast<leaf*>(ended));
  }

  // `mask` is index_mask, which the caller has nearer to hand.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const family* find(const name_key& key, std::size_t mask) const noexcept {
    for (std::size_t place = home_of(key.digest.hash);; ++place) {
      const std::size_t number = index()[place & mask];
      if (number == 0) break;
      const family& candidate = first_family(mask)[number - 1];
      if (candidate.is_named(key)) [[likely]]
        return &candidate;
    }
    // Only names chosen to collide make a leaf so large.
    if (size_ > most_indexed) [[unlikely]]
      return find_unindexed(key.name, key.ns);
    return nullptr;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const family* begin() const noexcept { return first_family(index_mask); }
  [[nodiscard]] const family* end() const noexcept { return begin() + size_; }

 private:
  enum : std::size_t { most_indexed = 255 };

  leaf(std::size_t index_size, const family_list& families) noexcept
      : table_node(static_cast<std::uint32_t>(index_size - 1)), size_(families.size()) {
    auto* const places = reinterpret_cast<unsigned char*>(this + 1);
    std::uninitialized_fill_n(places, index_size, static_cast<unsigned char>(0));
    for (std::size_t at = 0; at < size_; ++at) {
      new (places + index_size + at * sizeof(family)) family{*families[at]};
      if (at >= most_indexed) continue;
      std::uint32_t place = home_of(families[at]->hash());
      while (places[place & index_mask] != 0) ++place;
      places[place & index_mask] = static_cast<unsigned char>(at + 1);
    }
  }

  // Branches use the 20 bits below.
  static std::uint32_t home_of(std::uint32_t hash) noexcept { return hash >> 20U; }

  [[nodiscard]] const unsigned char* index() const noexcept { return reinterpret_cast<const unsigned char*>(this + 1); }
  [[nodiscard]] const family* first_family(std::size_t mask) const noexcept {
    return std::launder(reinterpret_cast<const family*>(index() + mask + 1));
  }

  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const family* find_unindexed(std::string_view name,
                                                                       std::string_view ns) const noexcept {
    const name_key key{name, ns};
    for (const family& each : *this) {
      if (each.is_named(key)) return &each;
    }
    return nullptr;
  }

  std::size_t size_;
};

}  // namespace holdfast::detail
