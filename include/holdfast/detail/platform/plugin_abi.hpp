// How a plugin exports its descriptor, where it keeps its notes, and the name of its standard library's ABI.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <string>  // It defines the macros tested below. With MSVC, <version> and <cstddef> do not define them all.

#if defined(_WIN32) || defined(__CYGWIN__)
#define HOLDFAST_DETAIL_EXPORT __declspec(dllexport)
#else
#define HOLDFAST_DETAIL_EXPORT __attribute__((visibility("default")))
#endif

#define HOLDFAST_DETAIL_QUOTE(text) #text
#define HOLDFAST_DETAIL_QUOTE_VALUE(macro) HOLDFAST_DETAIL_QUOTE(macro)

// EXPORT_DESCRIPTOR(Type) defines and exports holdfast_plugin_descriptor, filled with zeros. Any number of uses, in one
// source file or several, make one object, and a file that has none gets nothing. PREPARE_DESCRIPTOR goes before them.
//
// C++ cannot say that: a weak definition may not be repeated in a file, and GCC makes an inline variable a unique
// symbol, which all plugins would share. A common symbol can. On ELF it is protected, so that a plugin never fills in
// the descriptor of another that it is linked with.
#if defined(_MSC_VER)
#if defined(_M_IX86)
#define HOLDFAST_DETAIL_EXPORT_OPTION "/EXPORT:holdfast_plugin_descriptor=_holdfast_plugin_descriptor,DATA"
#else
#define HOLDFAST_DETAIL_EXPORT_OPTION "/EXPORT:holdfast_plugin_descriptor,DATA"
#endif
#define HOLDFAST_DETAIL_PREPARE_DESCRIPTOR(Type) extern "C" inline constinit Type holdfast_plugin_descriptor{};
#define HOLDFAST_DETAIL_EXPORT_DESCRIPTOR(Type) __pragma(comment(linker, HOLDFAST_DETAIL_EXPORT_OPTION))
#else
#define HOLDFAST_DETAIL_DESCRIPTOR_LABEL HOLDFAST_DETAIL_QUOTE_VALUE(__USER_LABEL_PREFIX__) "holdfast_plugin_descriptor"
#if defined(_WIN32) || defined(__CYGWIN__)
#define HOLDFAST_DETAIL_DESCRIPTOR_VISIBILITY
#define HOLDFAST_DETAIL_DESCRIPTOR_DIRECTIVES \
  "3\n.section .drectve\n.ascii \" -export:holdfast_plugin_descriptor,data\"\n.text"
#elif defined(__APPLE__)
#define HOLDFAST_DETAIL_DESCRIPTOR_VISIBILITY HOLDFAST_DETAIL_EXPORT
#define HOLDFAST_DETAIL_DESCRIPTOR_DIRECTIVES "3"
#else
#define HOLDFAST_DETAIL_DESCRIPTOR_VISIBILITY HOLDFAST_DETAIL_EXPORT
#define HOLDFAST_DETAIL_DESCRIPTOR_DIRECTIVES "8\n.protected holdfast_plugin_descriptor"
#endif
#define HOLDFAST_DETAIL_PREPARE_DESCRIPTOR(Type) static_assert(sizeof(Type) <= 40 && alignof(Type) <= 8);
// The directives start with the alignment, which is in bytes on ELF and a power of two elsewhere.
#define HOLDFAST_DETAIL_EXPORT_DESCRIPTOR(Type)                                                    \
  __asm__(".comm " HOLDFAST_DETAIL_DESCRIPTOR_LABEL ",40," HOLDFAST_DETAIL_DESCRIPTOR_DIRECTIVES); \
  extern "C" HOLDFAST_DETAIL_DESCRIPTOR_VISIBILITY Type holdfast_plugin_descriptor;
#endif

// Goes on a constant that is to be found in the file. Notes lie end to end, so AddressSanitizer must not pad them.
// GCC's leaves alone whatever names a section.
#if defined(__clang__) && __clang_major__ >= 15
#define HOLDFAST_DETAIL_UNPADDED __attribute__((no_sanitize("address", "hwaddress")))
#elif defined(__clang__)
#define HOLDFAST_DETAIL_UNPADDED __attribute__((no_sanitize("address")))
#else
#define HOLDFAST_DETAIL_UNPADDED
#endif
#if defined(_MSC_VER)
#pragma section("holdfast", read)
#define HOLDFAST_DETAIL_NOTE __declspec(allocate("holdfast"))
#else
#if defined(_WIN32) || defined(__CYGWIN__)
#define HOLDFAST_DETAIL_NOTE_SECTION "holdfast"
#elif defined(__APPLE__)
#define HOLDFAST_DETAIL_NOTE_SECTION "__TEXT,__holdfast"
#else
#define HOLDFAST_DETAIL_NOTE_SECTION ".note.holdfast"
#endif
#define HOLDFAST_DETAIL_NOTE \
  __attribute__((section(HOLDFAST_DETAIL_NOTE_SECTION), used, aligned(4))) HOLDFAST_DETAIL_UNPADDED
#endif

// These strings are stored in plugins: never change one. They differ where the layout of standard types does,
// and not between versions of a compiler.
#if defined(_LIBCPP_ABI_VERSION)
#define HOLDFAST_DETAIL_STANDARD_LIBRARY "libc++ abi=" HOLDFAST_DETAIL_QUOTE_VALUE(_LIBCPP_ABI_VERSION)
#elif defined(__GLIBCXX__) && defined(_GLIBCXX_DEBUG)
#define HOLDFAST_DETAIL_STANDARD_LIBRARY "libstdc++ cxx11=" HOLDFAST_DETAIL_QUOTE_VALUE(_GLIBCXX_USE_CXX11_ABI) " debug"
#elif defined(__GLIBCXX__)
#define HOLDFAST_DETAIL_STANDARD_LIBRARY "libstdc++ cxx11=" HOLDFAST_DETAIL_QUOTE_VALUE(_GLIBCXX_USE_CXX11_ABI)
#elif defined(_ITERATOR_DEBUG_LEVEL) && defined(_DEBUG)
#define HOLDFAST_DETAIL_STANDARD_LIBRARY "msvc iterators=" HOLDFAST_DETAIL_QUOTE_VALUE(_ITERATOR_DEBUG_LEVEL) " debug"
#elif defined(_ITERATOR_DEBUG_LEVEL)
#define HOLDFAST_DETAIL_STANDARD_LIBRARY "msvc iterators=" HOLDFAST_DETAIL_QUOTE_VALUE(_ITERATOR_DEBUG_LEVEL)
#else
#define HOLDFAST_DETAIL_STANDARD_LIBRARY "unknown"
#endif
