// The HOLDFAST_PLUGIN bodies that are linked into a module, for load_builtin. The exported descriptor cannot serve: to
// name it, a host that has no body would have to define it, and so pass for a plugin.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <string_view>

namespace holdfast::inline v0_3::detail {

struct builtin_plugin {
  const plugin_abi::descriptor* descriptor;
  std::string_view signature;
  builtin_plugin* next = nullptr;
};

// Only static constructors write it.
struct builtin_plugins {
  HOLDFAST_DETAIL_MODULE_LOCAL static builtin_plugins& of_this_module() noexcept {
    static constinit builtin_plugins list;
    return list;
  }

  bool add(builtin_plugin& added) noexcept {
    (last != nullptr ? last->next : first) = &added;
    last = &added;
    return true;
  }

  builtin_plugin* first = nullptr;
  builtin_plugin* last = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
