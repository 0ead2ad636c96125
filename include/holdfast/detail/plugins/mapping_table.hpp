// The libraries that this module's loaders have mapped. The dynamic loader counts the handles of a mapping; this table
// adds what that does not: the private copy, which must stay as long as the mapping, the calls that precede its end,
// and whether it is safe to join.
//
// Another module has a table of its own, and the two share a mapping through the copy's name (private_copy.hpp). The
// mutex is never held around a call of the dynamic loader.
#pragma once

#include <chrono>
#include <cstdint>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/cancellation.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/detail/plugins/mapping.hpp>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class mapping_table {
 public:
  using mapping_ptr = std::shared_ptr<mapping>;

  struct request {
    std::uint64_t loader = 0;  // From number_for_a_loader().
    bool wants_fresh_statics = false;
    bool is_global = false;
  };

  // A load's place in a mapping.
  struct membership {
    mapping_ptr joined;
    std::list<mapping::member>::iterator place;
    std::vector<use_ptr> needs;  // The libraries that must stay open for it.
  };

  enum class answer {
    joined,
    absent,
    used_before,    // The loader has run its statics, and wants fresh ones.
    in_transition,  // Its constructors, destructors or close actions are running, and cannot be waited for.
    shadowed,       // Another mapping of the file has global symbols, which this one's code would call.
    ended,          // Its close actions were running, and it has been closed since.
    torn_down,      // Its close actions have run, but the system keeps it.
  };

  // Lives around every call that may run a library's destructors.
  class closing_scope {
   public:
    explicit closing_scope(mapping_table& table) noexcept : table_(table) {
      const std::lock_guard lock{table_.mutex_};
      next_ = std::exchange(table_.closing_, this);
    }
    closing_scope(const closing_scope&) = delete;
    closing_scope& operator=(const closing_scope&) = delete;
    ~closing_scope() {
      const std::lock_guard lock{table_.mutex_};
      closing_scope** link = &table_.closing_;
      while (*link != this) link = &(*link)->next_;
      *link = next_;
    }

   private:
    friend mapping_table;

    mapping_table& table_;
    const std::uintptr_t thread_ = sync::thread_id();
    closing_scope* next_ = nullptr;
  };

  // It is never destroyed, so loaders work in static destructors.
  HOLDFAST_DETAIL_MODULE_LOCAL static mapping_table& of_this_module() noexcept;

  std::uint64_t number_for_a_loader() noexcept { return loaders_.fetch_add(1, std::memory_order_relaxed); }

  // Joins the mapping with that key. If there is none, `made` becomes it, unless that is null.
  answer join(const mapping::key_type& key, const mapping_ptr& made, const request& wanted, membership& result) {
    std::list<mapping::member> member{{sync::thread_id(), mapping::phase::opening, result.needs}};
    std::unique_lock lock{mutex_};
    auto found = mappings_.find(key);
    for (; found != mappings_.end() && found->second->is_ending_.load(std::memory_order_relaxed) != 0;
         found = mappings_.find(key)) {
      if (is_closing_on_this_thread() || !await_end(mapping_ptr{found->second}, lock)) return answer::in_transition;
    }
    const auto shadows = [](const mapping& other) { return other.is_global_ && other.may_be_mapped(); };
    if (any_other_of_file(key, shadows)) return answer::shadowed;
    // A file that was opened in place and is no load's any more may have been unmapped, and its name given to another
    // version. Only `made` knows.
    if (found != mappings_.end() && found->second->members_.empty() && !found->second->in_place.empty()) {
      if (made == nullptr) return answer::absent;
      if (made->was_unmapped) {
        found->second->handle_ = nullptr;  // The system may give that address to the new mapping.
        mappings_.erase(std::exchange(found, mappings_.end()));
      }
    }
    if (found == mappings_.end() && made == nullptr) return answer::absent;

    mapping& chosen = found != mappings_.end() ? *found->second : *made;
    // Inside dlclose, dlopen would give this thread the very library that is being destroyed.
    const bool may_be_dying =
        found != mappings_.end() && is_closing_on_this_thread() && !chosen.has(mapping::phase::open);
    if (may_be_dying || chosen.is_opening_on_this_thread()) return answer::in_transition;
    if (!chosen.loaders_.insert(wanted.loader).second && wanted.wants_fresh_statics) return answer::used_before;
    if (found == mappings_.end()) {
      // dlopen knows a library by its name, so two versions that are opened in place at once must not have the same.
      if (!made->respelled.empty() && any_other_of_file(key, [](const mapping&) { return true; })) {
        made->in_place.swap(made->respelled);
      }
      found = mappings_.insert({key, made}).first;
    }
    chosen.is_global_ = chosen.is_global_ || wanted.is_global;
    chosen.was_torn_down_ = false;
    enter(found->second, member, result);
    return answer::joined;
  }

  // Gives up the copy of a mapping that was made for join() and did not enter the table. If another still has
  // the file, it is tried again later.
  void discard(const mapping_ptr& made) {
    if (made->copy.remove()) return;
    const std::lock_guard lock{mutex_};
    unmapped_.insert({made->key, made});
  }

  // The mappings that may have this handle. One that is being opened has not said yet which it has.
  std::vector<mapping_ptr> candidates_for(const void* handle) {
    std::vector<mapping_ptr> found;
    const std::lock_guard lock{mutex_};
    for (const auto& [key, each] : mappings_) {
      if (each->handle_ == handle || (each->handle_ == nullptr && each->has(mapping::phase::opening))) {
        if (!each->is_opening_on_this_thread()) found.push_back(each);
      }
    }
    return found;
  }

  // Joins a mapping for a dependant that the system will bind to it, and shares its needs. It is `absent` if no load
  // has it, so that there is nothing to hold.
  answer join_bound(const mapping_ptr& bound, membership& result) {
    std::list<mapping::member> member{{sync::thread_id(), mapping::phase::opening, result.needs}};
    std::unique_lock lock{mutex_};
    if (bound->is_ending_.load(std::memory_order_relaxed) != 0) {
      return !is_closing_on_this_thread() && await_end(bound, lock) ? answer::ended : answer::in_transition;
    }
    if (bound->was_torn_down_) return answer::torn_down;
    const mapping::member* const staying = bound->staying_member();
    if (staying == nullptr) return answer::absent;
    member.front().needs = staying->needs;
    result.needs = staying->needs;
    enter(bound, member, result);
    return answer::joined;
  }

  // False if the system answered with the mapping of another version of the file, which only opening in place risks.
  bool note_opened(const membership& own, const void* handle, bool in_place) {
    const std::lock_guard lock{mutex_};
    const bool is_new = own.joined->was_unmapped;
    const auto has_handle = [&](const mapping& other) {
      return other.handle_ == handle && (other.has(mapping::phase::open) || (other.is_resident_ && !is_new));
    };
    if (in_place && any_other_of_file(own.joined->key, has_handle)) return false;
    if (is_new) forget_reused_handle(*own.joined, handle);
    own.joined->handle_ = handle;
    own.place->now = mapping::phase::open;
    return true;
  }

  // Takes over `actions`. The last member to leave gets every member's actions back in `actions`, the latest first, and
  // runs them before it closes its handle.
  void begin_leaving(const membership& own, close_actions& actions) noexcept {
    mapping& left = *own.joined;
    const std::lock_guard lock{mutex_};
    left.actions_.splice(left.actions_.begin(), actions);
    own.place->now = mapping::phase::leaving;
    if (left.actions_.empty() || left.staying_member() != nullptr) return;
    actions.swap(left.actions_);
    own.place->now = mapping::phase::tearing_down;
    left.was_torn_down_ = true;
    left.is_ending_.store(1, std::memory_order_relaxed);
  }

  void finish_leaving(const membership& own) noexcept {
    const std::lock_guard lock{mutex_};
    if (own.place->now == mapping::phase::tearing_down) {
      own.joined->is_ending_.store(0, std::memory_order_relaxed);
      sync::wake_all(&own.joined->is_ending_);
    }
    own.joined->members_.erase(own.place);
  }

  // A load calls this after finish_leaving(). It gives false if the mapping has no member but the system keeps it
  // resident, and then the caller asks again later.
  template <class IsResident>
  bool forget_if_unmapped(const mapping_ptr& left, IsResident is_resident) noexcept {
    std::unique_lock lock{mutex_};
    if (!left->members_.empty()) return true;
    const void* const handle = left->handle_;
    const std::uint64_t joins = left->joins_;
    lock.unlock();
    const bool resident = handle != nullptr && is_resident(handle);
    lock.lock();
    // If a load has joined meanwhile, the answer is out of date, and that load asks for itself when it leaves.
    if (left->joins_ != joins) return true;
    left->is_resident_ = resident;
    const auto listed = mappings_.find(left->key);
    if (resident || listed == mappings_.end() || listed->second != left) return !resident;
    auto node = mappings_.extract(listed);
    lock.unlock();
    if (left->copy.remove()) return true;
    lock.lock();
    unmapped_.insert(std::move(node));
    return true;
  }

  [[nodiscard]] std::vector<mapping::key_type> versions_of(const os::native_text& file) {
    std::vector<mapping::key_type> found;
    const std::lock_guard lock{mutex_};
    for_each_of_file(file, [&](const mapping& each) { found.push_back(each.key); });
    return found;
  }

  [[nodiscard]] bool contains(const mapping::key_type& key) {
    const std::lock_guard lock{mutex_};
    return mappings_.contains(key);
  }

  // Tries again to remove the copies that a forked process or another module still had when they were closed here.
  void remove_unmapped_copies() noexcept {
    const std::lock_guard lock{mutex_};
    std::erase_if(unmapped_, [](const auto& each) { return each.second->copy.remove(); });
  }

  // For when the program exits, or this module is closed. After a fork the mutex may belong to a thread that the child
  // does not have, so the wait has a limit.
  void remove_all_copies() noexcept {
    const os::cancellation_disabled uncancelled;
    if (!mutex_.acquire_within<sole_access>(std::chrono::seconds{1})) return;
    const std::lock_guard lock{mutex_, std::adopt_lock};
    for (const auto& [key, each] : mappings_) each->copy.remove();
    for (const auto& [key, each] : unmapped_) each->copy.remove();
    // If this module is a plugin that is being closed, these records would leak. Those stay that a load from a later
    // static destructor needs: a loader still has them, or they restrict what may be loaded.
    unmapped_.clear();
    std::erase_if(mappings_, [](const auto& each) {
      const mapping& left = *each.second;
      return left.members_.empty() && each.second.use_count() == 1 && !left.is_global_ && !left.was_torn_down_;
    });
  }

 private:
  static void enter(const mapping_ptr& joined, std::list<mapping::member>& member, membership& result) noexcept {
    ++joined->joins_;
    result.joined = joined;
    result.place = member.begin();
    joined->members_.splice(joined->members_.end(), member);
  }

  // A key starts with the file, so the mappings of one file are adjacent.
  template <class Visit>
  void for_each_of_file(const os::native_text& file, Visit visit) const {
    for (auto at = mappings_.lower_bound({file, 0}); at != mappings_.end() && at->first.first == file; ++at) {
      visit(*at->second);
    }
  }

  template <class Condition>
  [[nodiscard]] bool any_other_of_file(const mapping::key_type& key, Condition condition) const {
    bool found = false;
    for_each_of_file(key.first,
                     [&](const mapping& each) { found = found || (each.key.second != key.second && condition(each)); });
    return found;
  }

  // A handle is an address, which the system uses again. An older version that had this one is therefore gone.
  void forget_reused_handle(const mapping& newest, const void* handle) {
    for_each_of_file(newest.key.first, [&](mapping& other) {
      if (&other != &newest && other.handle_ == handle && !other.has(mapping::phase::open)) other.handle_ = nullptr;
    });
  }

  [[nodiscard]] bool is_closing_on_this_thread() const noexcept {
    const closing_scope* each = closing_;
    while (each != nullptr && each->thread_ != sync::thread_id()) each = each->next_;
    return each != nullptr;
  }

  // The wait has a limit because the caller may be a constructor, and so hold the lock that dlclose needs.
  static bool await_end(const mapping_ptr& ending, std::unique_lock<annotated_mutex>& lock) {
    const auto deadline = sync::now() + std::chrono::seconds{5};
    while (ending->is_ending_.load(std::memory_order_relaxed) != 0) {
      if (sync::now() >= deadline) return false;
      lock.unlock();
      sync::wait(ending->is_ending_, 1, deadline);
      lock.lock();
    }
    return true;
  }

  sync::atomic<std::uint64_t> loaders_{0};
  annotated_mutex mutex_;
  std::map<mapping::key_type, mapping_ptr> mappings_;
  std::multimap<mapping::key_type, mapping_ptr> unmapped_;
  closing_scope* closing_ = nullptr;
};

inline mapping_table& mapping_table::of_this_module() noexcept {
  union immortal {
    immortal() noexcept : table() {}
    ~immortal() { table.remove_all_copies(); }
    mapping_table table;
  };
  static immortal instance;
  return instance.table;
}

}  // namespace holdfast::inline v0_3::detail
