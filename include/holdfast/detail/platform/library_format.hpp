// Which kind of library file this process can load.
#pragma once

#include <cstdint>
#include <holdfast/detail/platform/config.hpp>

namespace holdfast::inline v0_3::detail::os {

enum class library_format { elf, pe, mach_o };

constexpr library_format native_library_format() noexcept {
#if defined(_WIN32) || defined(__CYGWIN__)
  return library_format::pe;
#elif defined(__APPLE__)
  return library_format::mach_o;
#else
  return library_format::elf;
#endif
}

// This processor's number in that format. Zero leaves the question to the dynamic loader.
constexpr std::uint32_t native_machine_number() noexcept {
  [[maybe_unused]] const auto choose = [](std::uint32_t elf, std::uint32_t pe, std::uint32_t mach_o) {
    if (native_library_format() == library_format::elf) return elf;
    return native_library_format() == library_format::pe ? pe : mach_o;
  };
#if defined(_M_ARM64EC)
  return 0;  // Loads libraries of two machines.
#elif defined(__x86_64__) || defined(_M_X64)
  return choose(62, 0x8664, 0x1000007);
#elif defined(__aarch64__) || defined(_M_ARM64)
  return choose(183, 0xAA64, 0x100000C);
#elif defined(__i386__) || defined(_M_IX86)
  return choose(3, 0x14C, 0);
#elif defined(__arm__) || defined(_M_ARM)
  return choose(40, 0x1C4, 0);
#elif defined(__powerpc64__)
  return choose(21, 0, 0);
#elif defined(__s390__)
  return choose(22, 0, 0);
#elif defined(__riscv)
  return choose(243, 0, 0);
#else
  return 0;
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
