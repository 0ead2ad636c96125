// Finds the libraries that must be open before a plugin is: those that it requires, and the plugins that it links.
#pragma once

#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/library_file.hpp>
#include <holdfast/detail/plugins/plugin_index.hpp>
#include <holdfast/detail/plugins/plugin_path.hpp>
#include <holdfast/detail/plugins/plugin_terms.hpp>
#include <set>
#include <string>
#include <vector>

namespace holdfast::inline v0_3::detail {

struct need {
  std::filesystem::path path;
  bool is_linked = false;  // Then its file name is its soname.
};

class need_finder {
 public:
  need_finder(const plugin_path& dependant, const plugin_terms& terms, const plugin_index& loaded)
      : terms_(terms), loaded_(loaded), folders_{os::folder_of(dependant.spelled), os::folder_of(dependant.file)} {
    if (folders_[0] == folders_[1]) folders_.pop_back();
  }

  status find(const library_file& contents, std::vector<need>& needs) const {
    for (const std::string_view listed : contents.notes().requirements()) {
      const os::native_text name = os::file_name_from(listed);
      if (name.empty()) {
        return load_failure("it requires " + detail::quoted(listed) +
                            ", which is no file name. List files of its own folder, with commas between them");
      }
      const os::native_text found = beside(name);
      needs.push_back({found.empty() ? folders_[0] + name : found, false});
    }
    // The format leaves what a plugin without notes links to the system.
    const bool follows_links =
        contents.notes().declare_an_interface() || (terms_.adapter && contents.has_entry_point());
    if (follows_links) add_linked_plugins(contents.links(), needs);
    return {};
  }

 private:
  // Empty if no such file is there or loaded. A plugin that was reached through a link has two folders.
  [[nodiscard]] os::native_text beside(const os::native_text& name) const {
    for (const os::native_text& folder : folders_) {
      os::native_text file = folder + name;
      if (!os::facts_of(file.c_str()).is_missing() || loaded_.named(file) != nullptr) return file;
    }
    return {};
  }

  // The dynamic loader takes a library that is mapped already for any soname that it has. Ordinary libraries are left
  // to it, but they may link plugins in their turn. A damaged one counts as needed, so that it is refused and not
  // mapped.
  void add_linked_plugins(std::vector<std::string> sonames, std::vector<need>& needs) const {
    std::set<std::string> seen;
    for (std::size_t at = 0; at < sonames.size(); ++at) {
      const std::string soname = sonames[at];
      const os::native_text name = os::file_name_from(soname);
      const os::native_text file = name.empty() ? name : beside(name);
      if (file.empty() || !seen.insert(soname).second) continue;
      if (loaded_.find(plugin_path{file}).best() == nullptr) {
        const library_file linked{file, terms_.entry_symbol};
        if (linked.outcome().ok() && !(linked.is_plugin() && linked.soname() == soname)) {
          for (const std::string& further : linked.links()) sonames.push_back(further);
          continue;
        }
      }
      needs.push_back({file, true});
    }
  }

  const plugin_terms& terms_;
  const plugin_index& loaded_;
  // As text, since most names are the system's libraries, and parsing a path costs more than asking for it.
  std::vector<os::native_text> folders_;
};

// Whether `from` is a version of `dependant`, or needs one as the plugins are loaded now. If so, the way is appended to
// `chain`. This finds a cycle that a new version would close through loaded plugins, whose files are not read again.
inline bool closes_cycle(const use_ptr& from, const plugin_path& dependant, const plugin_index& loaded,
                         std::set<std::uintptr_t>& visited, std::vector<std::filesystem::path>& chain) {
  if (from->get().path().file == dependant.file || from->get().path().spelled == dependant.spelled) return true;
  if (!visited.insert(reinterpret_cast<std::uintptr_t>(&from->get())).second) return false;
  for (const use_ptr& held : from->get().needs()) {
    const plugin_ptr current = loaded.find(held->get().path()).best();
    chain.push_back(held->get().path().spelled);
    if (closes_cycle(current != nullptr ? current->revision->use : held, dependant, loaded, visited, chain))
      return true;
    chain.pop_back();
  }
  return false;
}

}  // namespace holdfast::inline v0_3::detail
