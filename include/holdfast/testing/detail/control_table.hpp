// The library's side of controls.hpp.
#pragma once

#include <holdfast/testing/detail/contexts.hpp>
#include <holdfast/testing/detail/instrumentation.hpp>
#include <holdfast/testing/detail/leaks.hpp>
#include <holdfast/testing/detail/other_names.hpp>
#include <holdfast/testing/detail/resources.hpp>
#include <holdfast/testing/simulated_cuda_controls.hpp>

namespace holdfast::inline v0_3::detail::simulated_cuda {

inline void inject(const char* symbol, int successes, int result, fault when) {
  pending_fault& pending = pending_faults[index_or_abort(symbol)];
  pending.result = 0;
  pending.successes = successes;
  pending.result = when == fault::after_the_call ? -result : result;
}

HOLDFAST_DETAIL_MODULE_LOCAL inline constexpr controls all_controls{
    .calls = count_calls,
    .tripwire_calls = [] { return tripped.load(); },
    .fail_next = [](const char* symbol, int result, fault when) { inject(symbol, 0, result, when); },
    .set_shut_down = [](bool shut_down) { state.shut_down = shut_down; },
    .set_pool_context_result = [](int result) { state.pool_context_result = result; },
    .add_device =
        [] {
          const std::lock_guard lock{big_lock()};
          return state.devices < most_devices ? state.devices++ : -1;
        },
    .retains = [](int device) { return state.contexts[device].retains.load(); },
    .live_contexts =
        [] {
          int count = 0;
          for (const CUctx_st& context : state.contexts) count += context.alive ? 1 : 0;
          return count;
        },
    .stack_depth = [] { return this_threads_stack().depth; },
    .has_symbol = [](const char* symbol) { return index_of(symbol) != symbol_count; },
    .has_device = is_device,
    .fail_after = inject,
    .cancel_failures =
        [] {
          for (pending_fault& pending : pending_faults) pending.result = 0;
        },
    .reset_device = reset_primary,
    .list_leaks = list_leaks,
    .forget_leaks =
        [] {
          const std::lock_guard lock{big_lock()};
          state.forgotten_up_to = state.last_id;
          tables().abandoned.clear();
        },
};

// NOLINTNEXTLINE(misc-definitions-in-headers): exported functions cannot be inline.
extern "C" HOLDFAST_DETAIL_EXPORT const controls* holdfast_simulator() { return &all_controls; }

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
