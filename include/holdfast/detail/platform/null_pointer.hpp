// A test for a null pointer that also works while a `constinit` object is initialised.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

// Under -fsanitize=undefined or -fno-delete-null-pointer-checks, GCC does not take the comparison of a global's address
// with null for a constant. A null pointer always compares as one, so a pointer that does not is not null.
constexpr bool is_null(const void* pointer) noexcept {
#if defined(__GNUC__) && !defined(__clang__)
  if (std::is_constant_evaluated() && __builtin_constant_p(pointer == nullptr) == 0) return false;
#endif
  return pointer == nullptr;
}

}  // namespace holdfast::inline v0_3::detail
