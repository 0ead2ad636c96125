// Allocating and freeing memory, and questions about it.
#pragma once

#include <holdfast/testing/detail/callbacks.hpp>
#include <holdfast/testing/detail/resources.hpp>

namespace holdfast::inline v0_3::detail::simulated_cuda {

// The values of CUmemorytype.
enum memory_type : unsigned { on_host = 1, on_device = 2, in_array = 3, unified = 4 };

// Documented: for the calls of pools, only a default stream needs a current context.
inline int find_context(CUstream stream, CUcontext& context) {
  wait_for_callbacks(stream);
  context = is_default(stream) ? this_threads_stack().top() : look_up(kind::stream, key_of(stream)).owner;
  if (is_default(stream)) return check_current();
  return context != nullptr ? success : invalid_handle;
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemAlloc_v2(CUdeviceptr* memory, std::size_t size) {
  return serve("cuMemAlloc",
               [&] { return make(memory, {.what = kind::memory, .made_by = "cuMemAlloc", .size = size}); });
}

// Documented: an element has 4, 8 or 16 bytes. Assumed: rows are padded to a multiple of 512.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemAllocPitch_v2(CUdeviceptr* memory, std::size_t* pitch, std::size_t width,
                                                   std::size_t height, unsigned element) {
  return serve("cuMemAllocPitch", [&]() -> int {
    if (pitch == nullptr || height == 0 || (element != 4 && element != 8 && element != 16)) return invalid_value;
    const std::size_t padded = (width + 511) / 512 * 512;
    if (width > device_memory || padded > device_memory / height) return out_of_memory;
    const int result = make(memory, {.what = kind::memory, .made_by = "cuMemAllocPitch", .size = padded * height});
    return result != success ? result : write(pitch, padded);
  });
}

// Documented: the flag is CU_MEM_ATTACH_GLOBAL or CU_MEM_ATTACH_HOST.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemAllocManaged(CUdeviceptr* memory, std::size_t size, unsigned flags) {
  return serve("cuMemAllocManaged", [&]() -> int {
    if (flags != 1 && flags != 2) return invalid_value;
    return make(memory, {.what = kind::memory, .made_by = "cuMemAllocManaged", .size = size});
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemAllocAsync(CUdeviceptr* memory, std::size_t size, CUstream stream) {
  return serve("cuMemAllocAsync", [&] {
    CUcontext context = nullptr;
    if (const int result = find_context(stream, context)) return result;
    return make(memory, {.what = kind::memory, .made_by = "cuMemAllocAsync", .size = size, .is_pooled = true}, context);
  });
}

// Assumed: freeing null does nothing, as the runtime API documents for cudaFree.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemFree_v2(CUdeviceptr memory) {
  return serve("cuMemFree", [&] { return memory == 0 ? success : destroy(kind::memory, memory); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemFreeAsync(CUdeviceptr memory, CUstream stream) {
  return serve("cuMemFreeAsync", [&] {
    CUcontext context = nullptr;
    const int result = find_context(stream, context);
    return result != success || memory == 0 ? result : destroy(kind::memory, memory, !look_up(memory).is_pooled);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemAllocHost_v2(void** memory, std::size_t size) {
  return serve("cuMemAllocHost",
               [&] { return make(memory, {.what = kind::host_memory, .made_by = "cuMemAllocHost", .size = size}); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemHostAlloc(void** memory, std::size_t size, unsigned flags) {
  return serve("cuMemHostAlloc", [&]() -> int {
    if (flags > 7) return invalid_value;
    return make(memory, {.what = kind::host_memory, .made_by = "cuMemHostAlloc", .size = size});
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemFreeHost(void* memory) {
  return serve("cuMemFreeHost",
               [&] { return memory == nullptr ? success : destroy(kind::host_memory, key_of(memory)); });
}

// Documented: there are four flags, and a range that overlaps a registered one gives 712.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemHostRegister_v2(void* memory, std::size_t size, unsigned flags) {
  return serve("cuMemHostRegister", [&]() -> int {
    if (memory == nullptr || flags > 15) return invalid_value;
    return make(
        &memory,
        {.what = kind::registered_memory, .made_by = "cuMemHostRegister", .size = size, .start = key_of(memory)});
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemHostUnregister(void* memory) {
  return serve("cuMemHostUnregister", [&]() -> int {
    if (const int result = check_current()) return result;
    return look_up(kind::registered_memory, key_of(memory)).id != 0 ? destroy(kind::registered_memory, key_of(memory))
                                                                    : not_registered;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* memory, unsigned flags) {
  return serve("cuMemHostGetDevicePointer", [&]() -> int {
    if (const int result = check_current()) return result;
    const kind found = look_up(key_of(memory)).what;
    return flags == 0 && is_memory(found) && found != kind::memory ? write(address, key_of(memory)) : invalid_value;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemGetInfo_v2(std::size_t* available, std::size_t* total) {
  return serve("cuMemGetInfo", [&]() -> int {
    if (const int result = check_current()) return result;
    if (const int result = write(total, device_memory)) return result;
    const std::lock_guard lock{big_lock()};
    return write(available, device_memory - tables().bytes_in_use[this_threads_stack().top()->device]);
  });
}

// Documented: either output may be null. Assumed: unknown memory gives 500, which is among the documented codes.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemGetAddressRange_v2(CUdeviceptr* start, std::size_t* size, CUdeviceptr address) {
  return serve("cuMemGetAddressRange", [&]() -> int {
    if (const int result = check_current()) return result;
    const resource found = look_up(kind::memory, address);
    if (found.id == 0) return not_found;
    if (start != nullptr) *start = found.start;
    if (size != nullptr) *size = found.size;
    return success;
  });
}

// Documented: attribute 1 is the context, 2 the type of memory, 7 an id that is never used again and 9 the device, and
// unknown memory gives 1. Assumed: for pool memory, attribute 1 gives either null or 1; both are reported, so tests
// choose.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuPointerGetAttribute(void* value, int attribute, CUdeviceptr address) {
  return serve("cuPointerGetAttribute", [&]() -> int {
    const resource found = look_up(address);
    if (!is_memory(found.what)) return invalid_value;
    if (attribute == 2) return write(static_cast<unsigned*>(value), found.what == kind::memory ? on_device : on_host);
    if (attribute == 7) return write(static_cast<unsigned long long*>(value), found.id);
    if (attribute == 9) return write(static_cast<int*>(value), found.device);
    if (attribute != 1) return not_supported;
    const int result = found.owner != nullptr ? success : state.pool_context_result.load();
    return result != success ? result : write(static_cast<CUcontext*>(value), found.owner);
  });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
