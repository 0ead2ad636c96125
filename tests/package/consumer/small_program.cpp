// Needs all that a way in must provide: the headers, C++20, threads and the dynamic loader. It compiles far sooner than
// program.cpp, which uses every family. Its argument is the plugin.
#include <dlfcn.h>

#include <cstdio>
#include <holdfast/striped_mutex.hpp>
#include <holdfast/version.hpp>

int main(int argc, char** argv) {
  static constinit holdfast::striped_mutex<> locks;
  const auto guard = locks.lock(1, 2);
  void* const plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (!locks.holds(1) || plugin == nullptr || dlsym(plugin, "holdfast_plugin_descriptor") == nullptr) return 1;
  std::printf("holdfast %d.%d.%d works\n", HOLDFAST_VERSION_MAJOR, HOLDFAST_VERSION_MINOR, HOLDFAST_VERSION_PATCH);
}
