// Streams, events and memory. Device memory is host memory, and all work is done by the time its call returns.
//
// Assumed: a stream or memory that is used under another context than its own gives 400. A real driver is reported to
// do that for kernel launches and events, and lets many copies through.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <holdfast/detail/simulated_cuda/instrumentation.hpp>
#include <holdfast/detail/simulated_cuda/state.hpp>
#include <map>
#include <thread>

using CUevent = struct CUevent_st*;

namespace holdfast::detail::simulated_cuda {

enum class kind { stream, event, memory };

// A handle is the address of the resource's bytes.
struct resource {
  kind what;
  CUcontext owner;  // Documented: pool memory has none, and outlives the context that asked for it.
  CUdevice device;
  std::size_t size;
};

HOLDFAST_DETAIL_MODULE_LOCAL inline std::map<std::uintptr_t, resource>& resources() {
  static auto* const all = new std::map<std::uintptr_t, resource>;
  return *all;
}

inline std::uintptr_t key_of(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }
inline void* bytes_at(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// Documented: handles 0, 1 and 2 are the default streams of the current context.
inline bool is_default(CUstream stream) { return key_of(stream) <= 2; }

// Finds the resource of that kind that covers `size` bytes from `address`. Its own size is 0 if there is none.
inline resource look_up(kind what, std::uintptr_t address, std::size_t size = 1) {
  const std::lock_guard lock{big_lock()};
  auto found = resources().upper_bound(address);
  if (found == resources().begin()) return {};
  const auto& [start, candidate] = *--found;
  const bool covers = address - start < candidate.size && size <= candidate.size - (address - start);
  return candidate.what == what && covers ? candidate : resource{};
}

inline int check_use(kind what, std::uintptr_t address, std::size_t size = 1) {
  if (const int result = check_current()) return result;
  const resource found = look_up(what, address, size);
  if (found.size == 0) return what == kind::memory ? invalid_value : invalid_handle;
  return found.owner == nullptr || found.owner == this_threads_stack().top() ? success : invalid_handle;
}

inline int check_stream(CUstream stream) {
  return is_default(stream) ? check_current() : check_use(kind::stream, key_of(stream));
}

// Documented: a resource belongs to the context that is current when it is made.
template <class Handle>
int make(Handle* handle, kind what, std::size_t size, bool is_pooled = false) {
  if (const int result = check_current()) return result;
  if (size == 0) return invalid_value;
  void* const bytes = size <= std::size_t{1} << 30U ? std::calloc(size, 1) : nullptr;
  if (bytes == nullptr) return out_of_memory;
  CUcontext current = this_threads_stack().top();
  const std::lock_guard lock{big_lock()};
  resources()[key_of(bytes)] = {what, is_pooled ? nullptr : current, current->device, size};
  *handle = reinterpret_cast<Handle>(bytes);
  return success;
}

inline int unmake(kind what, std::uintptr_t address) {
  if (const int result = check_use(what, address)) return result;
  const std::lock_guard lock{big_lock()};
  if (resources().erase(address) == 0) return invalid_value;
  std::free(bytes_at(address));
  return success;
}

// Outside the lock, so that a caller's missing lock shows as a torn copy, and under ThreadSanitizer.
inline int copy_if_allowed(int result, void* destination, const void* source, std::size_t size) {
  if (result == success) std::memmove(destination, source, size);
  return result;
}

// The caller must hold big_lock().
inline void free_resources_of(CUcontext context) {
  std::erase_if(resources(), [context](const auto& entry) {
    if (entry.second.owner == context) std::free(bytes_at(entry.first));
    return entry.second.owner == context;
  });
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return serve("cuStreamCreate", [&] { return make(stream, kind::stream, 1); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamDestroy_v2(CUstream stream) {
  return serve("cuStreamDestroy_v2", [&] { return unmake(kind::stream, key_of(stream)); });
}

// Documented: it needs a current context only for a default stream. Assumed: 400 for a bad handle, which is undefined.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return serve("cuStreamGetCtx", [&] {
    CUcontext owner = is_default(stream) ? this_threads_stack().top() : look_up(kind::stream, key_of(stream)).owner;
    if (owner == nullptr) return is_default(stream) ? invalid_context : invalid_handle;
    *context = owner;
    return success;
  });
}

// Assumed: a device takes a while, and the caller sleeps.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamSynchronize(CUstream stream) {
  return serve("cuStreamSynchronize", [&] {
    std::this_thread::sleep_for(std::chrono::microseconds{200});
    return check_stream(stream);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return serve("cuEventCreate", [&] { return make(event, kind::event, 1); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventDestroy_v2(CUevent event) {
  return serve("cuEventDestroy_v2", [&] { return unmake(kind::event, key_of(event)); });
}

// Documented: the event and the stream must be of one context.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventRecord(CUevent event, CUstream stream) {
  return serve("cuEventRecord", [&] {
    const int result = check_stream(stream);
    return result != success ? result : check_use(kind::event, key_of(event));
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemAlloc_v2(CUdeviceptr* memory, std::size_t size) {
  return serve("cuMemAlloc_v2", [&] { return make(memory, kind::memory, size); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemAllocAsync(CUdeviceptr* memory, std::size_t size, CUstream stream) {
  return serve("cuMemAllocAsync", [&] {
    const int result = check_stream(stream);
    return result != success ? result : make(memory, kind::memory, size, true);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemFree_v2(CUdeviceptr memory) {
  return serve("cuMemFree_v2", [&] { return unmake(kind::memory, memory); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyHtoD_v2(CUdeviceptr destination, const void* source, std::size_t size) {
  return serve("cuMemcpyHtoD_v2", [&] {
    return copy_if_allowed(check_use(kind::memory, destination, size), bytes_at(destination), source, size);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyDtoH_v2(void* destination, CUdeviceptr source, std::size_t size) {
  return serve("cuMemcpyDtoH_v2", [&] {
    return copy_if_allowed(check_use(kind::memory, source, size), destination, bytes_at(source), size);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyDtoD_v2(CUdeviceptr destination, CUdeviceptr source, std::size_t size) {
  return serve("cuMemcpyDtoD_v2", [&] {
    if (const int result = check_use(kind::memory, destination, size)) return result;
    return copy_if_allowed(check_use(kind::memory, source, size), bytes_at(destination), bytes_at(source), size);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemcpyDtoHAsync_v2(void* destination, CUdeviceptr source, std::size_t size,
                                                     CUstream stream) {
  return serve("cuMemcpyDtoHAsync_v2", [&] {
    if (const int result = check_stream(stream)) return result;
    return copy_if_allowed(check_use(kind::memory, source, size), destination, bytes_at(source), size);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuMemsetD8Async(CUdeviceptr destination, unsigned char value, std::size_t size,
                                                CUstream stream) {
  return serve("cuMemsetD8Async", [&]() -> int {
    if (const int result = check_stream(stream)) return result;
    if (const int result = check_use(kind::memory, destination, size)) return result;
    std::memset(bytes_at(destination), value, size);
    return success;
  });
}

// Documented: attribute 1 is the context and 9 the device, and unknown memory gives 1. Assumed: for pool memory,
// attribute 1 gives either null or 1; both are reported, so tests choose.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuPointerGetAttribute(void* value, int attribute, CUdeviceptr address) {
  return serve("cuPointerGetAttribute", [&]() -> int {
    const resource found = look_up(kind::memory, address);
    if (found.size == 0 || (attribute != 1 && attribute != 9)) return invalid_value;
    if (attribute == 9) {
      *static_cast<int*>(value) = found.device;
      return success;
    }
    const int result = found.owner != nullptr ? success : state.pool_context_result.load();
    if (result == success) *static_cast<CUcontext*>(value) = found.owner;
    return result;
  });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::detail::simulated_cuda
