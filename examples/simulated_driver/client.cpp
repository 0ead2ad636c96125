#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <holdfast/detail/platform/cuda_driver.hpp>
#include <string>

#include "driver_calls.hpp"
#include "simulator.hpp"

namespace {

namespace os = holdfast::detail::os;

[[noreturn]] void give_up(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::_Exit(EXIT_FAILURE);
}

void* open_or_give_up(const os::path_char* path) {
  std::string why;
  void* const library = os::open_library(path, why);
  if (library == nullptr) give_up("cannot open a driver library: " + why);
  return library;
}

void* driver_library() {
  static void* const library = open_or_give_up(os::cuda_library().file);
  return library;
}

}  // namespace

void* driver::find(const char* symbol) {
  void* const address = os::find_symbol(driver_library(), symbol);
  if (address == nullptr) give_up(std::string{"the driver has no "} + symbol);
  return address;
}

bool simulator::is_in_use() { return holdfast::simulated_cuda::is_in_use(); }

const simulator::controls& simulator::load() {
  static const controls* const loaded = [] {
    for (const char8_t* const file : {SIMULATED_CUDA, SIMULATED_NVCUVID, LINK_BOTH}) {
      open_or_give_up(std::filesystem::absolute(file).make_preferred().c_str());
    }
    if (!is_in_use()) give_up("cannot use the simulated driver: this process has already loaded another");
    return holdfast::detail::simulated_cuda::find_controls();
  }();
  return *loaded;
}
