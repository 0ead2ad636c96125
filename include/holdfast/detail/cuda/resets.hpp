// Noticing that other code has reset a device.
//
// A reset frees everything in the primary context and leaves it inactive. Its handle and its retain count stay, and the
// next retain, by anybody, makes it active again. So the handle of a resource from before the reset may by then name a
// new resource, and must not be destroyed. From CUDA 12 the revived context has a new id, which shows every reset. For
// older drivers, each module counts the times that it found the context inactive when it came to retain it.
//
// Either gives a number for the context's life, and has_been_reset compares two. A question that fails gives no number,
// and then nothing is destroyed: a leak is reported, while a stale handle would destroy another's resource.
#pragma once

#include <cstdint>
#include <holdfast/detail/cuda/driver.hpp>
#include <mutex>
#include <type_traits>

namespace holdfast::inline v0_3::detail::cu {

// Gives success if the device's primary context is active, and context_is_destroyed if it is not.
inline result state_of(const driver_api& api, CUdevice device) noexcept {
  unsigned flags = 0;
  int active = 0;
  const result code = api.primary_state(device, &flags, &active);
  return code == success && active == 0 ? context_is_destroyed : code;
}

inline primary_history* history_of(driver& source, CUdevice device) noexcept {
  return device >= 0 && device < most_devices ? &source.histories[device] : nullptr;
}

// Gives -1 unless `handle` is a primary context that this module has retained.
inline CUdevice device_of_primary(const driver& source, CUcontext handle) noexcept {
  for (CUdevice device = 0; device < most_devices; ++device) {
    if (source.histories[device].handle.load() == handle) return device;
  }
  return -1;
}

inline std::uint32_t revivals_of(driver& source, CUdevice device) noexcept {
  primary_history* const history = history_of(source, device);
  if (history == nullptr) return 0;
  const std::lock_guard lock{history->retaining};
  return history->revivals;
}

// Every retain goes through this, because it may be the one that hides a reset.
inline bool retain_primary(status& outcome, driver& source, CUdevice device, CUcontext& handle) {
  const driver_api& api = source.api;
  primary_history* const history = api.context_id == nullptr ? history_of(source, device) : nullptr;
  result code = success;
  if (history == nullptr) {
    code = api.retain_primary(&handle, device);
  } else {
    // The lock makes the question, the retain and the count one step. A revival that was counted late would make a
    // resource that another thread has made since look older than the reset, and it would never be destroyed.
    const std::lock_guard lock{history->retaining};
    const result state = state_of(api, device);
    const bool revives = state == context_is_destroyed;
    if (!revives && !api.succeeded(outcome, "cuDevicePrimaryCtxGetState", state)) return false;
    code = api.retain_primary(&handle, device);
    if (code == success) {
      history->revivals += revives ? 1 : 0;
      history->handle.store(handle);
    }
  }
  return api.succeeded(outcome, "cuDevicePrimaryCtxRetain", code);
}

// Tells one life of a context from the next, or one allocation from the next at its address.
struct life {
  unsigned long long number = 0;  // It counts only if `code` is success.
  result code = success;          // context_is_destroyed if it has ended, and any other if a question has failed.
};

// `device` is -1 for a borrowed context, which may be a primary one all the same.
inline life life_of_context(driver& source, CUcontext handle, CUdevice device, bool is_current) noexcept {
  const driver_api& api = source.api;
  life now;
  if (api.context_id != nullptr) {
    // cuCtxGetId is reported to be unsafe on the handle of a context that was reset. For the current context,
    // CUDA_ERROR_CONTEXT_IS_DESTROYED is documented.
    if (!is_current && device >= 0) now.code = state_of(api, device);
    if (now.code == success) now.code = api.context_id(is_current ? nullptr : handle, &now.number);
  } else if (const CUdevice primary = device >= 0 ? device : device_of_primary(source, handle); primary >= 0) {
    // The state comes first, so that a revival between the two questions shows in the count. If this module first
    // retains a borrowed context later, its count starts from zero.
    now.code = state_of(api, primary);
    now.number = revivals_of(source, primary);
  } else if (is_current) {
    CUdevice ignored = -1;
    now.code = api.current_device(&ignored);
  }
  return now;
}

inline life life_of_buffer(const driver_api& api, CUdeviceptr address) noexcept {
  life now;
  now.code = api.pointer_attribute(&now.number, pointer_buffer_attribute, address);
  if (now.code == invalid_value) now.code = context_is_destroyed;
  return now;
}

// What an owned handle remembers of its adoption.
struct context_generation {
  driver* source = nullptr;  // Null for a context that holdfast created, which no reset touches.
  life of_context;
  CUdevice device = -1;    // Known only for a primary context that `source` has retained.
  CUdeviceptr pooled = 0;  // The handle, if it is memory that belongs to no context, and so survives a reset.
  life of_buffer;
};

// Zero for a handle that cannot be memory. Streams and their like point to classes that are only declared.
template <class Handle>
CUdeviceptr address_in([[maybe_unused]] const Handle& handle) noexcept {
  using pointee = std::remove_pointer_t<Handle>;
  if constexpr (std::is_unsigned_v<Handle> && sizeof(Handle) == sizeof(CUdeviceptr)) {
    return handle;
  } else if constexpr (std::is_pointer_v<Handle> && (std::is_void_v<pointee> || requires { sizeof(pointee); })) {
    return reinterpret_cast<std::uintptr_t>(handle);
  } else {
    return 0;
  }
}

inline context_generation generation_now(driver& source, CUcontext handle, CUdevice device,
                                         CUdeviceptr address) noexcept {
  const driver_api& api = source.api;
  context_generation now{&source, life_of_context(source, handle, device, false), device, 0, {}};
  CUcontext owner = nullptr;
  if (address == 0 ||
      (api.pointer_attribute(static_cast<void*>(&owner), pointer_context_attribute, address) == success &&
       owner != nullptr))
    return now;
  now.of_buffer = life_of_buffer(api, address);
  if (now.of_buffer.code != context_is_destroyed) now.pooled = address;
  return now;
}

// Whether what had the life `then` is gone. If there is no telling, it gives false and a failure.
inline bool has_ended(status& outcome, const driver_api& api, const life& then, const life& now) {
  if (then.code == context_is_destroyed || now.code == context_is_destroyed) return true;
  if (now.code == success && then.code == success) return now.number != then.number;
  api.report(outcome, "it was not destroyed, since a reset of the device may have freed it: asking the driver",
             now.code != success ? now.code : then.code);
  return false;
}

// Memory can be freed only in a context that works. The owner's retain keeps it working after this one's release.
inline bool revive(status& outcome, driver& source, const context_generation& adopted) {
  const driver_api& api = source.api;
  CUdevice device = adopted.device;
  CUcontext handle = nullptr;
  if (device < 0 && !api.succeeded(outcome, "cuPointerGetAttribute",
                                   api.pointer_attribute(&device, pointer_device_attribute, adopted.pooled)))
    return false;
  if (!retain_primary(outcome, source, device, handle)) return false;
  api.print_if_failed("cuDevicePrimaryCtxRelease", api.release_primary(device));
  return true;
}

// Whether a reset has freed the resource. `entry` is the outcome of making its context current, and gets any failure.
inline bool has_been_reset(status& entry, CUcontext handle, const context_generation& adopted) {
  if (adopted.source == nullptr || adopted.source->is_forked()) return false;
  driver& source = *adopted.source;
  if (!entry.ok()) {
    const CUdevice device = adopted.device >= 0 ? adopted.device : device_of_primary(source, handle);
    return adopted.pooled == 0 &&
           (adopted.of_context.code == context_is_destroyed || is_result(entry, context_is_destroyed) ||
            (device >= 0 && state_of(source.api, device) == context_is_destroyed));
  }
  const life now = life_of_context(source, handle, adopted.device, true);
  if (!has_ended(entry, source.api, adopted.of_context, now)) return false;
  if (adopted.pooled == 0) return true;
  if (now.code == context_is_destroyed && !revive(entry, source, adopted)) return false;
  return has_ended(entry, source.api, adopted.of_buffer, life_of_buffer(source.api, adopted.pooled));
}

}  // namespace holdfast::inline v0_3::detail::cu
