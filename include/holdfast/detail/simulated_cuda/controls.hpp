// What holdfast's own tests can do to the simulated driver that they cannot do to a real one. The library's exported
// function holdfast_simulator() returns a pointer to its controls.
#pragma once

namespace holdfast::detail::simulated_cuda {

// When an injected failure strikes. A real call may report earlier asynchronous work and still take effect.
enum class fault { instead_of_the_call, after_the_call };

// Symbols are spelt as exported, such as "cuCtxPushCurrent_v2". An unknown one aborts.
struct controls {
  long (*calls)(const char* symbol);  // On all threads so far; null for every symbol together.
  long (*tripwire_calls)();           // Calls to symbols of the wrong interface version.
  void (*fail_next)(const char* symbol, int result, fault when);
  void (*set_shut_down)(bool shut_down);
  void (*set_pool_context_result)(int result);  // What asking for the context of pool memory gives: 0 or 1.
  int (*add_device)();                          // Gives the ordinal of one that nothing has used. It starts with two.
  int (*retains)(int device);                   // Of its primary context, not yet released.
  int (*live_contexts)();                       // Created, or primary and retained.
  int (*stack_depth)();                         // This thread's.
};

}  // namespace holdfast::detail::simulated_cuda
