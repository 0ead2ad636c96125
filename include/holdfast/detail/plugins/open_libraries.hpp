// Every library that a loader has opened and that may still be mapped. The mutex guards the list alone: a library is
// taken off it to be closed, so its destructors may use the loader.
#pragma once

#include <filesystem>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/plugin_reports.hpp>
#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace holdfast::inline v0_3::detail {

class open_libraries {
 public:
  void add(std::shared_ptr<library> unopened) {
    const std::lock_guard lock{mutex_};
    libraries_.push_back(std::move(unopened));
  }

  struct open_versions {
    bool same = false;
    bool other = false;
  };

  // Which versions of the plugin, compared with this one, the loader has open.
  [[nodiscard]] open_versions versions_of(const plugin_path& path, const file_version& version) const {
    open_versions found;
    const std::lock_guard lock{mutex_};
    for (const auto& each : libraries_) {
      const plugin_path& theirs = each->path();
      if (theirs.file.native() != path.file.native() && theirs.spelled.native() != path.spelled.native()) continue;
      (each->version().has_bytes_of(version) ? found.same : found.other) = true;
    }
    return found;
  }

  // After a failed load: closes its library, and those that were opened only for it.
  void close_refused() noexcept {
    static_cast<void>(close_all_unused([](const library& each) { return each.is_unaccepted_load_of_this_thread(); }));
  }

  collect_report collect() {
    const library_list closed = close_all_unused([](const library&) { return true; });
    collect_report report;
    for (const auto& each : closed) report.closed.push_back(each->path().spelled);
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

  // Closing one library may end the last use of another.
  template <class Choose>
  library_list close_all_unused(Choose choose) noexcept {
    library_list closed;
    for (bool again = true; again;) {
      library_list more = close_unused(choose);
      again = !more.empty();
      closed.splice(closed.end(), more);
    }
    return closed;
  }

  // Gives those that are gone, or that are now another load's to close. Those that the system keeps go back on the
  // list.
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
    libraries_.splice(libraries_.end(), resident);
    return taken;
  }

  template <class Condition>
  static void move_if(library_list& from, library_list& to, Condition condition) noexcept {
    for (auto next = from.begin(); next != from.end();) {
      const auto each = next++;
      if (condition(**each)) to.splice(to.end(), from, each);
    }
  }

  static collect_report::kept_library kept(const library& mapped, reason why) {
    const std::string explanation =
        why == reason::in_use
            ? "is still in use: an entry, snapshot, view, factory or instance from it lives, or a plugin that needs it "
              "is open. End them, and collect again."
            : std::string{"was closed, but the system keeps it resident. "} + os::causes_of_residence();
    std::string message = "a version of plugin " + quoted_path(mapped.path().spelled) + ' ' + explanation;
    return {mapped.path().spelled, why, std::move(message)};
  }

  mutable annotated_mutex mutex_;
  library_list libraries_;
};

}  // namespace holdfast::inline v0_3::detail
