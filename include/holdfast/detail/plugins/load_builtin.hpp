// Loads the bodies that are linked into a module. There is no file to read or open, so of the steps in load_call.hpp it
// takes only the last two.
#pragma once

#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/plugins/builtin_plugins.hpp>
#include <holdfast/detail/plugins/loader_state.hpp>
#include <string>
#include <vector>

namespace holdfast::inline v0_3::detail {

// Says whether this call's registration is the one that serves.
inline bool load_builtin(status& outcome, loader_state& loader, const plugin_path& module,
                         const builtin_plugins& linked) {
  descriptors listed;
  std::vector<declared_signature> signatures;
  for (const builtin_plugin* each = linked.first; each != nullptr && !loader.terms.adapter; each = each->next) {
    if (each->descriptor->interface_name != loader.terms.interface_name) continue;
    listed.push_back(each->descriptor);
    signatures.push_back({loader.terms.interface_name, std::string{each->signature}});
  }
  outcome = !listed.empty() ? loader.terms.check(signatures)
                            : status{make_error_code(errc::not_a_plugin),
                                     "no HOLDFAST_PLUGIN that is linked into it has the interface " +
                                         detail::quoted(loader.terms.interface_name) +
                                         ". Link one that holdfast_add_plugin has built with STATIC, and load it after "
                                         "the static constructors have run"};
  const auto has_called = [&](const library& each) { return each.is_starting_on_this_thread(loader.number); };
  if (!outcome.ok() || loader.table.any_version(module, has_called)) return false;
  if (loader.plugins.find_published(loader.registry(), module, false) != nullptr) return false;
  // No use could keep a library open that is not this loader's.
  if (&linked != &builtin_plugins::of_this_module()) os::keep_module_loaded(&linked);

  // After a success the library is accepted, and this passes over it.
  scope_exit clean_up{[&] { loader.table.close_unaccepted(loader.number); }};
  library_table::library_list made(1);
  made.front().loader = loader.number;
  made.front().path = module;
  made.front().from = library::source::builtin;
  made.front().mapped_path = module.file;
  use_ptr use;
  loader.table.enter(made, false, use);  // It shares no mapping, since it has no version, so nothing refuses it.
  loader.table.note_opened(*use, nullptr);
  registration_call registration{use, loader.terms, std::move(listed)};
  pending_plugin load;
  pending_plugin* const loads[] = {&load};
  if (loader.run(registration, use, load)) loader.plugins.commit(loader.registry(), loads, {});
  outcome = load.outcome;
  return outcome.ok() && load.serving == load.next;
}

}  // namespace holdfast::inline v0_3::detail
