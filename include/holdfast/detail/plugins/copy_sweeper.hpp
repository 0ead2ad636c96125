// Removes the private copies that other processes left behind: those that crashed or, on Windows, ended with a library
// open.
#pragma once

#include <cstddef>
#include <filesystem>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/file_lock.hpp>
#include <holdfast/detail/platform/folder.hpp>
#include <holdfast/detail/plugins/private_copy.hpp>
#include <map>
#include <mutex>
#include <string>
#include <system_error>

namespace holdfast::inline v0_3::detail {

class copy_sweeper {
 public:
  // A sweep lists the folder, so a large folder is swept only every so many loads. That keeps the cost of each
  // constant.
  void before_load_in(const std::filesystem::path& folder) {
    constexpr std::size_t small_folder = 32;
    std::unique_lock lock{mutex_};
    const auto [place, is_first] = loads_to_skip_.insert({folder.native(), 0});
    if (place->second > 0) {
      --place->second;
      return;
    }
    lock.unlock();
    const std::size_t names = sweep(folder, is_first);
    lock.lock();
    place->second = names <= small_folder ? 0 : names / 2;
  }

 private:
  // An ended process may have had this one's id, as in a container that was restarted. The first sweep finds its
  // copies.
  static std::size_t sweep(const std::filesystem::path& folder, bool is_first) {
    const std::string ours = private_copy::mark_of_this_process();
    std::size_t names = 0;
    // A folder that cannot be listed may still be loaded from.
    [[maybe_unused]] const std::error_code unlisted =
        os::for_each_in_folder(folder, [&](os::native_view name, const auto&) {
          ++names;
          if (!private_copy::is_name(name) || (!is_first && private_copy::has_mark(name, ours))) return;
          os::remove_if_unused(folder / name, false);
        });
    return names;
  }

  annotated_mutex mutex_;
  std::map<os::native_text, std::size_t> loads_to_skip_;  // Nothing is erased, so an iterator outlasts an unlock.
};

}  // namespace holdfast::inline v0_3::detail
