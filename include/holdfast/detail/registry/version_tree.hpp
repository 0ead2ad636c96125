// The versions of a name that has several.
//
// A sorted array would be shorter, but each write would copy it: among 10,000 versions that makes a write twenty times
// slower, and a search by comparing versions two to three times slower than this one.
#pragma once

#include <compare>
#include <cstdint>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/registry/record.hpp>
#include <string_view>
#include <utility>

namespace holdfast::detail {

// Which of two versions a lookup without one gets: the record that has none, else the newer. Either may be null.
inline const record* preferred_of(const record* left, const record* right) noexcept {
  if (left == nullptr || right == nullptr) return left != nullptr ? left : right;
  if (left->key.version.empty()) return left;
  if (right->key.version.empty()) return right;
  return std::is_lt(compare_versions(left->key.version, right->key.version)) ? right : left;
}

// An immutable treap: a search tree by the hash of the version, and a heap by preference. So a search compares
// integers, the root is the preferred record, and the depth is logarithmic. A change copies one path.
class version_tree : public counted<version_tree> {
 public:
  using ref = counted_ref<version_tree>;

  // `replacement` takes the place of `version`; either may be absent.
  static ref with(const ref& tree, std::string_view version, const record_ref& replacement) {
    const std::uint32_t hash = hash_of(version);
    auto [low, high] = split(tree.get(), hash, version);
    if (replacement.get() == nullptr) return join(low, high);
    return join(join(low, ref::adopt(new version_tree{hash, replacement, {}, {}})), high);
  }

  [[nodiscard]] const record* find(std::string_view version) const noexcept {
    const std::uint32_t hash = hash_of(version);
    for (const version_tree* node = this; node != nullptr;) {
      if (node->holds(hash, version)) return node->record_.get();
      node = node->sides_[node->side_of(hash, version)].get();
    }
    return nullptr;
  }

  // Visits only the records that it refuses, and their children.
  template <class Accept>
  const record* best_if(Accept& accept) const {
    if (accept(*record_.get())) return record_.get();
    const record* best = nullptr;
    for (const ref& side : sides_) {
      if (side.get() != nullptr) best = preferred_of(best, side->best_if(accept));
    }
    return best;
  }

  [[nodiscard]] const record_ref& best() const noexcept { return record_; }
  [[nodiscard]] bool has_one_version() const noexcept {
    return sides_[0].get() == nullptr && sides_[1].get() == nullptr;
  }

 private:
  version_tree(std::uint32_t hash, record_ref held, ref low, ref high) noexcept
      : hash_(hash), record_(std::move(held)), sides_{std::move(low), std::move(high)} {}

  static std::uint32_t hash_of(std::string_view version) noexcept {
    return static_cast<std::uint32_t>(hash_bytes(version.data(), version.size()) >> 32U);
  }

  [[nodiscard]] bool holds(std::uint32_t hash, std::string_view version) const noexcept {
    return hash == hash_ && version == record_->key.version;
  }

  [[nodiscard]] unsigned side_of(std::uint32_t hash, std::string_view version) const noexcept {
    return static_cast<unsigned>(hash != hash_ ? hash > hash_ : version > record_->key.version);
  }

  [[nodiscard]] ref over(ref low, ref high) const {
    if (low.get() == sides_[0].get() && high.get() == sides_[1].get()) return ref::share(this);
    return ref::adopt(new version_tree{hash_, record_, std::move(low), std::move(high)});
  }

  // What lies on each side of `version`.
  static std::pair<ref, ref> split(const version_tree* node, std::uint32_t hash, std::string_view version) {
    if (node == nullptr) return {};
    if (node->holds(hash, version)) return {node->sides_[0], node->sides_[1]};
    const unsigned side = node->side_of(hash, version);
    auto [low, high] = split(node->sides_[side].get(), hash, version);
    if (side == 0) return {std::move(low), node->over(std::move(high), node->sides_[1])};
    return {node->over(node->sides_[0], std::move(low)), std::move(high)};
  }

  static ref join(const ref& low, const ref& high) {
    if (low.get() == nullptr) return high;
    if (high.get() == nullptr) return low;
    if (preferred_of(low->record_.get(), high->record_.get()) == low->record_.get()) {
      return low->over(low->sides_[0], join(low->sides_[1], high));
    }
    return high->over(join(low, high->sides_[0]), high->sides_[1]);
  }

  std::uint32_t hash_;
  record_ref record_;
  ref sides_[2];
};

}  // namespace holdfast::detail
