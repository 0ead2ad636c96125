// The switch for Linux's membarrier call, which writers of cells and registries make so that readers need no fence.
//
//   int main() {
//     holdfast::disable_process_barrier();   // before the first cell is built or registry written
//
// Use it in a sandbox that kills the process on that call. One that only refuses the call needs nothing.
#pragma once

#include <holdfast/detail/cell/domain.hpp>

namespace holdfast::inline v0_3 {

/// Stops the cells and registries that the calling module built from making Linux's membarrier call. Their readers use
/// fences instead. A value published before is kept until its cell ends. In a program with shared libraries that use
/// holdfast, set `HOLDFAST_NO_PROCESS_BARRIER=1` in the environment instead: only that reaches every module.
HOLDFAST_DETAIL_MODULE_LOCAL inline void disable_process_barrier() noexcept {
  detail::sync::per_module<detail::cell_domain>().barrier.turn_off();
}

/// Whether the calling module's cells use a process barrier, such as Linux's membarrier, so that readers need no fence.
/// The first call may take 20 ms to register for it.
[[nodiscard]] HOLDFAST_DETAIL_MODULE_LOCAL inline bool process_barrier_enabled() noexcept {
  return detail::sync::per_module<detail::cell_domain>().barrier.usable();
}

}  // namespace holdfast::inline v0_3
