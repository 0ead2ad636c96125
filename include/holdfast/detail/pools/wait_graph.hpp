// The threads that wait in one keyed pool, and the search for a cycle among them.
//
// A thread joins before it sleeps and releases nothing until it has left. Joining and searching happen under one
// mutex, so every thread on a path found is really stuck, and the last to join a cycle is the one that finds it.
// Edges are not stored, since keys change hands: the search asks the buckets who holds each wanted key now.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/pools/digital_tree.hpp>
#include <holdfast/detail/pools/key_queue.hpp>
#include <mutex>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::detail {

class wait_graph {
 public:
  struct vertex {
    explicit vertex(key_waiter& waiting) noexcept : waiter(waiting), hash(mix(waiting.wanted.thread)) {}

    key_waiter& waiter;
    std::uint64_t hash;  // Different threads have different hashes.
    vertex* children[2] = {};
    // These describe the last search that reached this vertex.
    std::uint64_t search = 0;
    std::size_t depth = 1;
    vertex* next_in_search = nullptr;
  };

  // Joins and gives zero, or stays out and gives the number of threads in the shortest cycle that waiting would
  // close. `for_each_blocker(waiter, visit)` calls visit(thread) for each holder that keeps the waiter out.
  template <class ForEachBlocker>
  [[nodiscard]] std::size_t join(vertex& start, ForEachBlocker for_each_blocker) {
    const std::lock_guard guard{mutex_};
    ++searches_;
    vertex* last = &start;
    for (const vertex* from = &start; from != nullptr; from = from->next_in_search) {
      bool closes_cycle = false;
      for_each_blocker(from->waiter, [&](std::uintptr_t thread) {
        closes_cycle = closes_cycle || thread == start.waiter.wanted.thread;
        vertex* const blocker = vertices_.find(mix(thread), [](const vertex& /*found*/) { return true; });
        if (blocker == nullptr || blocker->search == searches_) return;
        blocker->search = searches_;
        blocker->depth = from->depth + 1;
        blocker->next_in_search = nullptr;
        last = last->next_in_search = blocker;
      });
      if (closes_cycle) return from->depth;
    }
    vertices_.insert(start);
    return 0;
  }

  void leave(vertex& leaving) noexcept {
    const std::lock_guard guard{mutex_};
    vertices_.erase(leaving);
  }

 private:
  stripe_mutex mutex_;  // It is taken before a bucket's.
  digital_tree<vertex, 0> vertices_;
  std::uint64_t searches_ = 0;
};

}  // namespace holdfast::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
