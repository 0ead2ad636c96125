// The steps of a load, a reload and an unload. Each time that a plugin's file is opened makes a revision of it. A
// reload goes like this, and a load differs only in having no old revision:
//
//   1. Check the file, copy it, and open the copy (library.hpp). The old revision stays mapped beside it.
//   2. Call the plugin's registration, and keep what it offers (registration_call.hpp). Each offered value holds a
//      library_use, so the library counts as in use while any value lives.
//   3. In one update() of the registry, take out the old revision's entries, add the new ones, and record the new
//      revision in the table of plugins (plugin_table.hpp).
//   4. When the last of the old revision's values ends, its library is marked as unused. Only collect() closes it
//      (open_libraries.hpp), because the thread that ends a value may still be running the library's code.
//
// If a step fails, the new library is closed and nothing else has changed.
//
// Steps 1 and 2 hold no lock, because a plugin's constructor may itself be waiting for another caller of the loader.
// So racing calls each open a revision of their own, and step 3 picks the one that started last. It runs under the
// registry's write lock, so the table and the entries change as one, and a listener already sees the new table.
#pragma once

#include <cstdint>
#include <filesystem>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/plugins/open_libraries.hpp>
#include <holdfast/detail/plugins/plugin_table.hpp>
#include <holdfast/detail/plugins/registration_call.hpp>
#include <holdfast/detail/plugins/tied_factory.hpp>
#include <holdfast/registry.hpp>
#include <memory>
#include <string>
#include <utility>

namespace holdfast::detail {

enum class load_mode { if_absent, replacing };

template <class T>
class loader_core {
 public:
  loader_core(registry<T>& entries, plugin_terms terms) noexcept : registry_(entries), terms_(std::move(terms)) {}

  // Says whether this call's revision is the one that was installed.
  bool load(status& outcome, const plugin_path& path, load_mode mode) {
    const bool was_loaded = is_loaded(outcome, path);
    if (!outcome.ok() || (was_loaded && mode == load_mode::if_absent)) return false;
    // Plugins that load each other would otherwise do so for ever.
    if (libraries_.is_starting_on_this_thread(path.file)) return false;
    if (!was_loaded) private_copy::sweep(path.file.parent_path());

    const std::shared_ptr<library> code = std::make_unique<library>(path.spelled, path.file);
    scope_exit close_on_failure{
        [&] { libraries_.close_if_unused(*code); }};  // Ends after the revision, and so after its values.
    plugin_table::revisions swapped{std::make_unique<plugin_revision>(code, tickets_.fetch_add(1))};
    plugin_revision& revision = *swapped.front();
    libraries_.add(code);

    outcome = code->open();
    if (outcome.ok() && libraries_.got_stale_mapping(*code)) {
      outcome = load_failure(
          "its folder is read-only, so it was opened in place, and the system gives back the old "
          "code while that is mapped. Unload and collect it first, or make the folder writable");
    }
    if (outcome.ok()) outcome = registration_call{revision.use, revision.entries}.run(terms_);
    code->note_started();
    if (!outcome.ok()) return false;
    for (offered_entry& each : revision.entries) each.value = tied_to_library<T>::wrap(std::move(each.value));

    const bool installed = change(outcome, path, swapped, [&](const plugin_revision* current) {
      return current == nullptr || (mode == load_mode::replacing && current->ticket < revision.ticket);
    });
    // A revision that lost a race has still registered, and may be running code, so only collect() may close it.
    if (outcome.ok()) close_on_failure.cancel();
    return installed;
  }

  bool unload(status& outcome, const plugin_path& path) {
    plugin_table::revisions swapped;
    return change(outcome, path, swapped, [](const plugin_revision* current) { return current != nullptr; });
  }

  [[nodiscard]] std::vector<loaded_plugin> list() const { return table_.list(); }
  collect_report collect() { return libraries_.collect(); }

 private:
  using transaction = typename registry<T>::transaction;

  // Asks under the write lock, since during an update the table changes a moment before the entries do.
  bool is_loaded(status& outcome, const plugin_path& path) {
    plugin_table::revision_ptr current;
    update(outcome, [&](transaction&) {
      current = table_.find(path);
      return false;
    });
    return current != nullptr;
  }

  // If `wanted` agrees, puts the revision in `swapped`, or nothing, in the place of what is loaded as `path`.
  template <class Wanted>
  bool change(status& outcome, const plugin_path& path, plugin_table::revisions& swapped, Wanted wanted) {
    // Both may be the last owner, so they end after the write lock is released.
    const plugin_table::revision_ptr next = swapped.empty() ? nullptr : swapped.front();
    plugin_table::revision_ptr current;
    const entry_id* collision = nullptr;

    const bool changed = update(outcome, [&](transaction& tx) {
      current = table_.find(path);
      if (!wanted(current.get())) return false;
      if (current != nullptr) withdraw(tx, *current);
      if (next != nullptr) collision = add(tx, *next);
      if (collision != nullptr) return false;
      table_.exchange(current.get(), swapped);  // Last, because nothing can fail after the body.
      return true;
    });
    if (collision != nullptr) outcome = already_registered(*collision);
    return changed;
  }

  // An entry that the host has since removed or replaced is no longer the plugin's.
  static void withdraw(transaction& tx, const plugin_revision& revision) {
    for (const auto& [id, value] : revision.entries) {
      if (tx.find_exact(id) == value.get()) tx.revert(id);
    }
  }

  // Gives the first id that is taken, if any.
  static const entry_id* add(transaction& tx, const plugin_revision& revision) {
    const origin from{os::path_text(revision.code().path())};
    for (const auto& [id, value] : revision.entries) {
      if (tx.find_exact(id) != nullptr) return &id;
      tx.add(id, std::static_pointer_cast<const T>(value), from);
    }
    return nullptr;
  }

  [[nodiscard]] status already_registered(const entry_id& id) const {
    std::string message = to_string(id) + " is already registered";
    for (const auto& entry : registry_.snapshot()) {
      if (entry.id() == id) message += ", from " + entry.origin();
    }
    return {make_error_code(errc::already_registered),
            message +
                ". Remove that one first, or unload it through the loader that loaded it, or give this one another "
                "version or namespace"};
  }

  // The ids and values have been checked, so a nested update is all that the registry could still raise on.
  template <class Body>
  bool update(status& outcome, Body body) {
    outcome = registry_.is_inside_update() ? cell_core::nested_write_failure() : status{};
    return outcome.ok() && registry_.update(body);
  }

  registry<T>& registry_;
  const plugin_terms terms_;
  sync::atomic<std::uint64_t> tickets_{0};
  open_libraries libraries_;
  plugin_table table_;
};

}  // namespace holdfast::detail
