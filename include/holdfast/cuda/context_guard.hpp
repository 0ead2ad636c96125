// cuda::context_guard and cuda::device_guard: a context is current on this thread until the scope ends.
//
//   holdfast::cuda::context_guard guard{gpu};          // a cuda::context or a CUcontext
//   holdfast::cuda::device_guard guard{1};             // device 1's primary context
//
// Afterwards the context that was current before, or none, is current again, even if the code inside set another,
// pushed without popping or popped too many. A guard excludes nobody: for that, see context_lock.
#pragma once

#include <holdfast/context.hpp>
#include <holdfast/cuda/context.hpp>

namespace holdfast::inline v0_3::detail::cu {

struct device_backend : stack_backend {
  using context_type = int;

  static stack_mark enter(status& outcome, int ordinal) {
    driver* const source = usable_driver(outcome);
    if (source == nullptr) return {};
    const auto push_it = [&outcome, source](CUcontext handle, CUdevice) { return push(outcome, *source, handle); };
    return use_primary<stack_mark>(outcome, *source, ordinal, push_it);
  }
};

}  // namespace holdfast::inline v0_3::detail::cu

namespace holdfast::inline v0_3::cuda {

/// Makes a CUDA context current on this thread until the scope ends. It takes a `context` or a CUcontext, and raises if
/// that is null or the driver fails. Around balanced code it makes four driver calls, takes no lock and allocates
/// nothing. See basic_context_guard.
using context_guard = basic_context_guard<detail::cu::context_backend>;

/// Makes a device's primary context current on this thread until the scope ends. It takes the device's ordinal, and no
/// other device is touched. The first guard for a device retains that context for the rest of the process. Later ones
/// make one driver call more than a context_guard, which shows whether other code has reset the device. If so, the
/// guard makes the context work again. It raises if there is no such device, or the driver fails. See
/// basic_context_guard.
using device_guard = basic_context_guard<detail::cu::device_backend>;

}  // namespace holdfast::inline v0_3::cuda
