// One entry without its type.
#pragma once

#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/origin.hpp>
#include <memory>
#include <string>
#include <utility>

namespace holdfast::detail {

HOLDFAST_DETAIL_MODULE_LOCAL inline void require_valid(id_view id) {
  const char* fault = nullptr;
  if (id.ns.size() > longest_id_part) fault = "its namespace is over 4,096 bytes. Shorten it.";
  if (id.version.size() > longest_id_part) fault = "its version is over 4,096 bytes. Shorten it.";
  if (id.name.size() > longest_id_part) fault = "its name is over 4,096 bytes. Shorten it.";
  if (id.name.empty()) fault = "its name is empty. Give it one.";
  if (fault != nullptr) detail::raise(errc::invalid_id, to_string(id) + " is not a valid id: " + fault);
}

// Entries that a loop or a plugin adds in a row share one, to save memory.
struct shared_origin : counted<shared_origin> {
  explicit shared_origin(origin its) noexcept : from(std::move(its)) {}

  origin from;
};

using origin_ref = counted_ref<shared_origin>;

// A record is immutable once published. With a value, it is the base of a registry_entry<T>. Without one it is a
// tombstone, which an overlay uses to hide its parent's entry with that id.
struct record {
  record(entry_id id, std::shared_ptr<const void> its_value, origin_ref its_source) noexcept
      : key(std::move(id)), value(std::move(its_value)), source(std::move(its_source)) {}

  [[nodiscard]] bool is_tombstone() const noexcept { return value == nullptr; }
  [[nodiscard]] const std::string& origin_text() const noexcept { return source->from.text(); }

  entry_id key;
  std::shared_ptr<const void> value;
  mutable origin_ref source;  // Before publishing, a draft may swap this for an equal one that is in use already.
};

// Tables share records. Users share only a record's value, which may be a shared_ptr that they supplied.
using record_ref = std::shared_ptr<const record>;

}  // namespace holdfast::detail
