// The libraries that this module's loaders have mapped. The dynamic loader counts the handles of a mapping; this table
// adds what that does not: the private copy, which must stay as long as the mapping, and the calls that precede its
// end.
//
// Another module has a table of its own, and the two share a mapping through the copy's name (private_copy.hpp). The
// mutex is never held around a call of the dynamic loader.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <holdfast/detail/platform/cancellation.hpp>
#include <holdfast/detail/plugins/private_copy.hpp>
#include <holdfast/mutex.hpp>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace holdfast::detail {

using close_actions = std::list<std::function<void()>>;

class mapping {
 public:
  // The plugin's file, and a number for the version or the load. Whoever comes with the same key shares the mapping.
  using key_type = std::pair<os::native_text, std::uint64_t>;

  // These three are set before the mapping is in a table.
  key_type key;
  private_copy copy;
  std::filesystem::path opened_as;

 private:
  friend class mapping_table;

  std::size_t users_ = 0;    // The loads that have joined and not begun to leave.
  std::size_t holders_ = 0;  // The same, and those that are leaving and may still have their handle.
  bool is_resident_ = false;
  const void* handle_ = nullptr;
  close_actions actions_;
};

class mapping_table {
 public:
  using mapping_ptr = std::shared_ptr<mapping>;

  // It is never destroyed, so loaders work in static destructors.
  HOLDFAST_DETAIL_MODULE_LOCAL static mapping_table& of_this_module() noexcept;

  // Null if there is none with that key.
  mapping_ptr join(const mapping::key_type& key) {
    const std::lock_guard lock{mutex_};
    const auto found = mappings_.find(key);
    return found != mappings_.end() ? enter(found->second) : nullptr;
  }

  // Joins `made`, or the one that another thread added meanwhile.
  mapping_ptr add(const mapping_ptr& made) {
    const std::lock_guard lock{mutex_};
    return enter(mappings_.insert({made->key, made}).first->second);
  }

  // Records the handle. False if the system answered with the mapping of another version of the file.
  bool note_opened(mapping& opened, const void* handle, bool in_place) {
    const std::lock_guard lock{mutex_};
    auto other = in_place ? mappings_.lower_bound({opened.key.first, 0}) : mappings_.end();
    for (; other != mappings_.end() && other->first.first == opened.key.first; ++other) {
      const mapping& each = *other->second;
      if (&each != &opened && each.handle_ == handle && (each.users_ > 0 || each.is_resident_)) return false;
    }
    opened.handle_ = handle;
    return true;
  }

  // Takes over `actions`. The last user gets those of all, the latest first, to run before it closes its handle.
  void begin_leaving(mapping& left, close_actions& actions) noexcept {
    const std::lock_guard lock{mutex_};
    left.actions_.splice(left.actions_.begin(), actions);
    if (--left.users_ == 0) actions.swap(left.actions_);
  }

  void finish_leaving(mapping& left) noexcept {
    const std::lock_guard lock{mutex_};
    --left.holders_;
  }

  // For one who has left. False if nobody holds the mapping and the system keeps it all the same, and then the caller
  // asks again later. Otherwise the copy goes with the last pointer to the mapping.
  template <class IsResident>
  bool forget_if_unmapped(const mapping_ptr& left, IsResident is_resident) noexcept {
    std::unique_lock lock{mutex_};
    if (left->holders_ > 0) return true;
    const void* const handle = left->handle_;
    lock.unlock();
    const bool resident = handle != nullptr && is_resident(handle);
    lock.lock();
    if (left->holders_ > 0) return true;
    left->is_resident_ = resident;
    const auto listed = mappings_.find(left->key);
    if (!resident && listed != mappings_.end() && listed->second == left) mappings_.erase(listed);
    return !resident;
  }

  // After a fork the mutex may belong to a thread that the child does not have, so the wait has a limit.
  void remove_copies() noexcept {
    const os::cancellation_disabled uncancelled;
    const std::unique_lock lock{mutex_, std::chrono::seconds{1}};
    if (!lock) return;
    for (const auto& [key, each] : mappings_) each->copy.remove();
  }

 private:
  static const mapping_ptr& enter(const mapping_ptr& joined) noexcept {
    ++joined->users_;
    ++joined->holders_;
    return joined;
  }

  holdfast::mutex mutex_;
  std::map<mapping::key_type, mapping_ptr> mappings_;
};

inline mapping_table& mapping_table::of_this_module() noexcept {
  union immortal {
    immortal() noexcept : table() {}
    ~immortal() { table.remove_copies(); }
    mapping_table table;
  };
  static immortal instance;
  return instance.table;
}

}  // namespace holdfast::detail
