// A full memory barrier on every running thread of the process, where the OS has one.
//
// Windows gets none: FlushProcessWriteBuffers does nothing under Wine 8, so it cannot be checked.
// ThreadSanitizer gets none: it does not see the barrier and would report false races.
#pragma once

#include <holdfast/detail/platform/config.hpp>

#if HOLDFAST_DETAIL_LINUX && !HOLDFAST_DETAIL_TSAN
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>
#if defined(__ANDROID__)
#include <android/api-level.h>
#endif
#endif

namespace holdfast::inline v0_3::detail::os {

#if HOLDFAST_DETAIL_LINUX && !HOLDFAST_DETAIL_TSAN && defined(SYS_membarrier)

// May take 20 ms. The environment variable is the one switch that reaches every module of a process.
inline bool register_process_barrier() noexcept {
  constexpr int register_private_expedited = 1 << 4;
  const char* const off = std::getenv("HOLDFAST_NO_PROCESS_BARRIER");
  if (off != nullptr && *off != '\0' && std::string_view{off} != "0") return false;
#if defined(__ANDROID__)
  // Before Android 10, an app's sandbox kills it for this call. A level that cannot be read is -1.
  if (::android_get_device_api_level() < 29) return false;
#endif
  return ::syscall(SYS_membarrier, register_private_expedited, 0, 0) == 0;
}

inline bool process_barrier() noexcept {
  constexpr int private_expedited = 1 << 3;
  return ::syscall(SYS_membarrier, private_expedited, 0, 0) == 0;
}

#else

inline bool register_process_barrier() noexcept { return false; }
inline bool process_barrier() noexcept { return false; }

#endif

}  // namespace holdfast::inline v0_3::detail::os
