// The simulated driver's state. None of it has a destructor, because programs call the driver from theirs.
#pragma once

#include <atomic>
#include <cstddef>
#include <holdfast/detail/simulated_cuda/abi.hpp>
#include <iterator>
#include <mutex>
#include <string_view>

struct CUctx_st {
  std::atomic<bool> alive{false};
  CUdevice device = 0;
  int retains = 0;  // Of a primary context.
};

namespace holdfast::detail::simulated_cuda {

HOLDFAST_DETAIL_MODULE_LOCAL inline constexpr std::string_view symbols[] = {"cuInit",
                                                                            "cuDriverGetVersion",
                                                                            "cuGetErrorName",
                                                                            "cuGetErrorString",
                                                                            "cuDeviceGetCount",
                                                                            "cuDeviceGet",
                                                                            "cuDeviceGetName",
                                                                            "cuCtxCreate_v2",
                                                                            "cuCtxDestroy_v2",
                                                                            "cuCtxPushCurrent_v2",
                                                                            "cuCtxPopCurrent_v2",
                                                                            "cuCtxSetCurrent",
                                                                            "cuCtxGetCurrent",
                                                                            "cuCtxGetDevice",
                                                                            "cuDevicePrimaryCtxRetain",
                                                                            "cuDevicePrimaryCtxRelease_v2",
                                                                            "cuDevicePrimaryCtxGetState",
                                                                            "cuStreamCreate",
                                                                            "cuStreamDestroy_v2",
                                                                            "cuStreamGetCtx",
                                                                            "cuStreamSynchronize",
                                                                            "cuEventCreate",
                                                                            "cuEventDestroy_v2",
                                                                            "cuEventRecord",
                                                                            "cuMemAlloc_v2",
                                                                            "cuMemAllocAsync",
                                                                            "cuMemFree_v2",
                                                                            "cuMemcpyHtoD_v2",
                                                                            "cuMemcpyDtoH_v2",
                                                                            "cuMemcpyDtoD_v2",
                                                                            "cuMemcpyDtoHAsync_v2",
                                                                            "cuMemsetD8Async",
                                                                            "cuPointerGetAttribute"};
constexpr std::size_t symbol_count = std::size(symbols);

// symbol_count if there is none.
constexpr std::size_t index_of(std::string_view symbol) {
  std::size_t index = 0;
  while (index < symbol_count && symbols[index] != symbol) ++index;
  return index;
}

// A name that is checked, and turned into an index, when compiling.
struct known_symbol {
  consteval known_symbol(const char* symbol) : index(index_of(symbol)) { static_cast<void>(symbols[index].size()); }
  std::size_t index;
};

constexpr int most_devices = 512;
constexpr int most_created_contexts = 256;

struct driver_state {
  std::atomic<bool> initialised{false};
  std::atomic<bool> shut_down{false};
  std::atomic<bool> forked{false};
  std::atomic<int> devices{2};
  std::atomic<int> pool_context_result{success};
  CUctx_st contexts[most_devices + most_created_contexts];  // The primary ones first, by device.
};

struct context_stack {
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

// Guards the making and ending of contexts and resources. The stack's calls never take it, so that the simulator does
// not serialise the threads that tests and benchmarks watch.
HOLDFAST_DETAIL_MODULE_LOCAL inline std::mutex& big_lock() {
  static auto* const lock = new std::mutex;
  return *lock;
}

// Success if a live context is current.
inline int check_current() {
  CUcontext current = this_threads_stack().top();
  if (current == nullptr) return invalid_context;
  // Documented: a context that another thread destroyed stays current here, and gives 709.
  return current->alive ? success : context_is_destroyed;
}

}  // namespace holdfast::detail::simulated_cuda
