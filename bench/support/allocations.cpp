#include "allocations.hpp"

#include <cstdlib>
#include <new>

namespace {

thread_local support::allocation_totals totals;
thread_local std::size_t call_to_fail = 0;

void* allocate(std::size_t size) noexcept {
  totals.bytes += size;
  return ++totals.calls == call_to_fail ? nullptr : std::malloc(size == 0 ? 1 : size);
}

// These two agree with the standard library's own, since a Windows library may free what the program allocated.
void* allocate_aligned(std::size_t size, std::size_t alignment) noexcept {
  totals.bytes += size;
  if (++totals.calls == call_to_fail) return nullptr;
#if defined(_WIN32)
  return _aligned_malloc(size, alignment);
#else
  return std::aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
#endif
}

void deallocate_aligned(void* memory) noexcept {
  if (memory != nullptr) ++totals.frees;
#if defined(_WIN32)
  _aligned_free(memory);
#else
  std::free(memory);
#endif
}

void deallocate(void* memory) noexcept {
  if (memory != nullptr) ++totals.frees;
  std::free(memory);
}

}  // namespace

namespace support {

allocation_totals allocations_so_far() noexcept { return totals; }

failing_allocation::failing_allocation(std::size_t successes) noexcept : failing_call_(totals.calls + successes + 1) {
  call_to_fail = failing_call_;
}

failing_allocation::~failing_allocation() { call_to_fail = 0; }

bool failing_allocation::happened() const noexcept { return totals.calls >= failing_call_; }

}  // namespace support

void* operator new(std::size_t size) {
  if (void* const memory = allocate(size)) return memory;
  throw std::bad_alloc{};
}
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void operator delete(void* memory) noexcept { deallocate(memory); }
void operator delete[](void* memory) noexcept { deallocate(memory); }
void operator delete(void* memory, std::size_t) noexcept { deallocate(memory); }
void operator delete[](void* memory, std::size_t) noexcept { deallocate(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { deallocate(memory); }
void operator delete[](void* memory, const std::nothrow_t&) noexcept { deallocate(memory); }

void* operator new(std::size_t size, std::align_val_t alignment) {
  if (void* const memory = allocate_aligned(size, static_cast<std::size_t>(alignment))) return memory;
  throw std::bad_alloc{};
}
void operator delete(void* memory, std::align_val_t) noexcept { deallocate_aligned(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { deallocate_aligned(memory); }
