// The threads that wait in one keyed pool, and the search for a cycle among them.
//
// A thread joins before it sleeps and releases nothing until it has left. Joining and searching happen under one
// mutex, so every thread on a path found is really stuck, and the last to join a cycle is the one that finds it.
// Edges are not stored, since keys change hands: the search asks the buckets who holds each wanted key now.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/locks/keyed/key_queue.hpp>
#include <holdfast/detail/locks/keys/digital_tree.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <mutex>
#include <string>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

class wait_graph {
 public:
  struct vertex {
    explicit vertex(key_waiter& waiting) noexcept : waiter(waiting), hash(mix(waiting.wanted.thread)) {}

    key_waiter& waiter;
    std::uint64_t hash;  // Different threads have different hashes.
    std::uint64_t system_thread_id = sync::system_thread_id();
    vertex* children[2] = {};
    // These describe the last search that reached this vertex.
    std::uint64_t search = 0;
    const vertex* awaited_by = nullptr;
    vertex* next_in_search = nullptr;
  };

  // Joins and gives an empty text, or stays out and describes the shortest cycle that waiting would close.
  // `for_each_blocker(waiter, visit)` calls visit(thread) for each holder that keeps the waiter out.
  template <class ForEachBlocker>
  [[nodiscard]] std::string join(vertex& start, key_label (*label)(const key_node&), ForEachBlocker for_each_blocker) {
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
        blocker->awaited_by = from;
        blocker->next_in_search = nullptr;
        last = last->next_in_search = blocker;
      });
      if (closes_cycle) return describe_cycle(*from, start, label);
    }
    vertices_.insert(start);
    return {};
  }

  void leave(vertex& leaving) noexcept {
    const std::lock_guard guard{mutex_};
    vertices_.erase(leaving);
  }

 private:
  // It goes backwards, from the thread that waits for `start`. None can leave meanwhile, so their keys can be read.
  static std::string describe_cycle(const vertex& last, const vertex& start, key_label (*label)(const key_node&)) {
    constexpr long long most_listed = 16;
    std::string steps;
    long long threads = 0;
    const vertex* holder = &start;
    for (const vertex* waiting = &last; waiting != nullptr; waiting = (holder = waiting)->awaited_by) {
      if (++threads == most_listed && waiting != &start) steps += "...; ";
      if (threads >= most_listed && waiting != &start) continue;
      const key_node& wanted = waiting->waiter.wanted;
      steps += describe_thread(holder->system_thread_id) + " holds " + describe(label(wanted)) + ", which " +
               describe_thread(waiting->system_thread_id) + (waiting != &start ? " wants; " : " wants");
    }
    return "a cycle of " + decimal(threads) + " threads: " + steps;
  }

  stripe_mutex mutex_;  // It is taken before a bucket's.
  digital_tree<vertex, 0> vertices_;
  std::uint64_t searches_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
