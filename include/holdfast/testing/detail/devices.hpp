// Start-up, error names and devices.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <holdfast/detail/platform/fork.hpp>
#include <holdfast/testing/detail/error_names.hpp>
#include <holdfast/testing/detail/instrumentation.hpp>
#include <holdfast/testing/detail/leaks.hpp>
#include <holdfast/testing/detail/state.hpp>

namespace holdfast::inline v0_3::detail::simulated_cuda {

// Documented: an unknown code gives 1, and null.
inline int write_error_name(int error, const char** name) {
  if (name == nullptr) return invalid_value;
  *name = name_of_error(error);
  return *name != nullptr ? success : invalid_value;
}

inline int initialise(unsigned flags) {
  if (flags != 0) return invalid_value;  // Documented.
  const std::lock_guard lock{big_lock()};
  if (!state.initialised.exchange(true)) {
    // Observed: statics built before cuInit are destroyed after the driver has shut down.
    std::atexit([] {
      state.shut_down = true;
      print_leaks_if_asked();
    });
    os::call_in_forked_children([] { state.forked = true; });
  }
  return success;
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuInit(unsigned flags) {
  return serve("cuInit", [&] { return initialise(flags); }, needs::nothing);
}

// 12.0 is the first version with cuCtxGetId.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDriverGetVersion(int* version) {
  return serve("cuDriverGetVersion", [&] { return write(version, 12000); }, needs::nothing);
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetErrorName(int error, const char** name) {
  return serve("cuGetErrorName", [&] { return write_error_name(error, name); }, needs::nothing);
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetErrorString(int error, const char** text) {
  return serve("cuGetErrorString", [&] { return write_error_name(error, text); }, needs::nothing);
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceGetCount(int* count) {
  return serve("cuDeviceGetCount", [&] { return write(count, state.devices.load()); });
}

// Documented: a bad ordinal gives 101. Assumed: a device's handle is its ordinal.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceGet(CUdevice* device, int ordinal) {
  return serve("cuDeviceGet", [&] { return is_device(ordinal) ? write(device, ordinal) : invalid_device; });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceGetName(char* name, int size, CUdevice device) {
  return serve("cuDeviceGetName", [&] {
    if (!is_device(device)) return invalid_device;
    if (name == nullptr || size <= 0) return invalid_value;
    std::snprintf(name, static_cast<std::size_t>(size), "simulated device %d", device);
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceTotalMem_v2(std::size_t* size, CUdevice device) {
  return serve("cuDeviceTotalMem", [&] { return is_device(device) ? write(size, device_memory) : invalid_device; });
}

// It answers what programs commonly ask when they choose a device, and gives 801 for the rest.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDeviceGetAttribute(int* value, int attribute, CUdevice device) {
  return serve("cuDeviceGetAttribute", [&] {
    if (!is_device(device)) return invalid_device;
    switch (attribute) {
      case 1: return write(value, 1024);  // Threads in a block.
      case 10: return write(value, 32);   // Threads in a warp.
      case 14: return write(value, 512);  // The alignment of a texture.
      case 16:                            // Multiprocessors.
      case 41:                            // Unified addressing.
      case 83:                            // Managed memory.
      case 115: return write(value, 1);   // Memory pools.
      case 75: return write(value, 7);    // The major compute capability.
      case 76: return write(value, 5);    // The minor one.
      case 20: return write(value, 0);    // The compute mode, which is the default one.
      default: return not_supported;
    }
  });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
