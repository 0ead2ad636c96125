// What the compiler and the target offer. Every public header includes this before it declares anything.
#pragma once

// A missing file stops every compiler at once. After an #error they go on, and bury it under hundreds of others.
#if __cplusplus < 202002L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#include "holdfast needs C++20: compile with -std=c++20 (/std:c++20), or link the CMake target holdfast::holdfast"
#endif

// HOLDFAST_PORTABLE makes Linux use what other POSIX systems get. Set it for a whole program or not at all.
#if defined(__linux__) && !defined(HOLDFAST_PORTABLE)
#define HOLDFAST_DETAIL_LINUX 1
#else
#define HOLDFAST_DETAIL_LINUX 0
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define HOLDFAST_DETAIL_EXCEPTIONS 1
#else
#define HOLDFAST_DETAIL_EXCEPTIONS 0
#endif

#if defined(__SANITIZE_THREAD__)
#define HOLDFAST_DETAIL_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HOLDFAST_DETAIL_TSAN 1
#endif
#endif
#ifndef HOLDFAST_DETAIL_TSAN
#define HOLDFAST_DETAIL_TSAN 0
#endif

// MODULE_LOCAL goes on every inline variable and every function that has a static. Each executable or shared
// library then owns its copy, and GCC emits no unique symbol, which would keep a plugin from unloading.
// SHARED_TYPE goes on types that are thrown from one module and caught in another.
#if defined(__GNUC__) && !defined(_WIN32)
#define HOLDFAST_DETAIL_MODULE_LOCAL __attribute__((visibility("hidden")))
#define HOLDFAST_DETAIL_SHARED_TYPE __attribute__((visibility("default")))
#else
#define HOLDFAST_DETAIL_MODULE_LOCAL
#define HOLDFAST_DETAIL_SHARED_TYPE
#endif

// Fast paths are inlined only when optimising: forcing it in a debug build costs compile time for nothing.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define HOLDFAST_DETAIL_FAST_PATH __attribute__((always_inline)) inline
#define HOLDFAST_DETAIL_FAST_LAMBDA __attribute__((always_inline))
#define HOLDFAST_DETAIL_SLOW_PATH __attribute__((noinline))
#elif defined(_MSC_VER)
#define HOLDFAST_DETAIL_FAST_PATH __forceinline
#define HOLDFAST_DETAIL_FAST_LAMBDA
#define HOLDFAST_DETAIL_SLOW_PATH __declspec(noinline)
#else
#define HOLDFAST_DETAIL_FAST_PATH inline
#define HOLDFAST_DETAIL_FAST_LAMBDA
#define HOLDFAST_DETAIL_SLOW_PATH
#endif

// For fast paths, where GCC 12 loses [[likely]] once a function is inlined.
#if defined(__GNUC__)
#define HOLDFAST_DETAIL_LIKELY(...) __builtin_expect(static_cast<bool>(__VA_ARGS__), 1)
#else
#define HOLDFAST_DETAIL_LIKELY(...) (__VA_ARGS__)
#endif

// For a loop whose count is often a small constant. GCC keeps such a loop if its body has an atomic operation.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define HOLDFAST_DETAIL_UNROLL_SHORT_LOOP _Pragma("GCC unroll 4")
#else
#define HOLDFAST_DETAIL_UNROLL_SHORT_LOOP
#endif

#if defined(_MSC_VER)
#define HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS [[msvc::no_unique_address]]
#else
#define HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif

// GCC's optimiser cannot see that a guard's destructor unlinks it from a list, that a view with no slot never takes the
// path that uses one, or that an empty std::optional destroys no view. GCC also says that a parameter of a template's
// constructor or lambda shadows a global which the user declares after the header. Ignoring -Wpragmas lets version 11
// pass over a name that it does not know.
#if defined(__GNUC__) && !defined(__clang__)
#define HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS                                     \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wpragmas\"") \
      _Pragma("GCC diagnostic ignored \"-Wdangling-pointer\"")                   \
          _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")            \
              _Pragma("GCC diagnostic ignored \"-Wstringop-overflow\"") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define HOLDFAST_DETAIL_END_FALSE_WARNINGS _Pragma("GCC diagnostic pop")
#else
#define HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
#define HOLDFAST_DETAIL_END_FALSE_WARNINGS
#endif

// Clang 22 with -Wpedantic warns that __COUNTER__ is not standard, although every compiler has it.
// Apple numbers its versions differently, so every Clang gets this, and an older one passes over the unknown name.
#if defined(__clang__)
#define HOLDFAST_DETAIL_BEGIN_COUNTER                                                               \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wunknown-warning-option\"") \
      _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")
#define HOLDFAST_DETAIL_END_COUNTER _Pragma("clang diagnostic pop")
#else
#define HOLDFAST_DETAIL_BEGIN_COUNTER
#define HOLDFAST_DETAIL_END_COUNTER
#endif

// On a member whose result dangles once its object has ended, so that Clang warns about temporaries.
#if defined(__clang__)
#define HOLDFAST_DETAIL_LIFETIME_BOUND [[clang::lifetimebound]]
#else
#define HOLDFAST_DETAIL_LIFETIME_BOUND
#endif

// Compilers take a variable with a destructor to be in use, unless its type has this attribute.
#if __has_cpp_attribute(gnu::warn_unused)
#define HOLDFAST_DETAIL_WARN_UNUSED [[gnu::warn_unused]]
#else
#define HOLDFAST_DETAIL_WARN_UNUSED
#endif

// Ends the declaration of an overload that exists only to refuse a call, so that the first line of the error gives the
// cause and the remedy. Like `= delete`, it also makes a `requires` expression false. GCC prints a deleted function's
// constraint, so the function must be a template or a member of one, and its own conditions go in the template's head,
// where they must exclude those of the overload that accepts calls.
#if defined(__clang__)
#define HOLDFAST_DETAIL_REFUSED(advice) __attribute__((unavailable(advice)))
#else
#define HOLDFAST_DETAIL_REFUSED(advice) requires(::holdfast::detail::refused(advice)) = delete
#endif

namespace holdfast::inline v0_3::detail {
constexpr bool refused(const char* /*advice*/) noexcept { return true; }
}  // namespace holdfast::inline v0_3::detail

// Clang's -Wthread-safety attributes.
#if defined(__clang__)
#define HOLDFAST_DETAIL_THREAD_SAFETY(...) __attribute__((__VA_ARGS__))
#else
#define HOLDFAST_DETAIL_THREAD_SAFETY(...)
#endif
