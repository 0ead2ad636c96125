// holdfast::changes: what differs between two snapshots of a registry.
//
//   const auto watching = codecs.subscribe([](const auto& before, const auto& after) {
//     for (const holdfast::entry_id& id : holdfast::changes(before, after).added) std::cout << id << " is new\n";
//   });
#pragma once

#include <holdfast/detail/registry/differences.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/registry_snapshot.hpp>
#include <vector>

namespace holdfast::inline v0_3 {

/// The ids that differ between two snapshots, as `changes` gives them. Each list is in the order of entry_id, and no id
/// is in two of them.
struct registry_changes {
  std::vector<entry_id> added;     ///< Visible only afterwards.
  std::vector<entry_id> removed;   ///< Visible only before.
  std::vector<entry_id> replaced;  ///< Visible in both, but registered anew, whether or not the values are equal.

  /// Whether the two snapshots show the same entries.
  [[nodiscard]] bool empty() const noexcept { return added.empty() && removed.empty() && replaced.empty(); }

  /// Whether all three lists are equal.
  friend bool operator==(const registry_changes&, const registry_changes&) = default;
};

/// Compares two snapshots or views, and never blocks. If they come from one registry, or from it and its overlay, the
/// time is in proportion to what was written between them. Otherwise it is in proportion to their sizes.
template <class T, class EarlierHold, class LaterHold>
[[nodiscard]] registry_changes changes(const registry_contents<T, EarlierHold>& before,
                                       const registry_contents<T, LaterHold>& after) {
  const auto& earlier = detail::contents_access::layers_of(before);
  const auto& later = detail::contents_access::layers_of(after);
  registry_changes found;
  for (const detail::record* const candidate : detail::candidates_for_change(earlier, later)) {
    const detail::record* const was = earlier.find_exact(candidate->key);
    const detail::record* const is = later.find_exact(candidate->key);
    if (was != is)
      (was == nullptr ? found.added : is == nullptr ? found.removed : found.replaced).push_back(candidate->key);
  }
  return found;
}

}  // namespace holdfast::inline v0_3
