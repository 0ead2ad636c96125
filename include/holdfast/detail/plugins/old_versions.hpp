// Refuses a load for which the system would mix in code or data of an old version, so that success means that the new
// code runs. Each check comes before the library is opened.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/library_table.hpp>
#include <holdfast/detail/plugins/needs.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail {

// A spelling of the file that no other version of it has, so the dynamic loader must go by the file and not the name. A
// later version may get the same inode within one tick of the clock, and then only the hash tells them apart.
inline std::filesystem::path spelled_for_version(const plugin_path& path, std::uint64_t hash = 0) {
  return os::respelled(path.file, mix(path.stamp.inode) ^ path.stamp.written ^ hash);
}

// What is known of the library that the system would give for a name, as a version of the file at some path.
struct mapped_version {
  mapped_version(library_table& table, const plugin_path& of, const os::path_char* name) : path(of), mapped(name) {
    if (!mapped || path.file.empty()) return;
    bool is_being_opened = false;
    const bool is_open = table.any_version(path, [&](const library& each) {
      // One that is being opened in place has not said yet which handle it has.
      const bool may_be_it = each.now == library::stage::opening && each.copy == nullptr;
      is_being_opened = is_being_opened || may_be_it;
      is_loaders =
          is_loaders || ((may_be_it || each.handle == mapped.handle()) && each.from == library::source::loader);
      if (each.handle != mapped.handle() || each.version.stamp == os::file_stamp{}) return false;
      known = each.version;
      return each.now == library::stage::open;
    });
    // The system may have given it the handle of one that has been closed.
    if (!is_open && is_being_opened) known.reset();
    // Comparing the addresses tells whether the caller asked by the file's path, and not by a soname.
    is_from_path = known || is_loaders || name == path.file.c_str() ||
                   os::facts_of(os::file_of_library(mapped.handle()).c_str()).stamp.is_of_same_file_as(path.stamp);
  }

  // Whether it is the very file that the path leads to now.
  [[nodiscard]] bool is_that_file() const {
    return os::mapped_library{spelled_for_version(path).c_str()}.handle() == mapped.handle();
  }

  // A file that was only installed again is the same version, if the table has the hash of the old one.
  [[nodiscard]] bool is_outdated() const {
    if (!known) return is_from_path && !is_that_file();
    return (known->stamp != path.stamp || known->was_recent) && !known->has_bytes_of(version_of_file(path.file));
  }

  const plugin_path& path;
  os::mapped_library mapped;
  std::optional<file_version> known;
  bool is_loaders = false;    // A loader of this module has opened it.
  bool is_from_path = false;  // If not, it only has the same soname.
};

inline status check_linked_libraries(library_table& table, const plugin_needs& needs) {
  for (const plugin_needs::left_to_system& each : needs.linked) {
    if (each.own.file.empty() || !mapped_version{table, each.own, each.soname.c_str()}.is_outdated()) continue;
    return load_failure("it links " + quoted_path(each.own.spelled) +
                        ", which has changed while it is mapped, and the system would bind it to the old version. " +
                        (each.is_in_folder && os::can_unload_libraries
                             ? "Unload and collect every plugin that links it, and load them again"
                             : "Restart the program") +
                        ", or give the new version another file name and soname");
  }
  return {};
}

// The system binds to the first library that it mapped with a soname. If that is another load of the same bytes as
// `loaded`, this adds a use of it to `uses`, so that it is not torn down under the dependant.
inline status check_linked_plugin(library_table& table, const std::filesystem::path& soname, const library& loaded,
                                  std::vector<use_ptr>& uses) {
  if (!os::binds_by_soname) return {};
  const os::mapped_library bound{soname.c_str()};
  if (!bound && loaded.copy != nullptr) {
    return load_failure("it links " + quoted_path(soname) +
                        ", which does not have that soname, so the system would map it a second time. Build that one "
                        "with holdfast_add_plugin and SHARED, or with -Wl,-soname");
  }
  if (!bound || bound.handle() == loaded.handle) return {};
  const auto may_serve = [&](const library& each) {
    return each.version.has_bytes_of(loaded.version) &&
           (each.handle == bound.handle() || each.now == library::stage::opening);
  };
  const std::size_t before = uses.size();
  const auto is_held = [&](const library& each) {
    return std::any_of(uses.begin(), uses.end(), [&](const use_ptr& held) { return held.get() == &each; });
  };
  while (use_ptr use =
             table.use_version(loaded.path, [&](const library& each) { return may_serve(each) && !is_held(each); })) {
    uses.push_back(std::move(use));
  }
  const auto stays_whole = [&](const library& each) {
    return may_serve(each) && each.now == library::stage::resident && !each.is_torn_down;
  };
  if (uses.size() > before || table.any_version(loaded.path, stays_whole)) return {};
  return load_failure("it links " + quoted_path(soname) +
                      ", and the system would bind it to an old version that is still mapped, or whose on_close "
                      "actions have run. Unload "
                      "every plugin that links that one, collect, and load them again");
}

// The standard library's own are the same in every version of a plugin, and its headers give one to nearly any.
inline bool is_standard_symbol(std::string_view name) noexcept {
  if (!name.starts_with("_Z")) return false;
  name.remove_prefix(name.starts_with("_ZGV") || name.starts_with("_ZGR") ? 4 : 2);
  name.remove_prefix((std::min)(name.size(), name.find_first_not_of("ZNK")));
  return name.starts_with('S') || name.starts_with("9__gnu_cxx") || name.starts_with("11__gnu_debug");
}

// glibc gives every library the first definition of a unique symbol, and never unloads the library that has it.
inline status check_unique_symbols(library_table& table, library& added, library_file& contents) {
  added.unique_symbols = contents.unique_symbols();
  std::vector<unique_symbol>& ours = added.unique_symbols;
  const auto by_name = [](const unique_symbol& a, const unique_symbol& b) { return a.name < b.name; };
  std::erase_if(ours, [](const unique_symbol& each) { return is_standard_symbol(each.name); });
  std::sort(ours.begin(), ours.end(), by_name);
  if (ours.empty()) return {};
  struct clash {
    std::string name;
    plugin_path with;
  };
  std::vector<clash> clashes;
  table.for_each([&](const library& old) {
    if (old.version.has_bytes_of(added.version)) return;
    for (const unique_symbol& theirs : old.unique_symbols) {
      const auto same = std::lower_bound(ours.begin(), ours.end(), theirs, by_name);
      if (same == ours.end() || same->name != theirs.name) continue;
      if (same->is_writable || same->hash != theirs.hash) clashes.push_back({theirs.name, old.path});
    }
  });
  // Other plugins may mean to share it, and one that the program exports is the program's in every version. A file that
  // has gone from the same folder counts as a version, since a release may put its number in the name.
  const auto found = std::find_if(clashes.begin(), clashes.end(), [&](const clash& each) {
    const bool is_version =
        each.with.is_version_of(added.path) || (each.with.spelled.parent_path() == added.path.spelled.parent_path() &&
                                                os::facts_of(each.with.spelled).is_missing());
    return is_version && !os::has_global_symbol(each.name.c_str());
  });
  if (found == clashes.end()) return {};
  return load_failure("it would get an old version's variable " + detail::quoted(found->name) +
                      ", which GCC has made a unique symbol. Build it with holdfast_add_plugin or -fno-gnu-unique, or "
                      "restart the program");
}

}  // namespace holdfast::inline v0_3::detail
