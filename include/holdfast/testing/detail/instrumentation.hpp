// Call counts and injected faults.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <holdfast/testing/detail/state.hpp>

namespace holdfast::inline v0_3::detail::simulated_cuda {

// Spread over cache lines by thread, so that counting makes no contention of its own.
struct alignas(64) call_counts {
  std::atomic<long> of[symbol_count] = {};
};
constexpr unsigned shard_count = 16;
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit call_counts shards[shard_count];
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit std::atomic<unsigned> threads_seen{0};
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit thread_local call_counts* own_shard = nullptr;

struct pending_fault {
  std::atomic<int> result{0};      // To give once; negative if the call is to run first.
  std::atomic<long> successes{0};  // Calls to let through before that.
};
HOLDFAST_DETAIL_MODULE_LOCAL inline constinit pending_fault pending_faults[symbol_count];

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

  // Documented: a callback may make no call, and one can give 800.
  if (this_threads_stack().is_in_callback) return {not_permitted, false};

  pending_fault& pending = pending_faults[symbol.index];
  const bool strikes = pending.result.load(relaxed) != 0 && pending.successes.fetch_sub(1, relaxed) <= 0;
  const int injected = strikes ? pending.result.exchange(0, relaxed) : 0;
  return {std::abs(injected), injected <= 0};
}

// Every exported function goes through this, to be counted, refused or made to fail.
template <class Body>
int serve(known_symbol symbol, Body body, needs requirement = needs::cu_init) {
  const admission verdict = admit(symbol, requirement);
  const int result = verdict.runs ? int{body()} : verdict.result;
  return verdict.result != success ? verdict.result : result;
}

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
