// The guards that one thread holds in blocking pools. They are linked through the guards themselves, so the list costs
// no allocation, and a guard leaves it in constant time. Only that thread reads or changes the links.
#pragma once

#include <cstdint>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <string>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH inline void abort_for_foreign_guard() noexcept {
  abort_with(
      "a lock guard was moved or ended on another thread than the one that locked it (after a co_await?). "
      "Unlock before changing threads.");
}

[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH inline void raise_wait_beside_other_keys(const std::string& pool) {
  detail::raise(errc::nested_lock, "wait() would sleep while its thread holds other keys of " + pool +
                                       ", or all of them. Wait on the thread's only guard, and name the keys.");
}

// The base of a Hold, which is what a pool sees of a guard.
template <class Hold>
struct guard_link {  // NOLINT(bugprone-crtp-constructor-accessibility): it never casts itself to a Hold
  HOLDFAST_DETAIL_FAST_PATH void require_own() const noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(thread == sync::thread_id())) abort_for_foreign_guard();
  }

  // For a guard that has left the list and lives on. One that ends is spared these stores.
  HOLDFAST_DETAIL_FAST_PATH void disown() noexcept { *this = {}; }

  // All three are zero unless the guard holds its keys.
  std::uintptr_t thread = 0;
  Hold* older = nullptr;
  Hold* newer = nullptr;
};

template <class Hold>
class held_guards {
 public:
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool empty() const noexcept { return newest_ == nullptr; }

  HOLDFAST_DETAIL_FAST_PATH void push(Hold& hold) noexcept {
    hold.thread = sync::thread_id();
    if (!HOLDFAST_DETAIL_LIKELY(newest_ == nullptr)) {
      hold.older = newest_;
      newest_->newer = &hold;
    }
    newest_ = &hold;
  }

  // Removes the guard if it is the newest, which also proves that this is the right thread and the right module's list.
  HOLDFAST_DETAIL_FAST_PATH bool pop(const Hold& hold) noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(newest_ == &hold)) return false;
    newest_ = hold.older;
    if (!HOLDFAST_DETAIL_LIKELY(hold.older == nullptr)) hold.older->newer = nullptr;
    return true;
  }

  // Aborts unless this thread locked the guard. Emulated thread-local storage is reset while a thread exits, so a guard
  // that ends after that may have no newer one and yet not be the newest.
  HOLDFAST_DETAIL_FAST_PATH void remove(Hold& hold) noexcept {
    hold.require_own();
    if (hold.older != nullptr) hold.older->newer = hold.newer;
    if (hold.newer != nullptr) hold.newer->older = hold.older;
    if (newest_ == &hold) newest_ = hold.older;
  }

  // `to` has a copy of the links of `from`.
  HOLDFAST_DETAIL_FAST_PATH void replace(const Hold& from, Hold& to) noexcept {
    if (to.older != nullptr) to.older->newer = &to;
    if (to.newer != nullptr) to.newer->older = &to;
    if (newest_ == &from) newest_ = &to;
  }

  [[nodiscard]] Hold* newest() const noexcept { return newest_; }

  // Gives the newest guard that has keys of the pool and for which `matches` is true, or null.
  template <class Matches>
  Hold* find_in(const void* pool, Matches matches) const {
    for (Hold* hold = newest_; hold != nullptr; hold = hold->older) {
      if (hold->pool == pool && hold->count != 0 && matches(*hold)) return hold;
    }
    return nullptr;
  }

  // Whether any guard but `own` has keys of the pool.
  [[nodiscard]] bool has_keys_in(const void* pool, const Hold* own = nullptr) const noexcept {
    return find_in(pool, [own](const Hold& hold) { return &hold != own; }) != nullptr;
  }

 private:
  Hold* newest_ = nullptr;
};

// A member of a pool. It leads to the calling thread's Record in the module that built the pool, so that calls from all
// modules see one list.
template <class Record>
class thread_record {
 public:
  constexpr explicit thread_record(Record& (*function)() noexcept) noexcept : function_(function) {}

  // Gives null unless the caller is that module. The comparison and the call stand in one function, so they name the
  // same copy even if the dynamic linker binds this function to another module's.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH Record* if_in_this_module() const noexcept {
    return HOLDFAST_DETAIL_LIKELY(function_.is(&sync::per_thread<Record>)) ? &sync::per_thread<Record>() : nullptr;
  }

  HOLDFAST_DETAIL_FAST_PATH Record& operator()() const noexcept {
    Record* const own = if_in_this_module();
    return own != nullptr ? *own : function_();
  }

 private:
  module_function<Record& (*)() noexcept> function_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
