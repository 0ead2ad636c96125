// Every library that this module's loaders have opened and that may still be mapped.
//
// Its mutex is the only one that the loader has, and guards each loader's own records too. It is never held across a
// call of the dynamic loader, plugin code or a registry's write, since a constructor runs under the dynamic loader's
// lock and may call a loader. It may be taken while a registry's write lock is held, and never the other way round. No
// thread ever waits for another's load or close.
//
// Another module has a table of its own, and the two share a mapping through the copy's name (private_copy.hpp).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/cancellation.hpp>
#include <holdfast/detail/platform/fork.hpp>
#include <holdfast/detail/plugins/library.hpp>
#include <holdfast/plugin_reports.hpp>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class library_table {
  using stage = library::stage;
  using source = library::source;

 public:
  using library_list = std::list<library>;

  enum class answer {
    entered,
    used_before,  // The loader has run the statics of that mapping, and wants fresh ones.
    busy,         // The mapping's constructors or destructors have made this call, or its close actions are running.
    shadowed,     // Another mapping of the plugin has global symbols, which this one's code would call.
  };

  // It is never destroyed, so loaders work in static destructors.
  HOLDFAST_DETAIL_MODULE_LOCAL static library_table& of_this_module() noexcept;

  void lock() noexcept { mutex_.lock(); }
  void unlock() noexcept { mutex_.unlock(); }

  std::uint64_t add_loader() noexcept {
    const std::lock_guard lock{mutex_};
    return ++loaders_;
  }

  // Its libraries stay as they are, so code that was never collected is mapped until the process ends.
  void remove_loader(std::uint64_t loader) noexcept {
    const std::lock_guard lock{mutex_};
    for (library& each : libraries_) each.loader = each.loader == loader ? 0 : each.loader;
  }

  // Takes the one library of `made`, before it is opened, so that no failure afterwards can lose it. `use` is then its
  // first. If a racing load has entered with another copy of the same bytes, the two share that one.
  answer enter(library_list& made, bool wants_fresh_statics, use_ptr& use) {
    library& added = made.front();
    std::shared_ptr<private_copy> own_copy = added.copy;  // It must end after the unlock.
    index keys{{added.path.file.native(), &added}};
    if (added.path.spelled.native() != added.path.file.native()) keys.insert({added.path.spelled.native(), &added});
    auto used_by = new_shared<std::vector<std::uint64_t>>();

    const std::lock_guard lock{mutex_};
    if (const library* const shared = added.may_share ? with_shared_copy(added.path, added.version) : nullptr) {
      added.mapped_path = shared->mapped_path;
      added.copy = shared->copy;
    }
    const auto shadows = [&](const library& other) {
      return other.is_global &&
             (!other.shares_mapping_with(added) || (wants_fresh_statics && other.loader == added.loader));
    };
    if (added.from == source::loader && find(added.path, shadows) != nullptr) return answer::shadowed;
    if (is_busy(added)) return answer::busy;
    if (const library* const other = sibling(added, [](const library&) { return true; })) used_by = other->used_by;
    if (std::find(used_by->begin(), used_by->end(), added.loader) == used_by->end()) {
      used_by->push_back(added.loader);
    } else if (wants_fresh_statics && added.may_share && !added.is_global) {
      return answer::used_before;
    }
    added.used_by = std::move(used_by);
    use = use_of(added);
    libraries_.splice(libraries_.end(), made);
    by_path_.merge(keys);
    return answer::entered;
  }

  void note_opened(library& opened, void* handle) noexcept {
    const std::lock_guard lock{mutex_};
    // A handle is an address, which the system uses again. Another version that had this one is therefore gone.
    find(opened.path, [&](library& other) {
      if (!other.is_opening_or_open() && other.handle == handle && !other.shares_mapping_with(opened))
        other.handle = nullptr;
      return false;
    });
    opened.handle = handle;
    opened.now = stage::open;
  }

  // Calls `visit` for each version of the plugin, until it gives true, and says whether it did. It runs under the
  // mutex.
  template <class Visit>
  bool any_version(const plugin_path& path, Visit visit) {
    const std::lock_guard lock{mutex_};
    return find(path, visit) != nullptr;
  }

  template <class Visit>
  void for_each(Visit visit) {
    const std::lock_guard lock{mutex_};
    for (const library& each : libraries_) visit(each);
  }

  // A use of a version that meets the condition and is not being closed, or null.
  template <class Condition>
  use_ptr use_version(const plugin_path& path, Condition condition) {
    const std::lock_guard lock{mutex_};
    library* const found =
        find(path, [&](const library& each) { return each.is_opening_or_open() && condition(each); });
    return found != nullptr ? use_of(*found) : nullptr;
  }

  // The copy that other loads of these bytes have open, or null.
  std::shared_ptr<private_copy> shared_copy(const plugin_path& path, const file_version& version) {
    const std::lock_guard lock{mutex_};
    const library* const found = with_shared_copy(path, version);
    return found != nullptr ? found->copy : nullptr;
  }

  // After a failed load: closes its library, and those that were opened only for it. None of their code is in use.
  void close_unaccepted(std::uint64_t loader) noexcept {
    static_cast<void>(close_unused([&](const library& each) {
      return each.loader == loader && !each.is_accepted && each.thread == sync::thread_id();
    }));
  }

  collect_report collect(std::uint64_t loader) {
    library_list closed = close_unused([&](const library& each) { return each.loader == loader; });
    collect_report report;
    std::list<std::shared_ptr<private_copy>> copies;
    for (library& each : closed) {
      if (each.from != source::linked) report.closed.push_back(each.path.spelled);
      std::shared_ptr<private_copy> copy = std::move(each.copy);
      if (copy.use_count() == 1) copies.push_back(std::move(copy));
    }
    std::unique_lock lock{mutex_};
    copies.splice(copies.end(), held_by_others_);
    lock.unlock();
    copies.remove_if([](const auto& each) { return each->remove(); });
    lock.lock();
    held_by_others_.splice(held_by_others_.end(), copies);
    for (const library& each : libraries_) {
      if (each.loader != loader || each.from == source::linked) continue;
      if (each.now == stage::resident || (each.now == stage::open && each.is_retired))
        report.kept.push_back(kept(each));
    }
    return report;
  }

 private:
  using index = std::multimap<os::native_text, library*>;

  // The release pairs with the acquire in close_unused, so whoever closes a library sees what its users did.
  static use_ptr use_of(library& used) {
    used.uses.fetch_add(1, std::memory_order_relaxed);
    return {&used, [](library* ended) noexcept { ended->uses.fetch_sub(1, std::memory_order_release); }};
  }

  // Looks through the versions of a plugin (plugin_path::is_version_of).
  template <class Condition>
  library* find(const plugin_path& path, Condition condition) const {
    for (const std::filesystem::path* key : {&path.file, &path.spelled}) {
      if (key == &path.spelled && key->native() == path.file.native()) break;
      for (auto [at, end] = by_path_.equal_range(key->native()); at != end; ++at) {
        if (condition(*at->second)) return at->second;
      }
    }
    return nullptr;
  }

  // Another library of the same mapping.
  template <class Condition>
  library* sibling(const library& one, Condition condition) const {
    return find(one.path,
                [&](const library& each) { return &each != &one && each.shares_mapping_with(one) && condition(each); });
  }

  // The copy of a library that has been closed may have been deleted since.
  [[nodiscard]] const library* with_shared_copy(const plugin_path& path, const file_version& version) const {
    return find(path, [&](const library& each) {
      return each.may_share && each.now < stage::closed && each.version.hash == version.hash &&
             each.path.file.native() == path.file.native();
    });
  }

  // Inside dlopen or dlclose, dlopen would give this thread the very library that is half built or half destroyed.
  [[nodiscard]] bool is_busy(const library& added) const {
    const auto is_ending = [](const library& each) { return each.now == stage::closing && each.is_torn_down; };
    const auto is_whole = [](const library& each) { return each.now == stage::open; };
    const auto has_called = [](const library& each) {
      return each.now != stage::resident && each.thread == sync::thread_id();
    };
    return sibling(added, is_ending) != nullptr ||
           (sibling(added, is_whole) == nullptr && sibling(added, has_called) != nullptr);
  }

  // Gives those that have left the table. Closing one library may end the last use of another.
  template <class Choose>
  library_list close_unused(Choose choose) noexcept {
    library_list gone;
    std::unique_lock lock{mutex_};
    for (bool again = true; std::exchange(again, false);) {
      for (auto next = libraries_.begin(); next != libraries_.end();) {
        const bool is_idle = next->is_opening_or_open() || next->now == stage::resident;
        const bool is_chosen = is_idle && (next->from == source::linked || choose(*next));
        // While the mutex is unlocked, the stage keeps other threads from this library, and so the iterator is good.
        const bool leaves = is_chosen && next->uses.load(std::memory_order_acquire) == 0 && close(*next, lock);
        const auto each = next++;
        if (leaves) erase(each, gone);
        again = again || leaves;
      }
    }
    lock.unlock();
    return gone;
  }

  // Closes a library that has no uses. If another open load shares its mapping, that one is the heir of its close
  // actions. Otherwise they run here, before dlclose. The last load of a mapping then asks whether the system has
  // unmapped it. Gives false if the record must stay, because the library is resident, or because its actions must wait
  // for a load that is still opening. Then what it needs stays open too.
  bool close(library& ended, std::unique_lock<annotated_mutex>& lock) noexcept {
    ended.thread = sync::thread_id();
    void* const handle = ended.handle;
    if (ended.is_opening_or_open()) {
      // An heir must have a handle, or the mapping that the actions point into could end before they run. So while the
      // only one is opening, they wait here for a later call.
      library* const heir = sibling(ended, [](const library& each) { return each.now == stage::open; });
      const bool has_actions = !ended.actions.empty() || !ended.inherited_actions.empty();
      if (has_actions && heir == nullptr &&
          sibling(ended, [](const library& each) { return each.is_opening_or_open(); }) != nullptr)
        return false;
      ended.now = stage::closing;
      close_actions actions = std::move(ended.inherited_actions);
      actions.splice(actions.begin(), ended.actions);
      if (heir != nullptr) heir->inherited_actions.splice(heir->inherited_actions.begin(), actions);
      ended.is_torn_down = !actions.empty();
      lock.unlock();
      for (; !actions.empty(); actions.pop_front()) actions.front()();
      if (handle != nullptr && ended.from != source::linked) os::close_library(handle);
      lock.lock();
    }
    ended.now = stage::closed;
    // Of those that share a mapping, the last to close asks. One in place that has no handle may never get this
    // mapping, which would then have no record, and pass for the program's.
    const auto will_ask = [](const library& each) {
      return each.now < stage::closed && (each.handle != nullptr || each.copy != nullptr);
    };
    if (handle == nullptr || ended.from == source::program || sibling(ended, will_ask) != nullptr) return true;
    lock.unlock();
    const bool is_resident = os::is_resident(handle, ended.mapped_path.c_str());
    lock.lock();
    if (is_resident) ended.now = stage::resident;
    return !is_resident;
  }

  void erase(library_list::iterator erased, library_list& gone) noexcept {
    for (const std::filesystem::path* key : {&erased->path.file, &erased->path.spelled}) {
      for (auto [at, end] = by_path_.equal_range(key->native()); at != end;) {
        at = at->second == &*erased ? by_path_.erase(at) : std::next(at);
      }
    }
    erased->needs.clear();
    erased->bound_to.clear();
    gone.splice(gone.end(), libraries_, erased);
  }

  static collect_report::kept_library kept(const library& mapped) {
    const bool is_resident = mapped.now == stage::resident;
    const std::string explanation =
        is_resident ? std::string{"was closed, but the system keeps it resident. "} + os::causes_of_residence()
                    : "is still in use: an entry, snapshot, view, factory or instance from it lives, a plugin that "
                      "needs it is open, or another thread is loading it. End them, and collect again.";
    return {mapped.path.spelled, is_resident ? collect_report::reason::resident : collect_report::reason::in_use,
            "a version of plugin " + quoted_path(mapped.path.spelled) + ' ' + explanation};
  }

  // In a forked child. The constructors or destructors that another thread was running will never finish, so no load
  // may join their mapping.
  void abandon_other_threads() noexcept {
    for (library& each : libraries_) {
      if (each.now == stage::open || each.now == stage::resident || each.thread == sync::thread_id()) continue;
      each.now = stage::closing;
      each.is_torn_down = true;
    }
    mutex_.unlock();
  }

  // For when the program exits, or this module is closed. If it is a plugin, the records that no loader would ever look
  // at again would leak.
  void remove_all_copies() noexcept {
    const os::cancellation_disabled uncancelled;
    library_list gone;
    const std::lock_guard lock{mutex_};
    held_by_others_.clear();
    for (auto next = libraries_.begin(); next != libraries_.end();) {
      const auto each = next++;
      if (each->copy != nullptr) each->copy->remove();
      if (each->loader == 0 && each->now == stage::resident) erase(each, gone);
    }
  }

  annotated_mutex mutex_;
  library_list libraries_;  // The oldest first.
  index by_path_;
  std::uint64_t loaders_ = 0;
  // The copies that a forked process or another module still had when they were closed here.
  std::list<std::shared_ptr<private_copy>> held_by_others_;
};

inline library_table& library_table::of_this_module() noexcept {
  union immortal {
    // No thread waits for anything while it has the mutex, so a fork can wait for it.
    immortal() noexcept : table() {
      os::call_around_forks([] { of_this_module().lock(); }, [] { of_this_module().unlock(); },
                            [] { of_this_module().abandon_other_threads(); });
    }
    ~immortal() { table.remove_all_copies(); }
    library_table table;
  };
  static immortal instance;
  return instance.table;
}

}  // namespace holdfast::inline v0_3::detail
