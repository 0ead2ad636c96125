// What the system says about a file without reading it.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/large_files.hpp>
#include <system_error>

#if defined(_WIN32)
#include <array>
#include <holdfast/detail/platform/windows_api.hpp>
#endif

namespace holdfast::inline v0_3::detail::os {

// Whether two files that exist at once never have the same inode. On Windows, some network file systems give every file
// the same index.
#if defined(_WIN32)
inline constexpr bool inodes_are_unique = false;
#else
inline constexpr bool inodes_are_unique = true;
#endif

// Changes when a file is written or replaced, as finely as the file system keeps time. All zeros for no file.
struct file_stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::uint64_t written = 0;  // In nanoseconds since 1970. A program can set it back.
  std::uint64_t changed = 0;  // The same, but on POSIX no program can set it, and chmod and link move it too.

  bool operator==(const file_stamp&) const = default;

  // Equal but perhaps for what chmod and link change.
  [[nodiscard]] bool matches(const file_stamp& other) const noexcept {
    return device == other.device && inode == other.inode && size == other.size && written == other.written;
  }

  // For two stamps that were taken at about the same time, since a deleted file's number is soon reused.
  [[nodiscard]] bool is_of_same_file_as(const file_stamp& other) const noexcept {
    return inodes_are_unique ? inode != 0 && device == other.device && inode == other.inode
                             : *this != file_stamp{} && matches(other);
  }
};

// All but `is_link` are about the file that a link leads to.
struct file_facts {
  std::error_code error;
  file_stamp stamp;
  bool is_regular = false;
  bool is_folder = false;
  bool is_link = false;

  [[nodiscard]] bool is_missing() const noexcept {
    return error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
  }
};

#if defined(_WIN32)

inline file_facts facts_of_handle(void* handle) noexcept {
  std::array<unsigned long, 13> fields{};  // BY_HANDLE_FILE_INFORMATION
  file_facts facts;
  if (::GetFileInformationByHandle(handle, reinterpret_cast<_BY_HANDLE_FILE_INFORMATION*>(fields.data())) == 0) {
    return facts;  // A device or a pipe.
  }
  const auto wide = [&](std::size_t high, std::size_t low) { return std::uint64_t{fields[high]} << 32U | fields[low]; };
  constexpr std::uint64_t ticks_before_1970 = 116'444'736'000'000'000;
  const std::uint64_t written = (wide(6, 5) - ticks_before_1970) * 100;
  facts.stamp = {fields[7], wide(11, 12), wide(8, 9), written, written};
  facts.is_folder = (fields[0] & 0x10U) != 0;
  facts.is_regular = !facts.is_folder;
  return facts;
}

inline file_facts facts_of(const wchar_t* path) noexcept {
  constexpr unsigned long share_all = 7;
  constexpr unsigned long open_existing = 3;
  constexpr unsigned long folders_too = 0x2000000;
  void* const handle = ::CreateFileW(path, 0, share_all, nullptr, open_existing, folders_too, nullptr);
  file_facts facts;
  if (reinterpret_cast<std::intptr_t>(handle) == -1) {
    const unsigned long reason = ::GetLastError();
    facts.error = reason == 2 || reason == 3 ? std::make_error_code(std::errc::no_such_file_or_directory)
                                             : std::error_code{static_cast<int>(reason), std::system_category()};
    return facts;
  }
  facts = facts_of_handle(handle);
  ::CloseHandle(handle);
  return facts;
}

#else

using file_status = struct HOLDFAST_DETAIL_LARGE(stat);

inline file_facts facts_from(const file_status& found) noexcept {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
  };
  file_facts facts;
  facts.stamp = {static_cast<std::uint64_t>(found.st_dev), found.st_ino, static_cast<std::uint64_t>(found.st_size),
#if defined(__APPLE__)
                 nanoseconds(found.st_mtimespec), nanoseconds(found.st_ctimespec)};
#else
                 nanoseconds(found.st_mtim), nanoseconds(found.st_ctim)};
#endif
  facts.is_regular = S_ISREG(found.st_mode);
  facts.is_folder = S_ISDIR(found.st_mode);
  return facts;
}

inline file_facts facts_at(int folder, const char* name) noexcept {
  file_status found{};
  int result = ::HOLDFAST_DETAIL_LARGE(fstatat)(folder, name, &found, AT_SYMLINK_NOFOLLOW);
  const bool is_link = result == 0 && S_ISLNK(found.st_mode);
  if (is_link) result = ::HOLDFAST_DETAIL_LARGE(fstatat)(folder, name, &found, 0);
  file_facts facts = result == 0 ? facts_from(found) : file_facts{{errno, std::generic_category()}, {}};
  facts.is_link = is_link;
  return facts;
}

inline file_facts facts_of(const char* path) noexcept { return facts_at(AT_FDCWD, path); }

#endif

inline file_facts facts_of(const std::filesystem::path& path) noexcept { return facts_of(path.c_str()); }

}  // namespace holdfast::inline v0_3::detail::os
