// A program that is written against NVIDIA's cuda.h and linked to the simulated driver. It calls every simulated
// function, so a wrong name fails to link, and a wrong argument list or structure gives a wrong answer.
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <holdfast/cuda.hpp>
#include <holdfast/testing/simulated_cuda_controls.hpp>
#include <mutex>

namespace {

int failures = 0;

void expect(bool holds, int line) {
  if (!holds) std::printf("with_cuda_h.cpp:%d failed\n", line);
  failures += holds ? 0 : 1;
}
#define EXPECT(...) expect(__VA_ARGS__, __LINE__)
#define OK(...) EXPECT((__VA_ARGS__) == CUDA_SUCCESS)
#define GIVES(error, ...) EXPECT((__VA_ARGS__) == CUDA_ERROR_##error)

CUcontext create_context(CUdevice device) {
  CUcontext made = nullptr;
#if CUDA_VERSION >= 13000
  OK(cuCtxCreate(&made, nullptr, CU_CTX_SCHED_YIELD, device));
#else
  OK(cuCtxCreate(&made, CU_CTX_SCHED_YIELD, device));
#endif
  return made;
}

void devices() {
  int number = 0;
  GIVES(NOT_INITIALIZED, cuDeviceGetCount(&number));
  EXPECT(cuDriverGetVersion(&number) == CUDA_SUCCESS && number == 12000);
  OK(cuInit(0));
  EXPECT(cuDeviceGetCount(&number) == CUDA_SUCCESS && number == 2);
  GIVES(INVALID_VALUE, cuDeviceGetCount(nullptr));
  GIVES(INVALID_DEVICE, cuDeviceGet(&number, 2));
  char name[32] = {};
  EXPECT(cuDeviceGetName(name, sizeof name, 1) == CUDA_SUCCESS && std::strcmp(name, "simulated device 1") == 0);
  const auto attribute = [&](CUdevice_attribute which) {
    return cuDeviceGetAttribute(&number, which, 0) ? -1 : number;
  };
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK) == 1024 &&
         attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE) == 32);
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) == 7);
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) == 5);
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_DEFAULT);
  for (const auto one : {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING,
                         CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED}) {
    EXPECT(attribute(one) == 1);
  }
  GIVES(NOT_SUPPORTED, cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 0));
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) == 512);
  const char* text = nullptr;
  EXPECT(!cuGetErrorName(CUDA_ERROR_INVALID_PTX, &text) && std::strcmp(text, "CUDA_ERROR_INVALID_PTX") == 0);
  EXPECT(!cuGetErrorName(CUDA_ERROR_NOT_READY, &text) && std::strcmp(text, "CUDA_ERROR_NOT_READY") == 0);
  EXPECT(!cuGetErrorString(CUDA_ERROR_LAUNCH_FAILED, &text) && std::strcmp(text, "CUDA_ERROR_LAUNCH_FAILED") == 0);
}

void contexts_and_resets() {
  CUcontext primary = nullptr;
  CUcontext current = nullptr;
  unsigned flags = 0;
  int number = 0;
  unsigned long long ids[2] = {};
  GIVES(INVALID_CONTEXT, cuCtxSynchronize());
  GIVES(INVALID_VALUE, cuDevicePrimaryCtxSetFlags(1, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD));
  OK(cuDevicePrimaryCtxSetFlags(1, CU_CTX_SCHED_SPIN));
  OK(cuDevicePrimaryCtxRetain(&primary, 1));
  OK(cuCtxSetCurrent(primary));
  EXPECT(!cuCtxGetFlags(&flags) && flags == CU_CTX_SCHED_SPIN && !cuCtxGetDevice(&number) && number == 1);
  EXPECT(!cuCtxGetApiVersion(primary, &flags) && flags == 3020);
  OK(cuCtxGetId(primary, &ids[0]));
  OK(cuDevicePrimaryCtxReset(1));
  EXPECT(!cuDevicePrimaryCtxGetState(1, &flags, &number) && number == 0);
  EXPECT(!cuCtxGetCurrent(&current) && current == primary);
  GIVES(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  GIVES(CONTEXT_IS_DESTROYED, cuCtxGetId(nullptr, &ids[1]));
  OK(cuDevicePrimaryCtxRetain(&primary, 1));
  EXPECT(!cuCtxGetId(nullptr, &ids[1]) && ids[1] != ids[0]);
  OK(cuCtxPopCurrent(&current));
  for (int owed = 0; owed < 2; ++owed) OK(cuDevicePrimaryCtxRelease(1));
  GIVES(INVALID_CONTEXT, cuDevicePrimaryCtxRelease(1));
}

void streams_and_events(CUcontext other) {
  CUstream stream = nullptr;
  CUevent event = nullptr;
  CUevent untimed = nullptr;
  CUcontext owner = nullptr;
  unsigned flags = 0;
  float elapsed = -1;
  GIVES(INVALID_VALUE, cuStreamCreate(&stream, 2));
  GIVES(INVALID_VALUE, cuEventCreate(&event, CU_EVENT_INTERPROCESS));
  OK(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0));
  EXPECT(!cuStreamGetFlags(stream, &flags) && flags == CU_STREAM_NON_BLOCKING);
  EXPECT(!cuEventCreate(&event, CU_EVENT_DEFAULT) && !cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
  GIVES(INVALID_HANDLE, cuEventElapsedTime(&elapsed, event, event));
  EXPECT(!cuEventRecord(event, stream) && !cuEventRecordWithFlags(untimed, CU_STREAM_PER_THREAD, 0));
  GIVES(INVALID_HANDLE, cuEventElapsedTime(&elapsed, event, untimed));
  EXPECT(!cuEventElapsedTime(&elapsed, event, event) && elapsed == 0);
  EXPECT(!cuStreamQuery(stream) && !cuEventQuery(event) && !cuEventSynchronize(event) && !cuStreamSynchronize(stream));

  OK(cuCtxPushCurrent(other));
  EXPECT(!cuStreamGetCtx(stream, &owner) && owner != other);
  GIVES(INVALID_HANDLE, cuStreamQuery(stream));
  GIVES(INVALID_HANDLE, cuEventRecord(event, nullptr));
  GIVES(INVALID_HANDLE, cuStreamDestroy(stream));
  OK(cuStreamWaitEvent(nullptr, event, 0));
  OK(cuCtxPopCurrent(nullptr));

  EXPECT(!cuEventDestroy(event) && !cuEventDestroy(untimed) && !cuStreamDestroy(stream));
  GIVES(INVALID_HANDLE, cuStreamWaitEvent(nullptr, event, 0));
  GIVES(INVALID_HANDLE, cuStreamDestroy(stream));
}

void allocations() {
  std::size_t total = 0;
  std::size_t available = 0;
  std::size_t size = 0;
  CUdeviceptr memory = 0;
  CUdeviceptr start = 0;
  CUmemorytype type{};
  OK(cuDeviceTotalMem(&size, 0));
  EXPECT(!cuMemAlloc(&memory, 1000) && memory % 256 == 0);
  EXPECT(!cuMemGetInfo(&available, &total) && total == size && available == total - 1000);
  GIVES(OUT_OF_MEMORY, cuMemAlloc(&start, total));
  GIVES(OUT_OF_MEMORY, cuMemAllocPitch(&start, &size, SIZE_MAX, 2, 4));
  GIVES(INVALID_VALUE, cuMemAlloc(&start, 0));
  EXPECT(!cuMemGetAddressRange(&start, &size, memory + 999) && start == memory && size == 1000);
  GIVES(NOT_FOUND, cuMemGetAddressRange(&start, &size, memory + 1000));
  EXPECT(!cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory) && type == CU_MEMORYTYPE_DEVICE);
  GIVES(INVALID_VALUE, cuMemFree(memory + 1));
  OK(cuMemFree(memory));
  GIVES(INVALID_VALUE, cuMemFree(memory));
  EXPECT(!cuMemAllocManaged(&memory, 8, CU_MEM_ATTACH_GLOBAL) && !cuMemFree(memory));
  EXPECT(!cuMemAllocAsync(&memory, 8, nullptr) && !cuMemFreeAsync(memory, nullptr));
  void* pinned = nullptr;
  EXPECT(!cuMemHostAlloc(&pinned, 8, CU_MEMHOSTALLOC_PORTABLE) && !cuMemFreeHost(pinned) &&
         !cuMemAllocHost(&pinned, 8));
  GIVES(INVALID_VALUE, cuMemFree(reinterpret_cast<CUdeviceptr>(pinned)));
  OK(cuMemFreeHost(pinned));
  EXPECT(!cuMemGetInfo(&available, &total) && available == total);
}

void copies(CUcontext own, CUcontext other) {
  CUdeviceptr near = 0;
  CUdeviceptr far = 0;
  char text[17] = {};
  const auto holds = [&](const char* expected) {
    return !cuMemcpyDtoH(text, near, 16) && !std::strcmp(text, expected);
  };
  OK(cuMemAlloc(&near, 16));
  EXPECT(!cuMemsetD32(near, 0x61616161, 4) && !cuMemsetD16(near, 0x6262, 3) && !cuMemsetD8(near, 'c', 1));
  EXPECT(holds("cbbbbbaaaaaaaaaa"));
  EXPECT(!cuMemsetD32Async(near, 0x64646464, 3, nullptr) && !cuMemsetD16Async(near, 0x6565, 2, nullptr));
  EXPECT(!cuMemsetD8Async(near, 'f', 3, nullptr) && holds("fffeddddddddaaaa"));
  GIVES(INVALID_VALUE, cuMemsetD32(near + 2, 0, 1));
  GIVES(INVALID_VALUE, cuMemsetD32(near, 0, 5));
  EXPECT(!cuMemcpyHtoD(near, "01", 2) && !cuMemcpyHtoDAsync(near + 2, "23", 2, nullptr));
  EXPECT(!cuMemcpyDtoD(near + 4, near, 2) && !cuMemcpyDtoDAsync(near + 6, near + 1, 2, nullptr));
  EXPECT(!cuMemcpy(near + 8, reinterpret_cast<CUdeviceptr>("xy"), 2) && !cuMemcpyAsync(near + 10, near, 1, nullptr));
  EXPECT(holds("01230112xy0daaaa") && !cuMemcpyDtoHAsync(text, near + 8, 1, nullptr) && text[0] == 'x');
  GIVES(INVALID_VALUE, cuMemcpyHtoD(near + 1, text, 16));
  GIVES(INVALID_VALUE, cuMemcpyDtoH(nullptr, near, 1));

  EXPECT(!cuCtxPushCurrent(other) && !cuMemAlloc(&far, 16));
  GIVES(INVALID_HANDLE, cuMemcpyDtoD(far, near, 4));
  GIVES(INVALID_VALUE, cuMemcpyPeer(far, own, near, own, 4));
  EXPECT(!cuMemcpyPeer(far, other, near, own, 4) && !cuMemcpyPeerAsync(near + 12, own, far, other, 4, nullptr));
  EXPECT(!cuMemFree(far) && !cuCtxPopCurrent(nullptr) && holds("01230112xy0d0123"));

  CUDA_MEMCPY2D job{};
  job.srcMemoryType = job.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  job.srcDevice = near;
  job.srcPitch = 4;
  job.srcXInBytes = job.srcY = 1;
  job.WidthInBytes = 2;
  job.Height = 3;
  OK(cuMemAllocPitch(&job.dstDevice, &job.dstPitch, 2, 3, 4));
  EXPECT(!cuMemcpy2D(&job) && !cuMemcpy2DUnaligned(&job) && !cuMemcpyDtoH(text, job.dstDevice + 2 * job.dstPitch, 2));
  EXPECT(!std::memcmp(text, "12", 2) && !cuMemFree(job.dstDevice));
  job.dstMemoryType = CU_MEMORYTYPE_HOST;
  job.dstHost = text;
  job.dstPitch = 2;
  EXPECT(!cuMemcpy2DAsync(&job, nullptr) && !std::memcmp(text, "11y012", 6));
  job.Height = 4;
  GIVES(INVALID_VALUE, cuMemcpy2D(&job));
  OK(cuMemFree(near));
}

void registered_memory_and_callbacks(CUcontext own) {
  char bytes[8] = {};
  CUdeviceptr mapped = 0;
  GIVES(HOST_MEMORY_NOT_REGISTERED, cuMemHostUnregister(bytes));
  OK(cuMemHostRegister(bytes, sizeof bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
  GIVES(HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(bytes + 7, 2, 0));
  EXPECT(!cuMemHostGetDevicePointer(&mapped, bytes, 0) && !cuMemsetD8(mapped, 7, 8) && bytes[7] == 7);
  GIVES(INVALID_VALUE, cuMemFreeHost(bytes));
  OK(cuMemHostUnregister(bytes));

  // The caller's hold of the mutex shows that the callback runs on another thread, and later.
  std::mutex mutex;
  std::unique_lock held{mutex};
  OK(cuLaunchHostFunc(
      nullptr, [](void* data) { const std::lock_guard lock{*static_cast<std::mutex*>(data)}; }, &mutex));
  CUresult inside = CUDA_SUCCESS;
  const auto call_the_driver = [](CUstream, CUresult, void* data) { *static_cast<CUresult*>(data) = cuInit(0); };
  GIVES(INVALID_VALUE, cuStreamAddCallback(nullptr, call_the_driver, &inside, 1));
  OK(cuStreamAddCallback(nullptr, call_the_driver, &inside, 0));
  GIVES(NOT_READY, cuStreamQuery(nullptr));
  held.unlock();
  OK(cuCtxSynchronize());
  GIVES(NOT_PERMITTED, inside);

#if CUDA_VERSION >= 13000
  CUcontext found = nullptr;
  auto* green = reinterpret_cast<CUgreenCtx>(bytes);
  int device = -1;
  EXPECT(!cuStreamGetCtx_v2(nullptr, &found, &green) && found == own && green == nullptr);
  EXPECT(!cuCtxGetDevice_v2(&device, own) && device == 0);
#endif
  static_cast<void>(own);
}

void kernels_link_but_are_refused() {
  CUmodule image = nullptr;
  CUfunction kernel = nullptr;
  for (const CUresult result :
       {cuModuleLoad(&image, ""), cuModuleLoadData(&image, ""), cuModuleLoadDataEx(&image, "", 0, nullptr, nullptr),
        cuModuleLoadFatBinary(&image, ""), cuModuleGetFunction(&kernel, image, ""),
        cuModuleGetGlobal(nullptr, nullptr, image, ""), cuModuleUnload(image),
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr)}) {
    GIVES(NOT_SUPPORTED, result);
  }
}

void owned_takes_the_drivers_own_functions() {
  namespace cuda = holdfast::cuda;
  const auto gpu = cuda::context::primary(0);
  const cuda::context_guard guard{gpu};
  CUstream raw = nullptr;
  CUdeviceptr address = 0;
  cuda::check(cuStreamCreate(&raw, 0), "cuStreamCreate");
  OK(cuMemAlloc(&address, 8));
  const cuda::owned<CUstream> stream{gpu, raw, cuStreamDestroy};
  cuda::owned<CUdeviceptr> memory{gpu, address, cuMemFree};
  holdfast::simulated_cuda::fail_next("cuMemFree", CUDA_ERROR_ILLEGAL_ADDRESS,
                                      holdfast::simulated_cuda::fault::after_the_call);
  holdfast::status outcome;
  memory.reset(outcome);
  GIVES(ILLEGAL_ADDRESS, outcome.code().value());
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (CUdeviceptr leaked = 0; argc > 1) {
    const holdfast::cuda::device_guard guard{0};
    return cuMemAlloc(&leaked, 8);
  }
  devices();
  contexts_and_resets();
  CUcontext other = create_context(1);
  CUcontext own = create_context(0);
  streams_and_events(other);
  allocations();
  copies(own, other);
  registered_memory_and_callbacks(own);
  kernels_link_but_are_refused();
  owned_takes_the_drivers_own_functions();
  EXPECT(holdfast::simulated_cuda::leaks().size() == 2);
  EXPECT(!cuCtxDestroy(own) && !cuCtxDestroy(other) && holdfast::simulated_cuda::leaks().empty());
  return failures == 0 ? 0 : 1;
}
