// The driver's handle types, declared exactly as cuda.h and cuviddec.h do, so that either may come first or be absent.
//
//   CUcontext now = holdfast::cuda::current_context();
//
// To call the driver yourself, include cuda.h.
#pragma once

#include <holdfast/detail/platform/cuda_driver.hpp>

/// The driver's number for a device, declared as cuda.h does.
using CUdevice = int;
/// An address in device memory. It is an unsigned integer as wide as a pointer, declared as cuda.h does.
using CUdeviceptr = holdfast::detail::os::cuda_device_pointer;
/// The driver's handle of a context, which owns nothing. To keep one alive, use holdfast::cuda::context.
using CUcontext = struct CUctx_st*;
/// The driver's handle of a stream, which is the same type as the runtime's cudaStream_t.
using CUstream = struct CUstream_st*;
/// The handle of nvcuvid's lock, which holdfast::cuda::video_mutex owns.
using CUvideoctxlock = struct _CUcontextlock_st*;  // NOLINT(bugprone-reserved-identifier): NVIDIA's name
