// The table of streams, events and memory, and the checks on their use. Device memory is host memory, and all work but
// callbacks is done by the time its call returns.
//
// Assumed: a resource that is used under another context than its own gives 400. A real driver is reported to do that
// for kernel launches and events, and lets many other calls through.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <holdfast/testing/detail/instrumentation.hpp>
#include <holdfast/testing/detail/quarantine.hpp>
#include <holdfast/testing/detail/state.hpp>
#include <iterator>
#include <map>

namespace holdfast::inline v0_3::detail::simulated_cuda {

enum class kind { stream, event, memory, host_memory, registered_memory };

inline bool is_memory(kind what) { return what != kind::stream && what != kind::event; }

// A handle is the address of the resource's bytes.
struct resource {
  kind what = kind::stream;
  const char* made_by = nullptr;
  std::size_t size = 1;
  unsigned flags = 0;
  bool is_pooled = false;
  CUcontext owner = nullptr;  // Documented: pool memory has none, and outlives the context that asked for it.
  CUdevice device = 0;
  unsigned long long id = 0;  // 0 if there is no such resource.
  std::uintptr_t start = 0;
  void* allocation = nullptr;
  bool is_recorded = false;
  std::chrono::steady_clock::time_point recorded_at{};
};

// The keys of live resources are unique. Both tables have one type so that an entry can move without allocating.
using resource_map = std::multimap<std::uintptr_t, resource>;

// Guarded by big_lock().
struct resource_tables {
  resource_map live;
  resource_map abandoned;  // Freed by the end of their context, and kept for the list of leaks.
  quarantine freed_memory;
  std::size_t bytes_in_use[most_devices] = {};
};

HOLDFAST_DETAIL_MODULE_LOCAL inline resource_tables& tables() { return never_destroyed<resource_tables>(); }

inline std::uintptr_t key_of(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }
inline unsigned char* bytes_at(CUdeviceptr address) { return reinterpret_cast<unsigned char*>(address); }

// Documented: handles 0, 1 and 2 are the default streams of the current context.
inline bool is_default(CUstream stream) { return key_of(stream) <= 2; }

// Finds the resource that has a byte at `address`.
inline resource look_up(std::uintptr_t address) {
  const std::lock_guard lock{big_lock()};
  auto found = tables().live.upper_bound(address);
  if (found == tables().live.begin()) return {};
  const resource& candidate = (--found)->second;
  return address - candidate.start < candidate.size ? candidate : resource{};
}

inline bool was_freed(std::uintptr_t address) {
  const std::lock_guard lock{big_lock()};
  return tables().freed_memory.has(address);
}

inline bool covers(const resource& found, std::uintptr_t address, std::size_t size) {
  return found.id != 0 && size <= found.size - (address - found.start);
}

// Finds the resource of that kind that covers `size` bytes from `address`.
inline resource look_up(kind what, std::uintptr_t address, std::size_t size = 1) {
  const resource found = look_up(address);
  return found.what == what && covers(found, address, size) ? found : resource{};
}

inline int check_use(kind what, std::uintptr_t address, std::size_t size = 1) {
  if (const int result = check_current()) return result;
  const resource found = look_up(what, address, size);
  if (found.id == 0) return is_memory(what) ? invalid_value : invalid_handle;
  return found.owner == nullptr || found.owner == this_threads_stack().top() ? success : invalid_handle;
}

inline int check_stream(CUstream stream) {
  return is_default(stream) ? check_current() : check_use(kind::stream, key_of(stream));
}

// An exception must not leave a C function.
inline bool try_to_insert(const resource& made) noexcept {
#if HOLDFAST_DETAIL_EXCEPTIONS
  try {
    tables().live.emplace(made.start, made);
  } catch (const std::bad_alloc&) {
    return false;
  }
#else
  tables().live.emplace(made.start, made);
#endif
  return true;
}

// Documented: a resource belongs to the context that is current when it is made. Memory is aligned for any use, and is
// not cleared. Pool memory is made `within` its stream's context, and registered memory comes with its `start`.
template <class Handle>
int make(Handle* handle, resource made, CUcontext within = nullptr) {
  // The rest of a huge block is left untouched, so that the host need not have room for it.
  constexpr std::size_t most_filled = std::size_t{64} << 20U;
  const std::lock_guard lock{big_lock()};
  if (const int result = within != nullptr ? success : check_current()) return result;
  if (handle == nullptr || made.size == 0) return invalid_value;
  CUcontext current = within != nullptr ? within : this_threads_stack().top();
  made.owner = made.is_pooled ? nullptr : current;
  made.device = current->device;
  std::size_t& in_use = tables().bytes_in_use[made.device];
  if (made.size > device_memory - (made.what == kind::memory ? in_use : 0)) return out_of_memory;
  if (made.what == kind::registered_memory) {
    const auto above = tables().live.lower_bound(made.start + made.size);
    if (above != tables().live.begin() && std::prev(above)->first + std::prev(above)->second.size > made.start)
      return already_registered;
  } else {
    const std::size_t slack = is_memory(made.what) ? 255 : 0;
    made.allocation = std::calloc(made.size + slack, 1);
    if (made.allocation == nullptr) return out_of_memory;
    made.start = (key_of(made.allocation) + slack) & ~std::uintptr_t{slack};
    std::memset(bytes_at(made.start), 0xA5, made.size < most_filled ? made.size : most_filled);
  }
  made.id = ++state.last_id;
  if (!try_to_insert(made)) {
    std::free(made.allocation);
    return out_of_memory;
  }
  if (made.what == kind::memory) in_use += made.size;
  *handle = reinterpret_cast<Handle>(bytes_at(made.start));
  return success;
}

// The caller must hold big_lock().
inline resource_map::node_type free_resource(resource_map::iterator entry) {
  const resource& freed = entry->second;
  if (freed.what == kind::memory) tables().bytes_in_use[freed.device] -= freed.size;
  if (is_memory(freed.what) && freed.allocation != nullptr) {
    tables().freed_memory.add({freed.allocation, freed.start, freed.size});
  } else {
    std::free(freed.allocation);
  }
  return tables().live.extract(entry);
}

inline int destroy(kind what, std::uintptr_t address, bool needs_context = true) {
  // Another thread may free it, and give its address to a new resource, before the lock is taken.
  const unsigned long long checked = look_up(address).id;
  if (const int result = needs_context ? check_use(what, address) : success) return result;
  const std::lock_guard lock{big_lock()};
  const auto entry = tables().live.find(address);
  if (entry == tables().live.end() || entry->second.id != checked) return invalid_value;
  free_resource(entry);
  return success;
}

enum class ended_by { owner, reset };

// The caller must hold big_lock(). A program cannot help what a reset frees, so that does not count as leaked.
inline void free_resources_of(CUcontext context, ended_by cause) {
  for (auto next = tables().live.begin(); next != tables().live.end();) {
    const auto entry = next++;
    if (entry->second.owner != context) continue;
    resource_map::node_type freed = free_resource(entry);
    if (cause == ended_by::owner) tables().abandoned.insert(std::move(freed));
  }
}

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
