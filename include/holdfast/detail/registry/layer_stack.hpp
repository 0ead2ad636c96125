// What a reader sees: a registry's own layer over those of its ancestors, merged by exact id, the nearest winning.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/registry/ancestry.hpp>
#include <holdfast/detail/registry/layer.hpp>
#include <holdfast/detail/registry/versions/version_search.hpp>
#include <holdfast/version_query.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Hold keeps a layer alive: a cell_pin in a view, a layer_ref in a snapshot. With no layer the stack is empty.
//
// The ancestors' layers were all current at one moment. Generations only rise, so their sum says which layers they are.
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

  layer_stack(const layer_stack&) = default;
  layer_stack(layer_stack&&) noexcept = default;
  // Copying the ancestors may throw, and must not leave their list of records beside another layer than it was made
  // for.
  layer_stack& operator=(const layer_stack& other) {
    *this = layer_stack{other};
    return *this;
  }
  layer_stack& operator=(layer_stack&&) noexcept = default;
  HOLDFAST_DETAIL_FAST_PATH ~layer_stack() = default;

  // Drops any ancestors that it has, and gives the place for new ones.
  ancestry<Hold>& start_ancestry() noexcept { return ancestors_.emplace(); }

  // Only for an overlay.
  [[nodiscard]] const ancestry<Hold>& ancestors() const noexcept {
    return *ancestors_;  // NOLINT(bugprone-unchecked-optional-access)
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
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const record* find(const id_view& id) const noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(own_.get() != nullptr)) return nullptr;
    // The copy keeps the caller's id in registers on the usual path.
    if (!HOLDFAST_DETAIL_LIKELY(!ancestors_)) return find_through_ancestors({id.name, id.version, id.ns});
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

  // An owner of the record's value, which this thread can copy without disturbing the others.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const value_owner& maker_of(const record& found) const {
    return found.makers.for_this_thread(found.value, [this, &found] {
      // Of all the modules at hand, only that of the record's own registry is sure to outlast its instances.
      std::size_t level = 0;
      while ((*this)[level].records.find_exact(found.key) != &found) ++level;
      return (*this)[level].make_shard;
    });
  }

  [[nodiscard]] std::size_t size() const noexcept {
    if (depth() <= 1) return depth() == 0 ? 0 : (*this)[0].records.size();
    // The layer's memo serves later views too, but snapshots from different times would take it from each other.
    const auto count = [this] { return remembered((*this)[0].visible_count, 0, [this] { return count_visible(); }); };
    return (*this)[0].is_draft ? count() : ancestors().visible_count.get(count);
  }

  [[nodiscard]] std::uint64_t generation(std::size_t level = 0) const noexcept {
    std::uint64_t sum = 0;
    for (; level < depth(); ++level) sum += (*this)[level].generation;
    return sum;
  }

  // Gives `work()`, which depends only on what the registry at `level` shows, or else its answer from before.
  template <class Answer, class Work>
  [[nodiscard]] Answer remembered(const memo<Answer>& known, std::size_t level, Work work) const noexcept {
    if ((*this)[level].is_draft) return work();
    const generations key{(*this)[level].generation, generation(level + 1)};
    if (const std::optional<Answer> found = known.find(key)) return *found;
    const Answer answer = work();
    known.keep(key, answer);
    return answer;
  }

  // The first and last pointers. Not a std::span, which defines unique symbols under GCC.
  [[nodiscard]] std::pair<const record* const*, const record* const*> sorted() const {
    if (depth() == 0) return {};
    const record_list& list = ancestors_ ? ancestors_->merged.get([this] { return merge(); }) : (*this)[0].sorted();
    return {list.data(), list.data() + list.size()};
  }

 private:
  static const record* if_visible(const record* found) noexcept { return found->is_tombstone() ? nullptr : found; }

  // Usually one layer alone has the name, and the id is hashed once for all of them.
  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const record* find_through_ancestors(const id_view& id) const noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(id_key::is_short(id))) return find_merged(id);
    const id_key key{id};
    const layer* nearest = &(*this)[0];
    for (std::size_t index = 0; index < ancestors().size(); nearest = &ancestors()[index++]) {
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
      if (found->is_tombstone()) return find_past_tombstones(id);
      if (found->key.version.empty()) return found;
      best = newer_of(best, found);
    }
    // A nearer tombstone for it would have been its layer's newest, or older than a record that was.
    return best;
  }

  [[nodiscard]] const record* find_past_tombstones(const id_view& name) const noexcept {
    if (const record* const unversioned = find_exact(name)) return unversioned;
    return version_search{*this, name.name, name.ns}.newest();
  }

  // The farthest layer hides nothing. Each record above it adds itself, and takes away what it covers.
  [[nodiscard]] std::size_t count_visible() const noexcept {
    std::size_t count = (*this)[depth() - 1].records.size();
    for (std::size_t level = 0; level + 1 < depth(); ++level) {
      (*this)[level].records.tree().for_each([&](const record& each) {
        if (!each.is_tombstone()) ++count;
        if (find_exact(each.key, level + 1) != nullptr) --count;
      });
    }
    return count;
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
