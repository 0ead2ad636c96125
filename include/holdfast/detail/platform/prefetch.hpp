// Asks the processor for a cache line that is about to be written.
#pragma once

#include <holdfast/detail/platform/config.hpp>

namespace holdfast::inline v0_3::detail::os {

// On x86-64 the builtin fetches the line for reading unless the build names a processor, and the write must then ask
// for it again. The few x86-64 processors that lack the instruction pass over it.
HOLDFAST_DETAIL_FAST_PATH void prefetch_to_write([[maybe_unused]] const void* address) noexcept {
#if defined(__GNUC__) && defined(__x86_64__) && defined(__LP64__) && !defined(HOLDFAST_PORTABLE)
  __asm__ volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#elif defined(__GNUC__)
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace holdfast::inline v0_3::detail::os
