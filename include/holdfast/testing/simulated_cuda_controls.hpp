// What a test can do to the simulated CUDA driver that it cannot do to a real one.
//
//   holdfast::simulated_cuda::fail_next("cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY);
//   decode_a_clip();
//   assert(holdfast::simulated_cuda::leaks().empty());
//
// These calls find the driver that the process already has, or would get, and never choose the simulated one for it.
// On any other driver, all but is_in_use raise errc::driver_unavailable. Any thread may call them, also before cuInit.
#pragma once

#include <cstddef>
#include <cstdio>
#include <holdfast/cuda/handles.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/error.hpp>
#include <holdfast/testing/detail/controls.hpp>
#include <string>
#include <system_error>
#include <vector>

namespace holdfast::inline v0_3::simulated_cuda {

/// When an injected failure strikes.
enum class fault {
  /// The call does nothing.
  instead_of_the_call,
  /// The call takes effect and fails all the same, as a real one may when it reports earlier asynchronous work.
  after_the_call,
};

/// A context, stream, event or allocation that the program made and did not destroy.
struct leak {
  /// The function that made it, such as "cuMemAlloc".
  const char* made_by;
  /// Its handle or address.
  unsigned long long handle;
  /// The context that it belongs to. Null for pool memory, which belongs to none.
  CUcontext context;
  /// That context's device.
  CUdevice device;
  /// The size of an allocation, and 0 for anything else.
  std::size_t bytes;
  /// Whether the driver has since freed it, because its context was destroyed or released for the last time.
  bool freed_with_context;
};

/// Whether the process's driver is the simulated one. Never raises.
[[nodiscard]] inline bool is_in_use() { return detail::simulated_cuda::find_controls() != nullptr; }

/// Lets `successes` calls of `function` through, on any threads, and makes the one after them give `result`. The name
/// may have its suffix or not: "cuMemAlloc" or "cuMemAlloc_v2". It replaces a failure that is pending for the function.
/// Raises std::errc::invalid_argument for a function that is not simulated, or a number that is out of range.
inline void fail_after(const char* function, int successes, int result, fault when = fault::instead_of_the_call) {
  if (result <= 0 || successes < 0) {
    detail::raise(std::errc::invalid_argument,
                  "an injected failure needs a CUresult above 0, and a number of successes that is not negative");
  }
  detail::simulated_cuda::controls_for(function).fail_after(function, successes, result, when);
}

/// Makes the next call of `function`, on any thread, give `result`. See fail_after.
inline void fail_next(const char* function, int result, fault when = fault::instead_of_the_call) {
  fail_after(function, 0, result, when);
}

/// Withdraws the injected failures that have not struck yet.
inline void cancel_failures() { detail::simulated_cuda::require_controls().cancel_failures(); }

/// What the program has made and not destroyed, in no fixed order. It includes what was left to the end of its context,
/// but not what a device reset freed. Primary contexts are not listed: see `retains`.
[[nodiscard]] inline std::vector<leak> leaks() {
  const detail::simulated_cuda::controls& controls = detail::simulated_cuda::require_controls();
  std::vector<leak> found;
  // Other threads may add to the list between one call and the next.
  for (std::size_t room = 0;; room = found.size()) {
    found.resize(controls.list_leaks(found.data(), room));
    if (found.size() <= room) return found;
  }
}

/// Leaves all that exists now out of later lists of leaks, so that each test of a process sees only its own.
inline void forget_leaks() { detail::simulated_cuda::require_controls().forget_leaks(); }

/// One line for each leak, and an empty string if there is none.
[[nodiscard]] inline std::string to_string(const std::vector<leak>& list) {
  std::string text;
  for (const leak& each : list) {
    char line[96];
    std::snprintf(line, sizeof line, "%s made 0x%llx on device %d", each.made_by, each.handle, each.device);
    text += line;
    if (each.bytes != 0) text += " (" + detail::decimal(static_cast<long long>(each.bytes)) + " bytes)";
    text += each.freed_with_context ? ", which was left to the end of its context\n" : ", which still exists\n";
  }
  return text;
}

/// Resets a device, as cudaDeviceReset in another library would. Raises std::errc::invalid_argument if there is no
/// such device.
inline void reset_device(int device) { detail::simulated_cuda::controls_for(device).reset_device(device); }

/// While it is set, every call gives CUDA_ERROR_DEINITIALIZED, as it does for a static object's destructor.
inline void set_shut_down(bool shut_down) { detail::simulated_cuda::require_controls().set_shut_down(shut_down); }

/// Adds a device that nothing has used, and gives its ordinal. There are two at first. Raises
/// std::errc::result_out_of_range once there are 512.
inline int add_device() {
  const int added = detail::simulated_cuda::require_controls().add_device();
  if (added < 0) detail::raise(std::errc::result_out_of_range, "the simulated CUDA driver has at most 512 devices");
  return added;
}

/// How many retains of the device's primary context have not been released. A module's device guards keep one.
[[nodiscard]] inline int retains(int device) { return detail::simulated_cuda::controls_for(device).retains(device); }

/// How many contexts are on this thread's stack.
[[nodiscard]] inline int stack_depth() { return detail::simulated_cuda::require_controls().stack_depth(); }

/// How many times `function` has been called, on all threads, failures included.
[[nodiscard]] inline long calls(const char* function) {
  return detail::simulated_cuda::controls_for(function).calls(function);
}

/// How many calls all functions together have had.
[[nodiscard]] inline long calls() { return detail::simulated_cuda::require_controls().calls(nullptr); }

}  // namespace holdfast::inline v0_3::simulated_cuda
