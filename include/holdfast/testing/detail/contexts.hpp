// Contexts, the per-thread stack and resets.
#pragma once

#include <bit>
#include <holdfast/testing/detail/callbacks.hpp>
#include <holdfast/testing/detail/instrumentation.hpp>
#include <holdfast/testing/detail/resources.hpp>
#include <holdfast/testing/detail/state.hpp>

namespace holdfast::inline v0_3::detail::simulated_cuda {

// Documented: they lie in CU_CTX_FLAGS_MASK, and at most one is a scheduling flag.
inline bool are_context_flags(unsigned flags) { return flags <= 0xFF && std::popcount(flags & 7U) <= 1; }

// Assumed: a primary context that was reset can be made current for as long as it is retained.
inline bool can_be_current(CUcontext context) {
  return is_context(context) && (context->alive || context->retains > 0);
}

inline int push(CUcontext context) {
  context_stack& stack = this_threads_stack();
  // Assumed: null and dead handles give 201, and the stack has a limit.
  if (!can_be_current(context)) return invalid_context;
  if (stack.depth == static_cast<int>(std::size(stack.entries))) return out_of_memory;
  stack.entries[stack.depth++] = context;
  return success;
}

// The caller must hold big_lock(). Documented: an id is never used again. Assumed: a revived context gets a new one.
inline void begin_context(CUcontext context, CUdevice device) {
  context->device = device;
  context->id = ++state.last_id;
  context->alive = true;
}

// The caller must hold big_lock(). Documented: the end of a context frees everything in it.
inline void end_context(CUcontext context, ended_by cause = ended_by::owner) {
  context->alive = false;
  free_resources_of(context, cause);
}

// Documented: a reset releases no retain. Assumed: it pops nothing, and the context is inactive until the next retain.
inline void reset_primary(CUdevice device) {
  wait_for_callbacks(&state.contexts[device]);
  const std::lock_guard lock{big_lock()};
  end_context(&state.contexts[device], ended_by::reset);
}

// Documented: it also pushes. Assumed: the handle of a destroyed context is reused at once.
inline int create_context(CUcontext* created, unsigned flags, CUdevice device) {
  if (!is_device(device)) return invalid_device;
  if (created == nullptr || !are_context_flags(flags)) return invalid_value;
  const std::lock_guard lock{big_lock()};
  for (CUcontext context = state.contexts + most_devices; context != std::end(state.contexts); ++context) {
    if (context->alive) continue;
    context->flags = flags;
    begin_context(context, device);
    const int result = push(context);
    context->alive = result == success;
    if (result == success) *created = context;
    return result;
  }
  return out_of_memory;
}

// Writes a property of `context`, or of the current context if that is null.
template <class Value, class Property>
int describe(CUcontext context, Value* value, Property property) {
  if (context == nullptr) context = this_threads_stack().top();
  if (!is_context(context)) return invalid_context;
  return context->alive ? write(value, property(*context)) : context_is_destroyed;
}

// CUctxCreateParams.
struct creation_parameters {
  const void* affinities;
  int affinity_count;
  const void* graphics;
};

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate_v2(CUcontext* created, unsigned flags, CUdevice device) {
  return serve("cuCtxCreate", [&] { return create_context(created, flags, device); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate_v3(CUcontext* created, const void* /*affinities*/, int affinity_count,
                                               unsigned flags, CUdevice device) {
  return serve("cuCtxCreate",
               [&] { return affinity_count != 0 ? not_supported : create_context(created, flags, device); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate_v4(CUcontext* created, const creation_parameters* parameters,
                                               unsigned flags, CUdevice device) {
  return serve("cuCtxCreate", [&] {
    const bool is_plain = parameters == nullptr || (parameters->affinity_count == 0 && parameters->graphics == nullptr);
    return is_plain ? create_context(created, flags, device) : not_supported;
  });
}

// Documented: it pops the context if that is current here. Assumed: a primary context is refused.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxDestroy_v2(CUcontext context) {
  return serve("cuCtxDestroy", [&] {
    wait_for_callbacks(context);
    const std::lock_guard lock{big_lock()};
    if (!is_live_context(context) || context < state.contexts + most_devices) return invalid_context;
    if (this_threads_stack().top() == context) --this_threads_stack().depth;
    end_context(context);
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPushCurrent_v2(CUcontext context) {
  return serve("cuCtxPushCurrent", [&] { return push(context); });
}

// Assumed: an empty stack gives 201, and `popped` may be null.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPopCurrent_v2(CUcontext* popped) {
  return serve("cuCtxPopCurrent", [&] {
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
    if (context != nullptr && !can_be_current(context)) return invalid_context;
    if (this_threads_stack().depth > 0) --this_threads_stack().depth;
    return context != nullptr ? push(context) : success;
  });
}

// Documented: null and success if none is current.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetCurrent(CUcontext* current) {
  return serve("cuCtxGetCurrent", [&] { return write(current, this_threads_stack().top()); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetDevice(CUdevice* device) {
  return serve("cuCtxGetDevice", [&] { return describe(nullptr, device, [](auto& of) { return of.device.load(); }); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return serve("cuCtxGetDevice", [&] { return describe(context, device, [](auto& of) { return of.device.load(); }); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetFlags(unsigned* flags) {
  return serve("cuCtxGetFlags", [&] { return describe(nullptr, flags, [](auto& of) { return of.flags.load(); }); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetId(CUcontext context, unsigned long long* id) {
  return serve("cuCtxGetId", [&] { return describe(context, id, [](auto& of) { return of.id.load(); }); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return serve("cuCtxGetApiVersion", [&] { return describe(context, version, [](auto&) { return 3020U; }); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxSynchronize() {
  return serve("cuCtxSynchronize", [] {
    wait_for_callbacks(this_threads_stack().top());
    return check_current();
  });
}

// Documented: it is counted, and does not push. Assumed: a device's handle never changes.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxRetain(CUcontext* retained, CUdevice device) {
  return serve("cuDevicePrimaryCtxRetain", [&] {
    if (!is_device(device)) return invalid_device;
    if (retained == nullptr) return invalid_value;
    const std::lock_guard lock{big_lock()};
    CUctx_st& primary = state.contexts[device];
    ++primary.retains;
    if (!primary.alive) begin_context(&primary, device);
    return write(retained, &primary);
  });
}

// Documented: the last release resets the context, none pops it, and one too many gives 201.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return serve("cuDevicePrimaryCtxRelease", [&] {
    if (!is_device(device)) return invalid_device;
    CUctx_st& primary = state.contexts[device];
    if (primary.retains == 1) wait_for_callbacks(&primary);
    const std::lock_guard lock{big_lock()};
    if (primary.retains == 0) return invalid_context;
    if (--primary.retains == 0) end_context(&primary);
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return serve("cuDevicePrimaryCtxReset", [&] {
    if (!is_device(device)) return invalid_device;
    reset_primary(device);
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return serve("cuDevicePrimaryCtxSetFlags", [&] {
    if (!is_device(device)) return invalid_device;
    if (!are_context_flags(flags)) return invalid_value;
    state.contexts[device].flags = flags;
    return success;
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return serve("cuDevicePrimaryCtxGetState", [&] {
    if (!is_device(device)) return invalid_device;
    if (flags == nullptr) return invalid_value;
    *flags = state.contexts[device].flags;
    return write(active, state.contexts[device].alive ? 1 : 0);
  });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
