// A shared library with its own copy of every holdfast global.
#include "other_module.hpp"

#include <atomic>

void bench::lock_pair_in_other_module(holdfast::striped_mutex<>& pool, const void* a, const void* b) {
  const auto guard = pool.lock(a, b);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}
