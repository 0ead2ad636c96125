// One entry without its type.
#pragma once

#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/registry/instances/sharded_owner.hpp>
#include <holdfast/detail/registry/memo.hpp>
#include <holdfast/detail/registry/table/id_key.hpp>
#include <holdfast/detail/registry/versions/version_order.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/origin.hpp>
#include <memory>
#include <string>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Entries that a loop or a plugin adds in a row share one, to save memory.
struct shared_origin : counted<shared_origin> {
  explicit shared_origin(origin its) noexcept : from(std::move(its)) {}

  origin from;
};

using origin_ref = counted_ref<shared_origin>;

// A record is immutable once published. With a value, it is the base of a registry_entry<T>. Without one it is a
// tombstone. Tables share records. Users share only a record's value, which may be a shared_ptr that they supplied.
struct record : counted<record> {
  record(entry_id id, value_owner its_value, origin_ref its_source) noexcept
      : is_release(!is_pre_release(id.version)),
        name(name_digest::of(std::string_view{id.name}.substr(0, 32))),
        value(std::move(its_value)),
        key(std::move(id)),
        source(std::move(its_source)) {}

  // Any module's copy will do, because a registry_entry<T> adds no member.
  static void destroy(const record* ended) noexcept;

  [[nodiscard]] bool is_tombstone() const noexcept { return value == nullptr; }
  [[nodiscard]] const std::string& origin_text() const noexcept { return source->from.text(); }

  // What a lookup reads stands together.
  bool is_release;
  name_digest name;
  value_owner value;
  entry_id key;
  mutable origin_ref source;  // Before publishing, a draft may swap this for an equal one that is in use already.
  sharded_owner makers;       // What the instances that `create` gives hold.
};

using record_ref = counted_ref<record>;

// What an overlay uses to hide its parent's entry with an id.
struct tombstone : record {
  explicit tombstone(const id_view& id) : record({id.name, id.version, id.ns}, nullptr, {}) {}

  // The next older version that is visible, and the next older release. They let a lookup pass a run of tombstones.
  memo<const record*> older[2];
};

inline void record::destroy(const record* ended) noexcept {
  if (ended->is_tombstone()) {
    delete static_cast<const tombstone*>(ended);
  } else {
    ended->~record();
    ::operator delete(const_cast<record*>(ended));
  }
}

inline bool has_name_of(const record* held, const id_view& id) noexcept {
  return held != nullptr && held->key.name == id.name && held->key.ns == id.ns;
}

}  // namespace holdfast::inline v0_3::detail
