// The calls of wait.hpp, on the os_sync functions of macOS 14.4 and later. On an older system, waiters poll.
//
// The functions are looked up at run time, whatever version a module was built for. Otherwise one module could sleep
// in the kernel while another, built for an older version, believed that waiters poll and need no wake.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/poll.hpp>
#include <holdfast/detail/platform/wait_word.hpp>

#if defined(__APPLE__)
#include <dlfcn.h>

#include <cerrno>
#include <cstddef>

namespace holdfast::inline v0_3::detail::os {

enum class os_sync_call { wait, timed_wait, wake_any, wake_all };

// Gives null if the system lacks the function. Threads may race to look it up: a guarded static would make them wait
// for each other while dlsym takes the dynamic loader's lock.
template <os_sync_call Call, class Signature>
HOLDFAST_DETAIL_MODULE_LOCAL Signature* find_os_sync(const char* name) noexcept {
  static constinit std::atomic<void*> address{nullptr};
  static constinit std::atomic<bool> is_known{false};
  if (!is_known.load(std::memory_order_acquire)) {
    address.store(::dlsym(RTLD_DEFAULT, name), std::memory_order_relaxed);
    is_known.store(true, std::memory_order_release);
  }
  return reinterpret_cast<Signature*>(address.load(std::memory_order_relaxed));
}

inline void wait(const wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  using untimed = int(const void*, std::uint64_t, std::size_t, std::uint32_t);
  using timed = int(const void*, std::uint64_t, std::size_t, std::uint32_t, std::uint32_t, std::uint64_t);
  constexpr std::uint32_t mach_absolute_clock = 32;
  const int callers_errno = errno;
  auto* const wait_for_ever = find_os_sync<os_sync_call::wait, untimed>("os_sync_wait_on_address");
  auto* const wait_for = find_os_sync<os_sync_call::timed_wait, timed>("os_sync_wait_on_address_with_timeout");
  if (wait_for_ever == nullptr || wait_for == nullptr) {
    poll(word, expected, until);
  } else if (until == no_deadline()) {
    wait_for_ever(&word, expected, sizeof word, 0);
  } else if (const auto left = time_left(until).count(); left > 0) {  // The system refuses a time-out of zero.
    wait_for(&word, expected, sizeof word, 0, mach_absolute_clock, static_cast<std::uint64_t>(left));
  }
  errno = callers_errno;
}

template <os_sync_call Call>
void os_sync_wake(const char* name, const wait_word* word) noexcept {
  const int callers_errno = errno;
  if (auto* const wake = find_os_sync<Call, int(const void*, std::size_t, std::uint32_t)>(name)) {
    wake(word, sizeof *word, 0);
  }
  errno = callers_errno;
}

inline void wake_one(const wait_word* word) noexcept {
  os_sync_wake<os_sync_call::wake_any>("os_sync_wake_by_address_any", word);
}
inline void wake_all(const wait_word* word) noexcept {
  os_sync_wake<os_sync_call::wake_all>("os_sync_wake_by_address_all", word);
}
inline void wake_thread(const wait_word* word, std::uintptr_t /*thread*/) noexcept { wake_all(word); }

}  // namespace holdfast::inline v0_3::detail::os
#endif
