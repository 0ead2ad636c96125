// The calls of wait.hpp, on Windows' WaitOnAddress.
#pragma once

#include <chrono>
#include <cstdint>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/platform/wait_word.hpp>
#include <holdfast/detail/platform/windows_api.hpp>

#if defined(_WIN32)
namespace holdfast::inline v0_3::detail::os {

inline void wait(const wait_word& word, std::uint32_t expected, steady_time until) noexcept {
  constexpr long long infinite = 0xFFFFFFFF;
  const long long milliseconds =
      until == no_deadline() ? infinite : std::chrono::ceil<std::chrono::milliseconds>(time_left(until)).count();
  if (milliseconds <= 0) return;
  ::WaitOnAddress(const_cast<wait_word*>(&word), &expected, sizeof expected,
                  static_cast<unsigned long>(milliseconds < infinite ? milliseconds : infinite));
}

inline void wake_one(const wait_word* word) noexcept { ::WakeByAddressSingle(const_cast<wait_word*>(word)); }
inline void wake_all(const wait_word* word) noexcept { ::WakeByAddressAll(const_cast<wait_word*>(word)); }
inline void wake_thread(const wait_word* word, std::uintptr_t /*thread*/) noexcept { wake_all(word); }

}  // namespace holdfast::inline v0_3::detail::os
#endif
