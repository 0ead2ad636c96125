// Noticing that other code has reset a device.
//
// A reset frees everything in the primary context and leaves it inactive. Its handle and its retain count stay, and the
// next retain, by anybody, makes it active again. So the handle of a resource from before the reset may by then name a
// new resource, and must not be destroyed. From CUDA 12 the revived context has a new id, which shows every reset. For
// older drivers, each module counts the times that it found the context inactive when it came to retain it.
#pragma once

#include <cstdint>
#include <holdfast/detail/cuda/driver.hpp>
#include <mutex>

namespace holdfast::inline v0_3::detail::cu {

enum class primary_state { active, inactive, unknown };

inline primary_state state_of(const driver_api& api, CUdevice device) noexcept {
  unsigned flags = 0;
  int active = 0;
  if (api.primary_state(device, &flags, &active) != success) return primary_state::unknown;
  return active != 0 ? primary_state::active : primary_state::inactive;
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
    const bool revives = state_of(api, device) == primary_state::inactive;
    code = api.retain_primary(&handle, device);
    if (code == success) {
      history->revivals += revives ? 1 : 0;
      history->handle.store(handle);
    }
  }
  return api.succeeded(outcome, "cuDevicePrimaryCtxRetain", code);
}

// Tells one life of a context from the next.
struct context_generation {
  driver* source = nullptr;  // Null for a context that holdfast created, which no reset touches.
  unsigned long long id = 0;
  std::uint32_t revivals = 0;
  std::int16_t device = -1;  // Known only for a primary context that `source` has retained.
  bool has_id = false;
  bool had_ended = false;
};

// `device` is -1 for a borrowed context, which may be a primary one all the same.
inline context_generation generation_now(driver& source, CUcontext handle, CUdevice device) noexcept {
  const driver_api& api = source.api;
  if (device < 0 && api.context_id == nullptr) device = device_of_primary(source, handle);
  context_generation now{.source = &source, .device = static_cast<std::int16_t>(device)};
  // The state comes first, because cuCtxGetId is reported to be unsafe on the handle of a context that was reset.
  now.had_ended = device >= 0 && state_of(api, device) == primary_state::inactive;
  if (api.context_id == nullptr) {
    now.revivals = revivals_of(source, device);
  } else if (!now.had_ended) {
    const result code = api.context_id(handle, &now.id);
    now.has_id = code == success;
    now.had_ended = code == context_is_destroyed;
  }
  return now;
}

// `entry` is the outcome of making the context current. It makes one driver call, unless that fails.
inline bool has_been_reset(const status& entry, CUcontext handle, const context_generation& then) noexcept {
  if (then.source == nullptr || then.source->is_forked()) return false;
  if (then.had_ended || is_result(entry, context_is_destroyed)) return true;
  const driver_api& api = then.source->api;
  if (then.has_id && entry.ok()) {
    // This asks about the current context, because CUDA_ERROR_CONTEXT_IS_DESTROYED is documented for that form.
    unsigned long long id = 0;
    const result code = api.context_id(nullptr, &id);
    if (code == success) return id != then.id;
    if (code == context_is_destroyed) return true;
  }
  // This module may have retained a borrowed context for the first time since, and then its count started from zero.
  const CUdevice device = then.device >= 0 ? then.device : device_of_primary(*then.source, handle);
  if (device >= 0) {
    // The state comes first, so that a revival between the two questions shows in the count.
    return state_of(api, device) == primary_state::inactive || revivals_of(*then.source, device) != then.revivals;
  }
  CUdevice ignored = -1;
  return entry.ok() && api.current_device(&ignored) == context_is_destroyed;
}

}  // namespace holdfast::inline v0_3::detail::cu
