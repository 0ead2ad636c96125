// What becomes of a failure that is found where nothing can be thrown: one line on stderr, and for misuse an abort.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace holdfast::inline v0_3::detail {

// It allocates nothing, and the line is one call, so that the lines of several threads do not mix.
inline void print_failure(const char* message, const char* cause = "") noexcept {
  std::fprintf(stderr, "holdfast: %s%s\n", message, cause);
  std::fflush(stderr);
}

[[noreturn]] inline void abort_with(const char* message) noexcept {
  print_failure(message);
  std::abort();
}

}  // namespace holdfast::inline v0_3::detail
