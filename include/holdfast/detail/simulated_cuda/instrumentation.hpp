// Call counts, injected faults and tripwires.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <holdfast/detail/simulated_cuda/controls.hpp>
#include <holdfast/detail/simulated_cuda/state.hpp>

namespace holdfast::detail::simulated_cuda {

// Spread over cache lines by thread, so that counting makes no contention of its own.
struct alignas(64) call_counts {
  std::atomic<long> of[symbol_count] = {};
};
constexpr unsigned shard_count = 16;
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit call_counts shards[shard_count];
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit std::atomic<unsigned> threads_seen{0};
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit thread_local call_counts* own_shard = nullptr;

// The result to give once; negative if the call is to run first.
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit std::atomic<int> pending_faults[symbol_count] = {};
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit std::atomic<long> tripped{0};

inline std::size_t index_or_abort(const char* symbol) {
  const std::size_t index = index_of(symbol);
  if (index == symbol_count) {
    std::fprintf(stderr, "the simulated driver has no %s\n", symbol);
    std::abort();
  }
  return index;
}

inline long count_calls(const char* symbol) {
  const std::size_t first = symbol != nullptr ? index_or_abort(symbol) : 0;
  const std::size_t end = symbol != nullptr ? first + 1 : symbol_count;
  long total = 0;
  for (const call_counts& shard : shards) {
    for (std::size_t index = first; index < end; ++index) total += shard.of[index];
  }
  return total;
}

inline int trip() {
  ++tripped;
  return unknown;
}

HOLDFAST_DETAIL_MODULE_LOCAL inline constexpr controls all_controls{
    .calls = count_calls,
    .tripwire_calls = [] { return tripped.load(); },
    .fail_next =
        [](const char* symbol, int result, fault when) {
          pending_faults[index_or_abort(symbol)] = when == fault::after_the_call ? -result : result;
        },
    .set_shut_down = [](bool shut_down) { state.shut_down = shut_down; },
    .set_pool_context_result = [](int result) { state.pool_context_result = result; },
    .add_device =
        [] {
          const int device = state.devices++;
          if (device >= most_devices) std::abort();
          return device;
        },
    .retains =
        [](int device) {
          const std::lock_guard lock{big_lock()};
          return state.contexts[device].retains;
        },
    .live_contexts =
        [] {
          int count = 0;
          for (const CUctx_st& context : state.contexts) count += context.alive ? 1 : 0;
          return count;
        },
    .stack_depth = [] { return this_threads_stack().depth; },
};

struct admission {
  int result;
  bool runs;
};
enum class needs { nothing, cu_init };

inline admission admit(known_symbol symbol, needs requirement) {
  // Relaxed, so that the simulator gives ThreadSanitizer no ordering that would hide a race in its caller.
  constexpr auto relaxed = std::memory_order_relaxed;
  if (own_shard == nullptr) own_shard = &shards[threads_seen.fetch_add(1, relaxed) % shard_count];
  own_shard->of[symbol.index].fetch_add(1, relaxed);

  // Observed: during exit every call gives 4, and writes nothing.
  if (state.shut_down.load(relaxed)) return {deinitialized, false};
  // Assumed: the child of an initialised driver gets 3.
  if (state.forked.load(relaxed)) return {not_initialized, false};
  // Documented: so does any call before cuInit. Observed: except those for the version and for error texts.
  if (requirement == needs::cu_init && !state.initialised.load(relaxed)) return {not_initialized, false};

  std::atomic<int>& pending = pending_faults[symbol.index];
  const int injected = pending.load(relaxed) != 0 ? pending.exchange(0, relaxed) : 0;
  return {std::abs(injected), injected <= 0};
}

// Every exported function goes through this, to be counted, refused or made to fail.
template <class Body>
int serve(known_symbol symbol, Body body, needs requirement = needs::cu_init) {
  const admission verdict = admit(symbol, requirement);
  const int result = verdict.runs ? int{body()} : verdict.result;
  return verdict.result != success ? verdict.result : result;
}

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
extern "C" HOLDFAST_DETAIL_EXPORT const controls* holdfast_simulator() { return &all_controls; }

// Observed: the real library exports these too, with other arguments or older behaviour than the names we ask for.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate_v3() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxCreate_v4() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxDestroy() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPushCurrent() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxPopCurrent() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuCtxGetDevice_v2() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuDevicePrimaryCtxRelease() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuStreamGetCtx_v2() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetProcAddress() { return trip(); }
HOLDFAST_DETAIL_DRIVER_FUNCTION cuGetProcAddress_v2() { return trip(); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::detail::simulated_cuda
