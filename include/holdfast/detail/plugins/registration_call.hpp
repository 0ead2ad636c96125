// The host's side of the plugin boundary: checks its descriptors, calls the plugin or the adapter, and copies what it
// offers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/plugins/library.hpp>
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

class registration_call {
 public:
  // `has_notes` is whether the library's file declared an interface.
  registration_call(const use_ptr& use, const plugin_terms& terms, bool has_notes) : use_(use), terms_(terms) {
    if (terms.adapter) return;
    constexpr std::size_t most_interfaces = 1U << 15U;  // More than notes can declare. A loop must not hang the host.
    first_ = static_cast<const plugin_abi::descriptor*>(use->get().handle().symbol(terms.entry_symbol.c_str()));
    for (const auto* descriptor = first_; descriptor != nullptr && declared_.size() < most_interfaces;
         descriptor = descriptor->next) {
      if (descriptor->version != plugin_abi::current_version) {
        declared_.push_back({descriptor->version, 0, {}, {}});
        break;
      }
      declared_.push_back({descriptor->version, descriptor->value_size, text_of(descriptor->interface_name),
                           text_of(descriptor->standard_library)});
      // The format promises a plugin without notes that only its first match is used.
      if (!has_notes && declared_.back().name == terms.interface_name) break;
    }
  }

  [[nodiscard]] bool has_interface() const { return terms_.adapter || terms_.is_among(declared_); }
  [[nodiscard]] std::vector<offered_entry>& entries() noexcept { return entries_; }

  // Runs the plugin's code, if its descriptors pass.
  status run() {
    library& code = use_->get();
    const plugin_abi::host calls{sizeof calls, terms_.options.host_data,   this, &add,
                                 &fail,        code.path().spelled.c_str()};
    if (code.handle().symbol(terms_.entry_symbol.c_str()) == nullptr) return no_entry_point(terms_.entry_symbol);
    if (terms_.adapter) {
      terms_.adapter(calls, code.handle());
    } else if (status checked = terms_.check(declared_); !checked.ok()) {
      return checked;
    }
    const plugin_abi::descriptor* next = first_;
    for (const declared_interface& each : declared_) {
      const auto registration = std::exchange(next, next->next)->register_entries;
      if (each.name != terms_.interface_name) continue;
      if (registration == nullptr) return load_failure("its descriptor has no function");
      if (!failed_) registration(&calls);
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
  const plugin_abi::descriptor* first_ = nullptr;
  std::vector<declared_interface> declared_;  // One for each descriptor, in the order of their list.
  std::vector<offered_entry> entries_;
  std::string reason_;
  bool failed_ = false;
  bool out_of_memory_ = false;
};

}  // namespace holdfast::inline v0_3::detail
