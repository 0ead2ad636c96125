// The way from a test to the simulated driver. The library's exported function holdfast_simulator() returns a pointer
// to its controls. Only plain data crosses, so the two sides need not share a heap.
#pragma once

#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/platform/cuda_driver.hpp>
#include <string>

namespace holdfast::inline v0_3::simulated_cuda {
enum class fault;
struct leak;
}  // namespace holdfast::inline v0_3::simulated_cuda

namespace holdfast::inline v0_3::detail::simulated_cuda {

using holdfast::simulated_cuda::fault;
using holdfast::simulated_cuda::leak;

// A symbol's suffix, such as _v2, is ignored. An unknown symbol aborts.
struct controls {
  long (*calls)(const char* symbol);  // On all threads so far; null for every symbol together.
  long (*tripwire_calls)();           // Calls to older interfaces that share a name with a current one.
  void (*fail_next)(const char* symbol, int result, fault when);
  void (*set_shut_down)(bool shut_down);
  void (*set_pool_context_result)(int result);  // What asking for the context of pool memory gives: 0 or 1.
  int (*add_device)();                          // Gives the ordinal of one that nothing has used, or -1.
  int (*retains)(int device);                   // Of its primary context, not yet released.
  int (*live_contexts)();                       // Created, or primary and active.
  int (*stack_depth)();                         // This thread's.
  bool (*has_symbol)(const char* symbol);
  bool (*has_device)(int device);
  void (*fail_after)(const char* symbol, int successes, int result, fault when);
  void (*cancel_failures)();
  void (*reset_device)(int device);
  std::size_t (*list_leaks)(leak* list, std::size_t room);  // Gives how many there are, whatever the room.
  void (*forget_leaks)();
};

// Null if the driver is missing or real. The simulated one is never closed, because it would lose its state.
inline const controls* find_controls() {
  std::string why;
  void* const library = os::open_library(os::cuda_library().file, why);
  if (library == nullptr) return nullptr;
  if (void* const getter = os::find_symbol(library, "holdfast_simulator")) {
    return reinterpret_cast<const controls* (*)()>(getter)();
  }
  os::close_library(library);
  return nullptr;
}

inline const controls& require_controls() {
  const controls* const found = find_controls();
  if (found == nullptr) {
    detail::raise(errc::driver_unavailable,
                  "this process's CUDA driver is not the simulated one. Link the target that "
                  "holdfast_add_simulated_cuda made, or put its folder first on the library search path");
  }
  return *found;
}

inline const controls& controls_for(const char* symbol) {
  const controls& found = require_controls();
  if (symbol == nullptr || !found.has_symbol(symbol)) {
    detail::raise(std::errc::invalid_argument, std::string{"the simulated CUDA driver has no function named "} +
                                                   (symbol != nullptr ? symbol : "null"));
  }
  return found;
}

inline const controls& controls_for(int device) {
  const controls& found = require_controls();
  if (!found.has_device(device)) {
    detail::raise(std::errc::invalid_argument, "the simulated CUDA driver has no device " + decimal(device));
  }
  return found;
}

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
