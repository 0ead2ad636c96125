// Which context a stream or an allocation belongs to: the cure for using one under the wrong context.
//
//   holdfast::cuda::context_guard guard{holdfast::cuda::context_of(stream)};
//   holdfast::cuda::expect_current(stream);            // raises, naming both contexts, if it is the wrong one
//
// These are for handles that arrive from other code. For your own, keep the cuda::context beside them.
#pragma once

#include <cstdint>
#include <cstdio>
#include <holdfast/cuda/context.hpp>
#include <holdfast/cuda/driver.hpp>
#include <holdfast/cuda/handles.hpp>
#include <holdfast/error.hpp>
#include <string>

namespace holdfast::inline v0_3::detail::cu {

inline std::string hexadecimal(unsigned long long value) {
  char text[24];
  std::snprintf(text, sizeof text, "0x%llx", value);
  return text;
}

// It pushes nothing, so before CUDA 13 it has the device only of the context that is current.
inline std::string describe_context(const driver_api& api, CUcontext handle, CUcontext current) {
  if (handle == nullptr) return "no context";
  std::string name = "context " + hexadecimal(reinterpret_cast<std::uintptr_t>(handle));
  if (handle != current && api.context_device == nullptr) return name;
  CUdevice device = -1;
  const result code = handle == current ? api.current_device(&device) : api.context_device(&device, handle);
  return name + (code == success ? " on device " + decimal(device) : std::string{" (destroyed or faulted)"});
}

}  // namespace holdfast::inline v0_3::detail::cu

namespace holdfast::inline v0_3::cuda {

/// The context that `stream` was made in, borrowed; or null, and the reason in `outcome`. The default streams belong to
/// the current context, and fail if there is none. A stream that was destroyed is undefined behaviour in the driver.
[[nodiscard]] inline context context_of(status& outcome, CUstream stream) {
  const detail::cu::driver* const driver = detail::cu::usable_driver(outcome);
  CUcontext owner = nullptr;
  if (driver == nullptr) return {};
  if (!driver->api.succeeded(outcome, "cuStreamGetCtx", driver->api.stream_context(stream, &owner))) return {};
  return context::borrow(owner);
}

/// Gives the stream's context, borrowed. Raises if the driver refuses.
[[nodiscard]] inline context context_of(CUstream stream) {
  return detail::cu::or_raise([&](status& outcome) { return context_of(outcome, stream); });
}

/// The context that allocated the memory at `pointer`, borrowed. Pool and virtual memory have none, and give their
/// device's `context::primary`. Memory that CUDA does not know gives null, and CUDA_ERROR_INVALID_VALUE.
[[nodiscard]] inline context context_of_pointer(status& outcome, CUdeviceptr pointer) {
  namespace cu = detail::cu;
  const cu::driver* const driver = cu::usable_driver(outcome);
  if (driver == nullptr) return {};
  CUcontext owner = nullptr;
  cu::result code = driver->api.pointer_attribute(static_cast<void*>(&owner), cu::pointer_context_attribute, pointer);
  if (code == cu::success && owner != nullptr) return context::borrow(owner);
  if (code == cu::success || code == cu::invalid_value) {
    int device = -1;
    code = driver->api.pointer_attribute(&device, cu::pointer_device_attribute, pointer);
    if (code == cu::success && device >= 0) return context::primary(outcome, device);
  }
  if (code == cu::success || code == cu::invalid_value) {
    cu::refuse(outcome, cu::invalid_value,
               "cuPointerGetAttribute does not know " + cu::hexadecimal(pointer) +
                   ": it is ordinary host memory, or was freed. Pass memory that CUDA allocated or registered");
  } else {
    driver->api.report(outcome, "cuPointerGetAttribute", code);
  }
  return {};
}

/// Gives the context that owns a pointer from the runtime API, which is never dereferenced. A failure goes to
/// `outcome`.
[[nodiscard]] inline context context_of_pointer(status& outcome, const void* pointer) {
  return context_of_pointer(outcome, CUdeviceptr{reinterpret_cast<std::uintptr_t>(pointer)});
}

/// Gives the context that allocated the memory at `pointer`, borrowed. Pool and virtual memory have none, and give
/// their device's `context::primary`. Raises for memory that CUDA does not know, or if the driver fails.
[[nodiscard]] inline context context_of_pointer(CUdeviceptr pointer) {
  return detail::cu::or_raise([&](status& outcome) { return context_of_pointer(outcome, pointer); });
}
/// Gives the context that owns a pointer from the runtime API, which is never dereferenced. It is borrowed, except that
/// pool and virtual memory give their device's `context::primary`. Raises for memory that CUDA does not know, or
/// if the driver fails.
[[nodiscard]] inline context context_of_pointer(const void* pointer) {
  return detail::cu::or_raise([&](status& outcome) { return context_of_pointer(outcome, pointer); });
}

/// Whether the context of `stream` is current. If not, `outcome` names both contexts, with the code
/// CUDA_ERROR_INVALID_HANDLE, or CUDA_ERROR_INVALID_CONTEXT if none is current. A pass costs two driver calls.
inline bool expect_current(status& outcome, CUstream stream) {
  namespace cu = detail::cu;
  CUcontext owner = context_of(outcome, stream).get();
  CUcontext current = outcome.ok() ? current_context(outcome) : nullptr;
  const cu::driver* const driver = outcome.ok() && current != owner ? cu::usable_driver(outcome) : nullptr;
  if (driver != nullptr) {
    const cu::driver_api& api = driver->api;
    cu::refuse(outcome, current != nullptr ? cu::invalid_handle : cu::invalid_context,
               "stream " + cu::hexadecimal(reinterpret_cast<std::uintptr_t>(stream)) + " belongs to " +
                   cu::describe_context(api, owner, current) + ", but " + cu::describe_context(api, current, current) +
                   " is current on this thread. Use it under cuda::context_guard guard{cuda::context_of(stream)}");
  }
  return outcome.ok();
}

/// Raises unless the stream belongs to the context that is current on this thread.
inline void expect_current(CUstream stream) {
  detail::cu::or_raise([&](status& outcome) { return expect_current(outcome, stream); });
}

}  // namespace holdfast::inline v0_3::cuda
