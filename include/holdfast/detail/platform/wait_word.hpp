// The word that a thread sleeps on. Every system's call for that takes 32 bits.
#pragma once

#include <atomic>
#include <cstdint>

namespace holdfast::inline v0_3::detail::os {

using wait_word = std::atomic<std::uint32_t>;

}  // namespace holdfast::inline v0_3::detail::os
