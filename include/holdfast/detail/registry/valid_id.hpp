// Which ids a registry accepts.
#pragma once

#include <holdfast/detail/common/raise.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/error.hpp>

namespace holdfast::inline v0_3::detail {

HOLDFAST_DETAIL_MODULE_LOCAL inline status validate(id_view id) {
  const char* fault = nullptr;
  if (id.ns.size() > longest_id_part) fault = "its namespace is over 4,096 bytes. Shorten it.";
  if (id.version.size() > longest_id_part) fault = "its version is over 4,096 bytes. Shorten it.";
  if (id.name.size() > longest_id_part) fault = "its name is over 4,096 bytes. Shorten it.";
  if (id.name.empty()) fault = "its name is empty. Give it one.";
  if (fault == nullptr) return {};
  return {make_error_code(errc::invalid_id), to_string(id) + " is not a valid id: " + fault};
}

HOLDFAST_DETAIL_MODULE_LOCAL inline void require_valid(id_view id) { raise_if_failed(validate(id)); }

}  // namespace holdfast::inline v0_3::detail
