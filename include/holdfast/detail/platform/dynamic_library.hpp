// Shared libraries: which kind this process can load, and opening them. Opening and closing run the library's code:
// hold no lock around them.
#pragma once

#include <cstdint>
#include <holdfast/detail/platform/config.hpp>
#include <string>
#include <utility>

#if defined(_WIN32)
#include <holdfast/detail/platform/windows_api.hpp>
#include <string_view>
#include <system_error>
#else
#include <dlfcn.h>
#include <unistd.h>
#endif

#if HOLDFAST_DETAIL_TSAN
#include <atomic>
#include <chrono>
#include <holdfast/detail/platform/thread.hpp>
#include <thread>
#endif

namespace holdfast::inline v0_3::detail::os {

enum class library_format { elf, pe, mach_o };

constexpr library_format native_library_format() noexcept {
#if defined(_WIN32) || defined(__CYGWIN__)
  return library_format::pe;
#elif defined(__APPLE__)
  return library_format::mach_o;
#else
  return library_format::elf;
#endif
}

// This processor's number in that format. Zero leaves the question to the dynamic loader.
constexpr std::uint32_t native_machine_number() noexcept {
  [[maybe_unused]] const auto choose = [](std::uint32_t elf, std::uint32_t pe, std::uint32_t mach_o) {
    if (native_library_format() == library_format::elf) return elf;
    return native_library_format() == library_format::pe ? pe : mach_o;
  };
#if defined(_M_ARM64EC)
  return 0;  // Loads libraries of two machines.
#elif defined(__x86_64__) || defined(_M_X64)
  return choose(62, 0x8664, 0x1000007);
#elif defined(__aarch64__) || defined(_M_ARM64)
  return choose(183, 0xAA64, 0x100000C);
#elif defined(__i386__) || defined(_M_IX86)
  return choose(3, 0x14C, 0);
#elif defined(__arm__) || defined(_M_ARM)
  return choose(40, 0x1C4, 0);
#elif defined(__powerpc64__)
  return choose(21, 0, 0);
#elif defined(__s390__)
  return choose(22, 0, 0);
#elif defined(__riscv)
  return choose(243, 0, 0);
#else
  return 0;
#endif
}

#if defined(__linux__) && !defined(__GLIBC__) && !defined(__BIONIC__)
constexpr bool can_unload_libraries = false;  // This is musl.
#else
constexpr bool can_unload_libraries = true;
#endif

// Whether a library that is open under any path serves those that link its soname.
#if defined(__ELF__)
constexpr bool binds_by_soname = can_unload_libraries;
#else
constexpr bool binds_by_soname = false;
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

// Keeps the module that has this address mapped until the process ends.
inline void keep_module_loaded(const void* address) noexcept {
  constexpr unsigned long pin_by_address = 0x1 | 0x4;
  HINSTANCE__* module = nullptr;
  ::GetModuleHandleExW(pin_by_address, static_cast<const wchar_t*>(address), &module);
}

// Gives a handle to the library that opening `name` would give without mapping anything, or null.
inline void* open_if_mapped(const path_char* name) noexcept {
  HINSTANCE__* module = nullptr;
  ::GetModuleHandleExW(0, name, &module);
  return module;
}

// The path that the system opened the library by.
inline std::wstring file_of_library(void* library) {
  std::wstring path(32768, L'\0');
  path.resize(::GetModuleFileNameW(static_cast<HINSTANCE__*>(library), path.data(), 32768));
  return path;
}

// The file of the program or library that has this address.
inline std::wstring file_of_module(const void* address) {
  constexpr unsigned long uncounted_by_address = 0x2 | 0x4;
  HINSTANCE__* module = nullptr;
  ::GetModuleHandleExW(uncounted_by_address, static_cast<const wchar_t*>(address), &module);
  return file_of_library(module);
}

inline bool has_global_symbol(const char* /*name*/) noexcept { return false; }

#else

using path_char = char;

#if HOLDFAST_DETAIL_TSAN

// Lives around a call of the dynamic loader, and is re-entrant as that is. ThreadSanitizer cannot see the dynamic
// loader's own lock. So when two threads open one library, it would report a race between the constructors, which one
// of them ran, and the other's use of the library, and likewise for the destructors.
class HOLDFAST_DETAIL_MODULE_LOCAL dynamic_loader_lock {
 public:
  // It goes on without the lock after about a second. The caller may be a constructor that other code's dlopen runs,
  // and so have the real lock, which the holder of this one is waiting for.
  dynamic_loader_lock() noexcept {
    const std::uint64_t process = process_id();
    const std::uint64_t self = process << 32U | static_cast<std::uint32_t>(system_thread_id());
    for (int tries = 0; tries < 1000; ++tries) {
      // A holder in another process is a thread that a fork left behind, so the lock is taken from it.
      std::uint64_t found = holder_.load(std::memory_order_relaxed);
      if (found >> 32U == process) found = 0;
      is_held_ = holder_.compare_exchange_strong(found, self, std::memory_order_acquire);
      if (is_held_ || found == self) return;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
  }
  dynamic_loader_lock(const dynamic_loader_lock&) = delete;
  dynamic_loader_lock& operator=(const dynamic_loader_lock&) = delete;
  ~dynamic_loader_lock() {
    if (is_held_) holder_.store(0, std::memory_order_release);
  }

 private:
  static inline std::atomic<std::uint64_t> holder_{0};
  bool is_held_ = false;
};

#else

struct dynamic_loader_lock {};

#endif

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

// Keeps the module that has this address mapped until the process ends. It fails for the program, which needs no
// keeping.
inline void keep_module_loaded(const void* address) noexcept {
  [[maybe_unused]] const dynamic_loader_lock ordered{};
  Dl_info module{};
  if (::dladdr(address, &module) == 0) return;
  if (::dlopen(module.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD) == nullptr) ::dlerror();
}

// Gives a handle to the library that opening `name` would give without mapping anything, or null.
inline void* open_if_mapped(const path_char* name) noexcept {
  [[maybe_unused]] const dynamic_loader_lock ordered{};
  void* const found = ::dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  if (found == nullptr) ::dlerror();  // Not left for the caller to find.
  return found;
}

// The path that the system opened the library by. Empty where it does not say.
inline std::string file_of_library([[maybe_unused]] void* library) {
#if defined(__ELF__) && !defined(__ANDROID__)
  // The start of a link_map, whose header would bring in every macro of <elf.h>.
  const struct {
    std::uintptr_t address;
    const char* name;
  }* map = nullptr;
  [[maybe_unused]] const dynamic_loader_lock ordered{};
  if (::dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) return map->name;
#endif
  return {};
}

// The file of the program or library that has this address.
inline std::string file_of_module(const void* address) {
  Dl_info module{};
  const bool has_name = ::dladdr(address, &module) != 0 && module.dli_fname != nullptr;
#if HOLDFAST_DETAIL_LINUX
  // The program's name there is argv[0], which need not lead to its file.
  void* const library = has_name && *module.dli_fname != '\0' ? open_if_mapped(module.dli_fname) : nullptr;
  if (library != nullptr) {
    close_library(library);
  } else {
    char own[4096];
    const auto size = ::readlink("/proc/self/exe", own, sizeof own);
    if (size > 0) return {own, static_cast<std::size_t>(size)};
  }
#endif
  return has_name ? module.dli_fname : "";
}

// Whether the program, or a library with global symbols, defines it.
inline bool has_global_symbol(const char* name) noexcept {
  const bool found = ::dlsym(RTLD_DEFAULT, name) != nullptr;
  if (!found) ::dlerror();
  return found;
}

#endif

// The library that opening a name would give without mapping anything, if there is one. It stays mapped while this
// lives.
class mapped_library {
 public:
  explicit mapped_library(const path_char* name) noexcept : handle_(open_if_mapped(name)) {}
  static mapped_library adopt(void* handle) noexcept { return mapped_library{handle}; }
  mapped_library(mapped_library&& other) noexcept : handle_(other.release()) {}
  ~mapped_library() {
    if (handle_ != nullptr) close_library(handle_);
  }

  explicit operator bool() const noexcept { return handle_ != nullptr; }
  [[nodiscard]] void* handle() const noexcept { return handle_; }
  // Unless the caller closes the handle, the library is then never unmapped.
  void* release() noexcept { return std::exchange(handle_, nullptr); }

 private:
  explicit mapped_library(void* handle) noexcept : handle_(handle) {}

  void* handle_;
};

// Whether `library`, which was opened as `path` and has been closed, is mapped all the same. Asking also closes one
// that stayed only for thread-local destructors that have run since.
inline bool is_resident(const void* library, const path_char* path) noexcept {
  if (!can_unload_libraries) return true;
  // Twice, because the first look may be what closes it.
  for (int look = 0; look < 2; ++look) {
    if (mapped_library{path}.handle() != library) return false;
  }
  return true;
}

}  // namespace holdfast::inline v0_3::detail::os
