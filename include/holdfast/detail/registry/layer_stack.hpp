// What a reader sees: a registry's own layer over those of its ancestors, merged by exact id, the nearest winning.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/registry/ancestry.hpp>
#include <holdfast/detail/registry/layer.hpp>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>

namespace holdfast::detail {

// The result of a lookup. Both are null for a miss.
struct match {
  match() noexcept = default;
  explicit match(const record* its) noexcept : found(its), value(its != nullptr ? its->value.get() : nullptr) {}
  explicit match(const version_set& versions) noexcept
      : found(versions.preferred()), value(versions.preferred_value()) {}

  const record* found = nullptr;
  const void* value = nullptr;
};

// Hold keeps a layer alive: a cell_pin in a view, a layer_ref in a snapshot. With no layer the stack is empty.
template <class Hold>
class layer_stack {
 public:
  layer_stack() noexcept = default;
  explicit layer_stack(Hold own) noexcept : own_(std::move(own)) {}
  // Builds the Hold in place from `source`, which may be null.
  template <class Source>
  HOLDFAST_DETAIL_FAST_PATH explicit layer_stack(const Source* source)
      : own_(source != nullptr ? source->template hold_own<Hold>() : Hold{}) {
    if (source != nullptr) source->add_ancestors_to(*this);
  }

  // `take()` gives its Hold.
  template <class Take>
  void add_ancestor(Take take) {
    if (!ancestors_) ancestors_.emplace();
    ancestors_->push_back(take);
  }

  void set_own(Hold own) noexcept { own_ = std::move(own); }

  // The same ancestors under another layer.
  [[nodiscard]] layer_stack with_own(Hold own) const {
    layer_stack result{std::move(own)};
    result.ancestors_ = ancestors_;
    return result;
  }

  [[nodiscard]] std::size_t depth() const noexcept {
    return own_.get() == nullptr ? 0 : 1 + (ancestors_ ? ancestors_->size() : 0);
  }

  // Level 0 is the registry's own.
  [[nodiscard]] const layer& operator[](std::size_t level) const noexcept {
    return level > 0 && ancestors_ ? (*ancestors_)[level - 1] : *static_cast<const layer*>(own_.get());
  }

  // Without a version: the entry that has none, else the newest.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH match find(const id_view& id) const noexcept {
    if (own_.get() == nullptr) [[unlikely]]
      return {};
    // The copy keeps the caller's id in registers on the usual path.
    if (ancestors_) [[unlikely]]
      return find_merged({id.name, id.version, id.ns});
    const version_set* const versions = static_cast<const layer*>(own_.get())->records.find_versions({id.name, id.ns});
    if (versions == nullptr) return {};
    return id.version.empty() ? match{*versions} : match{versions->find(id.version)};
  }

  // As the registry at `level` sees it.
  [[nodiscard]] const record* find_exact(const id_view& id, std::size_t level = 0) const noexcept {
    const record* const found = nearest({id.name, id.ns}, id.version, level, depth());
    return found != nullptr && !found->is_tombstone() ? found : nullptr;
  }

  // Walks every record, so it is only for an error's text. Null if none has this value.
  [[nodiscard]] const record* find_by_value(const void* value) const noexcept {
    const record* found = nullptr;
    for (std::size_t level = 0; level < depth() && found == nullptr; ++level) {
      (*this)[level].records.for_each_record([&](const record& each) {
        if (each.value.get() == value) found = &each;
      });
    }
    return found;
  }

  // The farthest layer hides nothing. Each record above it adds itself, and takes away what it covers.
  [[nodiscard]] std::size_t size() const noexcept {
    if (depth() == 0) return 0;
    std::size_t count = (*this)[depth() - 1].records.size();
    for (std::size_t level = 0; level + 1 < depth(); ++level) {
      (*this)[level].records.for_each_record([&](const record& each) {
        if (!each.is_tombstone()) ++count;
        if (find_exact(each.key, level + 1) != nullptr) --count;
      });
    }
    return count;
  }

  [[nodiscard]] std::uint64_t generation() const noexcept {
    std::uint64_t sum = 0;
    for (std::size_t level = 0; level < depth(); ++level) sum += (*this)[level].generation;
    return sum;
  }

  // The first and last pointers. Not a std::span, which defines unique symbols under GCC.
  [[nodiscard]] std::pair<const record* const*, const record* const*> sorted() const {
    if (depth() == 0) return {};
    const record_list& list = ancestors_ ? ancestors_->merged.get([this] { return merge(); }) : (*this)[0].sorted();
    return {list.data(), list.data() + list.size()};
  }

 private:
  [[nodiscard]] const record* nearest(const name_key& key, std::string_view version, std::size_t level,
                                      std::size_t end) const noexcept {
    for (; level < end; ++level) {
      if (const record* const found = (*this)[level].records.find_exact(key, version)) return found;
    }
    return nullptr;
  }

  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH match find_merged(const id_view& id) const noexcept {
    if (!id.version.empty()) return match{find_exact(id)};
    const name_key key{id.name, id.ns};
    const std::size_t levels = depth();
    const record* best = nullptr;
    bool is_nearest = true;
    for (std::size_t level = 0; level < levels; ++level) {
      const version_set* const versions = (*this)[level].records.find_versions(key);
      if (versions == nullptr) continue;
      if (is_nearest && level + 1 == levels) return match{*versions};
      is_nearest = false;
      best = preferred_of(best, versions->best_if([&](const record& each) {
        return !each.is_tombstone() && nearest(key, each.key.version, 0, level) == nullptr;
      }));
    }
    return match{best};
  }

  // Of two equal ids, std::set_union keeps the first range's.
  [[nodiscard]] record_list merge() const {
    record_list all;
    for (std::size_t level = 0; level < depth(); ++level) {
      const record_list nearer = std::exchange(all, {});
      const record_list& farther = (*this)[level].sorted();
      all.reserve(nearer.size() + farther.size());
      std::set_union(nearer.begin(), nearer.end(), farther.begin(), farther.end(), std::back_inserter(all),
                     comes_before);
    }
    std::erase_if(all, [](const record* each) { return each->is_tombstone(); });
    return all;
  }

  Hold own_;
  std::optional<ancestry<Hold>> ancestors_;
};

using owned_layers = layer_stack<layer_ref>;

}  // namespace holdfast::detail
