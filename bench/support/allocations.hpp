// Counts and fails this thread's calls of operator new. Link allocations.cpp, which replaces the operator.
#pragma once

#include <cstddef>

namespace support {

struct allocation_totals {
  std::size_t calls = 0;
  std::size_t bytes = 0;
  std::size_t frees = 0;
};

// What this thread has asked for and freed since it started.
allocation_totals allocations_so_far() noexcept;

template <class Work>
std::size_t allocations_in(Work&& work) {
  const std::size_t before = allocations_so_far().calls;
  work();
  return allocations_so_far().calls - before;
}

// While one lives, this thread's allocation after `successes` others throws std::bad_alloc, once.
class failing_allocation {
 public:
  explicit failing_allocation(std::size_t successes) noexcept;
  failing_allocation(const failing_allocation&) = delete;
  failing_allocation& operator=(const failing_allocation&) = delete;
  ~failing_allocation();

  [[nodiscard]] bool happened() const noexcept;

 private:
  std::size_t failing_call_;
};

}  // namespace support
