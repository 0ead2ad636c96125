// One call of a loader that loads. Each file goes through the same steps:
//
//   1. Read the file, and refuse it if its headers or its notes say so (library_file.hpp).
//   2. Load what it needs, each by these same steps (needs.hpp).
//   3. Open it, unless the system would mix in an old version (library_opener.hpp). The old one stays mapped.
//   4. Call the plugin's registration, and keep what it offers (registration_call.hpp). Each offered value holds a use
//      of the library, so the library stays open while any value lives.
//   5. In one write to the registry, take out the old version's entries and add the new ones (plugin_list.hpp).
//
// Only library_table::collect closes the old library, because the thread that ends its last value may still be running
// its code. If a step fails, the new library is closed, and nothing has changed but for the plugins that step 2 loaded.
//
// No lock is held while plugin code or the dynamic loader runs, because a plugin's constructor may itself be waiting
// for another caller of the loader. So racing calls may each register, and step 5 picks the one that began to read the
// file last.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/plugins/loader_state.hpp>
#include <holdfast/detail/plugins/needs.hpp>
#include <holdfast/detail/plugins/registration_call.hpp>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class load_call {
 public:
  // The load of one file.
  struct job {
    enum class stage { due, running, waiting, done };

    // With the chain of files that led to the cause.
    [[nodiscard]] status failure() const {
      if (chain.size() < 2) return load.outcome;
      std::string text;
      for (const std::string& each : chain) text += (text.empty() ? "" : " -> ") + each;
      return load_failure("a library that it needs cannot be loaded (" + text + "): " + load.outcome.message());
    }

    plugin_path path;
    pending_plugin load;
    bool is_need = false;  // Then it need not have the loader's interface.
    stage now = stage::due;
    bool installed = false;  // Whether this job's registration is the one that serves.
    std::vector<std::string> chain;
  };

  // Only sync_directory sets `is_sync`, and `gone` lists the plugins whose files it no longer found. A load that
  // replaces one of those, or whose id is taken, waits for finish(), which commits it together with the unloads.
  explicit load_call(loader_state& loader, bool is_sync = false, std::vector<plugin_ptr> gone = {})
      : loader_(loader), is_sync_(is_sync), gone_(std::move(gone)) {
    for (std::size_t at = 0; at < gone_.size(); ++at) {
      gone_numbers_.insert(gone_[at]->number);
      for (const plugin::entry& each : gone_[at]->entries) gone_by_name_.insert({name_of(each), at});
    }
  }
  load_call(const load_call&) = delete;
  load_call& operator=(const load_call&) = delete;
  ~load_call() {
    jobs_.clear();
    close_unaccepted();
  }

  // A reload that has been added runs as soon as another job needs its plugin, so before that one.
  job& add(const plugin_path& path, load_mode mode) {
    return job_for(path, false) = {path, {nullptr, mode, {}, nullptr}, false, job::stage::due, false, {}};
  }

  // The stack takes the place of recursion, so a chain of requirements may have any length.
  void run(job& wanted) {
    if (wanted.now != job::stage::due) return;
    scope_exit on_exception{[&] { needs_clean_up_ = true; }};
    std::list<step> stack;
    stack.emplace_back(wanted);
    while (!stack.empty()) {
      use_ptr use;
      if (job* const first = advance(stack.back(), use)) {
        stack.emplace_back(*first);
        continue;
      }
      job& ended = stack.back().task;
      if (ended.now == job::stage::running) ended.now = job::stage::done;
      needs_clean_up_ = needs_clean_up_ || !ended.load.outcome.ok();
      stack.pop_back();
      if (use != nullptr && !stack.empty()) stack.back().given = std::move(use);
    }
    on_exception.cancel();
    close_unaccepted();
  }

  // Commits the loads that wait together with the unloads, and gives the names of each plugin that was unloaded.
  std::vector<std::vector<std::filesystem::path>> finish() {
    needs_clean_up_ = true;  // A load that waits may yet fail, or throw.
    std::vector<job*> waiting;
    for (auto& [key, each] : jobs_) {
      if (each.now == job::stage::waiting) waiting.push_back(&each);
    }
    if (!waiting.empty() || !gone_.empty()) commit(waiting, std::move(gone_));
    close_unaccepted();
    return std::move(unloaded_);
  }

  // Whether a plugin that this call has read links or requires that file.
  [[nodiscard]] bool is_needed(const plugin_path& path) const { return needed_.contains(path.file.native()); }

 private:
  // A job that is running.
  struct step {
    explicit step(job& begun) noexcept : task(begun) { task.now = job::stage::running; }

    job& task;
    std::optional<os::file_stamp> stamp;  // Of the file that `needs` came from, once that has been read.
    plugin_needs needs;
    std::vector<use_ptr> uses;  // Of those needs that have been met.
    use_ptr given;              // What the job that ran for the next one has loaded.
  };

  static std::string name_of(const plugin::entry& each) { return each.added->key.name + '\0' + each.added->key.ns; }

  void close_unaccepted() noexcept {
    if (std::exchange(needs_clean_up_, false)) loader_.table.close_unaccepted(loader_.number);
  }

  job& job_for(const plugin_path& path, bool is_need) { return jobs_[{path.file.native(), is_need}]; }

  // Gives a job that must run first. Otherwise this one has ended, and `use` is what serves, if anything does.
  job* advance(step& current, use_ptr& use) {
    job& task = current.task;
    status& outcome = task.load.outcome;
    std::unique_ptr<library_file> contents;
    std::uint64_t ticket = 0;
    const auto read = [&] {
      if (is_loaded_or_starting(task, use)) return false;
      ticket = loader_.next_ticket();
      contents = std::make_unique<library_file>(task.path.file, loader_.terms.entry_symbol);
      outcome = inspect(task, *contents);
      return outcome.ok();
    };
    if (!current.stamp) {
      if (!read()) return nullptr;
      current.stamp = contents->bytes().stamp();
      outcome = need_finder{task.path, loader_.terms, loader_.plugins}.find(*contents, current.needs);
      for (const auto& each : current.needs.linked) needed_.insert(each.own.file.native());
    }
    while (outcome.ok() && current.uses.size() < current.needs.to_open.size()) {
      if (job* const first = meet_next_need(current)) return first;
    }
    // The file is not kept open while others load, since a long chain would run out of descriptors.
    if (!outcome.ok() || (!contents && !read())) return nullptr;
    if (!contents->bytes().stamp().matches(*current.stamp)) outcome = changed_while_read();
    if (outcome.ok()) use = start(current, *contents, ticket);
    return nullptr;
  }

  // Plugins that load each other would otherwise do so for ever.
  bool is_loaded_or_starting(const job& task, use_ptr& use) {
    if (task.load.mode == load_mode::if_absent) use = loaded(task.path, !task.is_need);
    if (use == nullptr) use = starting_on_this_thread(task.path);
    return use != nullptr;
  }

  use_ptr loaded(const plugin_path& path, bool remember) {
    if (loader_.plugins.find(path) == nullptr) return nullptr;
    const plugin_ptr found = loader_.plugins.find_published(loader_.registry(), path, remember);
    return found != nullptr && !gone_numbers_.contains(found->number) ? found->code : nullptr;
  }

  use_ptr starting_on_this_thread(const plugin_path& path) {
    return loader_.table.use_version(path, [&](const library& each) {
      return each.is_starting_on_this_thread(loader_.number) && each.path.file.native() == path.file.native();
    });
  }

  [[nodiscard]] bool may_register(const library_file& contents) const {
    const plugin_terms& terms = loader_.terms;
    const plugin_notes& notes = contents.notes();
    return contents.has_entry_point() &&
           (terms.adapter || !notes.name_every_interface() || terms.is_among(notes.interfaces));
  }

  [[nodiscard]] status inspect(const job& task, const library_file& contents) const {
    const plugin_terms& terms = loader_.terms;
    if (!contents.outcome().ok() || (task.is_need && !may_register(contents))) return contents.outcome();
    if (!contents.has_entry_point()) return no_entry_point(terms.entry_symbol);
    if (terms.adapter) return {};
    const status checked =
        contents.notes().name_every_interface() ? terms.check(contents.notes().interfaces) : status{};
    return checked.ok() ? terms.check(contents.notes().signatures) : checked;
  }

  // Adds a use, or fails the step, or gives a job that must run first.
  job* meet_next_need(step& current) {
    const plugin_path path{current.needs.to_open[current.uses.size()].path};
    needed_.insert(path.file.native());
    const auto listed = jobs_.find({path.file.native(), false});
    job* const asked = listed != jobs_.end() ? &listed->second : nullptr;
    job& needed = job_for(path, true);
    const std::string name = os::path_text(path.spelled.filename());
    if (needed.now == job::stage::running || (asked != nullptr && asked->now == job::stage::running)) {
      return fail(current.task, cycle(), {name});
    }
    if (asked != nullptr && asked->now == job::stage::due && asked->load.mode != load_mode::if_absent) return asked;
    if (asked != nullptr && asked->now == job::stage::waiting) commit({asked}, take_replaced_by(*asked->load.next));

    use_ptr use = std::move(current.given);
    if (use == nullptr) use = loaded(path, false);
    if (use == nullptr) use = only_opened(path);
    if (use != nullptr) {
      if (std::vector<std::string> way = way_back(current.task.path, use); !way.empty())
        return fail(current.task, cycle(), way);
      current.uses.push_back(std::move(use));
      return nullptr;
    }
    if (!needed.load.outcome.ok())
      return fail(current.task, needed.load.outcome, needed.chain.empty() ? std::vector{name} : needed.chain);
    return &(needed = {path, {}, true, job::stage::due, false, {}});
  }

  static status cycle() { return load_failure("they need each other, in a cycle"); }

  // The middle of a long chain is left out.
  static job* fail(job& task, const status& cause, const std::vector<std::string>& rest) {
    constexpr std::size_t most_named = 10;
    task.load.outcome = cause;
    task.chain = {os::path_text(task.path.spelled.filename())};
    for (std::size_t at = 0; at < rest.size(); ++at) {
      if (at < most_named || at + 1 == rest.size())
        task.chain.push_back(rest[at]);
      else if (at == most_named)
        task.chain.emplace_back("...");
    }
    return nullptr;
  }

  // A library without the loader's interface is in no list of plugins. Null if its file has been replaced since.
  use_ptr only_opened(const plugin_path& path) {
    return loader_.table.use_version(path, [&](const library& each) {
      return each.loader == loader_.number && each.is_only_opened &&
             (path.stamp == os::file_stamp{} || path.stamp == each.version.stamp);
    });
  }

  // The names from `need` to a version of `dependant`, as the plugins are loaded now, or none. This finds a cycle that
  // a new version would close through loaded plugins, whose files are not read again. Only a need that the loaded
  // version does not have can close one.
  std::vector<std::string> way_back(const plugin_path& dependant, const use_ptr& need) {
    if (!loader_.table.any_version(dependant, [&](const library& each) { return each.loader == loader_.number; }))
      return {};
    if (const plugin_ptr old = loader_.plugins.find(dependant)) {
      const auto is_same = [&](const use_ptr& each) { return each->path.is_version_of(need->path); };
      if (std::any_of(old->code->needs.begin(), old->code->needs.end(), is_same)) return {};
    }
    struct visit {
      use_ptr code;
      std::size_t from;
    };
    std::vector<visit> visits{{need, 0}};
    std::set<const library*> seen;
    for (std::size_t at = 0; at < visits.size(); ++at) {
      const use_ptr code = visits[at].code;
      if (code->path.is_version_of(dependant)) {
        std::vector<std::string> way;
        for (std::size_t back = at;; back = visits[back].from) {
          way.insert(way.begin(), os::path_text(visits[back].code->path.spelled.filename()));
          if (back == 0) return way;
        }
      }
      for (const use_ptr& held : code->needs) {
        const plugin_ptr now = loader_.plugins.find(held->path);
        const use_ptr& next = now != nullptr ? now->code : held;
        if (seen.insert(next.get()).second) visits.push_back({next, at});
      }
    }
    return {};
  }

  // Steps 3 to 5.
  use_ptr start(step& current, library_file& contents, std::uint64_t ticket) {
    job& task = current.task;
    const plugin_terms& terms = loader_.terms;
    const bool has_notes = contents.notes().declare_an_interface();
    const bool registers = may_register(contents);
    const bool may_share = terms.options.global_symbols || (has_notes && !(terms.adapter && registers));
    use_ptr use;
    scope_exit started{[&] { loader_.set_flag(use, &library::is_started); }};
    task.load.outcome = loader_.opener.open({task.path, contents, current.needs, std::move(current.uses), may_share,
                                             task.load.mode != load_mode::if_absent},
                                            use);
    if (!task.load.outcome.ok()) return nullptr;
    use->ticket = ticket;
    // An unchanged file that is opened in place gives the mapping that is serving. If the adapter has started that,
    // each reload would start it again, and add a tear-down that has to wait for the last one.
    if (const plugin_ptr running = terms.adapter ? loader_.plugins.renew(loader_.registry(), *use) : nullptr) {
      needs_clean_up_ = true;
      return running->code;
    }

    registration_call registration{use, terms, descriptors_of(*use, terms, has_notes)};
    if (task.is_need && !(registers && registration.has_interface())) {
      loader_.set_flag(use, &library::is_only_opened);
      return use_ptr{use};  // A copy, since `started` still needs it.
    }
    if (!loader_.run(registration, use, task.load)) return nullptr;

    const bool may_wait = is_sync_ && !task.is_need;
    if (!may_wait || !replaces_any(*task.load.next)) {
      const std::shared_ptr<plugin> registered = task.load.next;
      use_ptr serving = commit({&task}, take_replaced_by(*registered));
      if (!may_wait || task.load.outcome.ok()) return serving;
      task.load = {registered, task.load.mode, {}, nullptr};
    }
    task.now = job::stage::waiting;
    return nullptr;
  }

  [[nodiscard]] bool replaces_any(const plugin& added) const {
    return !gone_by_name_.empty() &&
           std::any_of(added.entries.begin(), added.entries.end(),
                       [&](const plugin::entry& each) { return gone_by_name_.contains(name_of(each)); });
  }

  // Those of `gone_` that have any version of a name that it offers.
  std::vector<plugin_ptr> take_replaced_by(const plugin& added) {
    std::vector<plugin_ptr> replaced;
    if (gone_by_name_.empty()) return replaced;
    for (const plugin::entry& each : added.entries) {
      for (auto [at, end] = gone_by_name_.equal_range(name_of(each)); at != end; ++at) {
        if (gone_[at->second] != nullptr) replaced.push_back(std::move(gone_[at->second]));
      }
    }
    return replaced;
  }

  // Gives the library that serves for the last job. The jobs then drop their plugins, so that a collect() in the
  // listener of a later write does not find them held by this call.
  use_ptr commit(const std::vector<job*>& tasks, std::vector<plugin_ptr> removed) {
    std::vector<pending_plugin*> loads;
    loads.reserve(tasks.size());
    for (job* const each : tasks) loads.push_back(&each->load);
    loader_.plugins.commit(loader_.registry(), loads, removed);
    for (const plugin_ptr& each : removed) {
      if (each != nullptr) unloaded_.push_back(each->names);
    }
    use_ptr serving;
    for (job* const each : tasks) {
      serving = each->load.serving != nullptr ? each->load.serving->code : nullptr;
      each->installed = each->load.serving == each->load.next;
      each->load.serving = each->load.next = nullptr;
      each->now = job::stage::done;
    }
    return serving;
  }

  loader_state& loader_;
  const bool is_sync_;
  std::map<std::pair<os::native_text, bool>, job> jobs_;  // By file, and `is_need`.
  std::set<os::native_text> needed_;
  bool needs_clean_up_ = false;  // A library may be open that only this call has used.
  std::vector<plugin_ptr> gone_;
  std::set<std::uint64_t> gone_numbers_;
  std::multimap<std::string, std::size_t> gone_by_name_;  // Places in `gone_`.
  std::vector<std::vector<std::filesystem::path>> unloaded_;
};

}  // namespace holdfast::inline v0_3::detail
