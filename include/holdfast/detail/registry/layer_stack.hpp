// What a reader sees: a registry's own layer over those of its ancestors, merged by exact id, the nearest winning.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/registry/layer.hpp>
#include <holdfast/detail/registry/versions/version_search.hpp>
#include <holdfast/version_query.hpp>
#include <optional>
#include <utility>

namespace holdfast::inline v0_3::detail {

// With no layer of its own the stack is empty. The ancestors' layers were all current at one moment.
template <class Hold>
class layer_stack {
 public:
  layer_stack() noexcept = default;
  // `source` may be null.
  HOLDFAST_DETAIL_FAST_PATH explicit layer_stack(const layer_source* source)
      : own_(layer_source::hold<Hold>(source, 0)) {
    if (source != nullptr) take_ancestors_of(*source);
  }

  layer_stack(const layer_stack&) = default;
  layer_stack(layer_stack&&) noexcept = default;
  layer_stack& operator=(const layer_stack&) = default;
  layer_stack& operator=(layer_stack&&) noexcept = default;
  HOLDFAST_DETAIL_FAST_PATH ~layer_stack() = default;

  // In place of any that it has.
  HOLDFAST_DETAIL_FAST_PATH void take_ancestors_of(const layer_source& source) {
    if (!HOLDFAST_DETAIL_LIKELY(source.parent == nullptr)) take_ancestors(*source.parent);
  }

  [[nodiscard]] bool has_current_ancestors_of(const layer_source& source) const noexcept {
    return !ancestors_ || source.parent->has_current(*ancestors_, ancestors_->size());
  }

  void set_own(Hold own) noexcept { own_ = std::move(own); }

  // The same ancestors under another layer.
  [[nodiscard]] layer_stack with_own(Hold own) const noexcept {
    layer_stack result = *this;
    result.set_own(std::move(own));
    return result;
  }

  [[nodiscard]] std::size_t depth() const noexcept {
    return own_.get() == nullptr ? 0 : 1 + (ancestors_ ? ancestors_->size() : 0);
  }

  // Level 0 is the registry's own.
  [[nodiscard]] const layer& operator[](std::size_t level) const noexcept {
    return level > 0 && ancestors_ ? (*ancestors_)[level - 1] : *static_cast<const layer*>(own_.get());
  }

  // Without a version, gives the name's preferred record.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const record* find(const id_view& id) const noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(own_.get() != nullptr)) return nullptr;
    // The copy keeps the caller's id in registers on the usual path.
    if (!HOLDFAST_DETAIL_LIKELY(!ancestors_)) return find_through(*ancestors_, {id.name, id.version, id.ns});
    return (*this)[0].records.index().find(id);
  }

  [[nodiscard]] const record* find(const version_query& query) const noexcept {
    return version_search{*this, query.name(), query.ns()}.newest_in(range_of(query));
  }

  // As the registry at `level` sees it.
  [[nodiscard]] const record* find_exact(const id_view& id, std::size_t level = 0) const noexcept {
    for (; level < depth(); ++level) {
      if (const record* const found = (*this)[level].records.find_exact(id)) return if_visible(found);
    }
    return nullptr;
  }

  // Walks every record, so it is only for an error's text. Null if none has this value.
  [[nodiscard]] const record* find_by_value(const void* value) const noexcept {
    const record* found = nullptr;
    for (std::size_t level = 0; level < depth() && found == nullptr; ++level) {
      (*this)[level].records.tree().for_each([&](const record& each) {
        if (each.value.get() == value) found = &each;
      });
    }
    return found;
  }

  // The farthest layer hides nothing. Each record above it adds itself, and takes away what it covers.
  [[nodiscard]] std::size_t size() const noexcept {
    std::size_t count = depth() == 0 ? 0 : (*this)[depth() - 1].records.size();
    for (std::size_t level = 0; level + 1 < depth(); ++level) {
      (*this)[level].records.tree().for_each([&](const record& each) {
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
    const auto merged = [this] { return new record_list(merge()); };
    const record_list& list = ancestors_ ? ancestors_->merged.get(merged) : (*this)[0].sorted();
    return {list.data(), list.data() + list.size()};
  }

 private:
  static const record* if_visible(const record* found) noexcept { return found->is_tombstone() ? nullptr : found; }

  // If the nearer layers are still current once the farthest has been taken, all were current at that moment.
  HOLDFAST_DETAIL_SLOW_PATH void take_ancestors(const layer_source& parent) {
    for (;;) {
      const ancestry<Hold>& taken = ancestors_.emplace(&parent);
      if (parent.depth == 1 || parent.has_current(taken, parent.depth)) return;
    }
  }

  // Usually only the farthest layer has the name, and then the id is hashed once for all of them.
  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const record* find_through(const ancestry<Hold>& ancestors,
                                                                     const id_view& id) const noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(id_key::is_short(id))) return find_merged(id);
    const id_key key{id};
    const layer* nearest = &(*this)[0];
    for (std::size_t index = 0; index < ancestors.size(); nearest = &ancestors[index++]) {
      if (!HOLDFAST_DETAIL_LIKELY(!nearest->records.index().may_have(id, key))) return find_merged(id);
    }
    return nearest->records.index().find(id, key);
  }

  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const record* find_merged(const id_view& id) const noexcept {
    const record* best = nullptr;
    for (std::size_t level = 0; level < depth(); ++level) {
      const record* const found = (*this)[level].records.find(id);
      if (found == nullptr) continue;
      if (!id.version.empty()) return if_visible(found);
      best = preferred_of(best, found);
    }
    // Nothing hides the best, since a nearer tombstone for it would have been at least as good.
    if (best == nullptr || !best->is_tombstone()) return best;
    return version_search{*this, id.name, id.ns}.preferred(best->kind);
  }

  // An overlay is mostly far smaller than its parent, so this searches for each of its records and copies the runs
  // between them. It works on pointers, because inserting into a vector defines a unique symbol under GCC.
  [[nodiscard]] record_list merge() const {
    record_list all = (*this)[depth() - 1].sorted();
    for (std::size_t level = depth() - 1; level-- > 0;) {
      const record_list farther = std::exchange(all, record_list(all.size() + (*this)[level].records.size()));
      const record** next = all.data();
      const record* const* rest = farther.data();
      const record* const* const end = rest + farther.size();
      (*this)[level].records.tree().for_each([&](const record& each) {
        const auto is_before = [&](const record* other) { return std::is_lt(compare_ids(other->key, each.key)); };
        const record* const* const place = std::partition_point(rest, end, is_before);
        next = std::copy(rest, place, next);
        if (!each.is_tombstone()) *next++ = &each;
        rest = place != end && (*place)->key == each.key ? place + 1 : place;
      });
      for (next = std::copy(rest, end, next); all.data() + all.size() != next;) all.pop_back();
    }
    return all;
  }

  Hold own_;
  std::optional<ancestry<Hold>> ancestors_;
};

using owned_layers = layer_stack<layer_ref>;

}  // namespace holdfast::inline v0_3::detail
