// Relacy without its macros. The standard headers come first, so that they never see them.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <climits>
#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <stop_token>
#include <string>
#include <system_error>
#include <utility>
#include <vector>
// clang-format off
#include <relacy/relacy.hpp>
// clang-format on

#undef new
#undef delete
#undef malloc
#undef calloc
#undef realloc
#undef free
#undef errno
#undef memory_order_relaxed
#undef memory_order_consume
#undef memory_order_acquire
#undef memory_order_release
#undef memory_order_acq_rel
#undef memory_order_seq_cst

namespace model {

// Relacy's replacements are inline. Taking their addresses emits them, so the standard library uses them too.
[[gnu::used]] inline void* (*const emitted_new)(std::size_t) = &::operator new;
[[gnu::used]] inline void (*const emitted_delete)(void*) noexcept = &::operator delete;

template <class T>
struct unwatched_allocator {
  using value_type = T;
  unwatched_allocator() = default;
  template <class Other>
  unwatched_allocator(unwatched_allocator<Other> /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(std::aligned_alloc(alignof(T), count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) { std::free(memory); }
  bool operator==(const unwatched_allocator&) const = default;
};

// Relacy tries every free both with and without reusing the address, which doubles the search each time.
// Objects whose address does not matter are made outside its heap.
template <class T, class... Arguments>
std::shared_ptr<T> make_unwatched(const Arguments&... arguments) {
  return std::allocate_shared<T>(unwatched_allocator<std::remove_const_t<T>>{}, arguments...);
}

// The caller's line, for Relacy's history of a failed run.
struct place : rl::debug_info {
  place(const char* function = __builtin_FUNCTION(), const char* file = __builtin_FILE(),
        unsigned line = __builtin_LINE())
      : rl::debug_info(function, file, line) {}
};

}  // namespace model
