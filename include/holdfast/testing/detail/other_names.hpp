// Exported names that have no behaviour of their own: aliases, calls that need a GPU, and tripwires, which count and
// fail calls to the wrong version of a function.
#pragma once

#include <atomic>
#include <holdfast/testing/detail/copies.hpp>
#include <holdfast/testing/detail/memory.hpp>
#include <holdfast/testing/detail/streams.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the last two arguments are lists in parentheses already.
#define HOLDFAST_DETAIL_DRIVER_ALIAS(name, suffix, parameters, arguments) \
  HOLDFAST_DETAIL_DRIVER_FUNCTION name##suffix parameters { return name arguments; }
// NOLINTEND(bugprone-macro-parentheses)

namespace holdfast::inline v0_3::detail::simulated_cuda {

HOLDFAST_DETAIL_MODULE_LOCAL inline constinit std::atomic<long> tripped{0};

inline int trip() {
  ++tripped;
  return unknown;
}

inline int unsupported(known_symbol symbol) {
  return serve(symbol, [] { return not_supported; });
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
// clang-format off
// Documented: newer headers map the name to this one.
HOLDFAST_DETAIL_DRIVER_ALIAS(cuEventElapsedTime, _v2, (float* time, CUevent start, CUevent end), (time, start, end))

// Documented: cuda.h maps names to these under CUDA_API_PER_THREAD_DEFAULT_STREAM. With no work ever pending, one
// default stream is as good as another.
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
// clang-format on

// These let a program that has kernels link. They give 801, because a kernel that seemed to run would mislead a test.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuModuleLoad() { return unsupported("cuModuleLoad"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuModuleLoadData() { return unsupported("cuModuleLoadData"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuModuleLoadDataEx() { return unsupported("cuModuleLoadDataEx"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuModuleLoadFatBinary() { return unsupported("cuModuleLoadFatBinary"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuModuleGetFunction() { return unsupported("cuModuleGetFunction"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuModuleGetGlobal_v2() { return unsupported("cuModuleGetGlobal"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuModuleUnload() { return unsupported("cuModuleUnload"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuLaunchKernel() { return unsupported("cuLaunchKernel"); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuLaunchKernel_ptsz() { return unsupported("cuLaunchKernel"); }

// Observed: the real library exports these too, with other arguments or older behaviour than the names we ask for.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxDestroy() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPushCurrent() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPopCurrent() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetDevice_v2() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxRelease() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxReset() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamGetCtx_v2() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetProcAddress() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetProcAddress_v2() { return trip(); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
