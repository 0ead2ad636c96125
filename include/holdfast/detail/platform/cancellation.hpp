// Puts off pthread_cancel. Opening, reading and closing a file are cancellation points, and so is much of what a
// library's constructors do. Unwinding from one would pass through the dynamic loader and noexcept functions.
#pragma once

#include <holdfast/detail/platform/config.hpp>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace holdfast::inline v0_3::detail::os {

// A request that comes meanwhile takes effect at the thread's next cancellation point.
class cancellation_disabled {
 public:
  cancellation_disabled(const cancellation_disabled&) = delete;
  cancellation_disabled& operator=(const cancellation_disabled&) = delete;

#if defined(_WIN32) || defined(__BIONIC__)
  cancellation_disabled() noexcept {}  // NOLINT(modernize-use-equals-default): a trivial one is an unused variable
#else
  cancellation_disabled() noexcept { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &callers_state_); }
  ~cancellation_disabled() { ::pthread_setcancelstate(callers_state_, &callers_state_); }

 private:
  int callers_state_ = 0;
#endif
};

}  // namespace holdfast::inline v0_3::detail::os
