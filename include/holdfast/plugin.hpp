// The plugin's side: what a shared library writes so that plugin_loader can load it.
//
//   using codec_factory = holdfast::factory<codec, int>;     // in a header that the host includes too
//
//   HOLDFAST_PLUGIN(codec_factory, "acme.codec/1", plugin) {
//     plugin.add({"h264", "1.2"}, [](int width) { return std::make_unique<h264>(width); });
//   }
//
// Build it with the CMake function holdfast_add_plugin. Code that is linked into the host needs none of this: it
// calls registry::add or add_scoped.
#pragma once

#include <exception>
#include <holdfast/detail/platform/plugin_abi.hpp>
#include <holdfast/detail/plugins/abi.hpp>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/entry_id.hpp>
#include <holdfast/factory.hpp>
#include <holdfast/serialized.hpp>
#include <memory>
#include <string_view>
#include <utility>

namespace holdfast {

/// What the body of HOLDFAST_PLUGIN is given. It is valid only during that body, on its thread.
template <class T>
class plugin_registrar {
 public:
  /// Made by HOLDFAST_PLUGIN.
  explicit plugin_registrar(const detail::plugin_abi::host& host) noexcept : host_(host) {}
  plugin_registrar(const plugin_registrar&) = delete;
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
    const detail::plugin_abi::offer entry{
        text_of(kept.name), text_of(kept.version), text_of(kept.ns), owner->get(), owner, release};
    host_.add(host_.self, &entry);
  }

  /// Declines: the load fails with `load_failed` and this reason. The call returns, and so should the body.
  void fail(std::string_view why) noexcept { host_.fail(host_.self, text_of(why)); }

  /// The pointer that the host gave to its loader, or null.
  [[nodiscard]] void* host_data() const noexcept { return host_.host_data; }

 private:
  static detail::plugin_abi::text text_of(std::string_view text) noexcept { return {text.data(), text.size()}; }

  const detail::plugin_abi::host& host_;
};

namespace detail {

// An exception would need the library's code after a failed load has closed it, so only its text crosses.
template <class T, void (*Body)(plugin_registrar<T>&)>
void run_plugin_body(const plugin_abi::host* host) noexcept {
  plugin_registrar<T> registrar{*host};
#if HOLDFAST_DETAIL_EXCEPTIONS
  try {
    Body(registrar);
  } catch (const std::exception& thrown) {
    registrar.fail(thrown.what());
  } catch (...) {
    registrar.fail("it threw something that is not a std::exception");
  }
#else
  Body(registrar);
#endif
}

}  // namespace detail
}  // namespace holdfast

/// Makes this library a plugin for a `plugin_loader<Type>` with the same `interface_name`, a string literal. Follow it
/// with a function body, in which `registrar` names a `plugin_registrar<Type>&`. The body runs on every load and
/// reload; if it throws, that call fails. Use it once in a library, outside any unnamed namespace. Give a `Type`
/// with a comma in it an alias first.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name
#define HOLDFAST_PLUGIN(Type, interface_name, registrar)                                                         \
  static void holdfast_plugin_body(::holdfast::plugin_registrar<Type>&);                                         \
  extern "C" HOLDFAST_DETAIL_EXPORT const ::holdfast::detail::plugin_abi::descriptor HOLDFAST_DETAIL_DESCRIPTOR; \
  constinit const ::holdfast::detail::plugin_abi::descriptor HOLDFAST_DETAIL_DESCRIPTOR{                         \
      ::holdfast::detail::plugin_abi::current_version,                                                           \
      sizeof(Type),                                                                                              \
      interface_name,                                                                                            \
      HOLDFAST_DETAIL_STANDARD_LIBRARY,                                                                          \
      &::holdfast::detail::run_plugin_body<Type, &holdfast_plugin_body>,                                         \
      nullptr};                                                                                                  \
  static void holdfast_plugin_body([[maybe_unused]] ::holdfast::plugin_registrar<Type>& registrar)
// NOLINTEND(bugprone-macro-parentheses)
