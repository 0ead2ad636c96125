// The simulated driver's state. None of it has a destructor, because programs call the driver from theirs.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <holdfast/testing/detail/abi.hpp>
#include <holdfast/testing/detail/unsupported.hpp>
#include <iterator>
#include <mutex>
#include <new>
#include <string_view>

// It is changed under big_lock(), and read without.
struct CUctx_st {
  std::atomic<bool> alive{false};
  std::atomic<CUdevice> device{0};
  std::atomic<int> retains{0};  // Of a primary context.
  std::atomic<unsigned> flags{0};
  std::atomic<unsigned long long> id{0};
};

namespace holdfast::inline v0_3::detail::simulated_cuda {

#define HOLDFAST_DETAIL_SYMBOL_TEXT(name) #name,

// clang-format off
HOLDFAST_DETAIL_MODULE_LOCAL inline constexpr std::string_view symbols[] = {
    "cuInit", "cuDriverGetVersion", "cuGetErrorName", "cuGetErrorString", "cuDeviceGetCount", "cuDeviceGet",
    "cuDeviceGetName", "cuDeviceTotalMem", "cuDeviceGetAttribute", "cuCtxCreate", "cuCtxDestroy", "cuCtxPushCurrent",
    "cuCtxPopCurrent", "cuCtxSetCurrent", "cuCtxGetCurrent", "cuCtxGetDevice", "cuCtxGetFlags", "cuCtxGetId",
    "cuCtxGetApiVersion", "cuCtxSynchronize", "cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease",
    "cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxSetFlags", "cuDevicePrimaryCtxGetState", "cuStreamCreate",
    "cuStreamCreateWithPriority", "cuStreamDestroy", "cuStreamGetCtx", "cuStreamGetFlags", "cuStreamQuery",
    "cuStreamSynchronize", "cuStreamWaitEvent", "cuEventCreate", "cuEventDestroy", "cuEventRecord",
    "cuEventRecordWithFlags", "cuEventQuery", "cuEventSynchronize", "cuEventElapsedTime", "cuMemAlloc",
    "cuMemAllocPitch", "cuMemAllocManaged", "cuMemAllocAsync", "cuMemFree", "cuMemFreeAsync", "cuMemAllocHost",
    "cuMemHostAlloc", "cuMemFreeHost", "cuMemGetInfo", "cuMemGetAddressRange", "cuPointerGetAttribute", "cuMemcpyHtoD",
    "cuMemcpyHtoDAsync", "cuMemcpyDtoH", "cuMemcpyDtoHAsync", "cuMemcpyDtoD", "cuMemcpyDtoDAsync", "cuMemcpy",
    "cuMemcpyAsync", "cuMemcpyPeer", "cuMemcpyPeerAsync", "cuMemcpy2D", "cuMemcpy2DAsync", "cuMemsetD8",
    "cuMemsetD8Async", "cuMemsetD16", "cuMemsetD16Async", "cuMemsetD32", "cuMemsetD32Async", "cuMemcpy2DUnaligned",
    "cuLaunchHostFunc", "cuStreamAddCallback", "cuMemHostRegister", "cuMemHostUnregister", "cuMemHostGetDevicePointer",
    HOLDFAST_DETAIL_EACH_UNSUPPORTED(HOLDFAST_DETAIL_SYMBOL_TEXT)
};
// clang-format on
constexpr std::size_t symbol_count = std::size(symbols);

// Gives symbol_count if there is none. All versions of a function, which differ by a suffix, have one index.
constexpr std::size_t index_of(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('_'));
  std::size_t index = 0;
  while (index < symbol_count && symbols[index].substr(0, symbols[index].find('_')) != symbol) ++index;
  return index;
}

// A name that is checked, and turned into an index, when compiling.
struct known_symbol {
  consteval known_symbol(const char* symbol) : index(index_of(symbol)) { static_cast<void>(symbols[index].size()); }
  std::size_t index;
};

constexpr int most_devices = 512;
constexpr int most_created_contexts = 256;
constexpr std::size_t device_memory = std::size_t{1} << (sizeof(std::size_t) > 4 ? 33U : 30U);

struct driver_state {
  std::atomic<bool> initialised{false};
  std::atomic<bool> shut_down{false};
  std::atomic<bool> forked{false};
  std::atomic<int> devices{2};
  std::atomic<int> pool_context_result{success};
  unsigned long long last_id = 0;          // Of a context or a resource. Guarded by big_lock(), as the next is.
  unsigned long long forgotten_up_to = 0;  // The last id that is left out of the list of leaks.
  CUctx_st contexts[most_devices + most_created_contexts];  // The primary ones first, by device.
};

struct context_stack {
  bool is_in_callback = false;  // This is the thread that runs host functions.
  int depth = 0;
  CUcontext entries[256] = {};
  [[nodiscard]] CUcontext top() const { return depth > 0 ? entries[depth - 1] : nullptr; }
};

HOLDFAST_DETAIL_MODULE_LOCAL inline constinit driver_state state;

// Documented: each thread has its own stack, and one context may be on many.
HOLDFAST_DETAIL_MODULE_LOCAL inline context_stack& this_threads_stack() {
  static constinit thread_local context_stack stack;
  return stack;
}

// Gives the library's one T, which is made on first use.
template <class T>
HOLDFAST_DETAIL_MODULE_LOCAL T& never_destroyed() {
  alignas(T) static unsigned char room[sizeof(T)];
  static T* const object = ::new (static_cast<void*>(room)) T;
  return *object;
}

// Guards the making and ending of contexts and resources. The stack's calls never take it, so that the simulator does
// not serialise the threads that tests and benchmarks watch.
HOLDFAST_DETAIL_MODULE_LOCAL inline std::mutex& big_lock() { return never_destroyed<std::mutex>(); }

inline bool is_device(CUdevice device) { return device >= 0 && device < state.devices; }

inline bool is_context(CUcontext context) {
  const auto offset = reinterpret_cast<std::uintptr_t>(context) - reinterpret_cast<std::uintptr_t>(state.contexts);
  return offset < sizeof state.contexts && offset % sizeof(CUctx_st) == 0;
}

inline bool is_live_context(CUcontext context) { return is_context(context) && context->alive; }

// Assumed: every function gives 1 for a null output.
template <class Output, class Value>
code write(Output* output, Value value) {
  if (output == nullptr) return invalid_value;
  *output = value;
  return success;
}

// Success if a live context is current.
inline int check_current() {
  CUcontext current = this_threads_stack().top();
  if (current == nullptr) return invalid_context;
  // Documented: a context that another thread destroyed stays current here, and gives 709.
  return current->alive ? success : context_is_destroyed;
}

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
