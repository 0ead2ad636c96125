// A lock word that ThreadSanitizer knows as a mutex, with time-outs on any clock.
#pragma once

#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/platform/tsan.hpp>

namespace holdfast::detail {

class watched_lock {
 public:
  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH void acquire() noexcept {
    tsan::watch_lock(this, Access::admits_others, false, [this] { return core_.acquire_until<Access>(no_deadline()); });
  }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH bool try_acquire() noexcept {
    return tsan::watch_lock(this, Access::admits_others, true, [this] { return core_.try_acquire<Access>(); });
  }

  // Limit is a duration or a time point.
  template <class Access, class Limit>
  bool acquire_within(const Limit& limit) {
    return try_acquire<Access>() || wait_within(limit, [this](steady_time deadline) {
             return tsan::watch_lock(this, Access::admits_others, true,
                                     [this, deadline] { return core_.acquire_until<Access>(deadline); });
           });
  }

  template <class Access>
  HOLDFAST_DETAIL_FAST_PATH void release() noexcept {
    tsan::watch_unlock(this, Access::admits_others, [this] { core_.release<Access>(); });
  }

 private:
  lock_core core_;
};

// What holdfast::mutex is, less Clang's annotations, which cannot express recursion.
struct watched_mutex : watched_lock {
  void lock() noexcept { acquire<sole_access>(); }
  void unlock() noexcept { release<sole_access>(); }
};

}  // namespace holdfast::detail
