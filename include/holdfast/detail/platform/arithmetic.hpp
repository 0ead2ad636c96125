// Arithmetic that a processor does in one or two instructions, but that C++ cannot ask for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/platform/config.hpp>

namespace holdfast::inline v0_3::detail::os {

// `left < right ? first : second`, for a comparison that cannot be predicted. On x86-64, compilers turn several such
// choices back into branches, or know what lies behind one of the pointers and branch around the loads from it.
template <class T>
HOLDFAST_DETAIL_FAST_PATH const T* select_if_below(std::size_t left, std::size_t right, const T* first,
                                                   const T* second) noexcept {
#if defined(__GNUC__) && defined(__x86_64__) && defined(__LP64__) && !defined(HOLDFAST_PORTABLE)
  if (!__builtin_constant_p(left < right)) {
    if (__builtin_constant_p(left)) {
      __asm__("cmp {%2, %1|%1, %2}\n\tcmova {%3, %0|%0, %3}"
              : "+r"(second)
              : "r"(right), "re"(left), "r"(first)
              : "cc");
    } else {
      __asm__("cmp {%2, %1|%1, %2}\n\tcmovb {%3, %0|%0, %3}"
              : "+r"(second)
              : "r"(left), "re"(right), "r"(first)
              : "cc");
    }
    return second;
  }
#endif
  return left < right ? first : second;
}

// The two halves of the whole product, joined by exclusive or.
HOLDFAST_DETAIL_FAST_PATH std::uint64_t folded_product(std::uint64_t left, std::uint64_t right) noexcept {
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && defined(__LP64__) && !defined(HOLDFAST_PORTABLE)
  // GCC passes a 128-bit product through the stack when registers are scarce.
  std::uint64_t high = 0;
  __asm__("mul{q|} %2" : "+a"(left), "=d"(high) : "r"(right) : "cc");
  return left ^ high;
#elif defined(__SIZEOF_INT128__) && !defined(HOLDFAST_PORTABLE)
  const __uint128_t product = static_cast<__uint128_t>(left) * right;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
#else
  constexpr std::uint64_t low_half = 0xFFFFFFFFU;
  const std::uint64_t cross = (left >> 32U) * (right & low_half) + ((left & low_half) * (right & low_half) >> 32U);
  const std::uint64_t other_cross = (left & low_half) * (right >> 32U) + (cross & low_half);
  return (left * right) ^ ((left >> 32U) * (right >> 32U) + (cross >> 32U) + (other_cross >> 32U));
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
