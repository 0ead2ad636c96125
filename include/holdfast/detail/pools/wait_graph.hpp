// The threads that wait in one keyed pool, and the search for a cycle among them.
//
// A thread joins before it sleeps and releases nothing until it has left. Joining and searching happen under one
// mutex, so every thread on a path found is really stuck, and the last to join a cycle is the one that finds it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/pools/key_bucket.hpp>
#include <mutex>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::detail {

class wait_graph {
 public:
  struct vertex {
    const key_node& wanted;
    vertex* next = nullptr;
    vertex* next_in_search = nullptr;
    std::size_t depth = 0;  // Zero until the search reaches it.
  };

  // Joins and gives zero, or stays out and gives the number of threads in the shortest cycle that waiting would
  // close. `for_each_blocker(wanted, visit)` calls visit(thread) for each holder that keeps `wanted` out.
  template <class ForEachBlocker>
  [[nodiscard]] std::size_t join(vertex& start, ForEachBlocker for_each_blocker) {
    const std::lock_guard guard{mutex_};
    for (vertex* each = first_; each != nullptr; each = each->next) each->depth = 0;
    start.depth = 1;
    vertex* last = &start;
    for (const vertex* from = &start; from != nullptr; from = from->next_in_search) {
      bool closes_cycle = false;
      for_each_blocker(from->wanted, [&](std::uintptr_t thread) {
        closes_cycle = closes_cycle || thread == start.wanted.thread;
        vertex* const blocker = find(thread);
        if (blocker == nullptr || blocker->depth != 0) return;
        blocker->depth = from->depth + 1;
        blocker->next_in_search = nullptr;
        last = last->next_in_search = blocker;
      });
      if (closes_cycle) return from->depth;
    }
    start.next = std::exchange(first_, &start);
    return 0;
  }

  // Whether some waiter is kept out by a key that `thread` holds.
  template <class ForEachBlocker>
  [[nodiscard]] bool awaits(std::uintptr_t thread, ForEachBlocker for_each_blocker) {
    const std::lock_guard guard{mutex_};
    bool awaited = false;
    for (const vertex* each = first_; each != nullptr && !awaited; each = each->next) {
      for_each_blocker(each->wanted, [&](std::uintptr_t blocker) { awaited = awaited || blocker == thread; });
    }
    return awaited;
  }

  void leave(const vertex& leaving) noexcept {
    const std::lock_guard guard{mutex_};
    vertex** link = &first_;
    while (*link != &leaving) link = &(*link)->next;
    *link = leaving.next;
  }

 private:
  [[nodiscard]] vertex* find(std::uintptr_t thread) const noexcept {
    vertex* found = first_;
    while (found != nullptr && found->wanted.thread != thread) found = found->next;
    return found;
  }

  raw_mutex mutex_;  // Taken before a bucket's.
  vertex* first_ = nullptr;
};

}  // namespace holdfast::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
