// Chooses the folder for a loader's private copies, and writes them there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/library_table.hpp>
#include <holdfast/detail/plugins/linked_folder.hpp>
#include <holdfast/detail/plugins/needs.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>

namespace holdfast::inline v0_3::detail {

class copy_writer {
 public:
  copy_writer(library_table& table, const std::filesystem::path& copy_folder) noexcept
      : table_(table), copy_folder_(copy_folder) {}

  // Gives `added` a copy, unless no folder takes one.
  status write(library& added, library_file& contents, const plugin_needs& needs) {
    const std::filesystem::path home = added.path.file.parent_path();
    const std::filesystem::path& chosen = copy_folder_.empty() ? home : copy_folder_;
    const request wanted{added, contents, home, needs.levels_up};
    const auto is_own = [](const plugin_needs::left_to_system& each) { return !each.own.file.empty(); };
    const bool needs_links =
        chosen != home && os::can_make_links && std::any_of(needs.linked.begin(), needs.linked.end(), is_own);

    const bool is_misread = os::has_loader_variable(chosen);
    std::error_code error;
    if (!copy_folder_.empty()) {
      if (is_misread)
        return load_failure("the system would expand the $ in the copy_folder " + quoted_path(chosen) +
                            ". Choose another");
      std::filesystem::create_directories(chosen, error);
    }
    if (!error && !is_misread) error = write_in(chosen, needs_links, wanted);
    if (copy_folder_.empty() && (is_misread || os::is_unwritable(error))) {
      // Where there are no links, the system does not let a mapped file be overwritten either.
      if (os::can_make_links) write_in_a_temporary_folder(wanted);
    } else if (error) {
      return load_failure("a private copy cannot be written in " + quoted_path(chosen) + ": " + error.message() +
                          (copy_folder_.empty() ? "" : ". Choose another copy_folder"));
    }
    return contents.bytes().is_small() ? status{} : contents.check_intact();
  }

 private:
  struct request {
    library& added;
    library_file& contents;
    const std::filesystem::path& home;
    std::size_t levels_up;
  };

  // The later ones are often on another disk than a plugin's that is full.
  void write_in_a_temporary_folder(const request& wanted) {
    std::error_code unknown;
    const std::filesystem::path bases[] = {os::absolute_path(std::filesystem::temp_directory_path(unknown)), "/tmp",
                                           "/var/tmp", "/dev/shm"};
    for (const std::filesystem::path& base : bases) {
      if (!base.empty() && !os::has_loader_variable(base) && !os::forbids_code(base) && !write_in(base, true, wanted))
        return;
    }
  }

  std::error_code write_in(const std::filesystem::path& base, bool with_links, const request& wanted) {
    sweep_if_due(base);
    std::shared_ptr<linked_folder> links;
    if (const std::error_code error = with_links ? link(base, wanted, links) : std::error_code{}) return error;
    library& added = wanted.added;
    const os::native_text& file = added.path.file.native();
    const std::uint64_t number = hash_bytes(file.data(), file.size() * sizeof file[0], added.version.hash.value_or(0));
    const auto copy = new_shared<private_copy>(links);
    const std::error_code error =
        copy->create(with_links ? links->path() : base, added.path.file.filename(),
                     added.may_share ? std::optional{number} : std::nullopt, &wanted.contents.bytes());
    if (!error) added.copy = copy;
    return error;
  }

  std::error_code link(const std::filesystem::path& base, const request& wanted,
                       std::shared_ptr<linked_folder>& links) {
    const std::uint64_t number = linked_folder::number_for(base, wanted.home, wanted.levels_up);
    std::unique_lock lock{table_};
    std::erase_if(linked_, [](const auto& each) { return each.second.expired(); });
    links = linked_[number].lock();
    lock.unlock();
    if (links == nullptr) {
      links = new_shared<linked_folder>();
      if (const std::error_code error = links->create(base, wanted.home, wanted.levels_up)) return error;
      lock.lock();
      linked_[number] = links;
      lock.unlock();
    }
    return links->update();
  }

  // A sweep lists the folder, so a large folder is swept only every so many loads. That keeps the cost of each
  // constant.
  void sweep_if_due(const std::filesystem::path& folder) {
    std::unique_lock lock{table_};
    const auto [place, is_first] = loads_to_skip_.insert({folder.native(), 0});
    if (place->second > 0) {
      --place->second;
      return;
    }
    lock.unlock();
    constexpr std::size_t small_folder = 32;
    const std::size_t names = private_copy::sweep(folder, is_first);
    lock.lock();
    place->second = names <= small_folder ? 0 : names / 2;
  }

  library_table& table_;
  const std::filesystem::path& copy_folder_;
  // The table's mutex guards these.
  std::map<std::uint64_t, std::weak_ptr<linked_folder>> linked_;
  std::map<os::native_text, std::size_t> loads_to_skip_;  // Nothing is erased, so an iterator outlasts an unlock.
};

}  // namespace holdfast::inline v0_3::detail
