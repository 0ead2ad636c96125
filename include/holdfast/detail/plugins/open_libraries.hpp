// Every library that a loader has opened and that may still be mapped. The mutex guards the list alone: a library is
// taken off it to be closed, so its destructors may use the loader.
#pragma once

#include <filesystem>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/mutex.hpp>
#include <holdfast/plugin_reports.hpp>
#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace holdfast::detail {

class open_libraries {
 public:
  // Before it is opened, so that no failure afterwards can lose it.
  void add(std::shared_ptr<library> unopened) {
    const std::lock_guard lock{mutex_};
    libraries_.push_back(std::move(unopened));
  }

  // Whether the caller was itself called by this file's constructors or registration.
  [[nodiscard]] bool is_starting_on_this_thread(const std::filesystem::path& file) const {
    const std::lock_guard lock{mutex_};
    for (const auto& each : libraries_) {
      if (each->is_starting_on_this_thread() && each->file() == file) return true;
    }
    return false;
  }

  // Whether the system answered with the mapping of an older version of the file.
  [[nodiscard]] bool got_stale_mapping(const library& opened) const {
    const std::lock_guard lock{mutex_};
    for (const auto& other : libraries_) {
      if (opened.shares_mapping_with(*other) && !opened.is_same_version_as(*other)) return true;
    }
    return false;
  }

  // For a library that failed to load.
  void close_if_unused(const library& refused) noexcept {
    static_cast<void>(close_unused([&](const library& candidate) { return &candidate == &refused; }));
  }

  collect_report collect() {
    library_list closed = close_unused([](const library&) { return true; });
    // One library's destructors may have ended the last use of another.
    for (bool again = !closed.empty(); again;) {
      library_list more = close_unused([](const library&) { return true; });
      again = !more.empty();
      closed.splice(closed.end(), more);
    }

    collect_report report;
    for (const auto& each : closed) report.closed.push_back(each->path());
    const std::lock_guard lock{mutex_};
    for (const auto& each : libraries_) {
      if (each->current_stage() == library::stage::current) continue;
      report.kept.push_back(kept(*each, each->was_closed() ? reason::resident : reason::in_use));
    }
    return report;
  }

 private:
  using library_list = std::list<std::shared_ptr<library>>;
  using reason = collect_report::reason;

  // Gives those that are gone. Those that the system keeps go back on the list.
  template <class Choose>
  library_list close_unused(Choose choose) noexcept {
    library_list taken;
    {
      const std::lock_guard lock{mutex_};
      move_if(libraries_, taken,
              [&](const library& each) { return each.current_stage() == library::stage::unused && choose(each); });
    }
    library_list resident;
    move_if(taken, resident, [](library& each) { return !each.close(); });

    const std::lock_guard lock{mutex_};
    // A mapping that a later load shares is that one's to report.
    move_if(resident, libraries_, [&](const library& each) { return !is_open_as_another(each); });
    taken.splice(taken.end(), resident);
    return taken;
  }

  [[nodiscard]] bool is_open_as_another(const library& closed) const noexcept {
    for (const auto& other : libraries_) {
      if (closed.shares_mapping_with(*other)) return true;
    }
    return false;
  }

  template <class Condition>
  static void move_if(library_list& from, library_list& to, Condition condition) noexcept {
    for (auto next = from.begin(); next != from.end();) {
      const auto each = next++;
      if (condition(**each)) to.splice(to.end(), from, each);
    }
  }

  static collect_report::kept_library kept(const library& mapped, reason why) {
    const char* const explanation =
        why == reason::in_use
            ? "is still in use: an entry, snapshot, view, factory or instance from it lives. End them, and collect "
              "again."
            : "was closed, but the system keeps it resident. The usual causes are a unique symbol (build it with "
              "holdfast_add_plugin or -fno-gnu-unique), a thread_local with a destructor on a thread that still "
              "runs, and another library that is bound to it.";
    std::string message = "a version of plugin \"" + os::path_text(mapped.path()) + "\" " + explanation;
    return {mapped.path(), why, std::move(message)};
  }

  mutable holdfast::mutex mutex_;
  library_list libraries_;
};

}  // namespace holdfast::detail
