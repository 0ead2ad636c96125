// Noticing a fork without asking for the process id each time, which is a system call.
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

}  // namespace holdfast::inline v0_3::detail::os
