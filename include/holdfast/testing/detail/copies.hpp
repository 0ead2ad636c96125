// Copies and fills. The bytes move outside the lock, so that a caller's missing lock shows as a torn copy, and under
// ThreadSanitizer. A call that takes no stream uses the default one.
#pragma once

#include <cstdint>
#include <cstring>
#include <holdfast/testing/detail/memory.hpp>
#include <holdfast/testing/detail/resources.hpp>

namespace holdfast::inline v0_3::detail::simulated_cuda {

// One end of a copy. `context` is set if the call names the context that the memory must belong to.
struct location {
  memory_type type;
  std::uintptr_t address;
  CUcontext context = nullptr;
};

inline location host(const void* address) { return {on_host, key_of(address)}; }

// Documented: with unified addressing, pinned memory has the same address on every device.
inline int check_device_address(std::uintptr_t address, std::size_t size) {
  const resource found = look_up(address);
  const bool is_pinned = is_memory(found.what) && found.what != kind::memory;
  return is_pinned && covers(found, address, size) ? success : check_use(kind::memory, address, size);
}

// The size of host memory is known only if the driver allocated it.
inline int check_location(const location& place, std::size_t size) {
  if (place.type == in_array) return not_supported;
  if (place.type < on_host || place.type > unified || place.address == 0) return invalid_value;
  const resource found = look_up(place.address);
  if (place.context != nullptr) {
    if (found.what != kind::memory || !covers(found, place.address, size)) return invalid_value;
    return found.is_pooled || found.owner == place.context ? success : invalid_value;
  }
  if (place.type == on_device) return check_device_address(place.address, size);
  // Documented: a unified address may be of any context, and the driver finds out which.
  return (found.id == 0 ? !was_freed(place.address) : covers(found, place.address, size)) ? success : invalid_value;
}

inline int copy(const location& to, const location& from, std::size_t size, CUstream stream = nullptr) {
  if (const int result = begin_work(stream); result != success || size == 0) return result;
  if (const int result = check_location(to, size)) return result;
  if (const int result = check_location(from, size)) return result;
  std::memmove(bytes_at(to.address), bytes_at(from.address), size);
  return success;
}

inline int copy_between(const location& to, const location& from, std::size_t size, CUstream stream = nullptr) {
  return is_live_context(to.context) && is_live_context(from.context) ? copy(to, from, size, stream) : invalid_context;
}

// CUDA_MEMCPY2D has this twice, for the source and then for the destination, and then the width and the height.
struct rectangle_origin {
  std::size_t x;
  std::size_t y;
  memory_type type;
  const void* host_address;
  CUdeviceptr device_address;
  const void* array;
  std::size_t pitch;

  [[nodiscard]] location row(std::size_t index) const {
    const std::uintptr_t base = type == on_host ? key_of(host_address) : device_address;
    return {type, base != 0 ? base + (y + index) * pitch + x : 0};
  }
};

struct rectangle_copy {
  rectangle_origin from;
  rectangle_origin to;
  std::size_t width;
  std::size_t height;
};

// Documented: a row must fit in its pitch.
inline int check_rectangle(const rectangle_origin& origin, std::size_t width, std::size_t height) {
  if (origin.type == in_array) return not_supported;
  if (origin.x > device_memory || origin.y > device_memory || width > device_memory || height > device_memory) {
    return invalid_value;
  }
  const std::size_t last_row = origin.y + height - 1;
  if (last_row > 0 && (origin.pitch < origin.x + width || origin.pitch > device_memory / last_row))
    return invalid_value;
  return check_location(origin.row(0), (height - 1) * origin.pitch + width);
}

inline int copy_rectangle(const void* description, CUstream stream = nullptr) {
  if (const int result = begin_work(stream)) return result;
  if (description == nullptr) return invalid_value;
  rectangle_copy job{};
  std::memcpy(&job, description, sizeof job);
  if (job.width == 0 || job.height == 0) return success;
  if (const int result = check_rectangle(job.to, job.width, job.height)) return result;
  if (const int result = check_rectangle(job.from, job.width, job.height)) return result;
  for (std::size_t row = 0; row < job.height; ++row) {
    std::memmove(bytes_at(job.to.row(row).address), bytes_at(job.from.row(row).address), job.width);
  }
  return success;
}

// Documented: the address must be aligned for the value.
template <class Value>
int fill(CUdeviceptr to, Value value, std::size_t count, CUstream stream = nullptr) {
  if (const int result = begin_work(stream); result != success || count == 0) return result;
  if (to % sizeof value != 0 || count > device_memory / sizeof value) return invalid_value;
  const std::size_t size = count * sizeof value;
  if (const int result = check_device_address(to, size)) return result;
  std::memcpy(bytes_at(to), &value, sizeof value);
  // Doubling the filled part is as fast without optimisation as with it.
  for (std::size_t done = sizeof value; done < size; done *= 2) {
    std::memcpy(bytes_at(to + done), bytes_at(to), done < size - done ? done : size - done);
  }
  return success;
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, std::size_t size) {
  return serve("cuMemcpyHtoD", [&] { return copy({on_device, to}, host(from), size); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t size,
                                                     CUstream stream) {
  return serve("cuMemcpyHtoDAsync", [&] { return copy({on_device, to}, host(from), size, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyDtoH_v2(void* to, CUdeviceptr from, std::size_t size) {
  return serve("cuMemcpyDtoH", [&] { return copy(host(to), {on_device, from}, size); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return serve("cuMemcpyDtoHAsync", [&] { return copy(host(to), {on_device, from}, size, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, std::size_t size) {
  return serve("cuMemcpyDtoD", [&] { return copy({on_device, to}, {on_device, from}, size); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t size,
                                                     CUstream stream) {
  return serve("cuMemcpyDtoDAsync", [&] { return copy({on_device, to}, {on_device, from}, size, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t size) {
  return serve("cuMemcpy", [&] { return copy({unified, to}, {unified, from}, size); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return serve("cuMemcpyAsync", [&] { return copy({unified, to}, {unified, from}, size, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyPeer(CUdeviceptr to, CUcontext to_owner, CUdeviceptr from, CUcontext from_owner,
                                             std::size_t size) {
  return serve("cuMemcpyPeer",
               [&] { return copy_between({on_device, to, to_owner}, {on_device, from, from_owner}, size); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_owner, CUdeviceptr from,
                                                  CUcontext from_owner, std::size_t size, CUstream stream) {
  return serve("cuMemcpyPeerAsync",
               [&] { return copy_between({on_device, to, to_owner}, {on_device, from, from_owner}, size, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpy2D_v2(const void* description) {
  return serve("cuMemcpy2D", [&] { return copy_rectangle(description); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpy2DAsync_v2(const void* description, CUstream stream) {
  return serve("cuMemcpy2DAsync", [&] { return copy_rectangle(description, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemsetD8_v2(CUdeviceptr to, unsigned char value, std::size_t count) {
  return serve("cuMemsetD8", [&] { return fill(to, value, count); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count,
                                                CUstream stream) {
  return serve("cuMemsetD8Async", [&] { return fill(to, value, count, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemsetD16_v2(CUdeviceptr to, unsigned short value, std::size_t count) {
  return serve("cuMemsetD16", [&] { return fill(to, value, count); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemsetD16Async(CUdeviceptr to, unsigned short value, std::size_t count,
                                                 CUstream stream) {
  return serve("cuMemsetD16Async", [&] { return fill(to, value, count, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemsetD32_v2(CUdeviceptr to, unsigned value, std::size_t count) {
  return serve("cuMemsetD32", [&] { return fill(to, value, count); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return serve("cuMemsetD32Async", [&] { return fill(to, value, count, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpy2DUnaligned_v2(const void* description) {
  return serve("cuMemcpy2DUnaligned", [&] { return copy_rectangle(description); });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
