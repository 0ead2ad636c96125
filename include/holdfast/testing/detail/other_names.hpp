// Exported names that have no behaviour of their own: aliases, older interfaces, and what is not simulated.
#pragma once

#include <atomic>
#include <holdfast/testing/detail/contexts.hpp>
#include <holdfast/testing/detail/copies.hpp>
#include <holdfast/testing/detail/memory.hpp>
#include <holdfast/testing/detail/streams.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the last two arguments are lists in parentheses already.
#define HOLDFAST_DETAIL_DRIVER_ALIAS(name, suffix, parameters, arguments) \
  HOLDFAST_DETAIL_DRIVER_FUNCTION name##suffix parameters { return name arguments; }
// NOLINTEND(bugprone-macro-parentheses)

namespace holdfast::inline v0_3::detail::simulated_cuda {

// The calls of another interface than the one that holdfast means to ask for. Its own tests require none.
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit std::atomic<long> tripped{0};

inline int trip(int result) {
  ++tripped;
  return result;
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
// clang-format off
// Documented: newer headers map the name to this one.
HOLDFAST_DETAIL_DRIVER_ALIAS(cuEventElapsedTime, _v2, (float* time, CUevent start, CUevent end), (time, start, end))

// Documented: cuda.h maps names to these under CUDA_API_PER_THREAD_DEFAULT_STREAM. Here all default streams of
// a context are one.
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyHtoD_v2, _ptds,
    (CUdeviceptr to, const void* from, std::size_t size), (to, from, size))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyHtoDAsync_v2, _ptsz,
    (CUdeviceptr to, const void* from, std::size_t size, CUstream stream), (to, from, size, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyDtoH_v2, _ptds, (void* to, CUdeviceptr from, std::size_t size), (to, from, size))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyDtoHAsync_v2, _ptsz,
    (void* to, CUdeviceptr from, std::size_t size, CUstream stream), (to, from, size, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyDtoD_v2, _ptds,
    (CUdeviceptr to, CUdeviceptr from, std::size_t size), (to, from, size))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyDtoDAsync_v2, _ptsz,
    (CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream), (to, from, size, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpy, _ptds, (CUdeviceptr to, CUdeviceptr from, std::size_t size), (to, from, size))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyAsync, _ptsz,
    (CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream), (to, from, size, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyPeer, _ptds,
    (CUdeviceptr to, CUcontext to_owner, CUdeviceptr from, CUcontext from_owner, std::size_t size),
    (to, to_owner, from, from_owner, size))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpyPeerAsync, _ptsz,
    (CUdeviceptr to, CUcontext to_owner, CUdeviceptr from, CUcontext from_owner, std::size_t size, CUstream stream),
    (to, to_owner, from, from_owner, size, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpy2D_v2, _ptds, (const void* description), (description))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpy2DAsync_v2, _ptsz,
    (const void* description, CUstream stream), (description, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemsetD8_v2, _ptds,
    (CUdeviceptr to, unsigned char value, std::size_t count), (to, value, count))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemsetD8Async, _ptsz,
    (CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream), (to, value, count, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemsetD16_v2, _ptds,
    (CUdeviceptr to, unsigned short value, std::size_t count), (to, value, count))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemsetD16Async, _ptsz,
    (CUdeviceptr to, unsigned short value, std::size_t count, CUstream stream), (to, value, count, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemsetD32_v2, _ptds,
    (CUdeviceptr to, unsigned value, std::size_t count), (to, value, count))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemsetD32Async, _ptsz,
    (CUdeviceptr to, unsigned value, std::size_t count, CUstream stream), (to, value, count, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemcpy2DUnaligned_v2, _ptds, (const void* description), (description))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemAllocAsync, _ptsz,
    (CUdeviceptr* memory, std::size_t size, CUstream stream), (memory, size, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuMemFreeAsync, _ptsz, (CUdeviceptr memory, CUstream stream), (memory, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuStreamGetCtx, _ptsz, (CUstream stream, CUcontext* context), (stream, context))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuStreamGetFlags, _ptsz, (CUstream stream, unsigned* flags), (stream, flags))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuStreamQuery, _ptsz, (CUstream stream), (stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuStreamSynchronize, _ptsz, (CUstream stream), (stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuStreamWaitEvent, _ptsz,
    (CUstream stream, CUevent event, unsigned flags), (stream, event, flags))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuEventRecord, _ptsz, (CUevent event, CUstream stream), (event, stream))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuEventRecordWithFlags, _ptsz,
    (CUevent event, CUstream stream, unsigned flags), (event, stream, flags))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuLaunchHostFunc, _ptsz,
    (CUstream stream, host_function function, void* data), (stream, function, data))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuStreamAddCallback, _ptsz,
    (CUstream stream, stream_callback callback, void* data, unsigned flags), (stream, callback, data, flags))
HOLDFAST_DETAIL_DRIVER_ALIAS(cuStreamGetCtx_v2, _ptsz,
    (CUstream stream, CUcontext* context, void** green), (stream, context, green))
// clang-format on

#define HOLDFAST_DETAIL_DEFINE_UNSUPPORTED(name)       \
  HOLDFAST_DETAIL_DRIVER_FUNCTION name() {             \
    return serve(#name, [] { return not_supported; }); \
  }
HOLDFAST_DETAIL_EACH_UNSUPPORTED(HOLDFAST_DETAIL_DEFINE_UNSUPPORTED)

// Observed: the real library exports these older interfaces too, and FFmpeg calls the last three. Assumed: they do
// what the current ones do.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate(CUcontext* made, unsigned flags, CUdevice device) {
  return trip(cuCtxCreate_v2(made, flags, device));
}
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxDestroy(CUcontext context) { return trip(cuCtxDestroy_v2(context)); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPushCurrent(CUcontext context) { return trip(cuCtxPushCurrent_v2(context)); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPopCurrent(CUcontext* popped) { return trip(cuCtxPopCurrent_v2(popped)); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxRelease(CUdevice device) {
  return trip(cuDevicePrimaryCtxRelease_v2(device));
}
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxReset(CUdevice device) {
  return trip(cuDevicePrimaryCtxReset_v2(device));
}
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return trip(cuDevicePrimaryCtxSetFlags_v2(device, flags));
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
