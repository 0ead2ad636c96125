// Built by nvcc: holdfast in one file with a kernel and the runtime API. With a GPU it runs the kernel under a guard.
// Without one, both must say so; the argument --gpu makes that a failure.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <holdfast/cuda.hpp>

namespace hc = holdfast::cuda;  // The toolkit's C++ library has a namespace ::cuda.

__global__ void store(int* target, int value) { *target = value; }

static bool kernel_runs_under_a_guard() {
  hc::context_mutex mutex{hc::context::primary(0)};
  const hc::context_lock lock{mutex};
  cudaStream_t stream = nullptr;
  int* memory = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess || cudaMalloc(&memory, sizeof(int)) != cudaSuccess) return false;

  const hc::context_guard other{hc::context::create(0)};
  int result = 0;
  {
    const hc::context_guard guard{hc::context_of(stream)};
    hc::expect_current(stream);
    store<<<1, 1, 0, stream>>>(memory, 42);
    cudaMemcpy(&result, memory, sizeof result, cudaMemcpyDeviceToHost);
  }
  return result == 42 && hc::context_of_pointer(memory) == mutex.context() && mutex.context() != hc::current_context();
}

int main(int argc, char**) {
  holdfast::status why;
  if (hc::available(why)) {
    if (kernel_runs_under_a_guard()) return 0;
    std::printf("the kernel did not run. The runtime's last error: %s\n", cudaGetErrorString(cudaGetLastError()));
    return 1;
  }
  int count = 0;
  const cudaError_t runtime = cudaGetDeviceCount(&count);
  std::printf("no kernel was run.\nholdfast: %s\nruntime: %s\n", why.message().c_str(), cudaGetErrorName(runtime));
  return argc == 1 && runtime != cudaSuccess ? 0 : 1;
}
