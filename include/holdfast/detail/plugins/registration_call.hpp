// The host's side of the plugin boundary: checks a descriptor, calls the plugin, and copies what it offers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/platform/plugin_abi.hpp>
#include <holdfast/detail/plugins/abi.hpp>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/entry_id.hpp>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::detail {

// What a loader asks of its plugins, and gives them.
struct plugin_terms {
  std::string interface_name;
  std::size_t value_size;
  void* host_data;
};

struct offered_entry {
  entry_id id;
  std::shared_ptr<const void> value;  // Its control block is host code, and keeps the library open.
};

class registration_call {
 public:
  registration_call(const std::shared_ptr<library_use>& use, std::vector<offered_entry>& entries) noexcept
      : use_(use), entries_(entries) {}

  // Runs the plugin's code, if its descriptor passes.
  status run(const plugin_terms& terms) {
    const auto* descriptor = static_cast<const plugin_abi::descriptor*>(use_->get().descriptor());
    if (descriptor == nullptr) return no_descriptor();
    if (status chosen = choose(descriptor, terms); !chosen.ok()) return chosen;

    const plugin_abi::host calls{sizeof calls, terms.host_data, this, &add, &fail};
    descriptor->register_entries(&calls);
    if (out_of_memory_) return load_failure("there was no memory for what it offered");
    if (failed_) return load_failure("its registration failed: " + reason_);
    return check_entries();
  }

 private:
  // Releases the plugin's value, and only then its hold on the library.
  class held_value {
   public:
    held_value(std::shared_ptr<library_use> use, const plugin_abi::offer& offer) noexcept
        : use_(std::move(use)), owner_(offer.owner), release_(offer.release) {}
    held_value(held_value&& other) noexcept
        : use_(std::move(other.use_)), owner_(other.owner_), release_(std::exchange(other.release_, nullptr)) {}
    ~held_value() {
      if (release_ != nullptr) release_(owner_);
    }

   private:
    std::shared_ptr<library_use> use_;
    void* owner_;
    void (*release_)(void*) noexcept;
  };

  static std::string_view view_of(plugin_abi::text text) noexcept { return {text.data, text.size}; }
  static std::string_view view_of(const char* text) noexcept { return text != nullptr ? text : ""; }

  static status mismatch(const std::string& what, const std::string& expected, const std::string& found,
                         const char* cure) {
    return {make_error_code(errc::incompatible_plugin),
            "it was built for another " + what + ": expected " + expected + ", found " + found + ". " + cure};
  }

  // Moves `descriptor` along the library's list to the one with the host's interface.
  static status choose(const plugin_abi::descriptor*& descriptor, const plugin_terms& terms) {
    constexpr int most_interfaces = 64;  // A list that loops must not hang the host.
    std::string others;
    for (int seen = 1;; ++seen, descriptor = descriptor->next) {
      if (descriptor->version != plugin_abi::current_version) {
        return mismatch("holdfast plugin ABI", decimal(plugin_abi::current_version), decimal(descriptor->version),
                        "Build the host with a holdfast as new as the plugin's");
      }
      if (view_of(descriptor->interface_name) == terms.interface_name) break;
      others += (others.empty() ? "" : ", ") + detail::quoted(view_of(descriptor->interface_name));
      if (descriptor->next == nullptr || seen == most_interfaces) {
        return mismatch("interface", detail::quoted(terms.interface_name), others, "Rebuild it for this host");
      }
    }
    if (view_of(descriptor->standard_library) != HOLDFAST_DETAIL_STANDARD_LIBRARY) {
      return mismatch("standard library ABI", detail::quoted(HOLDFAST_DETAIL_STANDARD_LIBRARY),
                      detail::quoted(view_of(descriptor->standard_library)), "Build both with the same one");
    }
    if (descriptor->value_size != terms.value_size) {
      return mismatch("type of entry", "one of " + decimal(static_cast<long long>(terms.value_size)) + " bytes",
                      "one of " + decimal(descriptor->value_size), "Give HOLDFAST_PLUGIN the registry's type");
    }
    return descriptor->register_entries != nullptr ? status{} : load_failure("its descriptor has no function");
  }

  static void add(void* self, const plugin_abi::offer* offer) noexcept {
    auto& call = *static_cast<registration_call*>(self);
    held_value held{call.use_, *offer};
    call.note_if_out_of_memory([&] {
      const std::shared_ptr<const void> owner = std::make_unique<held_value>(std::move(held));
      call.entries_.push_back(
          {{view_of(offer->name), view_of(offer->version), view_of(offer->ns)}, {owner, offer->value}});
    });
  }

  // The first reason counts.
  static void fail(void* self, plugin_abi::text why) noexcept {
    auto& call = *static_cast<registration_call*>(self);
    if (std::exchange(call.failed_, true)) return;
    call.note_if_out_of_memory([&] { call.reason_ = why.size != 0 ? view_of(why) : "it gave no reason"; });
  }

  // No exception may pass through the plugin, which may have been built without them.
  template <class Work>
  void note_if_out_of_memory(Work work) noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
    try {
      work();
    } catch (const std::bad_alloc&) {
      out_of_memory_ = true;
    }
#else
    work();
#endif
  }

  // What the registry would raise on, which a host without exceptions could not survive.
  [[nodiscard]] status check_entries() const {
    std::vector<const entry_id*> ids;
    for (const auto& [id, value] : entries_) {
      if (id.name.empty() || (std::max)({id.name.size(), id.version.size(), id.ns.size()}) > longest_id_part) {
        return {make_error_code(errc::invalid_id),
                "it offers " + to_string(id) + ", but an id needs a name, and no part may be over 4,096 bytes"};
      }
      if (value == nullptr) return load_failure("it offers a null pointer as " + to_string(id));
      ids.push_back(&id);
    }
    std::sort(ids.begin(), ids.end(), [](const entry_id* left, const entry_id* right) { return *left < *right; });
    for (std::size_t at = 1; at < ids.size(); ++at) {
      if (*ids[at - 1] == *ids[at]) {
        return {make_error_code(errc::already_registered), "it offers " + to_string(*ids[at]) + " twice"};
      }
    }
    return {};
  }

  const std::shared_ptr<library_use>& use_;
  std::vector<offered_entry>& entries_;
  std::string reason_;
  bool failed_ = false;
  bool out_of_memory_ = false;
};

}  // namespace holdfast::detail
