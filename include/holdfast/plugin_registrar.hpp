// holdfast::plugin_registrar<T>: what a plugin offers its entries to. <holdfast/plugin.hpp> includes this.
//
//   HOLDFAST_PLUGIN(codec_factory, "acme.codec/1", plugin) {
//     if (!std::filesystem::exists(plugin.path().parent_path() / "tables.bin")) return plugin.fail("no tables.bin");
//     plugin.add("h264", make_h264);
//   }
#pragma once

#include <exception>
#include <filesystem>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/factory.hpp>
#include <holdfast/serialized.hpp>
#include <memory>
#include <string_view>
#include <utility>

namespace holdfast::inline v0_3 {

/// What the body of HOLDFAST_PLUGIN offers its entries to. It is valid only during that body, on its thread, and so
/// cannot be copied.
template <class T>
class plugin_registrar {
 public:
  /// @private Only HOLDFAST_PLUGIN and the loader call this.
  explicit plugin_registrar(const detail::plugin_abi::host& host) noexcept : host_(host) {}
  plugin_registrar(const plugin_registrar&) HOLDFAST_DETAIL_REFUSED(
      "a registrar is valid only during the registration, and cannot be copied: take it by reference, and keep what "
      "host_data() or path() gives in its place");
  plugin_registrar& operator=(const plugin_registrar&) = delete;

  /// Offers an entry. The host adds all of them at once, after the body has returned, or none.
  /// It takes the values that `registry::add` takes. A null pointer, an invalid id or an id that is offered twice
  /// fails the load.
  template <detail::value_for<T> Value = T>
  void add(id_view id, Value&& value) {
    using owner_type = std::shared_ptr<const T>;
    const entry_id kept{id.name, id.version, id.ns};  // The id may be a view of the value that is about to be moved.
    auto* const owner = new owner_type{detail::entry_access<T>::share(std::forward<Value>(value))};
    const auto release = [](void* erased) noexcept { delete static_cast<owner_type*>(erased); };
    const auto* const address = static_cast<const void*>(owner->get());
    const detail::plugin_abi::offer entry{
        text_of(kept.name), text_of(kept.version), text_of(kept.ns), address, owner, release};
    host_.add(host_.self, &entry);
  }
  template <class Value>
    requires(!detail::value_for<Value, T>)
  void add(id_view, Value&&) HOLDFAST_DETAIL_REFUSED_VALUE;

  /// Declines: the load fails with `errc::load_failed` and this reason. The call returns, and so should the body.
  void fail(std::string_view why) noexcept { host_.fail(host_.self, text_of(why)); }

  /// The pointer that the host gave to its loader, or null.
  [[nodiscard]] void* host_data() const noexcept { return host_.host_data; }

  /// The plugin's own file, and not its private copy: the path that the host loaded it by, made absolute.
  [[nodiscard]] std::filesystem::path path() const {
    return static_cast<const std::filesystem::path::value_type*>(host_.path);
  }

 private:
  static detail::plugin_abi::text text_of(std::string_view text) noexcept { return {text.data(), text.size()}; }

  const detail::plugin_abi::host& host_;
};

namespace detail {

// An exception would need the library's code after a failed load has closed it, so only its text crosses.
template <class T, class Body>
void run_registration([[maybe_unused]] plugin_registrar<T>& registrar, Body body) noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
  try {
    body();
  } catch (const std::exception& thrown) {
    registrar.fail(thrown.what());
  } catch (...) {
    registrar.fail("it threw something that is not a std::exception");
  }
#else
  body();
#endif
}

}  // namespace detail
}  // namespace holdfast::inline v0_3
