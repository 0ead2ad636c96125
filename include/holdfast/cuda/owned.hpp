// cuda::owned: a stream, buffer, event or module that is destroyed in its own context, on whichever thread drops it.
//
//   holdfast::cuda::context_guard guard{gpu};
//   CUstream raw;
//   if (cuStreamCreate(&raw, 0) == CUDA_SUCCESS) stream_ = holdfast::cuda::owned<CUstream>{gpu, raw, cuStreamDestroy};
//
// It keeps the context alive, so the resource is not freed behind its back. It does not wait for work that uses the
// resource, and it makes nothing current for your own calls: use a guard on its `context()`.
#pragma once

#include <holdfast/cuda/context.hpp>
#include <holdfast/owned.hpp>

namespace holdfast::inline v0_3::cuda {

/// Owns any handle, a CUdeviceptr too, with its `context` or `context_mutex`. A null context raises, and a borrowed one
/// must outlive it. A number or enumerator that the deleter returns is read as a CUresult. The deleter is not called
/// once the driver has shut down, in a forked child, or after the device was reset. Before CUDA 12, a reset is missed
/// if other code than this module's holdfast calls was the first to use the device again.
/// Pool memory, from cuMemAllocAsync, survives a reset, and is freed. If the driver fails to say whether there was a
/// reset, the deleter is not called and that is reported. See basic_owned.
template <class Handle>
  requires resource_handle<Handle> || (detail::refuse_handle<Handle>())
using owned = basic_owned<detail::cu::context_backend, Handle>;

}  // namespace holdfast::inline v0_3::cuda
