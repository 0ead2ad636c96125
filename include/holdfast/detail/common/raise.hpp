// The ways a call can end badly. A call that offers both forms is written once, with a status, and the raising form is
// made from that. Failures never travel the other way, since a program may be built without exceptions.
#pragma once

#include <cstdint>
#include <cstdio>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <system_error>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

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

// Each call that takes a status overwrites it. It is nearly always clear already.
inline void start_afresh(status& outcome) noexcept {
  if (!outcome.ok()) outcome = status{};
}

// Whether `outcome` is a failure that a call without a status must raise. An Api with `has_shut_down(status)` keeps
// those failures silent, because the caller is then a destructor that runs during exit.
template <class Api = void>
bool must_raise(const status& outcome) {
  if constexpr (requires { Api::has_shut_down(outcome); }) {
    return !outcome.ok() && !Api::has_shut_down(outcome);
  } else {
    return !outcome.ok();
  }
}

template <class Api = void>
HOLDFAST_DETAIL_MODULE_LOCAL void raise_if_failed(const status& outcome) {
  if (must_raise<Api>(outcome)) detail::raise(outcome.code(), outcome.message());
}

// Makes a call's raising form out of its status form, `call(outcome)`.
template <class Api = void, class Call>
auto or_raise(Call call) {
  status outcome;
  if constexpr (std::is_void_v<decltype(call(outcome))>) {
    call(outcome);
    raise_if_failed<Api>(outcome);
  } else {
    auto result = call(outcome);
    raise_if_failed<Api>(outcome);
    return result;
  }
}

// Not std::to_string, whose digit table is a unique symbol under GCC and would keep a plugin from unloading.
inline std::string decimal(long long value) {
  char text[24];
  std::snprintf(text, sizeof text, "%lld", value);
  return text;
}

}  // namespace holdfast::inline v0_3::detail
