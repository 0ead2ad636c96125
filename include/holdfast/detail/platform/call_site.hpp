// The caller's file and line. Clang 14 lacks <source_location>; GCC, Clang and MSVC all have these builtins.
#pragma once

namespace holdfast::inline v0_3::detail {

struct call_site {
  const char* file;
  int line;

  // As a default argument, at any depth, this gives the outermost call.
  static constexpr call_site current(const char* in = __builtin_FILE(), int at = __builtin_LINE()) noexcept {
    return {in, at};
  }
};

}  // namespace holdfast::inline v0_3::detail
