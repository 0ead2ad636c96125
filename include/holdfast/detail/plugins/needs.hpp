// Finds the libraries that must be open before a plugin is: those that it requires, and the plugins that it links.
#pragma once

#include <algorithm>
#include <filesystem>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/plugin_index.hpp>
#include <holdfast/detail/plugins/plugin_path.hpp>
#include <holdfast/detail/plugins/plugin_terms.hpp>
#include <set>
#include <string>
#include <vector>

namespace holdfast::detail {

class need_finder {
 public:
  need_finder(const plugin_path& dependant, const plugin_terms& terms, const plugin_index& loaded)
      : terms_(terms), loaded_(loaded), folders_{dependant.spelled.parent_path(), dependant.file.parent_path()} {
    if (folders_[0].native() == folders_[1].native()) folders_.pop_back();
  }

  status find(const library_file& contents, std::vector<std::filesystem::path>& needs) const {
    for (const std::string_view listed : contents.notes().requirements()) {
      const std::filesystem::path name = os::file_name_from(listed);
      if (name.empty()) {
        return load_failure("it requires " + detail::quoted(listed) +
                            ", which is no file name. List files of its own folder, with commas between them");
      }
      const std::filesystem::path found = beside(name);
      needs.push_back(found.empty() ? folders_[0] / name : found);
    }
    // A plugin of the first release loads as it did then, and the system finds what it links.
    const bool follows_links =
        contents.notes().declare_an_interface() || (terms_.adapter && contents.has_entry_point());
    if (follows_links) add_linked_plugins(contents.links(), needs);
    return {};
  }

 private:
  // Empty if no such file is there or loaded. A plugin that was reached through a link has two folders.
  [[nodiscard]] std::filesystem::path beside(const std::filesystem::path& name) const {
    for (const std::filesystem::path& folder : folders_) {
      std::filesystem::path file = folder / name;
      if (!os::facts_of(file).is_missing() || loaded_.named(file) != nullptr) return file;
    }
    return {};
  }

  // The dynamic loader takes a library that is mapped already for any soname that it has. Ordinary libraries are left
  // to it, but they may link plugins in their turn. A damaged one counts as needed, so that it is refused and not
  // mapped.
  void add_linked_plugins(std::vector<std::string> sonames, std::vector<std::filesystem::path>& needs) const {
    std::set<std::string> seen;
    for (std::size_t at = 0; at < sonames.size(); ++at) {
      const std::string soname = sonames[at];
      const std::filesystem::path name = os::file_name_from(soname);
      std::filesystem::path file = name.empty() ? name : beside(name);
      if (file.empty() || !seen.insert(soname).second) continue;
      if (loaded_.find(plugin_path{file}).best() == nullptr) {
        const library_file linked{file, terms_.entry_symbol};
        if (linked.outcome().ok() && !(linked.is_plugin() && linked.soname() == soname)) {
          sonames.insert(sonames.end(), linked.links().begin(), linked.links().end());
          continue;
        }
      }
      needs.push_back(std::move(file));
    }
  }

  const plugin_terms& terms_;
  const plugin_index& loaded_;
  std::vector<std::filesystem::path> folders_;
};

}  // namespace holdfast::detail
