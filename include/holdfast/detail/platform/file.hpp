// An open file, for what the plugin loader needs beyond <filesystem>. Failures are errno values.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/file_facts.hpp>
#include <holdfast/detail/platform/large_files.hpp>
#include <string_view>
#include <system_error>

#if defined(_WIN32)
#include <io.h>
#include <share.h>

#include <cstdio>
#else
#include <unistd.h>
#endif

namespace holdfast::inline v0_3::detail::os {

// No program that is started meanwhile inherits it.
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

// Whether opening a file may have failed only because its writer still has it open, which Windows reports as a denial.
inline bool may_be_sharing_violation([[maybe_unused]] std::error_code error) noexcept {
#if defined(_WIN32)
  return error == std::errc::permission_denied;
#else
  return false;
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
