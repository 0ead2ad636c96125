// Opening shared libraries. Opening and closing run the library's code: hold no lock around them.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <string>

#if defined(_WIN32)
#include <holdfast/detail/platform/windows_api.hpp>
#include <string_view>
#include <system_error>
#else
#include <dlfcn.h>

#include <holdfast/detail/platform/dynamic_loader_lock.hpp>
#endif

namespace holdfast::inline v0_3::detail::os {

#if defined(__linux__) && !defined(__GLIBC__) && !defined(__BIONIC__)
constexpr bool can_unload_libraries = false;  // This is musl.
#else
constexpr bool can_unload_libraries = true;
#endif

// Why a library may stay mapped after it has been closed.
constexpr const char* causes_of_residence() noexcept {
  if (!can_unload_libraries) return "musl never unloads a library, and runs its destructors only at exit.";
#if defined(__APPLE__)
  return "macOS never unloads a library that has a thread_local, and one that reads a cell or a registry has one. "
         "Another library may also be bound to it.";
#else
  return "The usual causes are a unique symbol (build it with holdfast_add_plugin or -fno-gnu-unique), a thread_local "
         "with a destructor on a thread that still runs, and another library that is bound to it.";
#endif
}

// Whether libraries that are opened later may bind to a library's symbols without linking it. Windows has no such
// thing.
enum class symbol_scope { local, global };

#if defined(_WIN32)

using path_char = wchar_t;

// A bare name is looked for in the program's and the system's folders, never the working directory. A full path
// also finds its dependencies beside it. Gives null, and the OS's reason in `why`, on failure.
inline void* open_library(const path_char* path, std::string& why, symbol_scope /*scope*/ = symbol_scope::local) {
  constexpr unsigned long search_beside_library = 0x100;
  constexpr unsigned long search_default_folders = 0x1000;
  constexpr unsigned long no_error_dialogs = 0x8001;
  constexpr unsigned long module_not_found = 126;
  const bool has_folder = std::wstring_view{path}.find_first_of(L"\\/") != std::wstring_view::npos;
  unsigned long callers_mode = 0;
  ::SetThreadErrorMode(no_error_dialogs, &callers_mode);
  void* const library =
      ::LoadLibraryExW(path, nullptr, search_default_folders | (has_folder ? search_beside_library : 0));
  const unsigned long reason = ::GetLastError();
  ::SetThreadErrorMode(callers_mode, nullptr);
  if (library != nullptr) return library;
  why = std::system_category().message(static_cast<int>(reason));
  why.erase(why.find_last_not_of(".\r\n") + 1);
  if (reason == module_not_found) {
    why += has_folder ? ". The search covers the library's own folder, the program's"
                      : ". The search covers the program's folder";
    why += " and System32, but not PATH. AddDllDirectory adds a folder to it";
  }
  return nullptr;
}

inline void* find_symbol(void* library, const char* name) noexcept {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HINSTANCE__*>(library), name));
}

inline void close_library(void* library) noexcept { ::FreeLibrary(static_cast<HINSTANCE__*>(library)); }

inline const void* mapped_as(const path_char* path) noexcept { return ::GetModuleHandleW(path); }

// Whether `library`, which was opened as `path` and has been closed, is mapped all the same.
inline bool is_resident(const void* library, const path_char* path) noexcept {
  return ::GetModuleHandleW(path) == library;
}

#else

using path_char = char;

// Binds every symbol now. Gives null, and the OS's reason in `why`, on failure.
inline void* open_library(const path_char* path, std::string& why, symbol_scope scope = symbol_scope::local) {
  [[maybe_unused]] const dynamic_loader_lock ordered{};
  void* const library = ::dlopen(path, RTLD_NOW | (scope == symbol_scope::global ? RTLD_GLOBAL : RTLD_LOCAL));
  if (library == nullptr) {
    const char* const reason = ::dlerror();
    why = reason != nullptr ? reason : "the dynamic loader gave no reason";
  }
  return library;
}

inline void* find_symbol(void* library, const char* name) noexcept { return ::dlsym(library, name); }

inline void close_library(void* library) noexcept {
  [[maybe_unused]] const dynamic_loader_lock ordered{};
  ::dlclose(library);
}

// The handle that opening `path` would give without mapping anything, or null. It is good only for comparing.
inline const void* mapped_as(const path_char* path) noexcept {
  [[maybe_unused]] const dynamic_loader_lock ordered{};
  void* const found = ::dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  if (found != nullptr) {
    ::dlclose(found);
  } else {
    ::dlerror();  // Not left for the caller to find.
  }
  return found;
}

// Whether `library`, which was opened as `path` and has been closed, is mapped all the same. Asking also closes one
// that stayed only for thread-local destructors that have run since.
inline bool is_resident(const void* library, const path_char* path) noexcept {
  if (!can_unload_libraries) return true;
  // Twice, because the first look may be what closes it.
  for (int look = 0; look < 2; ++look) {
    if (mapped_as(path) != library) return false;
  }
  return true;
}

#endif

}  // namespace holdfast::inline v0_3::detail::os
