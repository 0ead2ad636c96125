// holdfast::entry_point: lets a plugin_loader load libraries that have never heard of holdfast.
//
//   holdfast::plugin_loader<effect> loader{effects,
//       holdfast::entry_point<const LADSPA_Descriptor*(unsigned long)>("ladspa_descriptor", [](auto* nth, auto& plugin)
//       {
//         for (unsigned long i = 0; const auto* d = nth(i); ++i) plugin.add(d->Label, effect{d});
//       })};
//
// Nothing can check the signature or the library's ABI. For plugins that you build yourself, HOLDFAST_PLUGIN does both.
// <holdfast/plugin_loader.hpp> includes this.
#pragma once

#include <concepts>
#include <functional>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/detail/plugins/plugin_terms.hpp>
#include <holdfast/plugin_registrar.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {

/// What the adapter of a foreign library offers its entries to. It is valid only during that call, on its thread.
template <class T>
class foreign_registrar : public plugin_registrar<T> {
 public:
  /// @private Only the loader calls this.
  foreign_registrar(const detail::plugin_abi::host& host, detail::library& code) noexcept
      : plugin_registrar<T>(host), code_(code) {}

  /// Gives another function or variable with C linkage, of the library or its dependencies, or null. The pointer is
  /// good for as long as the library is open.
  template <class Signature>
  [[nodiscard]] Signature* symbol(std::string_view name) const {
    return reinterpret_cast<Signature*>(code_.symbol(std::string{name}));
  }

  /// Has `action()` called just before the library is closed: by `collect`, or at once if this load fails. The latest
  /// is called first. It must not throw. A library that is never closed gets no call.
  /// Loads that open the file itself, or have global symbols, share one mapping, and then all their actions wait until
  /// the last of them is closed. A reload that would give the mapping that is serving, with its actions still to come,
  /// changes nothing and does not call the adapter.
  template <std::invocable Action>
  void on_close(Action action) {
    const std::shared_ptr<Action> kept = std::make_unique<Action>(std::move(action));
    code_.actions.push_front([kept] { std::invoke(*kept); });
  }

 private:
  detail::library& code_;
};

/// What `entry_point` gives, for a `plugin_loader`'s constructor.
template <class Signature, class Adapter>
struct foreign_entry_point {
  std::string symbol;  ///< The name that each library must export with C linkage.
  Adapter adapter;     ///< It is called on each load, with the symbol's address and a foreign_registrar.
};

/// Describes plugins that export `symbol` with C linkage, as a function or variable of type Signature. On each load and
/// reload, `adapter(Signature*, foreign_registrar<T>&)` does what the body of HOLDFAST_PLUGIN would. It is called as
/// const, on any threads at once, and if it throws, that load fails.
template <class Signature, std::move_constructible Adapter>
  requires(std::is_function_v<Signature> || std::is_object_v<Signature>)
[[nodiscard]] foreign_entry_point<Signature, Adapter> entry_point(std::string_view symbol, Adapter adapter) {
  return {std::string{symbol}, std::move(adapter)};
}

namespace detail {

template <class Adapter, class Signature, class T>
concept adapter_for = std::is_invocable_v<const Adapter&, Signature*, foreign_registrar<T>&>;

template <class T, class Signature, class Adapter>
plugin_terms foreign_terms(foreign_entry_point<Signature, Adapter> entry, plugin_options options) {
  const std::shared_ptr<const Adapter> adapter = std::make_unique<Adapter>(std::move(entry.adapter));
  const auto run = [adapter, symbol = entry.symbol](const plugin_abi::host& host, library& code) {
    foreign_registrar<T> registrar{host, code};
    run_registration(registrar,
                     [&] { std::invoke(*adapter, registrar.template symbol<Signature>(symbol), registrar); });
  };
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a registry may hold pointers
  return {{}, sizeof(T), {}, std::move(entry.symbol), run, std::move(options)};
}

}  // namespace detail
}  // namespace holdfast::inline v0_3
