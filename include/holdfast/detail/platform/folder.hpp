// Lists, makes and removes folders. Not with std::filesystem::directory_iterator: libstdc++'s ends the program when an
// allocation fails.
#pragma once

#include <cerrno>
#include <filesystem>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/platform/path.hpp>
#include <memory>
#include <system_error>

#if defined(_WIN32)
#include <io.h>

#include <cstdint>
#else
#include <dirent.h>
#endif

namespace holdfast::inline v0_3::detail::os {

// Calls `visit(name, facts)` for each name in it but "." and "..", in no order. `facts()` asks the system about that
// file. `visit` may remove the file.
template <class Visit>
std::error_code for_each_in_folder(const std::filesystem::path& folder, Visit visit) {
  const auto offer = [&](native_view name, const auto& facts) {
    if (name.size() > 2 || name.find_first_not_of('.') != native_view::npos) visit(name, facts);
  };
#if defined(_WIN32)
  // The search would take no folder for the working directory, and tells no empty drive from a missing folder.
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) {
    return error ? error : std::make_error_code(std::errc::not_a_directory);
  }
  const std::filesystem::path pattern = folder / L"*";
  _wfinddata64_t found{};
  const std::intptr_t search = ::_wfindfirst64(pattern.c_str(), &found);
  if (search == -1) return {errno == ENOENT ? 0 : errno, std::generic_category()};
  const auto closer = [](const std::intptr_t* handle) { ::_findclose(*handle); };
  const std::unique_ptr<const std::intptr_t, decltype(closer)> closing{&search, closer};
  do {
    offer(found.name, [&] { return facts_of(folder / found.name); });
  } while (::_wfindnext64(search, &found) == 0);
  return {errno == ENOENT ? 0 : errno, std::generic_category()};
#else
  DIR* const stream = ::opendir(folder.c_str());
  if (stream == nullptr) return {errno, std::generic_category()};
  const auto closer = [](DIR* opened) { ::closedir(opened); };
  const std::unique_ptr<DIR, decltype(closer)> closing{stream, closer};
  for (;;) {
    errno = 0;  // Only this tells the end from a failure.
    const auto* const found = ::HOLDFAST_DETAIL_LARGE(readdir)(stream);
    if (found == nullptr) return {errno, std::generic_category()};
    offer(found->d_name, [&] { return facts_at(::dirfd(stream), found->d_name); });
  }
#endif
}

#if defined(_WIN32)

// A link needs a privilege there.
constexpr bool can_make_links = false;

inline std::error_code make_private_folder(const std::filesystem::path& /*folder*/) noexcept {
  return std::make_error_code(std::errc::not_supported);
}

#else

constexpr bool can_make_links = true;

// False for a link, so that nobody else can lead this user into a folder of their choice.
inline bool is_private_folder(int parent, const char* name) noexcept {
  file_status found{};
  return ::HOLDFAST_DETAIL_LARGE(fstatat)(parent, name, &found, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(found.st_mode) &&
         found.st_uid == ::geteuid() && (found.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

// Makes a folder that only this user can enter, unless such a one is there.
inline std::error_code make_private_folder(const std::filesystem::path& folder) noexcept {
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) return {errno, std::generic_category()};
  return {is_private_folder(AT_FDCWD, folder.c_str()) ? 0 : EACCES, std::generic_category()};
}

// Removes such a folder with what it holds. It follows no link.
inline void remove_private_folder(int parent, const char* name) noexcept {
  if (!is_private_folder(parent, name)) return;
  const int descriptor = ::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return;
  DIR* const stream = ::fdopendir(descriptor);
  if (stream == nullptr) return static_cast<void>(::close(descriptor));
  while (const auto* const found = ::HOLDFAST_DETAIL_LARGE(readdir)(stream)) {
    const native_view entry = found->d_name;
    if (entry == "." || entry == "..") continue;
    if (::unlinkat(descriptor, found->d_name, 0) != 0) remove_private_folder(descriptor, found->d_name);
  }
  ::closedir(stream);
  ::unlinkat(parent, name, AT_REMOVEDIR);
}

#endif

}  // namespace holdfast::inline v0_3::detail::os
