// The lock inside mutex and shared_mutex. To raw_mutex.hpp it adds checks for misuse, time-outs on any clock, and the
// annotations by which ThreadSanitizer knows a mutex.
#pragma once

#include <cstdint>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/mutex/wait_within.hpp>
#include <holdfast/detail/platform/tsan.hpp>

namespace holdfast::inline v0_3::detail {

// A writer leaves its short id in the word, where there is room for it, so this needs nothing but the word.
struct relock_check {
  static void before_waiting_for_ever(const lock_word& word) noexcept {
    const std::uint32_t self = sync::short_thread_id();
    if (self == 0 || word.load(std::memory_order_relaxed) != (writer_bit | self)) return;
    abort_with(
        "a thread locked a mutex that it already holds, and would wait for ever. Unlock it first, or use a "
        "keyed_mutex with the option .reentrant = true.");
  }
};

[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH inline void abort_for_stray_unlock() noexcept {
  abort_with(
      "a mutex was unlocked that is not locked, or not in that mode. Unlock it once for each lock, or let a "
      "std::lock_guard or std::shared_lock do so.");
}

struct checked_write_access : write_access, relock_check {
  static bool take(lock_word& word) noexcept { return write_access::take(word, sync::short_thread_id()); }
  static void give_back(lock_word& word) noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(word.load(std::memory_order_relaxed) >= writer_bit)) abort_for_stray_unlock();
    write_access::give_back(word);
  }
};

struct checked_read_access : read_access, relock_check {
  static void give_back(lock_word& word) noexcept {
    const std::uint32_t readers = read_access::give_back(word);
    if (!HOLDFAST_DETAIL_LIKELY(readers != 0 && readers < writer_bit)) abort_for_stray_unlock();
  }
};

class annotated_lock {
 public:
  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH void acquire() noexcept {
    tsan::watch_lock(this, Access::admits_others, false, [this] {
      core_.acquire<Access>();
      return true;
    });
  }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH bool try_acquire() noexcept {
    return tsan::watch_lock(this, Access::admits_others, true, [this] { return core_.try_acquire<Access>(); });
  }

  // Time is a duration or a time point.
  template <class Access, class Time>
  bool acquire_within(const Time& time) {
    return try_acquire<Access>() || wait_within(time, [this](const auto& limit) {
             return tsan::watch_lock(this, Access::admits_others, true,
                                     [&] { return core_.acquire_until<Access>(limit); });
           });
  }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH void release() noexcept {
    tsan::watch_unlock(this, Access::admits_others, [this] { core_.release<Access>(); });
  }

 private:
  lock_core<lifetime::may_end_during_unlock> core_;
};

// For a context's mutex, which has checks of its own, and whose recursion Clang's annotations cannot express.
struct annotated_mutex : annotated_lock {
  void lock() noexcept { acquire<sole_access>(); }
  void unlock() noexcept { release<sole_access>(); }
};

}  // namespace holdfast::inline v0_3::detail
