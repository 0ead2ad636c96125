// What the program has made and not destroyed.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <holdfast/testing/detail/resources.hpp>
#include <holdfast/testing/simulated_cuda_controls.hpp>
#include <string_view>
#include <vector>

namespace holdfast::inline v0_3::detail::simulated_cuda {

inline std::size_t list_leaks(leak* list, std::size_t room) {
  std::size_t count = 0;
  const auto add = [&](const leak& found) {
    if (count < room) list[count] = found;
    ++count;
  };
  const std::lock_guard lock{big_lock()};
  for (CUcontext context = state.contexts + most_devices; context != std::end(state.contexts); ++context) {
    if (context->alive && context->id > state.forgotten_up_to) {
      add({"cuCtxCreate", key_of(context), context, context->device, 0, false});
    }
  }
  for (const resource_map* const resources : {&tables().live, &tables().abandoned}) {
    for (const auto& [handle, each] : *resources) {
      if (each.id <= state.forgotten_up_to) continue;
      add({each.made_by, handle, each.owner, each.device, is_memory(each.what) ? each.size : 0,
           resources == &tables().abandoned});
    }
  }
  return count;
}

// For a program that knows nothing of the controls. A forked child has only its parent's.
inline void print_leaks_if_asked() {
  const char* const asked = std::getenv("HOLDFAST_SIMULATED_CUDA_LEAKS");
  if (asked == nullptr || *asked == '\0' || std::string_view{asked} == "0" || state.forked) return;
  std::vector<leak> found(list_leaks(nullptr, 0));
  found.resize((std::min)(found.size(), list_leaks(found.data(), found.size())));
  int retains = 0;
  for (const CUctx_st& each : state.contexts) retains += each.retains;
  std::fprintf(stderr, "simulated CUDA driver: %d leaked, %d retains of primary contexts left\n%s",
               static_cast<int>(found.size()), retains, to_string(found).c_str());
}

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
