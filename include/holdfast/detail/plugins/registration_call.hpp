// The host's side of the plugin boundary: checks its descriptors, calls the plugin or the adapter, and copies what it
// offers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/plugin_terms.hpp>
#include <holdfast/entry_id.hpp>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

struct offered_entry {
  entry_id id;
  std::shared_ptr<const void> value;  // Its control block is host code, and keeps the library open.
};

using descriptors = std::vector<const plugin_abi::descriptor*>;

// Those that an open library exports. `has_notes` is whether its file declared an interface.
inline descriptors descriptors_of(const library& code, const plugin_terms& terms, bool has_notes) {
  constexpr std::size_t most_interfaces = 1U << 15U;  // More than notes can declare. A loop must not hang the host.
  descriptors found;
  auto* each = terms.adapter ? nullptr : static_cast<const plugin_abi::descriptor*>(code.symbol(terms.entry_symbol));
  for (; each != nullptr && found.size() < most_interfaces; each = each->next) {
    found.push_back(each);
    if (each->version != plugin_abi::current_version) break;
    // The format promises a plugin without notes that only its first match is used.
    if (!has_notes && each->interface_name != nullptr && each->interface_name == terms.interface_name) break;
  }
  return found;
}

class registration_call {
 public:
  registration_call(const use_ptr& use, const plugin_terms& terms, descriptors listed)
      : use_(use), terms_(terms), listed_(std::move(listed)) {
    for (const plugin_abi::descriptor* each : listed_) {
      declared_.push_back(each->version != plugin_abi::current_version
                              ? declared_interface{each->version, 0, {}, {}}
                              : declared_interface{each->version, each->value_size, text_of(each->interface_name),
                                                   text_of(each->standard_library)});
    }
  }

  [[nodiscard]] bool has_interface() const { return terms_.adapter || terms_.is_among(declared_); }
  [[nodiscard]] std::vector<offered_entry>& entries() noexcept { return entries_; }

  // Runs the plugin's code, if its descriptors pass.
  status run() {
    const plugin_abi::host calls{sizeof calls, terms_.options.host_data, this, &add, &fail, use_->path.spelled.c_str()};
    if (terms_.adapter ? use_->symbol(terms_.entry_symbol) == nullptr : listed_.empty()) {
      return no_entry_point(terms_.entry_symbol);
    }
    if (terms_.adapter) {
      terms_.adapter(calls, *use_);
    } else if (status checked = terms_.check(declared_); !checked.ok()) {
      return checked;
    }
    for (std::size_t at = 0; at < listed_.size() && !failed_; ++at) {
      if (declared_[at].name != terms_.interface_name) continue;
      if (listed_[at]->register_entries == nullptr) return load_failure("its descriptor has no function");
      listed_[at]->register_entries(&calls);
    }
    if (out_of_memory_) return load_failure("there was no memory for what it offered");
    if (failed_) return load_failure("its registration failed: " + reason_);
    return check_entries();
  }

 private:
  // Releases the plugin's value, and only then its hold on the library.
  class held_value {
   public:
    held_value(use_ptr use, const plugin_abi::offer& offer) noexcept
        : use_(std::move(use)), owner_(offer.owner), release_(offer.release) {}
    held_value(held_value&& other) noexcept
        : use_(std::move(other.use_)), owner_(other.owner_), release_(std::exchange(other.release_, nullptr)) {}
    ~held_value() {
      if (release_ != nullptr) release_(owner_);
    }

   private:
    use_ptr use_;
    void* owner_;
    void (*release_)(void*) noexcept;
  };

  static std::string_view view_of(plugin_abi::text text) noexcept { return {text.data, text.size}; }
  static std::string text_of(const char* text) { return text != nullptr ? text : ""; }

  static void add(void* self, const plugin_abi::offer* offer) noexcept {
    auto& call = *static_cast<registration_call*>(self);
    held_value held{call.use_, *offer};
    call.note_if_out_of_memory([&] {
      const std::shared_ptr<const void> owner = new_shared<held_value>(std::move(held));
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
    for (const auto& [id, value] : entries_) {
      if (id.name.empty() || (std::max)({id.name.size(), id.version.size(), id.ns.size()}) > longest_id_part) {
        return {make_error_code(errc::invalid_id),
                "it offers " + to_string(id) + ", but an id needs a name, and no part may be over 4,096 bytes"};
      }
      if (value == nullptr) return load_failure("it offers a null pointer as " + to_string(id));
    }
    return {};
  }

  const use_ptr& use_;
  const plugin_terms& terms_;
  const descriptors listed_;
  std::vector<declared_interface> declared_;  // One for each descriptor, in the order of their list.
  std::vector<offered_entry> entries_;
  std::string reason_;
  bool failed_ = false;
  bool out_of_memory_ = false;
};

}  // namespace holdfast::inline v0_3::detail
