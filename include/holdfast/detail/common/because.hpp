// Puts a sentence into a constraint, where compilers print it when the constraint fails.
#pragma once

namespace holdfast::inline v0_3::detail {

constexpr bool because(bool satisfied, const char* /*advice*/) noexcept { return satisfied; }

}  // namespace holdfast::inline v0_3::detail
