// The ways a call can end badly.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <system_error>

namespace holdfast::detail {

// For misuse found where nothing can be thrown.
[[noreturn]] inline void abort_with(const char* message) noexcept {
  std::fprintf(stderr, "holdfast: %s\n", message);
  std::fflush(stderr);
  std::abort();
}

[[noreturn]] HOLDFAST_DETAIL_MODULE_LOCAL inline void raise(std::error_code code, const std::string& message) {
#if HOLDFAST_DETAIL_EXCEPTIONS
  throw error(code, message);
#else
  static_cast<void>(code);
  abort_with(message.c_str());
#endif
}

// Code is holdfast::errc or std::errc. Out of line, so that a fast path holds only a call.
template <class Code, class Text>
  requires std::is_enum_v<Code>
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL void raise(Code code, const Text& message) {
  detail::raise(make_error_code(code), std::string(message));
}

// Turns a call's status form into its raising form.
HOLDFAST_DETAIL_MODULE_LOCAL inline void raise_if_failed(const status& outcome) {
  if (!outcome.ok()) detail::raise(outcome.code(), outcome.message());
}

// Not std::to_string, whose digit table is a unique symbol under GCC and would keep a plugin from unloading.
inline std::string decimal(long long value) {
  char text[24];
  std::snprintf(text, sizeof text, "%lld", value);
  return text;
}

}  // namespace holdfast::detail
