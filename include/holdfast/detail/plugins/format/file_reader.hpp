// Reads a file of any size in a bounded amount of memory.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/plugins/format/file_image.hpp>
#include <memory>
#include <optional>
#include <string_view>

namespace holdfast::inline v0_3::detail {

// Whether a write could still leave this stamp as it is, because the file system's clock has not ticked since. A stamp
// in whole seconds comes from a coarse one, and the coarsest counts in twos.
inline bool is_recent(const os::file_stamp& stamp) noexcept {
  const auto now = static_cast<std::uint64_t>(
      std::chrono::duration_cast<std::chrono::nanoseconds>(std::chrono::system_clock::now().time_since_epoch())
          .count());
  const std::uint64_t tick = stamp.changed % 1'000'000'000 == 0 ? 2'000'000'000 : 20'000'000;
  return now - stamp.changed <= tick || stamp.changed - now <= tick;
}

// What a file held when it was read.
struct file_version {
  os::file_stamp stamp;
  std::optional<std::uint64_t>
      hash;  // Of its bytes. A file of over 64 MiB that is opened in place is not read for one.
  bool was_recent = false;

  [[nodiscard]] bool has_bytes_of(const file_version& other) const noexcept {
    return hash && other.hash ? hash == other.hash : stamp.matches(other.stamp);
  }
};

// A file that fits in the buffer is read once, so the bytes that are checked are the ones that get copied, whatever
// happens to it meanwhile. For a larger one, is_intact() says whether its stamp shows that it has not changed.
class file_reader final : public byte_source {
 public:
  explicit file_reader(os::file& source)
      : source_(source),
        stamp_(source.stamp()),
        was_recent_(is_recent(stamp_)),
        capacity_(static_cast<std::size_t>((std::min)(stamp_.size, std::uint64_t{largest_buffer}))),
        buffer_(new char[capacity_]) {
    if (is_small()) fill(0, capacity_);
  }

  [[nodiscard]] std::uint64_t size() const noexcept { return stamp_.size; }
  [[nodiscard]] const os::file_stamp& stamp() const noexcept { return stamp_; }
  [[nodiscard]] bool is_small() const noexcept { return stamp_.size == capacity_; }
  [[nodiscard]] file_image image() noexcept {
    return is_small() && !came_short_ ? file_image{{buffer_.get(), capacity_}} : file_image{*this, stamp_.size};
  }
  [[nodiscard]] bool is_intact() noexcept { return !came_short_ && source_.stamp().matches(stamp_); }

  std::string_view read(std::uint64_t offset, std::size_t length) override {
    if (offset < held_.start || offset + length > held_.start + held_.size) {
      if (is_small()) return {};
      const std::uint64_t wanted = std::clamp(length, std::size_t{smallest_read}, capacity_);
      fill(offset, static_cast<std::size_t>((std::min)(wanted, stamp_.size - offset)));
    }
    const auto skipped = static_cast<std::size_t>(offset - held_.start);
    return {buffer_.get() + skipped, (std::min)(length, static_cast<std::size_t>(held_.size) - skipped)};
  }

  // Passes the whole file to `take`, in order, until that returns false.
  template <class Take>
  void for_each_piece(Take take) {
    for (std::uint64_t offset = 0; offset < stamp_.size && !came_short_; offset += capacity_) {
      if (!take(read(offset, static_cast<std::size_t>((std::min)(stamp_.size - offset, std::uint64_t{capacity_})))))
        return;
    }
  }

  [[nodiscard]] std::uint64_t hash() {
    std::uint64_t state = 0;
    for_each_piece([&](std::string_view piece) {
      // Four chains, because each step of one waits for the multiplications of the last.
      std::uint64_t chains[4] = {state, state + 1, state + 2, state + 3};
      constexpr std::size_t step = sizeof chains;
      for (; piece.size() >= step; piece.remove_prefix(step)) {
        const auto* const bytes = reinterpret_cast<const unsigned char*>(piece.data());
        for (std::size_t at = 0; at < 4; ++at) {
          chains[at] = mix(chains[at] ^ load_word<std::uint64_t>(bytes + 8 * at));
        }
      }
      state = hash_bytes(piece.data(), piece.size(), hash_bytes(chains, sizeof chains));
      return true;
    });
    return state;
  }

  [[nodiscard]] file_version version(bool is_copied) {
    return {stamp_, is_copied || size() <= largest_hashed ? std::optional{hash()} : std::nullopt, was_recent_};
  }

 private:
  enum : std::size_t {
    smallest_read = 4096,
    largest_buffer = std::size_t{256} * 1024,
    largest_hashed = std::size_t{64} << 20U
  };

  void fill(std::uint64_t offset, std::size_t length) noexcept {
    held_ = {offset, source_.read_at(offset, buffer_.get(), length)};
    came_short_ = came_short_ || held_.size != length;
  }

  os::file& source_;
  const os::file_stamp stamp_;
  const bool was_recent_;
  const std::size_t capacity_;
  const std::unique_ptr<char[]> buffer_;
  extent held_;
  bool came_short_ = false;
};

inline file_version version_of_file(const std::filesystem::path& path) {
  os::file source{path, os::file::mode::read};
  return file_reader{source}.version(false);
}

}  // namespace holdfast::inline v0_3::detail
