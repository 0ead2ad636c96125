// The driver's handle types, declared exactly as cuda.h and cuviddec.h do, so that either may come first or be absent.
//
//   CUcontext now = holdfast::cuda::current_context();
//
// To call the driver yourself, include cuda.h.
#pragma once

#include <holdfast/detail/platform/cuda_driver.hpp>

/// A device.
using CUdevice = int;
/// An address in device memory.
using CUdeviceptr = holdfast::detail::os::cuda_device_pointer;
/// A context.
using CUcontext = struct CUctx_st*;
/// A stream; the same type as the runtime's cudaStream_t.
using CUstream = struct CUstream_st*;
/// nvcuvid's lock.
using CUvideoctxlock = struct _CUcontextlock_st*;  // NOLINT(bugprone-reserved-identifier): NVIDIA's name
