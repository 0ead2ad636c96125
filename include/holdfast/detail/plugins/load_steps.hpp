// The steps of a load, a reload and an unload. Each run of a plugin's registration makes a revision of it. A reload
// goes like this, and a load differs only in having no old revision:
//
//   1. Read the file, and refuse it if its headers or its notes say so (library_file.hpp).
//   2. Load what it needs, each by these same steps (needs.hpp).
//   3. Copy it and open the copy, or join a mapping of the same bytes (library_handle.hpp). The old one stays mapped.
//   4. Call the plugin's registration, and keep what it offers (registration_call.hpp). Each offered value holds a
//      library_use, so the library counts as in use while any value lives.
//   5. In one write to the registry, take out the old revision's entries, add the new ones, and record the new revision
//      in the table of plugins (plugin_table.hpp).
//   6. When the last of the old revision's values ends, its library is marked as unused. Only collect() closes it
//      (open_libraries.hpp), because the thread that ends a value may still be running the library's code.
//
// If a step fails, the new library is closed, and nothing has changed but for the plugins that step 2 loaded.
//
// Steps 1 to 4 hold no lock, because a plugin's constructor may itself be waiting for another caller of the loader. So
// racing calls each make a revision of their own, and step 5 picks the one that started last.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/plugins/copy_sweeper.hpp>
#include <holdfast/detail/plugins/needs.hpp>
#include <holdfast/detail/plugins/open_libraries.hpp>
#include <holdfast/detail/plugins/plugin_table.hpp>
#include <holdfast/detail/plugins/registration_call.hpp>
#include <holdfast/detail/plugins/unlisted_libraries.hpp>
#include <holdfast/origin.hpp>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

// None of its calls may be made from inside the registry's update.
class load_steps {
 public:
  load_steps(const load_steps&) = delete;
  load_steps& operator=(const load_steps&) = delete;

  // Says whether this call's revision is the one that was installed.
  bool load(status& outcome, const plugin_path& path, load_mode mode) {
    outcome = {};
    const bool was_loaded = table_.find(state(), path, mode == load_mode::if_absent) != nullptr;
    if (was_loaded && mode == load_mode::if_absent) return false;
    // Plugins that load each other would otherwise do so for ever.
    if (unlisted_.starting_on_this_thread(path.file) != nullptr) return false;
    if (!was_loaded && terms_.options.private_copy) sweeper_.before_load_in(copy_folder_for(path));

    load_call call{outcome, mode, {}, false, false};
    // Renaming is the right way to replace a file that is opened in place, so a load that it overtakes starts again.
    for (int tries = 1; !try_load(call, path) && call.was_overtaken && tries < most_tries; ++tries) {
      outcome = {};
      call.chain.clear();
      call.was_overtaken = false;
    }
    if (!call.chain.empty()) {
      std::string chain = os::path_text(path.spelled.filename());
      for (const std::filesystem::path& each : call.chain) chain += " -> " + os::path_text(each.filename());
      outcome = load_failure("a library that it needs cannot be loaded (" + chain + "): " + outcome.message());
    }
    return call.installed;
  }

  bool unload(const plugin_path& path, const plugin_revision* only = nullptr) {
    return table_.remove(state(), path, only);
  }

  collect_report collect() {
    collect_report report = libraries_.collect();
    unlisted_.forget_closed();
    mappings_.remove_unmapped_copies();
    return report;
  }

  // The versions of that file that any loader of this module has mapped.
  [[nodiscard]] std::vector<mapping::key_type> mapped_versions(const plugin_path& path) const {
    return mappings_.versions_of(path.file.native());
  }

  [[nodiscard]] bool is_mapped(const mapping::key_type& version) const { return mappings_.contains(version); }

  // Whether this loader has a version of that plugin open, even a file that the name led to earlier.
  [[nodiscard]] bool has_open(const plugin_path& path) const {
    const auto open = libraries_.versions_of(path, {});
    return open.same || open.other;
  }

  [[nodiscard]] const plugin_index& index() const noexcept { return table_.index(); }
  [[nodiscard]] const plugin_terms& terms() const noexcept { return terms_; }

 protected:
  explicit load_steps(plugin_terms terms) noexcept : terms_(std::move(terms)) {}
  ~load_steps() = default;

  // All that depends on the registry's type.
  [[nodiscard]] virtual plugin_table::state_ptr state() const = 0;
  [[nodiscard]] virtual record_ref make_record(offered_entry entry, const origin& from) const = 0;

 private:
  enum : std::size_t { longest_chain = 100 };
  enum : int { most_tries = 100 };

  struct load_call {
    status& outcome;
    load_mode mode;                            // Of the plugin that was asked for.
    std::vector<std::filesystem::path> chain;  // From there to the library in hand. A failure leaves it as it is.
    bool installed;
    bool was_overtaken;  // It failed only because a file was replaced between its check and its opening.

    std::nullptr_t fail(status why) noexcept {
      outcome = std::move(why);
      return nullptr;
    }
  };

  bool try_load(load_call& call, const plugin_path& path) {
    scope_exit close_on_failure{[&] { libraries_.close_refused(); }};
    if (load_library(call, path) == nullptr) return false;
    close_on_failure.cancel();
    return true;
  }

  // Gives what keeps the library open, or null after a failure.
  use_ptr load_library(load_call& call, const plugin_path& path) {
    const bool is_dependency = !call.chain.empty();
    const load_mode mode = is_dependency ? load_mode::if_absent : call.mode;
    const std::uint64_t ticket = tickets_.fetch_add(1, std::memory_order_seq_cst);
    std::optional<unlisted_libraries::starting> starting{std::in_place_t{}, unlisted_, path.file, &call};

    library_file contents{path.file, terms_.entry_symbol};
    if (!contents.outcome().ok()) return call.fail(contents.outcome());
    const plugin_notes& notes = contents.notes();
    const bool notes_decide = !terms_.adapter && notes.name_every_interface();
    const bool may_register = contents.has_entry_point() && (!notes_decide || terms_.is_among(notes.interfaces));
    if (may_register || !is_dependency) {
      if (!contents.has_entry_point()) return call.fail(no_entry_point(terms_.entry_symbol));
      if (status checked = notes_decide ? terms_.check(notes.interfaces) : status{}; !checked.ok())
        return call.fail(checked);
    }

    open_method method;
    // An ordinary library is opened as the system would open it, so that it exists once for all that link it too.
    if (terms_.options.private_copy && contents.is_plugin()) method.copy_folder = copy_folder_for(path);
    const bool is_global = terms_.options.global_symbols;
    method.may_share = is_global || (notes.declare_an_interface() && !(terms_.adapter && may_register));
    method.request = {number_, mode != load_mode::if_absent && !is_global, is_global};
    const file_version version = contents.bytes().version(!method.copy_folder.empty());
    if (is_global) {
      // The table of mappings refuses too, but it cannot know that a link's old target was this plugin.
      const auto open = libraries_.versions_of(path, version);
      if (open.other || (open.same && mode != load_mode::if_absent)) return call.fail(shadowed_by_old_version());
    }
    std::vector<use_ptr> needs;
    if (!load_needed_libraries(call, path, contents, needs)) return nullptr;

    use_ptr use = add_library(path, version, std::move(needs));
    library& code = use->get();
    starting->use = use;
    if (status opened = code.handle().open(path.file, version, contents, method); !opened.ok()) {
      call.was_overtaken = code.handle().found_file_changed();
      return call.fail(opened);
    }
    // An unchanged file that is opened in place gives the mapping that is serving. If the adapter has started that,
    // each reload would start it again, and add a tear-down that has to wait for the last one.
    if (const auto running = terms_.adapter ? table_.renew(state(), code, ticket) : nullptr) return running->use;

    registration_call registration{use, terms_, notes.declare_an_interface()};
    if (is_dependency && !(may_register && registration.has_interface())) {
      unlisted_.note_only_opened(use);
      return use;
    }
    if (status registered = registration.run(); !registered.ok()) return call.fail(registered);
    starting.reset();

    const auto revision = new_shared<plugin_revision>(use, ticket);
    const origin from{os::path_text(path.spelled)};
    for (offered_entry& each : registration.entries()) revision->records.push_back(make_record(std::move(each), from));
    const auto serving = table_.install(call.outcome, state(), revision, mode);
    if (serving == nullptr) return nullptr;
    // A revision that lost a race has still registered, and may be running code, so only collect() may close it.
    code.note_accepted();
    call.installed = !is_dependency && serving == revision;
    return serving->use;
  }

  // It is on the list before it is opened, so that no failure afterwards can lose it.
  use_ptr add_library(const plugin_path& path, const file_version& version, std::vector<use_ptr> needs) {
    const auto code = new_shared<library>(mappings_, path, version, std::move(needs));
    use_ptr use = new_shared<library_use>(code);
    libraries_.add(code);
    return use;
  }

  bool load_needed_libraries(load_call& call, const plugin_path& path, const library_file& contents,
                             std::vector<use_ptr>& uses) {
    std::vector<need> needs;
    call.outcome = need_finder{path, terms_, index()}.find(contents, needs);
    if (!call.outcome.ok()) return false;
    // Only an earlier version of this plugin can be needed by one that is loaded already.
    const auto open = needs.empty() ? open_libraries::open_versions{} : libraries_.versions_of(path, {});
    std::set<std::uintptr_t> visited;
    for (const need& each : needs) {
      call.chain.push_back(each.path);
      const use_ptr use = load_needed_library(call, plugin_path{each.path});
      if (use == nullptr) return false;
      if ((open.same || open.other) && closes_cycle(use, path, index(), visited, call.chain))
        return call.fail(cycle()), false;
      uses.push_back(use);
      if (each.is_linked) call.outcome = hold_what_the_system_binds(each.path, *use, uses);
      if (!call.outcome.ok()) return false;
      call.chain.pop_back();
    }
    return true;
  }

  // The system takes the first library that it mapped with a soname, which may be an older version or another loader's.
  // If so, this adds a use of that library to `uses`, so that it stays open for the dependant.
  status hold_what_the_system_binds(const std::filesystem::path& linked, const library_use& newest,
                                    std::vector<use_ptr>& uses) {
    using answer = mapping_table::answer;
    for (answer given = answer::ended; given == answer::ended;) {
      const void* const handle = os::mapped_as(linked.filename().c_str());
      if (handle == nullptr || newest.get().handle().is(handle)) break;
      const std::vector<mapping_table::mapping_ptr> candidates = mappings_.candidates_for(handle);
      const auto bound = std::find_if(candidates.begin(), candidates.end(),
                                      [&](const auto& each) { return os::mapped_as(each->name().c_str()) == handle; });
      // Either no loader of this module opened it, or it has gone this moment, and the next oldest will be bound.
      if (bound == candidates.end() && os::mapped_as(linked.filename().c_str()) == handle) break;
      if (bound == candidates.end()) continue;
      const use_ptr holder = add_library(newest.get().path(), {}, {});
      given = holder->get().handle().open_again(*bound);
      // It may have been torn down and unmapped since it was found.
      if (given == answer::torn_down && os::mapped_as((*bound)->name().c_str()) != handle) given = answer::ended;
      if (given == answer::joined) uses.push_back(holder);
      if (given == answer::in_transition) return load_failure("an old version of it is being closed. Try again later");
      if (given == answer::torn_down) {
        return load_failure(
            "the system would bind to an old version of it, whose on_close actions have run but which stays resident. "
            "Remove what keeps it, which collect() describes, or load both with private_copy off");
      }
    }
    return {};
  }

  static status cycle() { return load_failure("they need each other, in a cycle"); }

  use_ptr load_needed_library(load_call& call, const plugin_path& path) {
    if (const plugin_ptr loaded = table_.find(state(), path, false)) return loaded->revision->use;
    if (const auto* const caller = unlisted_.starting_on_this_thread(path.file)) {
      if (caller->use != nullptr) return caller->use;
      // If an outer call is still loading its needs, and one of their listeners made this call, there is no cycle.
      if (caller->call == &call) return call.fail(cycle());
    }
    if (use_ptr opened = unlisted_.only_opened(path)) return opened;
    if (call.chain.size() > longest_chain) {
      return call.fail(load_failure("the chain has over 100 libraries. Load those at its end first"));
    }
    return load_library(call, path);
  }

  [[nodiscard]] std::filesystem::path copy_folder_for(const plugin_path& path) const {
    return terms_.options.copy_folder.empty() ? path.file.parent_path() : terms_.options.copy_folder;
  }

  const plugin_terms terms_;
  mapping_table& mappings_ = mapping_table::of_this_module();
  const std::uint64_t number_ = mappings_.number_for_a_loader();
  sync::atomic<std::uint64_t> tickets_{0};
  copy_sweeper sweeper_;
  open_libraries libraries_;
  unlisted_libraries unlisted_;
  plugin_table table_;
};

}  // namespace holdfast::inline v0_3::detail
