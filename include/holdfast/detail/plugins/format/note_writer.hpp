// The plugin's side of the notes and descriptors in abi.hpp: what HOLDFAST_PLUGIN and HOLDFAST_PLUGIN_METADATA expand
// to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/platform/plugin_abi.hpp>
#include <holdfast/detail/plugins/format/abi.hpp>
#include <holdfast/detail/plugins/format/signature.hpp>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3::detail::plugin_abi {

template <std::size_t TextSize>
struct note {
  note_header header;
  char texts[(TextSize + 3) / 4 * 4];
};

template <std::size_t TextSize>
consteval note<TextSize> make_note(note_kind kind, std::size_t value_size, std::string_view first,
                                   std::string_view second) {
  const auto u32 = [](std::size_t number) { return static_cast<std::uint32_t>(number); };
  note<TextSize> made{{sizeof "holdfast", u32(sizeof(note_header) - offsetof(note_header, version) + TextSize), kind,
                       "holdfast", note_version, kind == metadata_note ? 0 : u32(current_version), u32(value_size),
                       u32(first.size()), u32(second.size())},
                      {}};
  for (std::size_t at = 0; at < TextSize; ++at)
    made.texts[at] = at < first.size() ? first[at] : second[at - first.size()];
  return made;
}

template <std::size_t TextSize>
constexpr std::string_view second_text(const note<TextSize>& made) noexcept {
  return {made.texts + made.header.first_size, made.header.second_size};
}

// Whether the compiler can evaluate the body of a lambda that has no captures.
template <class Lambda>
consteval bool is_constant(Lambda /*unused*/) {
  return requires { typename std::bool_constant<(static_cast<void>(Lambda{}()), true)>; };
}

// Not strlen, which a compiler may also evaluate for text that is no constant.
constexpr std::size_t length_of(const char* name) noexcept {
  std::size_t length = 0;
  while (name[length] != '\0') ++length;
  return length;
}

// The address of an array that is defined elsewhere is a constant too, and a descriptor can hold it. A note cannot.
template <const char* (*Name)()>
concept fits_in_a_note = requires { typename std::enable_if_t<(length_of(Name()) <= longest_note_texts / 2)>; };

template <const char* (*Name)()>
consteval auto make_interface_note(std::size_t value_size) {
  constexpr std::string_view library = HOLDFAST_DETAIL_STANDARD_LIBRARY;
  if constexpr (fits_in_a_note<Name>) {
    constexpr std::size_t length = length_of(Name());
    return make_note<length + library.size()>(interface_note, value_size, {Name(), length}, library);
  } else {
    return make_note<library.size()>(unnamed_interface_note, value_size, {}, library);
  }
}

template <const char* (*Name)(), class T>
consteval auto make_signature_note() {
  constexpr auto arguments = signature_of(static_cast<const T*>(nullptr));
  if constexpr (fits_in_a_note<Name>) {
    constexpr std::size_t length = length_of(Name());
    return make_note<length + arguments.size>(signature_note, sizeof(T), {Name(), length}, arguments.view());
  } else {
    return make_note<arguments.size>(signature_note, sizeof(T), {}, arguments.view());
  }
}

template <std::size_t KeySize, std::size_t ValueSize>
consteval auto make_metadata_note(std::string_view key, std::string_view value) {
  static_assert(KeySize != 0, "a key of HOLDFAST_PLUGIN_METADATA must not be empty: give it a name");
  static_assert(KeySize + ValueSize <= longest_note_texts,
                "a key of HOLDFAST_PLUGIN_METADATA and its value may have 65,536 bytes together: split the "
                "value among several keys");
  return make_note<KeySize + ValueSize>(metadata_note, 0, key, value);
}

// A linker that drops unused sections keeps a note because a static constructor reads it.
HOLDFAST_DETAIL_MODULE_LOCAL inline bool keep(const note_header& kept) noexcept {
  const volatile std::uint32_t& first = kept.owner_size;
  return first != 0;
}

// Runs in a static constructor, and so before any host looks. `first` is the exported descriptor, which starts as
// zeros.
HOLDFAST_DETAIL_MODULE_LOCAL inline bool append(descriptor& first, descriptor& added) noexcept {
  if (first.version == 0) {
    first = added;
    return true;
  }
  descriptor* last = &first;
  while (last->next != nullptr) last = const_cast<descriptor*>(last->next);
  last->next = &added;
  return true;
}

}  // namespace holdfast::inline v0_3::detail::plugin_abi
