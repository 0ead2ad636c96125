// Finds a layer's records by id: an open-addressed hash table that probes a group of slots at a time.
//
// A record with a version is under its whole id. Each name also has one key with no version, which leads to the record
// that a lookup by name alone gets. So both kinds of lookup are one probe, however many versions there are. The index
// owns no record, and so copies a page without touching them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/registry/table/group_array.hpp>
#include <holdfast/detail/registry/table/id_key.hpp>
#include <holdfast/detail/registry/table/record.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Where a key belongs in any index.
struct hashed_id {
  enum : std::uint64_t { no_version = 0x80 };

  HOLDFAST_DETAIL_FAST_PATH hashed_id(const id_view& id, std::uint32_t its_hash) noexcept
      : hash(its_hash), tag((hash & 0x7FU) | no_version * std::uint64_t{id.version.empty()}) {
    tag |= 2 * std::uint64_t{tag < 2};
  }
  explicit hashed_id(const id_view& id) noexcept : hashed_id(id, id_key::hash_of(id)) {}

  std::uint64_t hash;
  // At least 2, so that it is never taken for a free slot's. Its top bit keeps a key with no version from being taken
  // for a key with one.
  std::uint64_t tag;
};

// A value that is cheap to copy.
class hash_index {
 public:
  // Without a version, gives the name's preferred record. The result may be a tombstone.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const record* find(const id_view& id) const noexcept {
    // The copy keeps the caller's id in registers on the usual path.
    if (!HOLDFAST_DETAIL_LIKELY(id_key::is_short(id))) return find_slowly({id.name, id.version, id.ns});
    return find(id, id_key{id});
  }

  // For a short id. The first slot with its tag nearly always decides, and the processor predicts that.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const record* find(const id_view& id, const id_key& key) const noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(groups_.size() != 0)) return nullptr;
    const hashed_id place{id, key.hash()};
    const slot_group& group = groups_[home_of(place)];
    if (const std::uint64_t tagged = group.slots_tagged(place.tag); HOLDFAST_DETAIL_LIKELY(tagged != 0)) {
      const record* const candidate = group.slots[slot_group::first_of(tagged)];
      if (HOLDFAST_DETAIL_LIKELY(key.matches(candidate->words))) return candidate;
    } else if (group.overflow() == 0) {
      return nullptr;
    }
    return find_slowly({id.name, id.version, id.ns}, place);
  }

  // False only if find() would give null.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool may_have(const id_view& id, const id_key& key) const noexcept {
    if (groups_.size() == 0) return false;
    const hashed_id place{id, key.hash()};
    const slot_group& group = groups_[home_of(place)];
    return (group.slots_tagged(place.tag) | group.overflow()) != 0;
  }

  // Makes sure that the next two calls of set() find room. The contents stay the same, also if this throws.
  void reserve() {
    const std::size_t wanted = groups_for(size_ + 2);
    if (wanted * 13 > groups_.size() * 18 || wanted * 4 < groups_.size()) rehash(wanted);
  }

  // Unshares every group that set() could write for this key, even after one other key has been set. The contents stay
  // the same, also if this throws.
  void prepare(hashed_id place) {
    std::size_t at = home_of(place);
    for (std::size_t left = groups_.size(); left > 0; --left, at = next(at)) {
      groups_.unshare(at);
      if (groups_[at].overflow() == 0 && std::popcount(groups_[at].slots_tagged(0)) >= 2) return;
    }
  }

  // Puts `replacement` in the place of `old` under a key that has been prepared. Either may be null.
  void set(hashed_id place, const record* old, const record* replacement) noexcept {
    if (old == replacement) return;
    const std::uint64_t sought = old != nullptr ? place.tag : 0;
    const int overflow_step = old == nullptr ? 1 : replacement == nullptr ? -1 : 0;
    size_ += static_cast<std::size_t>(overflow_step);
    for (std::size_t at = home_of(place);; at = next(at)) {
      slot_group& group = groups_.writable(at);
      for (std::uint64_t tagged = group.slots_tagged(sought); tagged != 0; tagged &= tagged - 1) {
        const unsigned slot = slot_group::first_of(tagged);
        if (group.slots[slot] == old) return group.set(slot, replacement != nullptr ? place.tag : 0, replacement);
      }
      group.count_overflow(overflow_step);
    }
  }

 private:
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::size_t home_of(hashed_id place) const noexcept {
    return static_cast<std::size_t>(place.hash * groups_.size() >> 32U);
  }

  [[nodiscard]] std::size_t next(std::size_t at) const noexcept { return at + 1 == groups_.size() ? 0 : at + 1; }

  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const record* find_slowly(const id_view& id) const noexcept {
    return find_slowly(id, hashed_id{id});
  }

  [[nodiscard]] HOLDFAST_DETAIL_SLOW_PATH const record* find_slowly(const id_view& id, hashed_id place) const noexcept {
    std::size_t at = home_of(place);
    for (std::size_t left = groups_.size(); left > 0; --left, at = next(at)) {
      const slot_group& group = groups_[at];
      for (std::uint64_t tagged = group.slots_tagged(place.tag); tagged != 0; tagged &= tagged - 1) {
        const record* const candidate = group.slots[slot_group::first_of(tagged)];
        if (has_name_of(candidate, id) && (id.version.empty() || candidate->key.version == id.version))
          return candidate;
      }
      if (group.overflow() == 0) break;
    }
    return nullptr;
  }

  // A group gets 3.25 keys on average, and has 4.5 when the index grows again. A small index is sparser: in an overlay
  // nearly every lookup misses, and a miss is quick only in a group that has not overflowed.
  static std::size_t groups_for(std::size_t keys) noexcept {
    return (std::max)(keys * 4 / 13, (std::min<std::size_t>)(keys * 2 / 3, 128));
  }

  void rehash(std::size_t group_count) {
    hash_index fresh;
    fresh.groups_ = group_array{group_count};
    for (std::size_t at = 0; at < groups_.size(); ++at) {
      for (unsigned slot = 0; slot < slot_group::slot_count; ++slot) {
        const record* const held = groups_[at].slots[slot];
        if (held == nullptr) continue;
        id_view id = held->key;
        if (groups_[at].tag_of(slot) >= hashed_id::no_version) id.version = {};
        fresh.set(hashed_id{id}, nullptr, held);
      }
    }
    *this = std::move(fresh);
  }

  group_array groups_;
  std::size_t size_ = 0;  // In keys.
};

}  // namespace holdfast::inline v0_3::detail
