// Start-up, devices, contexts and the per-thread stack.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <holdfast/detail/platform/fork.hpp>
#include <holdfast/detail/simulated_cuda/instrumentation.hpp>
#include <holdfast/detail/simulated_cuda/resources.hpp>
#include <holdfast/detail/simulated_cuda/state.hpp>

namespace holdfast::detail::simulated_cuda {

inline bool is_device(CUdevice device) { return device >= 0 && device < state.devices; }

inline bool is_live_context(CUcontext context) {
  const auto offset = reinterpret_cast<std::uintptr_t>(context) - reinterpret_cast<std::uintptr_t>(state.contexts);
  return offset < sizeof state.contexts && offset % sizeof(CUctx_st) == 0 && context->alive;
}

inline int push(CUcontext context) {
  context_stack& stack = this_threads_stack();
  // Assumed: null and dead handles give 201, and the stack has a limit.
  if (!is_live_context(context)) return invalid_context;
  if (stack.depth == static_cast<int>(std::size(stack.entries))) return out_of_memory;
  stack.entries[stack.depth++] = context;
  return success;
}

// Documented: the end of a context frees everything in it.
inline void end_context(CUcontext context) {
  context->alive = false;
  free_resources_of(context);
}

// Documented: an unknown code gives 1, and null.
inline int write_error_name(int error, const char** name) {
  *name = [error]() -> const char* {
    switch (error) {
      case success: return "CUDA_SUCCESS";
      case invalid_value: return "CUDA_ERROR_INVALID_VALUE";
      case out_of_memory: return "CUDA_ERROR_OUT_OF_MEMORY";
      case not_initialized: return "CUDA_ERROR_NOT_INITIALIZED";
      case deinitialized: return "CUDA_ERROR_DEINITIALIZED";
      case invalid_device: return "CUDA_ERROR_INVALID_DEVICE";
      case invalid_context: return "CUDA_ERROR_INVALID_CONTEXT";
      case invalid_handle: return "CUDA_ERROR_INVALID_HANDLE";
      case context_is_destroyed: return "CUDA_ERROR_CONTEXT_IS_DESTROYED";
      case not_supported: return "CUDA_ERROR_NOT_SUPPORTED";
      case unknown: return "CUDA_ERROR_UNKNOWN";
      default: return nullptr;
    }
  }();
  return *name != nullptr ? success : invalid_value;
}

inline int initialise(unsigned flags) {
  if (flags != 0) return invalid_value;  // Documented.
  const std::lock_guard lock{big_lock()};
  if (!state.initialised.exchange(true)) {
    // Observed: statics built before cuInit are destroyed after the driver has shut down.
    std::atexit([] { state.shut_down = true; });
    os::call_in_forked_children([] { state.forked = true; });
  }
  return success;
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuInit(unsigned flags) {
  return serve("cuInit", [&] { return initialise(flags); }, needs::nothing);
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDriverGetVersion(int* version) {
  const auto write = [&] {
    *version = 11020;  // The first with cuMemAllocAsync.
    return success;
  };
  return serve("cuDriverGetVersion", write, needs::nothing);
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetErrorName(int error, const char** name) {
  return serve("cuGetErrorName", [&] { return write_error_name(error, name); }, needs::nothing);
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetErrorString(int error, const char** text) {
  return serve("cuGetErrorString", [&] { return write_error_name(error, text); }, needs::nothing);
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceGetCount(int* count) {
  return serve("cuDeviceGetCount", [&] {
    *count = state.devices;
    return success;
  });
}

// Documented: a bad ordinal gives 101. Assumed: a device's handle is its ordinal.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceGet(CUdevice* device, int ordinal) {
  return serve("cuDeviceGet", [&] {
    if (!is_device(ordinal)) return invalid_device;
    *device = ordinal;
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceGetName(char* name, int size, CUdevice device) {
  return serve("cuDeviceGetName", [&] {
    if (!is_device(device)) return invalid_device;
    if (size <= 0) return invalid_value;
    std::snprintf(name, static_cast<std::size_t>(size), "simulated device %d", device);
    return success;
  });
}

// Documented: it also pushes. Assumed: the handle of a destroyed context is reused at once.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate_v2(CUcontext* created, unsigned flags, CUdevice device) {
  return serve("cuCtxCreate_v2", [&]() -> int {
    if (!is_device(device)) return invalid_device;
    if (flags > 0xFF) return invalid_value;  // Documented: CU_CTX_FLAGS_MASK.
    const std::lock_guard lock{big_lock()};
    for (CUcontext context = state.contexts + most_devices; context != std::end(state.contexts); ++context) {
      if (context->alive) continue;
      context->device = device;
      context->alive = true;
      const int result = push(context);
      context->alive = result == success;
      if (result == success) *created = context;
      return result;
    }
    return out_of_memory;
  });
}

// Documented: it pops the context if that is current here. Assumed: a primary context is refused.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxDestroy_v2(CUcontext context) {
  return serve("cuCtxDestroy_v2", [&] {
    const std::lock_guard lock{big_lock()};
    if (!is_live_context(context) || context < state.contexts + most_devices) return invalid_context;
    if (this_threads_stack().top() == context) --this_threads_stack().depth;
    end_context(context);
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPushCurrent_v2(CUcontext context) {
  return serve("cuCtxPushCurrent_v2", [&] { return push(context); });
}

// Assumed: an empty stack gives 201, and `popped` may be null.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPopCurrent_v2(CUcontext* popped) {
  return serve("cuCtxPopCurrent_v2", [&] {
    context_stack& stack = this_threads_stack();
    if (stack.depth == 0) return invalid_context;
    if (popped != nullptr) *popped = stack.top();
    --stack.depth;
    return success;
  });
}

// Documented: it replaces the top; null pops one entry, if there is one.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxSetCurrent(CUcontext context) {
  return serve("cuCtxSetCurrent", [&]() -> int {
    if (context != nullptr && !is_live_context(context)) return invalid_context;
    if (this_threads_stack().depth > 0) --this_threads_stack().depth;
    return context != nullptr ? push(context) : success;
  });
}

// Documented: null and success if none is current.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetCurrent(CUcontext* current) {
  return serve("cuCtxGetCurrent", [&] {
    *current = this_threads_stack().top();
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetDevice(CUdevice* device) {
  return serve("cuCtxGetDevice", [&] {
    const int result = check_current();
    if (result == success) *device = this_threads_stack().top()->device;
    return result;
  });
}

// Documented: it is counted, and does not push. Assumed: a device's handle never changes.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxRetain(CUcontext* retained, CUdevice device) {
  return serve("cuDevicePrimaryCtxRetain", [&] {
    if (!is_device(device)) return invalid_device;
    const std::lock_guard lock{big_lock()};
    CUctx_st& primary = state.contexts[device];
    if (primary.retains++ == 0) {
      primary.device = device;
      primary.alive = true;
    }
    *retained = &primary;
    return success;
  });
}

// Documented: the last release resets the context, none pops it, and one too many gives 201.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return serve("cuDevicePrimaryCtxRelease_v2", [&] {
    if (!is_device(device)) return invalid_device;
    const std::lock_guard lock{big_lock()};
    CUctx_st& primary = state.contexts[device];
    if (primary.retains == 0) return invalid_context;
    if (--primary.retains == 0) end_context(&primary);
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return serve("cuDevicePrimaryCtxGetState", [&] {
    if (!is_device(device)) return invalid_device;
    *flags = 0;
    *active = state.contexts[device].alive ? 1 : 0;
    return success;
  });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::detail::simulated_cuda
