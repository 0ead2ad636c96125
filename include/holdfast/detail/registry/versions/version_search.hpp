// Finds the newest visible version of one name, within a bound or a range, through all layers of a registry.
#pragma once

#include <compare>
#include <cstddef>
#include <holdfast/detail/registry/layer.hpp>
#include <holdfast/detail/registry/versions/version_range.hpp>
#include <string_view>

namespace holdfast::inline v0_3::detail {

// Either may be null. Of two with one version, gives the first.
inline const record* newer_of(const record* first, const record* second) noexcept {
  if (first == nullptr || second == nullptr) return first != nullptr ? first : second;
  return std::is_lt(compare_versions(first->key.version, second->key.version)) ? second : first;
}

// A search takes time logarithmic in the size of the layers, and a hash lookup for each hidden version that it passes.
template <class Layers>
class version_search {
 public:
  version_search(const Layers& layers, std::string_view name, std::string_view ns) noexcept
      : layers_(layers), name_(name, {}, ns) {}

  // `is_old_enough` accepts all versions up to some point. Gives the newest of those that is visible and has one of the
  // version_kinds.
  template <class IsOldEnough>
  [[nodiscard]] const record* newest_if(const IsOldEnough& is_old_enough,
                                        unsigned kinds = version_kind::any) const noexcept {
    const record* newest = nullptr;
    for (std::size_t level = 0; level < layers_.depth(); ++level) {
      const auto ends_search = [&](const record& each) {
        if (!has_name_of(&each, name_)) return true;
        return !each.is_tombstone() && (level == 0 || layers_.find_exact(each.key) == &each);
      };
      const record_tree& tree = layers_[level].records.tree();
      const record* const found = tree.last_before(before_version(name_, is_old_enough), kinds, ends_search);
      if (has_name_of(found, name_)) newest = newer_of(newest, found);
    }
    return newest;
  }

  // What a lookup by name gets, given that no visible version has a kind above `best_kind`.
  [[nodiscard]] const record* preferred(unsigned best_kind) const noexcept {
    const record* found = nullptr;
    for (; found == nullptr && best_kind != 0; best_kind /= 2) found = newest_if(any_version{}, best_kind);
    return found;
  }

  [[nodiscard]] const record* newest() const noexcept { return newest_if(any_version{}); }

  [[nodiscard]] const record* newest_before(std::string_view version) const noexcept {
    return newest_if(older_than{version});
  }

  // With no comparator, a version such as "nightly" matches too, but only if no numbered one does.
  [[nodiscard]] const record* newest_in(const version_range& range) const noexcept {
    const record* numbered = nullptr;
    unsigned last_resort = 0;
    for (std::size_t at = 0; at < range.size(); ++at) {
      numbered = newer_of(numbered, newest_numbered_in(range[at]));
      if (!range[at].is_any_release()) continue;
      last_resort = version_kind::word | version_kind::unversioned;
      if (range[at].admits_any_pre_release()) last_resort |= version_kind::word_with_suffix;
    }
    if (last_resort == 0 || (numbered != nullptr && !numbered->key.version.empty())) return numbered;
    return newest_if(any_version{}, last_resort);
  }

 private:
  struct any_version {
    bool operator()(std::string_view /*version*/) const noexcept { return true; }
  };

  struct older_than {
    bool operator()(std::string_view version) const noexcept { return std::is_lt(compare_versions(version, limit)); }
    std::string_view limit;
  };

  [[nodiscard]] const record* newest_numbered_in(const version_interval& range) const noexcept {
    const auto is_old_enough = [&](std::string_view version) { return !range.is_too_new(version); };
    const auto if_in_range = [&](const record* found) {
      if (found == nullptr || range.is_too_old(found->key.version)) return static_cast<const record*>(nullptr);
      return found->kind != version_kind::pre_release || range.admits_pre_release(found->key.version) ? found : nullptr;
    };
    // Most often the newest release will do, and the index has that.
    if (layers_.depth() == 1 && !range.admits_any_pre_release()) {
      const record* const preferred = layers_[0].records.find(name_);
      if (preferred == nullptr) return nullptr;
      const bool is_release = preferred->kind == version_kind::release;
      if (is_release && is_old_enough(preferred->key.version)) return if_in_range(preferred);
    }
    const record* const last = newest_if(is_old_enough);
    if (last == nullptr || last->kind != version_kind::pre_release || if_in_range(last) != nullptr)
      return if_in_range(last);
    // Any pre-release that is still admitted has the numbers of the lower bound.
    const record* const release =
        if_in_range(newest_if(is_old_enough, version_kind::release | version_kind::unversioned));
    if (!range.lower().admits_pre_releases) return release;
    const auto is_at_lower_bound = [&](std::string_view version) {
      return is_old_enough(version) &&
             (version.empty() || std::is_lteq(compare_releases(version, range.lower().version)));
    };
    return newer_of(release, if_in_range(newest_if(is_at_lower_bound)));
  }

  const Layers& layers_;
  id_view name_;
};

}  // namespace holdfast::inline v0_3::detail
