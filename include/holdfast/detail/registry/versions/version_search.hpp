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

// Each search takes time logarithmic in the size of the layers. The first that meets a run of hidden versions walks it,
// and caches the next visible version in the run's first tombstone.
template <class Layers>
class version_search {
 public:
  version_search(const Layers& layers, std::string_view name, std::string_view ns) noexcept
      : layers_(layers), name_(name, {}, ns) {}

  // `is_old_enough` accepts all versions up to some point. Gives the newest of those that the registry at `level`
  // shows.
  template <class IsOldEnough>
  [[nodiscard]] const record* newest_if(const IsOldEnough& is_old_enough, among kind = among::all,
                                        std::size_t level = 0) const noexcept {
    const record* const found = step(is_old_enough, kind, level);
    return found != nullptr && found->is_tombstone() ? visible_before(*found, kind, level) : found;
  }

  [[nodiscard]] const record* newest() const noexcept { return newest_if(any_version{}); }

  [[nodiscard]] const record* newest_before(std::string_view version) const noexcept {
    return newest_if(older_than{version});
  }

  // With no comparator, a version such as "nightly" matches too, but only if no numbered release does.
  [[nodiscard]] const record* newest_in(const version_range& range) const noexcept {
    const record* const numbered = newest_numbered_in(range);
    if (!range.is_any_release() || (numbered != nullptr && !numbered->key.version.empty())) return numbered;
    return newest_if(any_version{}, among::releases);
  }

 private:
  struct any_version {
    bool operator()(std::string_view /*version*/) const noexcept { return true; }
  };

  struct older_than {
    bool operator()(std::string_view version) const noexcept { return std::is_lt(compare_versions(version, limit)); }
    std::string_view limit;
  };

  [[nodiscard]] const record* newest_numbered_in(const version_range& range) const noexcept {
    const auto is_old_enough = [&](std::string_view version) { return !range.is_too_new(version); };
    const auto if_in_range = [&](const record* found) {
      if (found == nullptr || range.is_too_old(found->key.version)) return static_cast<const record*>(nullptr);
      return found->is_release || range.admits_pre_release(found->key.version) ? found : nullptr;
    };
    // Most often the newest of all will do, and the index has that.
    if (layers_.depth() == 1) {
      const record* const preferred = layers_[0].records.find(name_);
      if (preferred == nullptr) return nullptr;
      const std::string_view version = preferred->key.version;
      if (!version.empty() && is_old_enough(version) && if_in_range(preferred) != nullptr) return preferred;
    }
    const record* const last = newest_if(is_old_enough);
    if (last == nullptr || last->is_release || if_in_range(last) != nullptr) return if_in_range(last);
    // Any pre-release that is still admitted has the numbers of the lower bound.
    const record* const release = if_in_range(newest_if(is_old_enough, among::releases));
    if (!range.lower().admits_pre_releases) return release;
    const auto is_at_lower_bound = [&](std::string_view version) {
      return is_old_enough(version) &&
             (version.empty() || std::is_lteq(compare_releases(version, range.lower().version)));
    };
    return newer_of(release, if_in_range(newest_if(is_at_lower_bound)));
  }

  // The newest of this level's own records and of those that its parent shows. It may be this level's tombstone.
  template <class IsOldEnough>
  [[nodiscard]] const record* step(const IsOldEnough& is_old_enough, among kind, std::size_t level) const noexcept {
    if (level == layers_.depth()) return nullptr;
    const record* const own = layers_[level].records.tree().last_before(before_version(name_, is_old_enough), kind);
    return newer_of(has_name_of(own, name_) ? own : nullptr, newest_if(is_old_enough, kind, level + 1));
  }

  [[nodiscard]] const record* visible_before(const record& hidden, among kind, std::size_t level) const noexcept {
    const memo<const record*>& known = static_cast<const tombstone&>(hidden).older[kind == among::all ? 0 : 1];
    return layers_.remembered(known, level, [&] {
      const record* found = &hidden;
      while (found != nullptr && found->is_tombstone()) found = step(older_than{found->key.version}, kind, level);
      return found;
    });
  }

  const Layers& layers_;
  id_view name_;
};

}  // namespace holdfast::inline v0_3::detail
