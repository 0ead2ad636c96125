// Calls around a fork, which spare asking for the process id each time.
#pragma once

#include <holdfast/detail/platform/config.hpp>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace holdfast::inline v0_3::detail::os {

// Has `handler` called in every later child. The C library forgets it when its module is unloaded. False if the OS
// is out of memory.
HOLDFAST_DETAIL_MODULE_LOCAL inline bool call_in_forked_children([[maybe_unused]] void (*handler)()) noexcept {
#if defined(_WIN32)
  return true;
#else
  return ::pthread_atfork(nullptr, nullptr, handler) == 0;
#endif
}

// Has the three called at every later fork.
HOLDFAST_DETAIL_MODULE_LOCAL inline void call_around_forks([[maybe_unused]] void (*before)(),
                                                           [[maybe_unused]] void (*in_parent)(),
                                                           [[maybe_unused]] void (*in_child)()) noexcept {
#if !defined(_WIN32)
  ::pthread_atfork(before, in_parent, in_child);
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
