// The calls of a plugin_loader<T>: binds load_call.hpp to a registry, and words its failures.
#pragma once

#include <filesystem>
#include <holdfast/detail/platform/cancellation.hpp>
#include <holdfast/detail/plugins/folder_sync.hpp>
#include <holdfast/detail/plugins/load_builtin.hpp>
#include <holdfast/detail/plugins/load_call.hpp>
#include <holdfast/detail/plugins/tied_factory.hpp>
#include <holdfast/detail/registry/typed.hpp>
#include <holdfast/plugin_reports.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3 {

template <class T>
class registry;

namespace detail {

template <class T>
class loader_core final : loader_state {
 public:
  loader_core(holdfast::registry<T>& entries, plugin_terms its_terms)
      : loader_state(anchored(std::move(its_terms))), registry_(entries) {}

  bool load(status& outcome, const std::filesystem::path& path, load_mode mode) {
    const os::cancellation_disabled uncancelled;
    bool installed = false;
    if (may_write(outcome)) {
      load_call call{*this};
      load_call::job& wanted = call.add(plugin_path{path}, mode);
      call.run(wanted);
      outcome = wanted.failure();
      installed = wanted.installed;
    }
    explain(outcome, mode == load_mode::if_absent ? "load the plugin" : "reload the plugin", path);
    return installed;
  }

  bool load_builtin(status& outcome, const builtin_plugins& linked) {
    const os::cancellation_disabled uncancelled;
    const plugin_path module{os::file_of_module(&linked)};
    const bool installed = may_write(outcome) && detail::load_builtin(outcome, *this, module, linked);
    explain(outcome, "load the built-in plugins of", module.spelled);
    return installed;
  }

  bool unload(status& outcome, const std::filesystem::path& path) {
    const os::cancellation_disabled uncancelled;
    const bool unloaded = may_write(outcome) && plugins.remove(registry(), plugin_path{path});
    explain(outcome, "unload the plugin", path);
    return unloaded;
  }

  directory_report load_directory(status& outcome, const std::filesystem::path& folder) {
    const os::cancellation_disabled uncancelled;
    directory_report report;
    plugin_folder listing;
    if (!list_folder(outcome, folder, listing)) return report;
    const plugin_path place{folder};
    load_call call{*this};
    for (const plugin_folder::file& each : listing.libraries()) {
      if (each.is_superseded) continue;
      std::filesystem::path file = folder / each.name;
      load_call::job& wanted =
          call.add(each.link.empty() ? plugin_path{place, each.name, each.facts} : plugin_path{folder / each.link},
                   load_mode::if_absent);
      call.run(wanted);
      status result = wanted.failure();
      explain(result, "load the plugin", file);
      if (result.ok()) {
        report.loaded.push_back(std::move(file));
      } else {
        report.failed.push_back({std::move(file), std::move(result)});
      }
    }
    return report;
  }

  sync_report sync_directory(status& outcome, const std::filesystem::path& folder) {
    const os::cancellation_disabled uncancelled;
    plugin_folder listing;
    return list_folder(outcome, folder, listing) ? folder_sync{*this, folder}.run(folders_, listing) : sync_report{};
  }

  collect_report collect() {
    const os::cancellation_disabled uncancelled;
    return table.collect(number);
  }

  [[nodiscard]] std::vector<loaded_plugin> list() const {
    std::vector<loaded_plugin> listed;
    for (const plugin_ptr& each : plugins.all()) {
      const library& code = *each->code;
      listed.push_back({each->names.front(), {}, code.copy != nullptr ? code.mapped_path : code.path.file});
      for (const plugin::entry& entry : each->entries) listed.back().entries.push_back(entry.added->key);
    }
    return listed;
  }

 private:
  // The working directory may change.
  static plugin_terms anchored(plugin_terms given) {
    std::filesystem::path& folder = given.options.copy_folder;
    if (!folder.empty()) folder = os::absolute_path(folder);
    return given;
  }

  // The ids and values get checked, so a nested update is all that the registry could still raise on.
  bool may_write(status& outcome) const {
    outcome = registry_.is_inside_update() ? cell_core::nested_write_failure() : status{};
    return outcome.ok();
  }

  bool list_folder(status& outcome, const std::filesystem::path& folder, plugin_folder& listing) const {
    if (may_write(outcome)) {
      if (const std::error_code error = listing.list(folder)) outcome = load_failure(error.message());
    }
    explain(outcome, "read the plugin folder", folder);
    return outcome.ok();
  }

  [[nodiscard]] plugin_list::state_ptr registry() const override { return registry_.state_.share(); }

  [[nodiscard]] record_ref make_record(offered_entry entry, const origin& from) const override {
    return entry_access<T>::make(
        entry.id, std::static_pointer_cast<const T>(tied_to_library<T>::wrap(std::move(entry.value))), from);
  }

  holdfast::registry<T>& registry_;
  folder_sync::memories folders_;
};

}  // namespace detail
}  // namespace holdfast::inline v0_3
