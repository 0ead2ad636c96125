// Finds what a plugin needs, from its file alone: the libraries that a loader must open first, and those that it leaves
// to the system.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/plugin_list.hpp>
#include <holdfast/detail/plugins/plugin_path.hpp>
#include <holdfast/detail/plugins/plugin_terms.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

struct plugin_needs {
  // A file that it requires, or a plugin of its folder that it links.
  struct opened_first {
    std::filesystem::path path;
    bool is_linked = false;  // Then its file name is its soname.
  };

  // Any other library that it links, directly or through those of its own.
  struct left_to_system {
    os::native_text soname;
    plugin_path own;  // Empty unless it lies beside the plugin, or where a search path with $ORIGIN leads.
    bool is_in_folder = false;
  };

  std::vector<opened_first> to_open;
  std::vector<left_to_system> linked;
  std::size_t levels_up = 0;  // How far those search paths climb above the plugin's folder.
};

class need_finder {
 public:
  need_finder(const plugin_path& dependant, const plugin_terms& terms, const plugin_list& loaded)
      : terms_(terms), loaded_(loaded), folders_{os::folder_of(dependant.spelled), os::folder_of(dependant.file)} {
    if (folders_[0] == folders_[1]) folders_.pop_back();
  }

  status find(const library_file& contents, plugin_needs& needs) {
    for (const std::string_view listed : contents.notes().requirements()) {
      const os::native_text name = os::file_name_from(listed);
      if (name.empty()) {
        return load_failure("it requires " + detail::quoted(listed) +
                            ", which is no file name. List files of its own folder, with commas between them");
      }
      const os::native_text found = beside(name);
      needs.to_open.push_back({found.empty() ? folders_[0] + name : found, false});
    }
    // The format leaves what a plugin without notes links to the system.
    opens_links_ = contents.notes().declare_an_interface() || (terms_.adapter && contents.has_entry_point());
    add_links_of(contents, {}, needs);
    // Following one may add more.
    for (std::size_t followed = 0; followed < sonames_.size();) follow(std::string{sonames_[followed++]}, needs);
    return {};
  }

 private:
  // Empty if no such file is there or loaded. A plugin that was reached through a link has two folders.
  [[nodiscard]] os::native_text beside(const os::native_text& name) const {
    for (const os::native_text& folder : folders_) {
      os::native_text file = folder + name;
      if (!os::facts_of(file.c_str()).is_missing() || loaded_.has_name(file)) return file;
    }
    return {};
  }

  // `place` is the library's folder, from the plugin's.
  void add_links_of(const library_file& linking, const std::filesystem::path& place, plugin_needs& needs) {
    for (const std::string& soname : linking.links()) {
      if (std::find(sonames_.begin(), sonames_.end(), soname) == sonames_.end()) sonames_.push_back(soname);
    }
    for (std::string_view rest = linking.search_path(); !rest.empty();) {
      std::string_view folder = rest.substr(0, rest.find(':'));
      rest.remove_prefix((std::min)(rest.size(), folder.size() + 1));
      if (!folder.starts_with("$ORIGIN/") && !folder.starts_with("${ORIGIN}/")) continue;
      folder.remove_prefix((std::min)(folder.size(), folder.find_first_not_of('/', folder.find('/'))));
      const std::filesystem::path searched = (place / folder / "").lexically_normal();
      if (searched.empty() || searched == "." ||
          std::find(searched_.begin(), searched_.end(), searched) != searched_.end())
        continue;
      searched_.push_back(searched);
      needs.levels_up =
          (std::max)(needs.levels_up, static_cast<std::size_t>(std::count(searched.begin(), searched.end(), "..")));
    }
  }

  // The dynamic loader takes a library that is mapped already for any soname that it has, so a plugin that is opened
  // first exists once. A damaged library beside the plugin is opened first too, so that it is refused and not mapped.
  void follow(const std::string& soname, plugin_needs& needs) {
    const os::native_text name = os::file_name_from(soname);
    if (name.empty()) return;
    if (const os::native_text file = beside(name); !file.empty()) {
      const plugin_path path{file};
      const bool is_loaded = loaded_.find(path) != nullptr;
      if (is_loaded && os::binds_by_soname) {
        if (opens_links_) needs.to_open.push_back({file, true});
        return;
      }
      const library_file linked{file, terms_.entry_symbol};
      const bool is_plugin = is_loaded || (linked.is_plugin() && linked.soname() == soname);
      const bool goes_first = opens_links_ && os::native_library_format() == os::library_format::elf &&
                              (is_plugin || !linked.outcome().ok());
      if (goes_first) needs.to_open.push_back({file, true});
      if (goes_first && os::binds_by_soname) return;
      needs.linked.push_back({name, own_path(path, name), true});
      return add_links_of(linked, {}, needs);
    }
    for (const std::filesystem::path& place : searched_) {
      const library_file linked{folders_.back() / place / name, terms_.entry_symbol};
      if (!linked.outcome().ok()) continue;
      needs.linked.push_back(
          {name, own_path(plugin_path{folders_.back() / place / name}, place / name), *place.begin() != ".."});
      return add_links_of(linked, std::filesystem::path{place}, needs);  // A copy, since it adds to the list.
    }
    needs.linked.push_back({name, {}, false});
  }

  // Its name starts from the plugin's name, so that it stays the same when a link is pointed at the next release.
  [[nodiscard]] plugin_path own_path(plugin_path found, const std::filesystem::path& from_plugin) const {
    found.spelled = folders_.front() / from_plugin;
    return found;
  }

  const plugin_terms& terms_;
  const plugin_list& loaded_;
  // As text, since most names are the system's libraries, and parsing a path costs more than asking for it.
  std::vector<os::native_text> folders_;
  bool opens_links_ = false;
  std::vector<std::string> sonames_;
  std::vector<std::filesystem::path> searched_;  // From the plugin's folder.
};

}  // namespace holdfast::inline v0_3::detail
