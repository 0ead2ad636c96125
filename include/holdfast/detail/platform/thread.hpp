// Who is running, and how to give way.
#pragma once

#include <cstdint>
#include <holdfast/detail/platform/config.hpp>

#if defined(_WIN32)
#include <holdfast/detail/platform/windows_api.hpp>
#if defined(_MSC_VER)
#include <intrin.h>
#endif
#else
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <cstring>
#if defined(__linux__)
#include <sys/syscall.h>
#elif defined(__FreeBSD__)
#include <pthread_np.h>
#endif
#endif

namespace holdfast::inline v0_3::detail::os {

// Never zero, the same in every module, and kept across fork. Read through `volatile`, because a compiler may
// otherwise reuse the answer across a co_await that changed threads.
HOLDFAST_DETAIL_FAST_PATH std::uintptr_t thread_id() noexcept {
  std::uintptr_t id = 0;
#if defined(_WIN32)
  id = ::GetCurrentThreadId();
#elif HOLDFAST_DETAIL_LINUX && defined(__x86_64__) && defined(__LP64__)
  __asm__ volatile("mov {%%fs:0, %0|%0, fs:0}" : "=r"(id));
#elif HOLDFAST_DETAIL_LINUX && defined(__aarch64__)
  __asm__ volatile("mrs %0, tpidr_el0" : "=r"(id));
#else
  pthread_t (*const volatile self)() = &::pthread_self;
  const pthread_t thread = self();
  std::memcpy(&id, &thread, sizeof thread < sizeof id ? sizeof thread : sizeof id);
#endif
  return id;
}

// A number of 31 bits that no other live thread has, or zero if this thread has none. It is the same in every module.
//
// A POSIX thread's id is the address of a block of more than 256 bytes, which lies with its stack and, in nearly all
// programs, within 256 GiB of the C library. So its distance from one of that library's functions fits.
HOLDFAST_DETAIL_FAST_PATH std::uint32_t short_thread_id() noexcept {
#if defined(_WIN32)
  const std::uint64_t number = thread_id();
#elif defined(__linux__) || defined(__APPLE__) || defined(__FreeBSD__)
  const std::uint64_t origin = reinterpret_cast<std::uintptr_t>(&::pthread_self);
  const std::uint64_t number = (thread_id() - origin + (std::uint64_t{1} << 38U)) >> 8U;
#else
  const std::uint64_t number = 0;
#endif
  return number >> 31U == 0 ? static_cast<std::uint32_t>(number) : 0;
}

// The number by which debuggers and `top` know this thread. It may cost a system call.
inline std::uint64_t system_thread_id() noexcept {
#if defined(__linux__)
  return static_cast<std::uint64_t>(::syscall(SYS_gettid));
#elif defined(__APPLE__)
  std::uint64_t id = 0;
  ::pthread_threadid_np(nullptr, &id);
  return id;
#elif defined(__FreeBSD__)
  return static_cast<std::uint64_t>(::pthread_getthreadid_np());
#else
  return thread_id();
#endif
}

inline std::uint32_t process_id() noexcept {
#if defined(_WIN32)
  return ::GetCurrentProcessId();
#else
  return static_cast<std::uint32_t>(::getpid());
#endif
}

inline void yield() noexcept {
#if defined(_WIN32)
  ::SwitchToThread();
#else
  ::sched_yield();
#endif
}

// One step of a spin loop.
inline void pause() noexcept {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
  __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
  __asm__ volatile("isb");
#elif defined(_MSC_VER) && (defined(_M_X64) || defined(_M_IX86))
  _mm_pause();
#elif defined(_MSC_VER) && defined(_M_ARM64)
  __yield();
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
