// Streams and events. Only callbacks are ever pending, and recording an event waits for those.
#pragma once

#include <chrono>
#include <holdfast/testing/detail/callbacks.hpp>
#include <holdfast/testing/detail/resources.hpp>
#include <thread>

using CUevent = struct CUevent_st*;

namespace holdfast::inline v0_3::detail::simulated_cuda {

constexpr unsigned event_without_timing = 2;
constexpr unsigned event_between_processes = 4;

// Documented: the only flag is CU_STREAM_NON_BLOCKING.
inline int make_stream(CUstream* stream, unsigned flags, const char* made_by) {
  return flags > 1 ? invalid_value : make(stream, {.what = kind::stream, .made_by = made_by, .flags = flags});
}

// Documented: the event and the stream must be of one context.
inline int record(CUevent event, CUstream stream) {
  if (const int result = begin_work(stream)) return result;
  if (const int result = check_use(kind::event, key_of(event))) return result;
  const std::lock_guard lock{big_lock()};
  const auto entry = tables().live.find(key_of(event));
  if (entry == tables().live.end()) return invalid_handle;
  entry->second.is_recorded = true;
  entry->second.recorded_at = std::chrono::steady_clock::now();
  return success;
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamCreate(CUstream* stream, unsigned flags) {
  return serve("cuStreamCreate", [&] { return make_stream(stream, flags, "cuStreamCreate"); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  return serve("cuStreamCreateWithPriority", [&] { return make_stream(stream, flags, "cuStreamCreateWithPriority"); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamDestroy_v2(CUstream stream) {
  return serve("cuStreamDestroy", [&] { return destroy(kind::stream, key_of(stream)); });
}

// Documented: it needs a current context only for a default stream. Assumed: 400 for a bad handle, which is undefined.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return serve("cuStreamGetCtx", [&] {
    CUcontext owner = is_default(stream) ? this_threads_stack().top() : look_up(kind::stream, key_of(stream)).owner;
    if (owner == nullptr) return is_default(stream) ? invalid_context : invalid_handle;
    return write(context, owner);
  });
}

// Documented: the green context is null for a stream of an ordinary one.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamGetCtx_v2(CUstream stream, CUcontext* context, void** green) {
  const int result = cuStreamGetCtx(stream, context);
  if (result == success && green != nullptr) *green = nullptr;
  return result;
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return serve("cuStreamGetFlags", [&]() -> int {
    if (const int result = check_stream(stream)) return result;
    return write(flags, look_up(kind::stream, key_of(stream)).flags);
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamQuery(CUstream stream) {
  return serve("cuStreamQuery", [&]() -> int {
    if (const int result = check_stream(stream)) return result;
    return callbacks().holds_up(stream) ? not_ready : success;
  });
}

// Assumed: a device takes a while, and the caller sleeps.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamSynchronize(CUstream stream) {
  return serve("cuStreamSynchronize", [&] {
    std::this_thread::sleep_for(std::chrono::microseconds{200});
    return begin_work(stream);
  });
}

// Documented: the event may be of another context.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return serve("cuStreamWaitEvent", [&]() -> int {
    if (const int result = check_stream(stream)) return result;
    if (flags != 0) return invalid_value;
    return look_up(kind::event, key_of(event)).id != 0 ? success : invalid_handle;
  });
}

// Documented: an event that processes share cannot be timed.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventCreate(CUevent* event, unsigned flags) {
  return serve("cuEventCreate", [&]() -> int {
    if (flags > 7 || (flags & (event_between_processes | event_without_timing)) == event_between_processes) {
      return invalid_value;
    }
    return make(event, {.what = kind::event, .made_by = "cuEventCreate", .flags = flags});
  });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventDestroy_v2(CUevent event) {
  return serve("cuEventDestroy", [&] { return destroy(kind::event, key_of(event)); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventRecord(CUevent event, CUstream stream) {
  return serve("cuEventRecord", [&] { return record(event, stream); });
}

// Documented: the only flag is for stream capture, which is never on here.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return serve("cuEventRecordWithFlags", [&] { return flags != 0 ? invalid_value : record(event, stream); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventQuery(CUevent event) {
  return serve("cuEventQuery", [&] { return check_use(kind::event, key_of(event)); });
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventSynchronize(CUevent event) {
  return serve("cuEventSynchronize", [&] { return check_use(kind::event, key_of(event)); });
}

// Documented: an event that was never recorded, or has no timing, gives 400.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return serve("cuEventElapsedTime", [&]() -> int {
    for (CUevent event : {start, end}) {
      if (const int result = check_use(kind::event, key_of(event))) return result;
      const resource found = look_up(key_of(event));
      if (!found.is_recorded || (found.flags & event_without_timing) != 0) return invalid_handle;
    }
    const auto elapsed = look_up(key_of(end)).recorded_at - look_up(key_of(start)).recorded_at;
    return write(milliseconds, std::chrono::duration<float, std::milli>{elapsed}.count());
  });
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
