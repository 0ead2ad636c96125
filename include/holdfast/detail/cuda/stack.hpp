// Pushing a context on the thread's stack, and getting back to what was current whatever happened in between.
#pragma once

#include <holdfast/detail/cuda/driver.hpp>

namespace holdfast::inline v0_3::detail::cu {

struct stack_mark {
  const driver* source = nullptr;
  CUcontext previous = nullptr;
  CUcontext pushed = nullptr;
};

// One pop took `popped` off and left `current`, which is not what was current before. The stack's depth cannot be
// asked for, so the handles must tell what happened.
inline result repair_stack(const stack_mark& mark, CUcontext popped, CUcontext current) noexcept {
  const driver_api& api = mark.source->api;
  // Our entry was gone, popped or destroyed, so the pop took the one beneath it. Otherwise entries were left on top.
  const bool took_previous = popped != nullptr && popped == mark.previous && current != mark.pushed;
  while (!took_previous && current != nullptr && current != mark.previous) {
    CUcontext top = current;
    const result code = api.set_current(nullptr);  // Pops too, and so helps if the pop itself is what failed.
    if (const result asked = api.get_current(&current); asked != success) return asked;
    if (code != success && current == top) return code;
  }
  return current != mark.previous ? api.push(mark.previous) : success;
}

HOLDFAST_DETAIL_SLOW_PATH inline void restore_slowly(const stack_mark& mark, CUcontext popped, result of_pop) noexcept {
  const driver_api& api = mark.source->api;
  CUcontext current = nullptr;
  result code = api.get_current(&current);
  if (code == success && current != mark.previous) code = repair_stack(mark, popped, current);
  if (code != success) {
    api.print_if_failed("restoring the context that was current before a guard", code);
  } else if (of_pop != invalid_context && of_pop != context_is_destroyed) {
    // Those two only say that the code inside popped or destroyed the context, which it may.
    api.print_if_failed("cuCtxPopCurrent", of_pop);
  }
}

// The pop's result is not trusted: it may report earlier asynchronous work, having popped or not.
inline void restore(const stack_mark& mark) noexcept {
  if (mark.source->is_forked()) return;
  const driver_api& api = mark.source->api;
  CUcontext popped = nullptr;
  CUcontext current = nullptr;
  const result of_pop = api.pop(&popped);
  if (of_pop != success || api.get_current(&current) != success || current != mark.previous) [[unlikely]]
    restore_slowly(mark, popped, of_pop);
}

// A push that reports earlier asynchronous work may have happened all the same.
HOLDFAST_DETAIL_SLOW_PATH inline void undo_failed_push(const stack_mark& mark) noexcept {
  CUcontext current = nullptr;
  if (mark.source->api.get_current(&current) == success && current != mark.previous) restore(mark);
}

HOLDFAST_DETAIL_SLOW_PATH inline void refuse_null_context(status& outcome) {
  refuse(outcome, invalid_context,
         "the context is null: it is default-constructed, moved from, or the result of a call that failed. Get one "
         "from cuda::context::primary");
}

inline stack_mark push(status& outcome, const driver& source, CUcontext context) {
  const driver_api& api = source.api;
  stack_mark mark{&source, nullptr, context};
  // Before the check for null: after shutdown, contexts come back null, and guards for them must stay silent.
  if (!api.succeeded(outcome, "cuCtxGetCurrent", api.get_current(&mark.previous))) return mark;
  if (context == nullptr) [[unlikely]] {
    refuse_null_context(outcome);
  } else if (const result code = api.push(context); code != success) [[unlikely]] {
    undo_failed_push(mark);
    api.report(outcome, "cuCtxPushCurrent", code);
  }
  return mark;
}

// What the two back ends for <holdfast/context.hpp> have in common.
struct stack_backend : driver_errors {
  using saved_type = stack_mark;
  static void leave(const stack_mark& mark) noexcept { restore(mark); }
};

}  // namespace holdfast::inline v0_3::detail::cu
