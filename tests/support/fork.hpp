// Runs a check in a forked child. SKIP_WITHOUT_FORK() goes first in a GoogleTest test that uses it.
#pragma once

#include <cstdlib>

#if defined(_WIN32)
#define SKIP_WITHOUT_FORK() GTEST_SKIP() << "Windows has no fork"
#else
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#define SKIP_WITHOUT_FORK() static_cast<void>(0)
#endif

// tests/qemu-aarch64.sh sets that variable.
#define SKIP_UNDER_QEMU(reason) \
  if (std::getenv("EMULATED_PROGRAM") != nullptr) GTEST_SKIP() << "this is qemu, and " reason

namespace support {

template <class Check>
bool holds_in_forked_child([[maybe_unused]] Check check) {
#if defined(_WIN32)
  return false;
#else
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool holds = check();
    std::fflush(stdout);
    _exit(holds ? 0 : 1);
  }
  int outcome = -1;
  return child > 0 && waitpid(child, &outcome, 0) == child && outcome == 0;
#endif
}

}  // namespace support
