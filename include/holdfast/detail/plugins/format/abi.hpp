// Everything that crosses between a host and a plugin, apart from the offered values themselves.
//
// THIS IS A STORED FORMAT. Plugins that were built with version 1 must load in every later release: never move,
// retype or reinterpret a field. docs/plugin-format.md specifies it, and version_1.cpp in the tests pins it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace holdfast::inline v0_3::detail::plugin_abi {

enum : std::uint32_t { current_version = 1 };

// Any bytes, with no terminator. Valid only during the call that it is passed to.
struct text {
  const char* data;
  std::size_t size;
};

// One entry. The host owns it from the call on, whether or not the load succeeds.
struct offer {
  text name;
  text version;
  text ns;
  const void* value;  // The registry's T, valid until the release.
  void* owner;
  void (*release)(void* owner) noexcept;  // Called once, on any thread. May be null.
};

// Valid only during the registration call, on its thread.
struct host {
  std::size_t size;  // Of this struct, so that a later plugin can tell whether calls were appended.
  void* host_data;
  void* self;
  void (*add)(void* self, const offer* entry) noexcept;
  void (*fail)(void* self, text why) noexcept;
  const void* path;  // Ends in a zero: wchar_t on Windows, and char elsewhere.
};

// The one symbol that a plugin exports, with C linkage: the first descriptor of its list.
constexpr const char* descriptor_symbol() noexcept { return "holdfast_plugin_descriptor"; }

struct descriptor {
  std::uint32_t version;     // First in every version: nothing else is read unless it is known.
  std::uint32_t value_size;  // sizeof(T)
  const char* interface_name;
  const char* standard_library;
  void (*register_entries)(const host* calls) noexcept;
  const descriptor* next;  // The library's next interface, or null.
};

// What a plugin says of itself in its file, where it can be read without running any code. A note has the shape of an
// ELF note in every kind of file. Its two texts follow this header, and then zeros up to a multiple of four bytes.
struct note_header {
  std::uint32_t owner_size;  // 9
  std::uint32_t size;        // From `version` to the end of the texts.
  std::uint32_t kind;        // A note_kind. Readers skip those that they do not know.
  char owner[12];            // "holdfast"
  std::uint32_t version;     // Of the rest of this note: nothing else is read unless it is known.
  std::uint32_t descriptor_version;
  std::uint32_t value_size;
  std::uint32_t first_size;
  std::uint32_t second_size;
};

enum note_kind : std::uint32_t {
  interface_note = 1,      // The texts are the interface's name and the standard library's.
  metadata_note = 2,       // The texts are a key and its value. The descriptor's version and the value's size are 0.
  unnamed_interface_note,  // As interface_note, but only the descriptor has the name.
  signature_note,  // The texts are the interface's name and its factory's arguments, as signature.hpp spells them.
};

enum : std::uint32_t { note_version = 1, longest_note_texts = 1U << 16U, longest_notes = 1U << 20U };

}  // namespace holdfast::inline v0_3::detail::plugin_abi
