// The driver's functions for tests and examples, from whichever driver the process has: real or simulated. A program
// that is built with the toolkit includes cuda.h and links libcuda instead.
#pragma once

#include <cstddef>
#include <holdfast/cuda/handles.hpp>

using CUevent = struct CUevent_st*;

namespace driver {

// Ends the program if the driver, or that function of it, is missing.
void* find(const char* symbol);

// Looked up on first use, so that a program needs only what it calls.
template <class... Arguments>
struct function {
  using pointer = int(HOLDFAST_DETAIL_CUDA_CALL*)(Arguments...);
  const char* symbol;
  [[nodiscard]] pointer address() const { return reinterpret_cast<pointer>(find(symbol)); }
  int operator()(Arguments... arguments) const { return address()(arguments...); }
};

constexpr function<char*, int, CUdevice> device_name{"cuDeviceGetName"};
constexpr function<CUcontext*, unsigned, CUdevice> create_context{"cuCtxCreate_v2"};
constexpr function<CUcontext> destroy_context{"cuCtxDestroy_v2"};
constexpr function<CUcontext> push{"cuCtxPushCurrent_v2"};
constexpr function<CUcontext*> pop{"cuCtxPopCurrent_v2"};
constexpr function<CUcontext> set_current{"cuCtxSetCurrent"};
constexpr function<CUcontext*> get_current{"cuCtxGetCurrent"};
constexpr function<CUdevice*> current_device{"cuCtxGetDevice"};
constexpr function<CUdevice, unsigned*, int*> primary_state{"cuDevicePrimaryCtxGetState"};
constexpr function<CUcontext*, CUdevice> retain_primary{"cuDevicePrimaryCtxRetain"};
constexpr function<CUdevice> release_primary{"cuDevicePrimaryCtxRelease_v2"};
constexpr function<CUdevice> reset_primary{"cuDevicePrimaryCtxReset_v2"};
constexpr function<CUstream*, unsigned> create_stream{"cuStreamCreate"};
constexpr function<CUstream> destroy_stream{"cuStreamDestroy_v2"};
constexpr function<CUstream> synchronize{"cuStreamSynchronize"};
constexpr function<CUevent*, unsigned> create_event{"cuEventCreate"};
constexpr function<CUevent> destroy_event{"cuEventDestroy_v2"};
constexpr function<CUevent, CUstream> record_event{"cuEventRecord"};
constexpr function<CUdeviceptr*, std::size_t> allocate{"cuMemAlloc_v2"};
constexpr function<CUdeviceptr*, std::size_t, CUstream> allocate_from_pool{"cuMemAllocAsync"};
constexpr function<CUdeviceptr> deallocate{"cuMemFree_v2"};
constexpr function<CUdeviceptr, const void*, std::size_t> upload{"cuMemcpyHtoD_v2"};
constexpr function<void*, CUdeviceptr, std::size_t> download{"cuMemcpyDtoH_v2"};
constexpr function<CUdeviceptr, CUdeviceptr, std::size_t> copy{"cuMemcpyDtoD_v2"};
constexpr function<void*, CUdeviceptr, std::size_t, CUstream> download_async{"cuMemcpyDtoHAsync_v2"};
constexpr function<CUdeviceptr, unsigned char, std::size_t, CUstream> fill_async{"cuMemsetD8Async"};
constexpr function<void*, std::size_t, unsigned> register_host_memory{"cuMemHostRegister_v2"};
constexpr function<void*> unregister_host_memory{"cuMemHostUnregister"};
constexpr function<void**, std::size_t> allocate_pinned{"cuMemAllocHost_v2"};
constexpr function<void*> deallocate_pinned{"cuMemFreeHost"};
constexpr function<CUstream, void(HOLDFAST_DETAIL_CUDA_CALL*)(void*), void*> launch_host_function{"cuLaunchHostFunc"};
constexpr function<CUstream, void(HOLDFAST_DETAIL_CUDA_CALL*)(CUstream, int, void*), void*, unsigned> add_callback{
    "cuStreamAddCallback"};

}  // namespace driver
