// Opens a file that has passed its checks: as the program has it, as a private copy, or else in place.
#pragma once

#include <cstdint>
#include <filesystem>
#include <holdfast/detail/plugins/copy_writer.hpp>
#include <holdfast/detail/plugins/library_table.hpp>
#include <holdfast/detail/plugins/needs.hpp>
#include <holdfast/detail/plugins/old_versions.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class library_opener {
 public:
  struct request {
    const plugin_path& path;
    library_file& contents;
    const plugin_needs& needs;
    std::vector<use_ptr> opened_first;  // One for each of `needs.to_open`.
    bool may_share;                     // Whether it was built to have several loads on one mapping.
    bool wants_fresh_statics;
  };

  library_opener(library_table& table, std::uint64_t loader, const plugin_options& options) noexcept
      : table_(table), loader_(loader), options_(options), copies_(table, options.copy_folder) {}

  // Runs the library's constructors, unless it joins a mapping that is there. It sets `use` before that.
  status open(request wanted, use_ptr& use) {
    library_table::library_list made(1);
    library& added = made.front();
    // An ordinary library is opened as the system would open it, so that it exists once for all that link it too.
    const bool is_copied = options_.private_copy && wanted.contents.is_plugin();
    added.loader = loader_;
    added.path = wanted.path;
    added.version = wanted.contents.bytes().version(is_copied);
    added.path.stamp = added.version.stamp;
    added.is_global = options_.global_symbols;
    added.needs = std::move(wanted.opened_first);

    status outcome = check_old_versions(added, wanted);
    if (outcome.ok()) outcome = enter(made, wanted, is_copied, use);
    if (!outcome.ok()) return outcome;
    // Elsewhere the file stays open, so that no later version can get its inode and pass for it.
    if (!os::inodes_are_unique) wanted.contents.close();
    // Windows looks only beside the copy, but takes any DLL that is mapped with the name.
    std::vector<os::mapped_library> opened_ahead;
    for (const plugin_needs::left_to_system& each : wanted.needs.linked) {
      if (os::can_make_links || each.own.file.empty() || os::mapped_library{each.soname.c_str()}) continue;
      std::string why;  // Opening the plugin gives the same reason.
      opened_ahead.push_back(os::mapped_library::adopt(os::open_library(each.own.file.c_str(), why)));
    }
    outcome = map(added);
    wanted.contents.close();
    if (added.handle == nullptr) return outcome;
    for (const plugin_needs::left_to_system& each : wanted.needs.linked) hold(added, each);
    return outcome;
  }

 private:
  using answer = library_table::answer;

  status check_old_versions(library& added, const request& wanted) {
    for (std::size_t at = 0; at < added.needs.size(); ++at) {
      const plugin_needs::opened_first& each = wanted.needs.to_open[at];
      if (!each.is_linked) continue;
      if (status bound = check_linked_plugin(table_, each.path.filename(), *added.needs[at], added.bound_to);
          !bound.ok())
        return bound;
    }
    const status linked = check_linked_libraries(table_, wanted.needs);
    return linked.ok() ? check_unique_symbols(table_, added, wanted.contents) : linked;
  }

  // Chooses the file to open, and puts the library in the table.
  status enter(library_table::library_list& made, const request& wanted, bool is_copied, use_ptr& use) {
    library& added = made.front();
    // A library that the program links may be known by another spelling, and its file may have been replaced since.
    std::optional<mapped_version> existing{std::in_place_t{}, table_, added.path, added.path.file.c_str()};
    const os::native_text soname = os::file_name_from(wanted.contents.soname());
    if (!existing->mapped && !soname.empty()) existing.emplace(table_, added.path, soname.c_str());
    const bool is_mapped = existing->is_from_path;

    if (is_mapped && !existing->is_loaders) {
      if (existing->is_outdated()) {
        return load_failure(
            "the program has linked or opened this library itself, and it has changed since. Restart the program, or "
            "leave the library to the loader alone");
      }
      added.from = library::source::program;
      added.mapped_path = os::file_of_library(existing->mapped.handle());
      if (added.mapped_path.empty()) added.mapped_path = added.path.file;
      return outcome_of(table_.enter(made, false, use));
    }
    // A library with global symbols exists once, so if a load has had to open it in place, this one does too.
    const auto is_in_place = [](const library& each) { return each.is_global && each.copy == nullptr; };
    is_copied = is_copied && !(added.is_global && table_.any_version(added.path, is_in_place));
    // This runs at most twice. It first tries the copy that loads of the same bytes share. If that mapping is busy, or
    // a reload needs statics that this loader has not used, it writes a copy under a new name. If no folder takes a
    // copy, the file is opened in place below.
    for (added.may_share = is_copied && wanted.may_share; is_copied; added.may_share = false) {
      added.copy = added.may_share ? table_.shared_copy(added.path, added.version) : nullptr;
      if (status written = added.copy == nullptr ? copies_.write(added, wanted.contents, wanted.needs) : status{};
          !written.ok())
        return written;
      if (added.copy == nullptr) break;
      added.mapped_path = added.copy->path();
      const answer given = table_.enter(made, wanted.wants_fresh_statics, use);
      if (given == answer::entered || given == answer::shadowed || added.is_global) return outcome_of(given);
    }

    added.may_share = false;
    if (os::has_loader_variable(added.path.file)) {
      return load_failure(
          "the system would expand the $ in its path. Rename it, or let the loader write a private copy");
    }
    added.mapped_path = is_mapped ? spelled_for_version(added.path, added.version.hash.value_or(0)) : added.path.file;
    const std::optional<file_version> given = mapped_version{table_, added.path, added.mapped_path.c_str()}.known;
    if (given && !given->has_bytes_of(added.version)) {
      if (has_changed(added)) return changed_while_read();
      return load_failure(std::string{options_.private_copy ? "it has no private copy" : "private_copy is off"} +
                          ", so it is opened in place, and the system gives back the old code while that is mapped. "
                          "Unload and collect it first");
    }
    return outcome_of(table_.enter(made, wanted.wants_fresh_statics, use));
  }

  static status outcome_of(answer given) {
    if (given == answer::entered) return {};
    return load_failure(
        given == answer::shadowed
            ? "under global_symbols a new version would call the code of the old one, which is still "
              "mapped. Unload and collect that one in each loader, and then call load"
            : "it is being opened or closed at this moment, and there can be no second copy. Try again later");
  }

  // Renaming is the right way to replace a file that is opened in place, and may happen at any moment.
  static bool has_changed(const library& added) noexcept {
    const bool in_place = added.copy == nullptr && added.from == library::source::loader;
    return in_place && !os::facts_of(added.path.file).stamp.matches(added.version.stamp);
  }

  status map(library& added) {
    if (has_changed(added)) return changed_while_read();
    std::string why;
    void* const handle = os::open_library(added.mapped_path.c_str(), why,
                                          added.is_global ? os::symbol_scope::global : os::symbol_scope::local);
    const bool is_unknown = has_changed(added);
    if (is_unknown) {
      const std::lock_guard lock{table_};
      added.version = {};  // The system may have mapped either file.
    }
    if (handle != nullptr) table_.note_opened(added, handle);
    if (is_unknown) return changed_while_read();
    return handle != nullptr ? status{} : refused_by_system(added, std::move(why));
  }

  static status refused_by_system(const library& refused, std::string why) {
    const std::filesystem::path folder = refused.mapped_path.parent_path();
    if (os::forbids_code(folder)) {
      return load_failure("the folder " + quoted_path(folder) +
                          " is mounted noexec. Give the loader a copy_folder where code may run");
    }
    // The system blames a name that the user has never seen.
    const std::string name = os::path_text(refused.mapped_path) + ": ";
    if (why.starts_with(name)) why.erase(0, name.size());
    return load_failure("the system could not open it, or a library that it needs: " + why);
  }

  // The table records a library of the plugin's own, so that a later load can tell that it has changed. One from
  // outside the plugin's folder is never unmapped, since it may have threads that outlive the plugin, as OpenMP's
  // runtime has.
  void hold(library& added, const plugin_needs::left_to_system& linked) {
    mapped_version bound{table_, linked.own, linked.soname.c_str()};
    void* const handle = bound.mapped.handle();
    if (handle == nullptr) return;
    if (!bound.is_from_path || !linked.is_in_folder) {
      const os::native_text file = os::file_of_library(handle);
      if (!private_copy::is_name(os::native_view{file}.substr(file.rfind('/') + 1)))
        os::mapped_library{linked.soname.c_str()}.release();
    }
    if (!bound.is_from_path) return;
    use_ptr use = table_.use_version(linked.own, [&](const library& each) { return each.handle == handle; });
    if (use == nullptr) {
      library_table::library_list made(1);
      made.front().path = linked.own;
      made.front().version = bound.known ? *bound.known : version_of_file(linked.own.file);
      made.front().from = library::source::linked;
      made.front().mapped_path = linked.soname;
      if (table_.enter(made, false, use) != answer::entered) return;
      table_.note_opened(*use, handle);
    }
    added.bound_to.push_back(std::move(use));
  }

  library_table& table_;
  const std::uint64_t loader_;
  const plugin_options& options_;
  copy_writer copies_;
};

}  // namespace holdfast::inline v0_3::detail
