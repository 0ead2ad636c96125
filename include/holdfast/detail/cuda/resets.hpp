// Noticing that other code has reset a device.
//
// A reset frees everything in the primary context and leaves it inactive. Its handle and its retain count stay, and the
// next retain, by anybody, makes it active again. So the handle of a resource from before the reset may by then name a
// new resource, and must not be destroyed. From CUDA 12 the revived context has a new id, which shows every reset. For
// older drivers, each module counts the times that it found the context inactive when it came to retain it.
#pragma once

#include <cstdint>
#include <holdfast/detail/cuda/driver.hpp>

namespace holdfast::detail::cu {

inline bool is_inactive(const driver_api& api, CUdevice device) noexcept {
  unsigned flags = 0;
  int active = 1;
  return api.primary_state(device, &flags, &active) == success && active == 0;
}

inline primary_history* history_of(driver& source, CUdevice device) noexcept {
  return device >= 0 && device < most_devices ? &source.histories[device] : nullptr;
}

// Every retain goes through this, because it may be the one that hides a reset.
inline bool retain_primary(status& outcome, driver& source, CUdevice device, CUcontext& handle) {
  primary_history* const history = history_of(source, device);
  if (history == nullptr) {
    return source.api.succeeded(outcome, "cuDevicePrimaryCtxRetain", source.api.retain_primary(&handle, device));
  }
  // Threads that find the same reset must count it once. Otherwise a late one would condemn what an early one has made
  // since. So the phase is read before the state, and it stays odd until one of their retains has returned.
  std::uint32_t phase = history->phase.load();
  const bool revives = is_inactive(source.api, device);
  std::uint32_t reviving = phase | 1U;
  if (revives) history->phase.compare_exchange_strong(phase, reviving);
  const result code = source.api.retain_primary(&handle, device);
  if (revives) history->phase.compare_exchange_strong(reviving, reviving + 1);
  if (code == success) history->handle.store(handle);
  return source.api.succeeded(outcome, "cuDevicePrimaryCtxRetain", code);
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
  context_generation now{.source = &source};
  const result code = source.api.context_id != nullptr ? source.api.context_id(handle, &now.id) : not_supported;
  now.has_id = code == success;
  now.had_ended = code == context_is_destroyed;
  for (CUdevice each = 0; device < 0 && !now.has_id && each < most_devices; ++each) {
    if (source.histories[each].handle.load() == handle) device = each;
  }
  if (const primary_history* const history = history_of(source, device)) {
    now.device = static_cast<std::int16_t>(device);
    now.revivals = history->revivals();
  }
  return now;
}

// `entry` is the outcome of making the context current. It makes one driver call, unless that fails.
inline bool has_been_reset(const status& entry, const context_generation& then) noexcept {
  if (then.source == nullptr || then.source->is_forked()) return false;
  if (then.had_ended || is_result(entry, context_is_destroyed)) return true;
  const driver_api& api = then.source->api;
  if (then.has_id && entry.ok()) {
    // Asked of the current context, for which 709 is the documented answer. A dead handle is not safe to pass.
    unsigned long long id = 0;
    const result code = api.context_id(nullptr, &id);
    if (code == success) return id != then.id;
    if (code == context_is_destroyed) return true;
  }
  if (then.device >= 0) {
    // The state first: a revival is counted before it makes the context active.
    return is_inactive(api, then.device) || then.source->histories[then.device].revivals() != then.revivals;
  }
  CUdevice ignored = -1;
  return entry.ok() && api.current_device(&ignored) == context_is_destroyed;
}

}  // namespace holdfast::detail::cu
