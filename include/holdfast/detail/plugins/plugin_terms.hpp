// A loader's settings: the interface and ABI that its plugins must match, and the options that they are loaded with.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <holdfast/detail/platform/plugin_abi.hpp>
#include <holdfast/detail/plugins/failures.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/plugins/format/note_reader.hpp>
#include <holdfast/detail/plugins/format/signature.hpp>
#include <holdfast/plugin_options.hpp>
#include <string>
#include <vector>

namespace holdfast::inline v0_3::detail {

struct library;

// Stands in for the registration of a library that has none.
using plugin_adapter = std::function<void(const plugin_abi::host&, library&)>;

struct plugin_terms {
  std::string interface_name;
  std::size_t value_size;
  std::string signature;
  std::string entry_symbol;
  plugin_adapter adapter;  // Empty for holdfast's own plugins.
  plugin_options options;

  [[nodiscard]] bool is_among(const std::vector<declared_interface>& declared) const {
    return std::any_of(declared.begin(), declared.end(), [&](const auto& each) { return each.name == interface_name; });
  }

  [[nodiscard]] status check(const std::vector<declared_signature>& declared) const {
    for (const declared_signature& each : declared) {
      if (each.interface_name != interface_name || plugin_abi::may_be_same(each.arguments, signature)) continue;
      return mismatch("list of factory arguments", detail::quoted(signature), detail::quoted(each.arguments),
                      "Give HOLDFAST_PLUGIN the registry's type");
    }
    return {};
  }

  // The same check serves for the notes, before the library is opened, and for the descriptors afterwards.
  [[nodiscard]] status check(const std::vector<declared_interface>& declared) const {
    for (const declared_interface& each : declared) {
      if (each.descriptor_version != plugin_abi::current_version) {
        return mismatch("holdfast plugin ABI", decimal(plugin_abi::current_version), decimal(each.descriptor_version),
                        "Build the host with a holdfast as new as the plugin's");
      }
      if (each.name != interface_name) continue;
      if (each.standard_library != HOLDFAST_DETAIL_STANDARD_LIBRARY) {
        return mismatch("standard library ABI", detail::quoted(HOLDFAST_DETAIL_STANDARD_LIBRARY),
                        detail::quoted(each.standard_library), "Build both with the same one");
      }
      if (each.value_size != value_size) {
        return mismatch("type of entry", "one of " + decimal(static_cast<long long>(value_size)) + " bytes",
                        "one of " + decimal(each.value_size), "Give HOLDFAST_PLUGIN the registry's type");
      }
    }
    if (is_among(declared)) return {};
    constexpr std::size_t most_named = 64;
    std::string others;
    for (std::size_t at = 0; at < declared.size() && at < most_named; ++at) {
      others += (others.empty() ? "" : ", ") + detail::quoted(declared[at].name);
    }
    return mismatch("interface", detail::quoted(interface_name), others, "Rebuild it for this host");
  }
};

}  // namespace holdfast::inline v0_3::detail
