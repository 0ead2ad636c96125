// Questions to the CUDA driver. The first call of any kind opens its library and calls cuInit, which can take a while.
//
//   if (holdfast::status why; !holdfast::cuda::available(why)) std::puts(why.message().c_str());
//
// Ask nothing in a process that will fork workers: the children of an initialised driver cannot use it.
#pragma once

#include <concepts>
#include <holdfast/cuda/handles.hpp>
#include <holdfast/detail/cuda/driver.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <string_view>
#include <type_traits>

namespace holdfast::inline v0_3::cuda {

/// Whether `result`, a CUresult, is success. If not, `outcome` has it as holdfast's own calls give theirs: with `call`,
/// the code's name and the usual remedy. It does not initialise the driver.
template <class Result>
  requires std::is_enum_v<Result> || std::same_as<Result, int>
bool check(status& outcome, Result result, std::string_view call) {
  detail::start_afresh(outcome);
  if (static_cast<int>(result) == detail::cu::success) [[likely]]
    return true;
  detail::cu::report_callers_failure(outcome, std::string{call}, static_cast<int>(result));
  return false;
}

/// Raises unless `result`, which a call of yours named `call` gave, is CUDA_SUCCESS. Once the driver has shut down it
/// raises nothing.
template <class Result>
  requires std::is_enum_v<Result> || std::same_as<Result, int>
void check(Result result, std::string_view call) {
  detail::cu::or_raise([&](status& outcome) { return check(outcome, result, call); });
}

/// How many devices the driver sees, or 0 and the reason in `outcome`.
[[nodiscard]] inline int device_count(status& outcome) {
  const detail::cu::driver* const driver = detail::cu::usable_driver(outcome);
  int count = 0;
  if (driver == nullptr) return 0;
  return driver->api.succeeded(outcome, "cuDeviceGetCount", driver->api.device_count(&count)) ? count : 0;
}

/// How many devices the driver sees. Raises if there is no driver, or it has no device to start on.
[[nodiscard]] inline int device_count() {
  return detail::cu::or_raise([](status& outcome) { return device_count(outcome); });
}

/// Whether there is a driver with a device. If not, `outcome` says why.
[[nodiscard]] inline bool available(status& outcome) {
  if (device_count(outcome) > 0) return true;
  if (outcome.ok()) detail::cu::refuse(outcome, detail::cu::no_device, "the driver started, but sees no GPU");
  return false;
}

/// Whether there is a driver with a device. Never raises.
[[nodiscard]] inline bool available() noexcept {
  status ignored;
  return available(ignored);
}

/// Gives this thread's current context. It gives null if there is none, and on a failure, which goes to `outcome`.
[[nodiscard]] inline CUcontext current_context(status& outcome) {
  const detail::cu::driver* const driver = detail::cu::usable_driver(outcome);
  CUcontext current = nullptr;
  if (driver == nullptr) return nullptr;
  return driver->api.succeeded(outcome, "cuCtxGetCurrent", driver->api.get_current(&current)) ? current : nullptr;
}

/// This thread's current context, or null if it has none. Raises if the driver fails.
[[nodiscard]] inline CUcontext current_context() {
  return detail::cu::or_raise([](status& outcome) { return current_context(outcome); });
}

}  // namespace holdfast::inline v0_3::cuda
