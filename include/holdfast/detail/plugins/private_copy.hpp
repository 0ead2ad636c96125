// The file that is really opened in a plugin's place.
//
// A copy lets the plugin's own file be overwritten while the code runs, and another name makes the dynamic loader map
// it although an older version is still there. It stays while it is mapped, because debuggers and profilers read
// symbols from it. A lock on it (platform/file_lock.hpp) tells a copy that is in use from one that a crash left.
//
// The name is .holdfast.<number>-<process>-<the plugin's name>.copy. The number of a copy that may be shared comes
// from the plugin's path and bytes. So a loader in another module, which has no table in common with this one, arrives
// at the same name, and the dynamic loader gives it the same mapping. The number comes early because
// dlopen compares a name with that of every open library.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/platform/file_lock.hpp>
#include <holdfast/detail/platform/folder.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/format/file_reader.hpp>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

namespace holdfast::inline v0_3::detail {

class private_copy {
 public:
  private_copy() = default;
  private_copy(const private_copy&) = delete;
  private_copy& operator=(const private_copy&) = delete;
  ~private_copy() { remove(); }

  // Writes the copy with that number, or joins the one that is there if it is whole, which `hash` shows.
  //
  // Another number means another mapping, so it waits for a load that is writing this one. It takes a fresh number only
  // if the file that has the name can never be joined, or its writer seems stuck.
  std::error_code create(const std::filesystem::path& folder, const std::filesystem::path& original,
                         std::uint64_t number, file_reader& bytes, std::uint64_t hash) {
    const auto deadline = sync::now() + std::chrono::seconds{5};
    int denials = 0;
    for (int numbers = 0; numbers < 16;) {
      path_ = folder / name_for(original.filename().native(), number);
      if (const std::error_code error = write(bytes, denials); error != std::errc::file_exists) return error;
      const state found = join(bytes.size(), hash);
      if (found == state::whole) return {};
      if (found == state::unfinished && sync::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
      } else {
        number = fresh_number();
        ++numbers;
      }
    }
    return std::make_error_code(std::errc::file_exists);
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  // False if the file stays, because another module or a forked process uses it too.
  bool remove() noexcept {
    lock_.release();
    exists_ = exists_ && !os::remove_if_unused(path_, true);
    return !exists_;
  }

  // The count sets this module's calls apart; its address and the time, those of other modules and processes.
  HOLDFAST_DETAIL_MODULE_LOCAL static std::uint64_t fresh_number() noexcept {
    auto& count = sync::per_module<name_count>().value;
    const auto time = static_cast<std::uint64_t>(sync::now().time_since_epoch().count());
    return mix(mix(reinterpret_cast<std::uintptr_t>(&count) + sync::process_id()) ^ time) +
           count.fetch_add(1, std::memory_order_relaxed);
  }

  static bool starts_with(os::native_view name, std::string_view text) noexcept {
    return name.size() >= text.size() && std::equal(text.begin(), text.end(), name.begin());
  }

  // The suffix is no library's extension, so that neither load_directory nor a file watcher takes a copy for a plugin.
  static bool is_name(os::native_view name) noexcept {
    return starts_with(name, ".holdfast.") && starts_with(name.substr(name.size() - 5), ".copy");
  }

  static std::string mark_of_this_process() { return '-' + decimal(sync::process_id()) + '-'; }

  static bool has_mark(os::native_view name, std::string_view mark) noexcept {
    constexpr std::size_t place = sizeof ".holdfast.0123456789abcdef" - 1;
    return name.size() > place && starts_with(name.substr(place), mark);
  }

 private:
  struct name_count {
    sync::atomic<std::uint32_t> value{0};
  };

  enum class state { whole, unfinished, unusable };

  // Gives file_exists if the name is taken, or if the file was removed before it could be locked.
  std::error_code write(file_reader& bytes, int& denials) {
    os::file copy{path_, os::file::mode::create_private};
    if (copy.error()) return copy.error();
    exists_ = true;
    const bool is_held = os::try_lock(copy, false) == os::lock_outcome::taken && lock_.take_over(copy);
    // On a file system that keeps no owner or mode, not even this file is private.
    const bool must_be_private = !is_held && os::is_private(copy);
    std::uint64_t size = 0;
    bytes.for_each_piece(
        [&](std::string_view piece) { return copy.write(piece), size += piece.size(), !copy.error(); });
    copy.close();
    // While it had no lock it may have been removed, and another load may be writing the same bytes under its name.
    const auto is_complete = [&](os::file& found) {
      return found.stamp().size == size && (!must_be_private || os::is_private(found));
    };
    const std::error_code error = copy.error() || is_held ? copy.error() : lock_.acquire(path_, is_complete);
    if (error) remove();
    exists_ = !error;
    // A denial of a file that has just been written usually means that another load is removing or rewriting it. If it
    // keeps coming, the system forbids the copy, and the caller is told so.
    const bool is_anothers = !copy.error() && os::may_be_sharing_violation(error) && ++denials < 16;
    const bool was_lost = is_anothers || error == std::errc::no_such_file_or_directory;
    return was_lost ? std::make_error_code(std::errc::file_exists) : error;
  }

  // Holds the file that is there if it is whole. One that has gone meanwhile counts as unfinished. A file that cannot
  // be locked is never joined, because its writer could remove it at any moment.
  state join(std::uint64_t size, std::uint64_t hash) {
    state found = state::unfinished;
    bool was_held = false;
    const std::error_code error = lock_.acquire(path_, [&](os::file& opened) {
      was_held = true;
      const bool is_safe = os::is_private(opened) && os::try_lock(opened, false) != os::lock_outcome::unsupported;
      if (is_safe && opened.stamp().size < size) return false;
      found = is_safe && file_reader{opened}.hash() == hash ? state::whole : state::unusable;
      return found == state::whole;
    });
    exists_ = !error;
    // Its writer may have given it up, and been kept from removing it while it was held here. One that could not be
    // held is left alone, because on Windows nothing protects a copy between its writer's closing and reopening it.
    if (error && was_held) os::remove_if_unused(path_, false);
    const bool may_clear_up = error == std::errc::no_such_file_or_directory || os::may_be_sharing_violation(error);
    return !error || may_clear_up ? found : state::unusable;
  }

  static os::native_text name_for(const os::native_text& original, std::uint64_t number) {
    char numbered[32];
    std::snprintf(numbered, sizeof numbered, ".holdfast.%016llx", static_cast<unsigned long long>(number));
    const std::string start = numbered + mark_of_this_process();
    os::native_text name{start.begin(), start.end()};
    // The plugin's name is there for stack traces, if it leaves room.
    if (original.size() <= 100) name += original;
    return name += {'.', 'c', 'o', 'p', 'y'};
  }

  std::filesystem::path path_;
  os::shared_file_lock lock_;
  bool exists_ = false;
};

}  // namespace holdfast::inline v0_3::detail
