// The file that is really opened in a plugin's place.
//
// A copy lets the plugin's own file be overwritten while the code runs, and another name makes the dynamic loader map
// it although an older version is still there. It stays while it is mapped, because debuggers and profilers read
// symbols from it. A lock on it (platform/file_lock.hpp) tells a copy that is in use from one that a crash left.
//
// The name is .holdfast.<number>-<process>-<the plugin's name>.copy. A copy is written under a number of its own. One
// that may be shared is then renamed to a number that comes from the plugin's path and bytes, so whoever finds that
// name finds a whole file. A loader in another module, which has no table in common with this one, arrives at the same
// name, and the dynamic loader gives it the same mapping. The number comes early because dlopen compares a name with
// that of every open library.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/platform/file.hpp>
#include <holdfast/detail/platform/file_lock.hpp>
#include <holdfast/detail/platform/folder.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/format/file_reader.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace holdfast::inline v0_3::detail {

// How the loader makes its shared objects. Under GCC, std::make_shared defines a unique symbol, which would keep a
// plugin that has a loader of its own from unloading. Going through a std::unique_ptr takes much longer to compile.
template <class T, class... Args>
std::shared_ptr<T> new_shared(Args&&... args) {
  return std::shared_ptr<T>(new T(std::forward<Args>(args)...));  // NOLINT(modernize-make-shared)
}

class private_copy {
 public:
  // `place` keeps the folder that the copy will lie in, if that is a temporary one.
  explicit private_copy(std::shared_ptr<const void> place = nullptr) noexcept : place_(std::move(place)) {}
  private_copy(const private_copy&) = delete;
  private_copy& operator=(const private_copy&) = delete;
  ~private_copy() { remove(); }

  // With a number, it holds the copy that has it, if there is one. Without `bytes` it makes an empty file that ends in
  // .lock and stands for a folder of the same name without that, which is removed with it.
  std::error_code create(const std::filesystem::path& folder, const std::filesystem::path& original,
                         std::optional<std::uint64_t> number, file_reader* bytes) {
    const std::uint64_t size = bytes != nullptr ? bytes->size() : 0;
    const auto name = [&](std::uint64_t with) { return folder / name_for(original, with, bytes != nullptr); };
    const std::filesystem::path shared = number ? name(*number) : std::filesystem::path{};
    if (number && join(shared, size)) return {};
    if (os::exceeds_file_size_limit(size)) return std::make_error_code(std::errc::file_too_large);
    // A sweep may take a file at a moment when it has no lock, and on Windows that shows only as a denial. The count
    // is for a system that lets no file be held at all.
    constexpr int most_tries = 16;
    for (int tries = 1;; ++tries) {
      take_name(name(fresh_number()));
      os::file copy{path_, os::file::mode::create_private};
      if (copy.error()) return copy.error();
      exists_ = true;
      const os::lock_outcome locked = os::try_lock(copy, false);
      bool is_held = locked == os::lock_outcome::taken && lock_.take_over(copy);
      if (bytes != nullptr)
        bytes->for_each_piece([&](std::string_view piece) { return copy.write(piece), !copy.error(); });
      copy.close();
      if (copy.error()) return remove(), copy.error();
      // A file that cannot be locked is never shared, because its writer could remove it at any moment.
      // Nor is a copy of a file that changed meanwhile, whose bytes are not those that the number stands for.
      const bool is_true = bytes == nullptr || bytes->is_small() || bytes->is_intact();
      if (number && locked == os::lock_outcome::taken && is_true && !publish_as(shared)) {
        const std::filesystem::path own = path_;
        lock_.release();
        is_held = false;
        if (join(shared, size)) return os::remove_if_unused(own, true, {}), std::error_code{};
      }
      const std::error_code error = is_held ? std::error_code{} : lock_.acquire(path_, [](os::file&) { return true; });
      if (error) remove_file();
      if (!error || tries == most_tries) return error;
    }
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  // The folder that a .lock file stands for.
  [[nodiscard]] const std::filesystem::path& folder() const noexcept { return folder_; }

  // False if the file stays, because another module or a forked process uses it too.
  bool remove() noexcept {
    remove_file();
    place_.reset();
    return !exists_;
  }

  // No such name has a library's extension, so neither load_directory nor a file watcher takes a copy for a plugin.
  static bool is_name(os::native_view name) noexcept { return starts_with(name, ".holdfast."); }

  // Removes the copies in a folder that no live process holds: those of processes that crashed or, on Windows, ended
  // with a library open. It passes over those that have this process's id, unless `is_first`: an ended process may have
  // had the same, as in a container that was restarted. Gives the number of names in the folder.
  static std::size_t sweep(const std::filesystem::path& folder, bool is_first) {
    constexpr std::size_t mark_at = sizeof ".holdfast.0123456789abcdef" - 1;
    const std::string mark = mark_of_this_process();
    std::size_t names = 0;
    // A folder that cannot be listed may still be loaded from.
    [[maybe_unused]] const std::error_code unlisted =
        os::for_each_in_folder(folder, [&](os::native_view name, const auto&) {
          ++names;
          if (!is_name(name) || name.size() <= mark_at || !(ends_with(name, ".copy") || ends_with(name, ".lock")))
            return;
          if (is_first || !starts_with(name.substr(mark_at), mark))
            os::remove_if_unused(folder / name, false, folder_of(folder / name));
        });
    return names;
  }

 private:
  struct name_count {
    sync::atomic<std::uint32_t> value{0};
  };

  static bool starts_with(os::native_view name, std::string_view text) noexcept {
    return name.size() >= text.size() && std::equal(text.begin(), text.end(), name.begin());
  }

  static bool ends_with(os::native_view name, std::string_view text) noexcept {
    return name.size() >= text.size() && starts_with(name.substr(name.size() - text.size()), text);
  }

  static std::string mark_of_this_process() { return '-' + decimal(sync::process_id()) + '-'; }

  // The count sets this module's calls apart; its address and the time, those of other modules and processes.
  HOLDFAST_DETAIL_MODULE_LOCAL static std::uint64_t fresh_number() noexcept {
    auto& count = sync::per_module<name_count>().value;
    const auto time = static_cast<std::uint64_t>(sync::now().time_since_epoch().count());
    return mix(mix(reinterpret_cast<std::uintptr_t>(&count) + sync::process_id()) ^ time) +
           count.fetch_add(1, std::memory_order_relaxed);
  }

  static os::native_text name_for(const std::filesystem::path& original, std::uint64_t number, bool is_copy) {
    char numbered[32];
    std::snprintf(numbered, sizeof numbered, ".holdfast.%016llx", static_cast<unsigned long long>(number));
    const std::string start = numbered + mark_of_this_process();
    os::native_text name{start.begin(), start.end()};
    // The plugin's name is there for stack traces, if it leaves room.
    if (original.native().size() <= 100) name += original.native();
    std::replace(name.begin(), name.end(), '$', '_');  // dlopen would expand $LIB.
    for (const char letter : std::string_view{is_copy ? ".copy" : ".lock"}) name += static_cast<os::path_char>(letter);
    return name;
  }

  static std::filesystem::path folder_of(const std::filesystem::path& file) {
    const os::native_text& text = file.native();
    return ends_with(text, ".lock") ? text.substr(0, text.size() - 5) : os::native_text{};
  }

  void remove_file() noexcept {
    lock_.release();
    exists_ = exists_ && !os::remove_if_unused(path_, true, folder_);
  }

  void take_name(std::filesystem::path name) {
    folder_ = folder_of(name);
    path_ = std::move(name);
  }

  bool publish_as(std::filesystem::path name) {
    std::filesystem::path folder = folder_of(name);
    if (!os::rename_if_free(path_, name)) return false;
    path_ = std::move(name);
    folder_ = std::move(folder);
    return true;
  }

  // The size tells a file that lost its end when the machine stopped.
  bool join(const std::filesystem::path& shared, std::uint64_t size) {
    const auto is_sound = [&](os::file& found) { return os::is_private(found) && found.stamp().size == size; };
    if (lock_.acquire(shared, is_sound)) return false;
    take_name(shared);
    return exists_ = true;
  }

  std::shared_ptr<const void> place_;
  std::filesystem::path path_;
  std::filesystem::path folder_;
  os::shared_file_lock lock_;
  bool exists_ = false;
};

}  // namespace holdfast::inline v0_3::detail
