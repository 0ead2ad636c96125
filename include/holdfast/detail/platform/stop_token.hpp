// std::stop_token, where the standard library has it. libc++ 19 needs -fexperimental-library for that.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <version>

#if defined(__cpp_lib_jthread)
#include <stop_token>
#define HOLDFAST_DETAIL_STOP_TOKEN 1
#else
#define HOLDFAST_DETAIL_STOP_TOKEN 0
#endif

namespace holdfast::inline v0_3::detail::os {

// The destructor of a std::stop_callback may wait on std::atomic::wait, which loses wake-ups with MinGW's GCC 12. There
// a waiter looks at its token from time to time instead, since that is better than a hang.
#if defined(__MINGW32__) && defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE <= 12
constexpr bool has_sound_stop_callback = false;
#else
constexpr bool has_sound_stop_callback = true;
#endif

}  // namespace holdfast::inline v0_3::detail::os

// This part of `sync` stands here so that only the headers which take a token pay for including it.
#if HOLDFAST_DETAIL_STOP_TOKEN && !defined(HOLDFAST_DETAIL_SYNC_HEADER)
namespace holdfast::inline v0_3::detail::sync {

using std::stop_callback;

inline bool stop_requested(const std::stop_token& token) noexcept { return token.stop_requested(); }

}  // namespace holdfast::inline v0_3::detail::sync
#endif
