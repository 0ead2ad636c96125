// The code for Android, on Linux, with the API level that the argument gives. The exit status is 77 if it cannot be
// run.
#include <holdfast/detail/platform/config.hpp>
// Only this header is to see the macro.
#define __ANDROID__ 1  // NOLINT(bugprone-reserved-identifier)
#include <holdfast/detail/platform/process_barrier.hpp>
#undef __ANDROID__

#include <cstdio>
#include <holdfast/snapshot_cell.hpp>

#include "android/api-level.h"
#include "sandbox.hpp"

int main(int /*count*/, char** arguments) {
  constexpr int query = 0;
  constexpr long private_expedited = 1 << 3;
  const long offered = HOLDFAST_DETAIL_LINUX && !HOLDFAST_DETAIL_TSAN ? syscall(SYS_membarrier, query, 0, 0) : -1;
  if (offered < 0 || (offered & private_expedited) == 0 || prctl(PR_GET_SECCOMP) < 0) {
    std::puts("skipped: this build or system has no membarrier, or no seccomp");
    return 77;
  }
  android_api_level = static_cast<int>(std::strtol(arguments[1], nullptr, 10));
  const bool is_allowed = android_api_level >= 29;
  if (!is_allowed) filter_membarrier(SECCOMP_RET_KILL_PROCESS);
  holdfast::snapshot_cell cell{1};
  cell.store(2);
  return *cell.read() == 2 && holdfast::process_barrier_enabled() == is_allowed ? EXIT_SUCCESS : EXIT_FAILURE;
}
