// Tells other processes that a file is in use, in a way that ends with this process however that ends.
//
// On POSIX each user holds a shared flock, and whoever removes the file holds an exclusive one meanwhile. Unlike a
// process id, a lock means the same in every container, and a forked child shares it. Windows needs no lock, because
// it refuses to delete a file that is open.
#pragma once

#include <filesystem>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/platform/folder.hpp>
#include <optional>
#include <system_error>
#include <utility>

#if !defined(_WIN32)
#include <sys/file.h>
#include <sys/mman.h>
#endif

namespace holdfast::inline v0_3::detail::os {

enum class lock_outcome { taken, refused, unsupported };

// Never waits. The lock lasts while the file is open. It is refused too if the file has lost its name meanwhile.
inline lock_outcome try_lock([[maybe_unused]] const file& opened, [[maybe_unused]] bool exclusive) noexcept {
#if !defined(_WIN32)
  if (::flock(opened.descriptor(), (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? lock_outcome::refused : lock_outcome::unsupported;
  }
  file_status found{};
  if (::HOLDFAST_DETAIL_LARGE(fstat)(opened.descriptor(), &found) == 0 && found.st_nlink == 0)
    return lock_outcome::refused;
#endif
  return lock_outcome::taken;
}

// Whether only this user can have written the file. On Windows the folder's access list decides that for every copy.
inline bool is_private([[maybe_unused]] const file& opened) noexcept {
#if defined(_WIN32)
  return true;
#else
  file_status found{};
  return ::HOLDFAST_DETAIL_LARGE(fstat)(opened.descriptor(), &found) == 0 && S_ISREG(found.st_mode) &&
         found.st_uid == ::geteuid() && (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
#endif
}

// False if the file is in use, or no descriptor is free to find that out. Where the file system has no locks, it is
// removed only if `is_ours`. With it goes `folder`, if that is not empty.
inline bool remove_if_unused(const std::filesystem::path& path, [[maybe_unused]] bool is_ours,
                             [[maybe_unused]] const std::filesystem::path& folder) noexcept {
#if defined(_WIN32)
  return ::_wunlink(path.c_str()) == 0 || errno == ENOENT;
#else
  // NFS gives an exclusive lock only to a writer.
  const file opened{path, file::mode::update_private};
  if (opened.error() == std::errc::no_such_file_or_directory) return true;
  if (opened.error() == std::errc::too_many_files_open || opened.error() == std::errc::too_many_files_open_in_system) {
    return false;
  }
  const lock_outcome lock = opened.error() ? lock_outcome::unsupported : try_lock(opened, true);
  if (lock == lock_outcome::taken || (lock == lock_outcome::unsupported && is_ours)) {
    if (!folder.empty()) remove_private_folder(AT_FDCWD, folder.c_str());
    ::unlink(path.c_str());
  }
  return lock != lock_outcome::refused;
#endif
}

class shared_file_lock {
 public:
  shared_file_lock() = default;
  shared_file_lock(const shared_file_lock&) = delete;
  shared_file_lock& operator=(const shared_file_lock&) = delete;
  ~shared_file_lock() { release(); }

  // Holds the file if `accept(file)` agrees once it is locked. Gives no_such_file_or_directory if it does not, or if
  // the file is being removed.
  template <class Accept>
  std::error_code acquire(const std::filesystem::path& path, Accept accept) {
    file& opened = file_.emplace(path, file::mode::read_private);
    std::error_code error = opened.error();
    if (!error && (try_lock(opened, false) == lock_outcome::refused || !accept(opened))) {
      error = std::make_error_code(std::errc::no_such_file_or_directory);
    }
    if (error || take_over(opened)) file_.reset();
    return error;
  }

  // Keeps the lock that `locked` has after that is closed. False where that cannot be done. On Linux a mapping keeps an
  // open file and its lock, so a thousand plugins do not take a thousand descriptors. On overlayfs it keeps the
  // file of the layer below, which does not have the lock.
  bool take_over([[maybe_unused]] const file& locked) noexcept {
#if HOLDFAST_DETAIL_LINUX
    constexpr std::uint32_t overlayfs = 0x794C7630;
    struct HOLDFAST_DETAIL_LARGE(statfs) volume {};
    if (::HOLDFAST_DETAIL_LARGE(fstatfs)(locked.descriptor(), &volume) != 0) return false;
    if (static_cast<std::uint32_t>(volume.f_type) == overlayfs) return false;
    void* const page = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, locked.descriptor(), 0);
    if (page != MAP_FAILED) page_ = page;
    return page != MAP_FAILED;
#else
    return false;
#endif
  }

  void release() noexcept {
    file_.reset();
#if HOLDFAST_DETAIL_LINUX
    if (page_ != nullptr) ::munmap(std::exchange(page_, nullptr), 1);
#endif
  }

 private:
  std::optional<file> file_;
#if HOLDFAST_DETAIL_LINUX
  void* page_ = nullptr;
#endif
};

}  // namespace holdfast::inline v0_3::detail::os
