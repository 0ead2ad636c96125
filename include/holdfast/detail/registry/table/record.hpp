// One entry without its type.
#pragma once

#include <compare>
#include <cstdint>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/registry/instances/sharded_owner.hpp>
#include <holdfast/detail/registry/table/id_key.hpp>
#include <holdfast/detail/registry/versions/version_order.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/origin.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Entries that a loop or a plugin adds in a row share one, to save memory.
struct shared_origin : counted<shared_origin> {
  explicit shared_origin(origin its) noexcept : from(std::move(its)) {}

  origin from;
};

using origin_ref = counted_ref<shared_origin>;

// The kinds of version, in the order in which a lookup by name prefers them, the least first. Each is one bit, so that
// a search can ask for several.
struct version_kind {
  enum : std::uint8_t {
    word_with_suffix = 1,  // "build7-rc1"
    word = 2,              // "nightly"
    pre_release = 4,
    release = 8,
    unversioned = 16,
    any = 31
  };
};

inline std::uint8_t kind_of(std::string_view version) noexcept {
  if (version.empty()) return version_kind::unversioned;
  if (version_reader{version}.has_number())
    return is_pre_release(version) ? version_kind::pre_release : version_kind::release;
  return is_pre_release(version) ? version_kind::word_with_suffix : version_kind::word;
}

// A record is immutable once published. With a value, it is the base of a registry_entry<T>. Without one it is a
// tombstone, which an overlay uses to hide its parent's entry with that id. Tables share records. Users share only a
// record's value, which may be a shared_ptr that they supplied.
struct record : counted<record> {
  record(entry_id id, value_owner its_value, origin_ref its_source) noexcept
      : kind(kind_of(id.version)),
        value(std::move(its_value)),
        words(id_key::of_any(id)),
        key(std::move(id)),
        source(std::move(its_source)) {}

  // Any module's copy will do, because a registry_entry<T> adds no member.
  static void destroy(const record* ended) noexcept {
    ended->~record();
    ::operator delete(const_cast<record*>(ended));
  }

  [[nodiscard]] bool is_tombstone() const noexcept { return value == nullptr; }
  [[nodiscard]] const std::string& origin_text() const noexcept { return source->from.text(); }

  // Keeps the value alive for an instance.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH shard_ref share_as_maker() const { return makers.share(value); }

  // What a lookup reads stands together.
  std::uint8_t kind;  // A version_kind.
  value_owner value;
  id_key words;
  entry_id key;
  mutable origin_ref source;  // Before publishing, a draft may swap this for an equal one that is in use already.
  sharded_owner makers;
};

using record_ref = counted_ref<record>;

// Of two records with one name, gives the one that a lookup by name prefers, or the first if they have one version.
// Either may be null.
inline const record* preferred_of(const record* first, const record* second) noexcept {
  if (first == nullptr || second == nullptr) return first != nullptr ? first : second;
  if (first->kind != second->kind) return first->kind < second->kind ? second : first;
  return std::is_lt(compare_versions(first->key.version, second->key.version)) ? second : first;
}

inline bool has_name_of(const record* held, const id_view& id) noexcept {
  return held != nullptr && held->key.name == id.name && held->key.ns == id.ns;
}

}  // namespace holdfast::inline v0_3::detail
