// Files, for what the plugin loader needs beyond <filesystem>: what the system says about one, and reading and writing
// it. Failures are errno values.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/platform/config.hpp>
#include <string_view>
#include <system_error>

#if defined(_WIN32)
#include <io.h>
#include <share.h>

#include <array>
#include <cstdio>
#include <holdfast/detail/platform/windows_api.hpp>
#else
#include <sys/resource.h>
#include <unistd.h>
#endif

#if HOLDFAST_DETAIL_LINUX
#include <sys/vfs.h>
#endif

// The form of a POSIX call or type that has 64-bit sizes, offsets and inode numbers. On 32-bit glibc the plain forms
// fail with EOVERFLOW on ordinary file systems, unless the program defines _FILE_OFFSET_BITS, which a header cannot do
// for it.
#if defined(__GLIBC__) && !defined(__LP64__)
#define HOLDFAST_DETAIL_LARGE(name) name##64
#else
#define HOLDFAST_DETAIL_LARGE(name) name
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

// An open file. No program that is started meanwhile inherits it.
class file {
 public:
  enum class mode {
    read,
    create_private,  // Fails if the name is taken, even by a link.
    read_private,    // These two fail for a link.
    update_private,
  };

  file(const std::filesystem::path& path, mode how) noexcept {
    const bool reads = how == mode::read || how == mode::read_private;
#if defined(_WIN32)
    const int flags = _O_BINARY | _O_NOINHERIT | (reads ? _O_RDONLY : _O_RDWR) |
                      (how == mode::create_private ? _O_CREAT | _O_EXCL : 0);
    error_ = ::_wsopen_s(&descriptor_, path.c_str(), flags, reads ? _SH_DENYNO : _SH_DENYRW, _S_IREAD | _S_IWRITE);
#else
    const int flags = O_CLOEXEC | O_NONBLOCK | (reads ? O_RDONLY : O_RDWR) | (how == mode::read ? 0 : O_NOFOLLOW) |
                      (how == mode::create_private ? O_CREAT | O_EXCL : 0);
    descriptor_ = uninterrupted([&] { return ::HOLDFAST_DETAIL_LARGE(open)(path.c_str(), flags, S_IRWXU); });
#endif
  }
  file(const file&) = delete;
  file& operator=(const file&) = delete;
  ~file() { close(); }

  // The first failure of any call so far.
  [[nodiscard]] std::error_code error() const noexcept { return {error_, std::generic_category()}; }
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }

  file_stamp stamp() noexcept {
    if (descriptor_ < 0) return {};
#if defined(_WIN32)
    return facts_of_handle(reinterpret_cast<void*>(::_get_osfhandle(descriptor_))).stamp;
#else
    file_status found{};
    uninterrupted([&] { return ::HOLDFAST_DETAIL_LARGE(fstat)(descriptor_, &found); });
    return facts_from(found).stamp;
#endif
  }

  // Gives how many bytes it read: fewer than `size` only at the end of the file, or after a failure.
  std::size_t read_at(std::uint64_t offset, char* bytes, std::size_t size) noexcept {
    std::size_t filled = 0;
    while (filled < size) {
      const unsigned wanted = portion(size - filled);
#if defined(_WIN32)
      uninterrupted([&] { return ::_lseeki64(descriptor_, static_cast<long long>(offset + filled), SEEK_SET); });
      const auto got = uninterrupted([&] { return ::_read(descriptor_, bytes + filled, wanted); });
#else
      const auto from = static_cast<decltype(file_status::st_size)>(offset + filled);
      const auto got =
          uninterrupted([&] { return ::HOLDFAST_DETAIL_LARGE(pread)(descriptor_, bytes + filled, wanted, from); });
#endif
      if (got <= 0) break;
      filled += static_cast<std::size_t>(got);
    }
    return filled;
  }

  void write(std::string_view bytes) noexcept {
    while (!bytes.empty()) {
#if defined(_WIN32)
      const auto put = uninterrupted([&] { return ::_write(descriptor_, bytes.data(), portion(bytes.size())); });
#else
      const auto put = uninterrupted([&] { return ::write(descriptor_, bytes.data(), portion(bytes.size())); });
#endif
      if (put == 0) error_ = ENOSPC;
      if (put <= 0) break;
      bytes.remove_prefix(static_cast<std::size_t>(put));
    }
  }

  // A network file system may report a failed write only now.
  void close() noexcept {
    if (descriptor_ < 0) return;
#if defined(_WIN32)
    const int result = ::_close(descriptor_);
#else
    const int result = ::close(descriptor_);
#endif
    if (result < 0 && errno != EINTR && error_ == 0) error_ = errno;
    descriptor_ = -1;
  }

 private:
  static unsigned portion(std::size_t size) noexcept {
    return static_cast<unsigned>(size < (1U << 30U) ? size : 1U << 30U);
  }

  // Does nothing after a failure.
  template <class Call>
  auto uninterrupted(Call call) noexcept -> decltype(call()) {
    while (error_ == 0) {
      const auto result = call();
      if (result >= 0) return result;
      if (errno != EINTR) error_ = errno;
    }
    return -1;
  }

  int descriptor_ = -1;
  int error_ = 0;
};

// Whether a write failed because the folder takes no new file: it is read-only, or its disk or quota is full.
inline bool is_unwritable(std::error_code error) noexcept {
#if defined(EDQUOT)
  if (error == std::error_code{EDQUOT, std::generic_category()}) return true;
#endif
  return error == std::errc::permission_denied || error == std::errc::read_only_file_system ||
         error == std::errc::operation_not_permitted || error == std::errc::no_space_on_device ||
         error == std::errc::file_too_large;
}

// Whether writing a file of this size would pass `ulimit -f`, which ends the process.
inline bool exceeds_file_size_limit([[maybe_unused]] std::uint64_t size) noexcept {
#if defined(_WIN32)
  return false;
#else
  struct HOLDFAST_DETAIL_LARGE(rlimit) limit {};
  return ::HOLDFAST_DETAIL_LARGE(getrlimit)(RLIMIT_FSIZE, &limit) == 0 &&
         size > static_cast<std::uint64_t>(limit.rlim_cur);
#endif
}

// Whether the file or folder is on a file system that is mounted noexec.
inline bool forbids_code([[maybe_unused]] const std::filesystem::path& path) noexcept {
#if HOLDFAST_DETAIL_LINUX
  constexpr unsigned no_exec = 8;  // ST_NOEXEC
  struct HOLDFAST_DETAIL_LARGE(statfs) volume {};
  return ::HOLDFAST_DETAIL_LARGE(statfs)(path.c_str(), &volume) == 0 &&
         (static_cast<unsigned>(volume.f_flags) & no_exec) != 0;
#else
  return false;
#endif
}

// Gives the file another name in one step. False if that name is taken, or the file system cannot do it.
inline bool rename_if_free(const std::filesystem::path& from, const std::filesystem::path& to) noexcept {
#if defined(_WIN32)
  return ::_wrename(from.c_str(), to.c_str()) == 0;
#else
  if (::link(from.c_str(), to.c_str()) != 0) return false;
  ::unlink(from.c_str());
  return true;
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
