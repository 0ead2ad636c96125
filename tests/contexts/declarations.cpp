// Compiled, never run: holdfast's own declarations against NVIDIA's headers. With HOLDFAST_FIRST ours come first.
// With NVCUVID it checks that library's header, which brings its own copy of the driver's types, and not cuda.h.
#if defined(HOLDFAST_FIRST)
#include <holdfast/cuda.hpp>
#endif

#if defined(NVCUVID)
#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_cuviddec.h>
#else
#include <cuda.h>
#include <cudaTypedefs.h>
#endif

#include <holdfast/cuda.hpp>
#include <string_view>
#include <type_traits>

namespace cu = holdfast::detail::cu;

// holdfast passes NVIDIA's enumerations as int. Every other type must be the very same.
template <class T>
using as_declared = std::conditional_t<std::is_enum_v<T> && sizeof(T) == sizeof(int), int, T>;

template <class Ours, class Result, class... Arguments>
constexpr bool matches(Result(CUDAAPI*)(Arguments...)) {
  return std::is_same_v<Ours, as_declared<Result>(CUDAAPI*)(as_declared<Arguments>...)>;
}

#if defined(NVCUVID)

#define CHECK(member, theirs) static_assert(matches<decltype(cu::video_api::member)>(static_cast<theirs*>(nullptr)))
CHECK(create, tcuvidCtxLockCreate);
CHECK(destroy, tcuvidCtxLockDestroy);
CHECK(lock, tcuvidCtxLock);
CHECK(unlock, tcuvidCtxUnlock);

void give_to_decoder(CUVIDDECODECREATEINFO& info, holdfast::cuda::video_mutex& mutex) { info.vidLock = mutex.get(); }

#else

#include <holdfast/testing/detail/error_names.hpp>
#include <simulated_driver/driver_calls.hpp>

#define CHECK(member, theirs) static_assert(matches<decltype(cu::driver_api::member)>(theirs{}))
CHECK(init, PFN_cuInit_v2000);
CHECK(error_name, PFN_cuGetErrorName_v6000);
CHECK(device_count, PFN_cuDeviceGetCount_v2000);
CHECK(device, PFN_cuDeviceGet_v2000);
CHECK(create, PFN_cuCtxCreate_v3020);
CHECK(destroy, PFN_cuCtxDestroy_v4000);
CHECK(push, PFN_cuCtxPushCurrent_v4000);
CHECK(pop, PFN_cuCtxPopCurrent_v4000);
CHECK(set_current, PFN_cuCtxSetCurrent_v4000);
CHECK(get_current, PFN_cuCtxGetCurrent_v4000);
CHECK(current_device, PFN_cuCtxGetDevice_v2000);
#if CUDA_VERSION >= 13000
CHECK(context_device, PFN_cuCtxGetDevice_v13000);
#endif
CHECK(retain_primary, PFN_cuDevicePrimaryCtxRetain_v7000);
CHECK(release_primary, PFN_cuDevicePrimaryCtxRelease_v11000);
CHECK(primary_state, PFN_cuDevicePrimaryCtxGetState_v7000);
CHECK(context_id, PFN_cuCtxGetId_v12000);
CHECK(stream_context, PFN_cuStreamGetCtx_v9020);
CHECK(pointer_attribute, PFN_cuPointerGetAttribute_v4000);
static_assert(cu::pointer_context_attribute == CU_POINTER_ATTRIBUTE_CONTEXT);
static_assert(cu::pointer_buffer_attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID);
static_assert(cu::pointer_device_attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);

#define CHECK_NAME(code) static_assert(std::string_view{cu::text_of(code).name} == #code)
CHECK_NAME(CUDA_SUCCESS);
CHECK_NAME(CUDA_ERROR_INVALID_VALUE);
CHECK_NAME(CUDA_ERROR_OUT_OF_MEMORY);
CHECK_NAME(CUDA_ERROR_NOT_INITIALIZED);
CHECK_NAME(CUDA_ERROR_DEINITIALIZED);
CHECK_NAME(CUDA_ERROR_STUB_LIBRARY);
CHECK_NAME(CUDA_ERROR_NO_DEVICE);
CHECK_NAME(CUDA_ERROR_INVALID_DEVICE);
CHECK_NAME(CUDA_ERROR_INVALID_CONTEXT);
CHECK_NAME(CUDA_ERROR_INVALID_HANDLE);
CHECK_NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
CHECK_NAME(CUDA_ERROR_CONTEXT_IS_DESTROYED);
CHECK_NAME(CUDA_ERROR_NOT_PERMITTED);
CHECK_NAME(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);

#if CUDA_VERSION >= 13000
#define CHECK_NUMBER(number, name) static_assert(CUDA_ERROR_##name == (number));
HOLDFAST_DETAIL_EACH_CUDA_ERROR(CHECK_NUMBER)
#endif

// What the examples and the conformance suite call: the symbol is the one that cuda.h maps the name to.
#define SPELLING(name) #name
#define CHECK_CALL(ours, theirs)                                                   \
  static_assert(matches<decltype(driver::ours)::pointer>(decltype(&(theirs)){}) && \
                std::string_view{driver::ours.symbol} == SPELLING(theirs))
CHECK_CALL(device_name, cuDeviceGetName);
CHECK_CALL(destroy_context, cuCtxDestroy);
CHECK_CALL(push, cuCtxPushCurrent);
CHECK_CALL(pop, cuCtxPopCurrent);
CHECK_CALL(set_current, cuCtxSetCurrent);
CHECK_CALL(get_current, cuCtxGetCurrent);
CHECK_CALL(current_device, cuCtxGetDevice);
CHECK_CALL(primary_state, cuDevicePrimaryCtxGetState);
CHECK_CALL(retain_primary, cuDevicePrimaryCtxRetain);
CHECK_CALL(release_primary, cuDevicePrimaryCtxRelease);
CHECK_CALL(reset_primary, cuDevicePrimaryCtxReset);
CHECK_CALL(create_stream, cuStreamCreate);
CHECK_CALL(destroy_stream, cuStreamDestroy);
CHECK_CALL(synchronize, cuStreamSynchronize);
CHECK_CALL(create_event, cuEventCreate);
CHECK_CALL(destroy_event, cuEventDestroy);
CHECK_CALL(record_event, cuEventRecord);
CHECK_CALL(allocate, cuMemAlloc);
CHECK_CALL(allocate_from_pool, cuMemAllocAsync);
CHECK_CALL(deallocate, cuMemFree);
CHECK_CALL(upload, cuMemcpyHtoD);
CHECK_CALL(download, cuMemcpyDtoH);
CHECK_CALL(copy, cuMemcpyDtoD);
CHECK_CALL(download_async, cuMemcpyDtoHAsync);
CHECK_CALL(fill_async, cuMemsetD8Async);
CHECK_CALL(register_host_memory, cuMemHostRegister);
CHECK_CALL(unregister_host_memory, cuMemHostUnregister);
CHECK_CALL(allocate_pinned, cuMemAllocHost);
CHECK_CALL(deallocate_pinned, cuMemFreeHost);
CHECK_CALL(launch_host_function, cuLaunchHostFunc);

#endif
