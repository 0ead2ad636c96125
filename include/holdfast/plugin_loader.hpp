// holdfast::plugin_loader<T>: loads shared libraries into a registry, and replaces them while they are in use.
//
//   holdfast::registry<codec_factory> codecs;
//   holdfast::plugin_loader<codec_factory> loader{codecs, "acme.codec/1"};
//   loader.load("plugins/libh264.so");
//   auto old_codec = codecs.create("h264", 1920);
//   loader.reload("plugins/libh264.so");   // new objects run the new code, and old_codec still runs the old
//   old_codec.reset();
//   loader.collect();                      // closes the old library
//
// Loading a library runs its code with all the rights of the process: this is no sandbox. Run code that you do not
// trust in another process. The library's side is <holdfast/plugin.hpp>. For libraries that have a C entry point of
// their own, see <holdfast/entry_point.hpp>.
#pragma once

// In detail/plugins, load_call.hpp describes a load, and library_table.hpp how a library is closed.
#include <filesystem>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/plugins/loader_core.hpp>
#include <holdfast/entry_point.hpp>
#include <holdfast/error.hpp>
#include <holdfast/inspect_plugin.hpp>
#include <holdfast/plugin_options.hpp>
#include <holdfast/plugin_reports.hpp>
#include <holdfast/registry.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3 {

/// Loads shared libraries into a registry, and replaces them while they are in use.
///
/// Every call may be made from any threads at once, and from listeners, factories, and a plugin's registration and
/// static constructors and destructors. None runs such code under a lock of holdfast's. Lookups never wait for any. A
/// plugin that loads or reloads itself while it is starting, directly or through others, changes nothing by that.
///
/// A load, a reload and an unload are each one transaction of the registry: they block for its other writers, and raise
/// `errc::nested_update` from inside its `update`. One that fails changes nothing. A path names a file, never a library
/// to search for, and a relative one starts at the working directory.
///
/// The forms that take a `status` put there what the others raise, and give an empty result. Both can throw
/// std::bad_alloc. No call is a cancellation point: `pthread_cancel` takes effect after it has returned.
template <class T>
class plugin_loader {
 public:
  /// Makes a loader of plugins that were built with `HOLDFAST_PLUGIN(T, interface_name, ...)`. Each gets `host_data`.
  /// `entries` must not end or move while any call but `collect` and `loaded` may still be made.
  plugin_loader(registry<T>& entries, std::string_view interface_name, void* host_data = nullptr)
      : plugin_loader(entries, interface_name, plugin_options{.host_data = host_data}) {}

  /// Makes a loader of plugins that were built with `HOLDFAST_PLUGIN(T, interface_name, ...)`, which opens them as
  /// `options` says. `entries` must not end or move while any call but `collect` and `loaded` may still be made.
  plugin_loader(registry<T>& entries, std::string_view interface_name, plugin_options options)
      : core_(entries, {std::string{interface_name},
                        sizeof(T),
                        detail::plugin_abi::signature_text<T>(),
                        detail::plugin_abi::descriptor_symbol(),
                        {},
                        std::move(options)}) {}

  /// Makes a loader of the libraries that `holdfast::entry_point` describes. Loading one that lacks the symbol raises
  /// `errc::not_a_plugin`. `entries` must not end or move while any call but `collect` and `loaded` may still be made.
  template <class Signature, detail::adapter_for<Signature, T> Adapter>
  plugin_loader(registry<T>& entries, foreign_entry_point<Signature, Adapter> entry, plugin_options options = {})
      : core_(entries, detail::foreign_terms<T>(std::move(entry), std::move(options))) {}
  template <class Signature, class Adapter>
    requires(!detail::adapter_for<Adapter, Signature, T>)
  plugin_loader(registry<T>&, foreign_entry_point<Signature, Adapter>, plugin_options = {}) HOLDFAST_DETAIL_REFUSED(
      "an adapter takes a pointer to the entry point and a reference to the registrar, and is callable as const, "
      "because threads may load at once: write [](auto* entry, auto& plugin) { ... }, without mutable");

  plugin_loader(const plugin_loader&) = delete;
  plugin_loader& operator=(const plugin_loader&) = delete;

  /// Removes no entry and closes no library. What was not collected stays mapped until the process ends.
  ~plugin_loader() = default;

  /// Opens the library and adds all that it offers. Returns false, and changes nothing, if that file is loaded already
  /// under any name. Blocks for the registry's other writers. Raises `errc::load_failed`, `errc::not_a_plugin`,
  /// `errc::incompatible_plugin`, `errc::already_registered` or `errc::invalid_id`. It first loads the files that the
  /// plugin requires, and the plugins beside it that it links, each as a transaction of its own. Those stay loaded if
  /// this one then fails.
  bool load(const std::filesystem::path& path) {
    return detail::or_raise([&](status& outcome) { return load(outcome, path); });
  }
  /// Loads a plugin as `load(path)` does, but puts a failure in `outcome` and then returns false.
  bool load(status& outcome, const std::filesystem::path& path) {
    return load_(core_, outcome, path, detail::load_mode::if_absent);
  }

  /// Adds all that the HOLDFAST_PLUGIN bodies offer which are linked into the caller's program or library, as one
  /// plugin that has that module's path. Returns false if it is loaded already. Raises `errc::not_a_plugin` if no body
  /// has this loader's interface, and otherwise as `load` does. The bodies are listed by static constructors, so call
  /// it after those have run.
  HOLDFAST_DETAIL_MODULE_LOCAL bool load_builtin() {
    status outcome;
    const bool loaded = load_builtin(outcome);
    return detail::or_raise([&](status& raised) { return raised = std::move(outcome), loaded; });
  }
  /// Loads the caller's own plugins as `load_builtin()` does, but puts a failure in `outcome` and then returns false.
  HOLDFAST_DETAIL_MODULE_LOCAL bool load_builtin(status& outcome) {
    return load_builtin_(core_, outcome, detail::builtin_plugins::of_this_module());
  }

  /// Opens a private copy of the file, with statics that this loader has not used, and replaces the entries of the
  /// previous load with this one's in one step. Objects from the previous load go on running its code, which stays
  /// mapped until `collect`. If the file is not loaded, loads it. Of racing reloads, the one that began to read the
  /// file last stays. An unchanged file keeps its statics if it is opened in place, or if the program links it.
  ///
  /// Raises as `load` does, and then the previous load still serves. It raises `errc::load_failed` wherever the system
  /// would mix in code or data of an old version, and under `global_symbols` while any version is open. It raises
  /// `errc::already_registered` if the host has replaced an entry that the new version offers. An entry that the host
  /// has removed is added again.
  void reload(const std::filesystem::path& path) {
    detail::or_raise([&](status& outcome) { reload(outcome, path); });
  }
  /// Reloads a plugin as `reload(path)` does, but puts a failure in `outcome`. The previous load then still serves.
  void reload(status& outcome, const std::filesystem::path& path) {
    load_(core_, outcome, path, detail::load_mode::replacing);
  }

  /// Removes the plugin's entries, except any that the host has replaced, and says whether it was loaded. The file need
  /// not exist any more. The library stays open until `collect`. Blocks for the registry's other writers, and raises
  /// `errc::nested_update` inside its `update`.
  bool unload(const std::filesystem::path& path) {
    return detail::or_raise([&](status& outcome) { return unload(outcome, path); });
  }
  /// Unloads a plugin as `unload(path)` does, but puts a failure in `outcome` and then returns false.
  bool unload(status& outcome, const std::filesystem::path& path) { return unload_(core_, outcome, path); }

  /// Loads each file in `folder` that has a library's extension, in order of name, each as a transaction of its own.
  /// Files that fail are reported and stop nothing. Raises `errc::load_failed` only if the folder cannot be read. Where
  /// `libx.so` is a link, it leaves out each `libx.so.<version>` that the link does not lead to.
  directory_report load_directory(const std::filesystem::path& folder) {
    return detail::or_raise([&](status& outcome) { return load_directory(outcome, folder); });
  }
  /// Loads a folder as `load_directory(folder)` does. If the folder cannot be read, it puts that in `outcome` and gives
  /// an empty report. Files that fail are listed in the report, and not in `outcome`.
  directory_report load_directory(status& outcome, const std::filesystem::path& folder) {
    return load_directory_(core_, outcome, folder);
  }

  /// Makes the plugins match `folder`: loads the new files that `load_directory` would, reloads those that have
  /// changed, and unloads those that are gone. A plugin that is gone leaves in the transaction that adds its
  /// replacement. A file that fails leaves its old version serving, and is reported once. It is tried again after 100
  /// ms, then at doubling intervals, and whenever a file of the folder changes. If there is nothing to do it opens no
  /// library and writes nothing, so it may be polled, or called by a watcher. Raises `errc::load_failed`, and changes
  /// nothing, only if the folder cannot be read.
  sync_report sync_directory(const std::filesystem::path& folder) {
    return detail::or_raise([&](status& outcome) { return sync_directory(outcome, folder); });
  }
  /// Makes the plugins match a folder as `sync_directory(folder)` does. If the folder cannot be read, it puts that in
  /// `outcome` and gives an empty report. Files that fail are listed in the report, and not in `outcome`.
  sync_report sync_directory(status& outcome, const std::filesystem::path& folder) {
    return sync_directory_(core_, outcome, folder);
  }

  /// Closes each unloaded or replaced library that no entry, snapshot, view, factory or instance uses any more, and
  /// says which stay, and why. It cannot see a library's threads, exceptions or other objects: be rid of those first,
  /// and do not call it from code of a library that it might close. It never fails.
  collect_report collect() { return collect_(core_); }
  /// Closes unused libraries as `collect()` does. That never fails, so `outcome` is always success.
  collect_report collect(status& outcome) {
    outcome = {};
    return collect();
  }

  /// The plugins that are loaded, in the order in which they were first loaded.
  [[nodiscard]] std::vector<loaded_plugin> loaded() const { return list_(core_); }

 private:
  using core = detail::loader_core<T>;

  core core_;
  // Calls go through these pointers so that they run in the module that built the loader. The objects that they create
  // then never point into a calling plugin, which may be unloaded.
  detail::module_function<decltype(&core::load)> load_{&core::load};
  detail::module_function<decltype(&core::load_builtin)> load_builtin_{&core::load_builtin};
  detail::module_function<decltype(&core::unload)> unload_{&core::unload};
  detail::module_function<decltype(&core::load_directory)> load_directory_{&core::load_directory};
  detail::module_function<decltype(&core::sync_directory)> sync_directory_{&core::sync_directory};
  detail::module_function<decltype(&core::collect)> collect_{&core::collect};
  detail::module_function<decltype(&core::list)> list_{&core::list};
};

}  // namespace holdfast::inline v0_3
