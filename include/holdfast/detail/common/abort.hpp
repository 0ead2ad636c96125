// The end for misuse that is found where nothing can be thrown.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace holdfast::inline v0_3::detail {

[[noreturn]] inline void abort_with(const char* message) noexcept {
  std::fprintf(stderr, "holdfast: %s\n", message);
  std::fflush(stderr);
  std::abort();
}

}  // namespace holdfast::inline v0_3::detail
