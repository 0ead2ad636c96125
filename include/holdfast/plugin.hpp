// The plugin's side: what a shared library writes so that plugin_loader can load it.
//
//   using codec_factory = holdfast::factory<codec, int>;     // in a header that the host includes too
//
//   HOLDFAST_PLUGIN(codec_factory, "acme.codec/1", plugin) {
//     plugin.add({"h264", "1.2"}, [](int width) { return std::make_unique<h264>(width); });
//   }
//   HOLDFAST_PLUGIN_METADATA("requires", "libbase.so");
//
// Build it with the CMake function holdfast_add_plugin. With STATIC, that links the same source into the host, for
// plugin_loader::load_builtin.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/plugin_abi.hpp>
#include <holdfast/detail/plugins/builtin_plugins.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/plugins/format/note_writer.hpp>
#include <holdfast/plugin_registrar.hpp>
#include <string_view>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names

/// Makes this library a plugin for a `plugin_loader<Type>` with the same `interface_name`, a constant `const char*`.
/// Follow it with a function body, in which `registrar` names a `plugin_registrar<Type>&`. The body runs on every load
/// and reload; if it throws, that call fails. Loaders share a library, so it may run more than once on the same
/// statics, and on several threads at once if they load at once.
///
/// A library may have any number, in one source file or several, outside any unnamed namespace. A load runs all that
/// have its interface. Give a `Type` with a comma in it an alias first.
#define HOLDFAST_PLUGIN(Type, interface_name, registrar) \
  HOLDFAST_DETAIL_BEGIN_COUNTER HOLDFAST_DETAIL_PLUGIN(__COUNTER__, (interface_name), registrar, Type)

/// Stores a key and its value in the library's file, for `inspect_plugin`. Both are constant text, of up to 65,536
/// bytes together. The key "requires" lists files of the plugin's folder, with commas between them, that a loader loads
/// first; it may be given several times. Two values for any other key fail the load.
#define HOLDFAST_PLUGIN_METADATA(key, value) \
  HOLDFAST_DETAIL_BEGIN_COUNTER HOLDFAST_DETAIL_METADATA(__COUNTER__, (key), (value))

#define HOLDFAST_DETAIL_NAME(part, number) holdfast_plugin_##part##_##number

#define HOLDFAST_DETAIL_PLUGIN(number, interface_name, registrar, ...)                                                \
  HOLDFAST_DETAIL_END_COUNTER                                                                                         \
  static constexpr bool HOLDFAST_DETAIL_NAME(is_constant, number) =                                                   \
      ::holdfast::detail::plugin_abi::is_constant([]() -> const char* { return interface_name; });                    \
  static_assert(HOLDFAST_DETAIL_NAME(is_constant, number),                                                            \
                "the interface name of HOLDFAST_PLUGIN is stored in the file, and so must be a constant: write a "    \
                "string literal, or a constexpr const char*");                                                        \
  HOLDFAST_DETAIL_EXPORT_DESCRIPTOR(::holdfast::detail::plugin_abi::descriptor)                                       \
  static void HOLDFAST_DETAIL_NAME(body, number)(::holdfast::plugin_registrar<__VA_ARGS__>&);                         \
  static constinit ::holdfast::detail::plugin_abi::descriptor HOLDFAST_DETAIL_NAME(descriptor, number){               \
      ::holdfast::detail::plugin_abi::current_version,                                                                \
      sizeof(__VA_ARGS__),                                                                                            \
      interface_name,                                                                                                 \
      HOLDFAST_DETAIL_STANDARD_LIBRARY,                                                                               \
      &::holdfast::detail::run_plugin_body<__VA_ARGS__, &HOLDFAST_DETAIL_NAME(body, number)>,                         \
      nullptr};                                                                                                       \
  static constexpr const char* HOLDFAST_DETAIL_NAME(name, number)() { return interface_name; }                        \
  HOLDFAST_DETAIL_NOTE static constexpr auto HOLDFAST_DETAIL_NAME(note, number) =                                     \
      ::holdfast::detail::plugin_abi::make_interface_note<&HOLDFAST_DETAIL_NAME(name, number)>(sizeof(__VA_ARGS__));  \
  HOLDFAST_DETAIL_NOTE static constexpr auto HOLDFAST_DETAIL_NAME(signature, number) =                                \
      ::holdfast::detail::plugin_abi::make_signature_note<&HOLDFAST_DETAIL_NAME(name, number), __VA_ARGS__>();        \
  static constinit ::holdfast::detail::builtin_plugin HOLDFAST_DETAIL_NAME(builtin, number){                          \
      &HOLDFAST_DETAIL_NAME(descriptor, number),                                                                      \
      ::holdfast::detail::plugin_abi::second_text(HOLDFAST_DETAIL_NAME(signature, number))};                          \
  [[maybe_unused]] static const bool HOLDFAST_DETAIL_NAME(listed, number) =                                           \
      ::holdfast::detail::plugin_abi::append(holdfast_plugin_descriptor, HOLDFAST_DETAIL_NAME(descriptor, number)) && \
      ::holdfast::detail::builtin_plugins::of_this_module().add(HOLDFAST_DETAIL_NAME(builtin, number)) &&             \
      ::holdfast::detail::plugin_abi::keep(HOLDFAST_DETAIL_NAME(note, number).header) &&                              \
      ::holdfast::detail::plugin_abi::keep(HOLDFAST_DETAIL_NAME(signature, number).header);                           \
  static void HOLDFAST_DETAIL_NAME(body, number)([[maybe_unused]] ::holdfast::plugin_registrar<__VA_ARGS__> & registrar)

#define HOLDFAST_DETAIL_METADATA(number, key, value)                                                               \
  HOLDFAST_DETAIL_END_COUNTER                                                                                      \
  static constexpr bool HOLDFAST_DETAIL_NAME(is_constant, number) = ::holdfast::detail::plugin_abi::is_constant(   \
      [] { return ::std::string_view{key}.size() + ::std::string_view{value}.size(); });                           \
  static_assert(HOLDFAST_DETAIL_NAME(is_constant, number),                                                         \
                "the key and value of HOLDFAST_PLUGIN_METADATA are stored in the file, and so must be constants: " \
                "write string literals, or constexpr text");                                                       \
  HOLDFAST_DETAIL_NOTE static constexpr auto HOLDFAST_DETAIL_NAME(note, number) =                                  \
      ::holdfast::detail::plugin_abi::make_metadata_note<::std::string_view{key}.size(),                           \
                                                         ::std::string_view{value}.size()>(key, value);            \
  [[maybe_unused]] static const bool HOLDFAST_DETAIL_NAME(listed, number) =                                        \
      ::holdfast::detail::plugin_abi::keep(HOLDFAST_DETAIL_NAME(note, number).header)

// NOLINTEND(bugprone-macro-parentheses)

HOLDFAST_DETAIL_PREPARE_DESCRIPTOR(::holdfast::detail::plugin_abi::descriptor)

namespace holdfast::inline v0_3::detail {

template <class T, void (*Body)(plugin_registrar<T>&)>
void run_plugin_body(const plugin_abi::host* host) noexcept {
  plugin_registrar<T> registrar{*host};
  if (host->size < sizeof *host) return registrar.fail("it was built with a later release of holdfast than the host");
  run_registration(registrar, [&] { Body(registrar); });
}

}  // namespace holdfast::inline v0_3::detail
