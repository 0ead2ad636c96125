#include "gpu.hpp"

#include <cstdio>
#include <cstdlib>
#include <simulated_driver/simulator.hpp>
#include <string_view>

#if !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace gpu {
namespace {

namespace cuda = holdfast::cuda;

[[noreturn]] void fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::_Exit(EXIT_FAILURE);
}

// Asks in a child where it can: a real driver that loads and finds no GPU would leave no room for the simulated one.
bool has_gpu() {
#if !defined(_WIN32)
  const pid_t child = ::fork();
  if (child == 0) std::_Exit(cuda::available() ? EXIT_SUCCESS : EXIT_FAILURE);
  if (int outcome = 0; child > 0 && ::waitpid(child, &outcome, 0) == child) return outcome == 0;
#endif
  return cuda::available();
}

}  // namespace

std::string choose_driver(int argc, char** argv) {
  const std::string_view wish = argc > 1 ? argv[1] : "";
  if (argc > 2 || (argc == 2 && wish != "--gpu" && wish != "--simulated")) {
    fail(std::string{"usage: "} + argv[0] + " [--gpu | --simulated]");
  }
  const bool found_none = wish.empty() && !has_gpu();
  if (found_none || wish == "--simulated") simulator::load();

  if (holdfast::status why; !cuda::available(why)) fail(why.message());
  if (simulator::is_in_use()) {
    if (wish == "--gpu") fail("a GPU was asked for, but the driver on the library search path is the simulated one");
    return found_none ? "the simulated CUDA driver (no GPU was found)" : "the simulated CUDA driver";
  }
  char name[128] = {};
  cuda::check(driver::device_name(name, sizeof name - 1, 0), "cuDeviceGetName");
  return std::string{"the system's CUDA driver, on "} + name;
}

cuda::owned<CUstream> make_stream(const cuda::context& context) {
  const cuda::context_guard guard{context};
  constexpr unsigned non_blocking = 1;
  CUstream stream = nullptr;
  cuda::check(driver::create_stream(&stream, non_blocking), "cuStreamCreate");
  return {context, stream, driver::destroy_stream};
}

cuda::owned<CUdeviceptr> allocate(const cuda::context& context, std::size_t size) {
  const cuda::context_guard guard{context};
  CUdeviceptr address = 0;
  cuda::check(driver::allocate(&address, size), "cuMemAlloc");
  return {context, address, driver::deallocate};
}

}  // namespace gpu
