// A pool's copy of its pool_options, and its link to its monitor. It fits in a striped pool's last cache line, which is
// what limits the name.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/platform/null_pointer.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <holdfast/pool_options.hpp>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

constexpr const char* not_reentrant_advice() noexcept {
  return "Another guard of this thread holds a key that it asked for, and the pool is not re-entrant. If that guard is "
         "a suspended task's, use an async_keyed_mutex. To write a key that the thread reads, call extend on the "
         "guard. "
         "If a function is meant to lock what its caller holds, give the pool the option .reentrant = true.";
}

class pool_identity {
 public:
  constexpr explicit pool_identity(const pool_options& options = {}) noexcept
      : monitor_(options.monitor),
        is_reentrant_(options.reentrant),
        is_static_(std::is_constant_evaluated()),
        was_given_monitor_(!is_null(options.monitor)) {
    const std::string_view name = options.name;
    std::size_t size = (std::min)(name.size(), sizeof name_);
    // The bytes after the first of a UTF-8 character are 10xxxxxx.
    while (size > 0 && size < name.size() && (static_cast<unsigned char>(name[size]) & 0xC0U) == 0x80U) --size;
    for (std::size_t index = 0; index < size; ++index) name_[index] = name[index];
  }

  [[nodiscard]] std::string_view name() const noexcept {
    const std::string_view padded{name_, sizeof name_};
    return padded.substr(0, padded.find('\0'));
  }

  [[nodiscard]] bool is_reentrant() const noexcept { return is_reentrant_; }

  // Whether the pool was constant-initialised. Other threads may go on using such a pool while it ends.
  [[nodiscard]] constexpr bool is_static() const noexcept { return is_static_; }

  // Null before the first call, and without a monitor. The acquire pairs with the monitor's store.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH pool_record* record() const noexcept {
    return record_.load(std::memory_order_acquire);
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool is_monitored() const noexcept {
    return monitor_.load(std::memory_order_relaxed) != nullptr;
  }

  // Every call begins with this, which gives null unless the pool has a monitor. A pool's first call puts it into the
  // report. Unless the call is a try, and if `could_wait(use)`, the monitor checks the order of the thread's pools, and
  // may raise `lock_order`.
  template <class Limit, class Describe, class CouldWait>
  HOLDFAST_DETAIL_FAST_PATH thread_use* begin_call(Describe describe_table, CouldWait could_wait) {
    return HOLDFAST_DETAIL_LIKELY(!is_monitored()) ? nullptr : begin_monitored_call<Limit>(describe_table, could_wait);
  }

  // It takes the pool out of its monitor's report, so a pool declares this after the members that a report reads. Other
  // threads may still be using a static pool, so that keeps its record.
  //
  // With a monitor this must not be a constant expression, or Clang would never run a constinit pool's destructor, and
  // the monitor would go on reading a pool whose library has been unloaded.
  constexpr ~pool_identity() {
    if (!was_given_monitor_) return;
    if (monitor_.load(std::memory_order_relaxed) == nullptr) return;
    pool_record* const known = record();
    if (known != nullptr && !known->end(is_static_)) return;
    monitor_.store(nullptr, std::memory_order_relaxed);
    record_.store(nullptr, std::memory_order_relaxed);
  }

 private:
  template <class Limit, class Describe, class CouldWait>
  HOLDFAST_DETAIL_SLOW_PATH thread_use* begin_monitored_call(Describe describe_table, CouldWait could_wait) {
    if (record() == nullptr) {
      auto& monitor = *reinterpret_cast<monitor_entry*>(monitor_.load(std::memory_order_relaxed));
      monitor.attach(monitor, record_, name(), describe_table());
    }
    pool_record& known = *record();
    thread_use& use = known.own_use();
    if (!std::is_same_v<Limit, never_wait> && use.thread_holds_other_pools() && could_wait(use)) known.check_order(use);
    return &use;
  }

  // These two are not the model checker's atomics, which a constexpr destructor could not have.
  std::atomic<lock_monitor*> monitor_;
  std::atomic<pool_record*> record_{nullptr};
  char name_[pool_options::longest_name] = {};
  bool is_reentrant_ : 1;
  bool is_static_ : 1;
  bool was_given_monitor_ : 1;
};

}  // namespace holdfast::inline v0_3::detail
