// The order in which threads have taken a monitor's pools, as a graph: an edge leads from a pool that was held to one
// that was then asked for. A new edge that closes a cycle is an inversion. All of it is under the monitor's mutex.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/lock_report.hpp>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class lock_order {
 public:
  struct vertex {
    std::string name;
    std::unordered_set<vertex*> later;
    std::unordered_set<vertex*> earlier;
  };

  // Gives the shortest cycle that an edge from `held` to `wanted` would close, from `wanted` on, or else nothing.
  [[nodiscard]] static std::vector<std::string> cycle_closed_by(vertex& held, vertex& wanted) {
    if (held.later.contains(&wanted)) return {};
    // Either end may lead to thousands of pools, so the search goes from both in turn, each time twice as far.
    for (std::size_t budget = 16;; budget *= 2) {
      if (auto cycle = shortest_path(held, wanted, &vertex::earlier, budget)) return std::move(*cycle);
      if (auto cycle = shortest_path(wanted, held, &vertex::later, budget)) return {cycle->rbegin(), cycle->rend()};
    }
  }

  // If the second insertion throws, the first is harmless only as long as `held` exists, so it is taken back.
  static void add_edge(vertex& held, vertex& wanted) {
    if (!wanted.earlier.insert(&held).second) return;
    scope_exit undo{[&] { wanted.earlier.erase(&held); }};
    held.later.insert(&wanted);
    undo.cancel();
  }

  static void remove(vertex& ended) noexcept {
    for (vertex* const each : ended.later) each->earlier.erase(&ended);
    for (vertex* const each : ended.earlier) each->later.erase(&ended);
    ended.later.clear();
    ended.earlier.clear();
  }

  // A cycle is known by its names, so pools that come and go under the same names do not fill the list.
  void list_once(const std::vector<std::string>& cycle, std::uint64_t thread) {
    constexpr std::size_t most_listed = 256;
    const auto is_same = [&](const lock_report::inversion& each) { return each.pools == cycle; };
    if (inversions_.size() < most_listed && std::none_of(inversions_.begin(), inversions_.end(), is_same))
      inversions_.push_back({cycle, thread});
  }

  [[nodiscard]] const std::vector<lock_report::inversion>& inversions() const noexcept { return inversions_; }

 private:
  // Gives the names from `to` back to `from`, which are none if there is no path. Gives no answer if it would have to
  // follow more than `budget` edges.
  static std::optional<std::vector<std::string>> shortest_path(vertex& from, vertex& to,
                                                               std::unordered_set<vertex*> vertex::* edges,
                                                               std::size_t budget) {
    std::unordered_map<vertex*, vertex*> reached_from{{&from, nullptr}};
    std::vector<vertex*> queue{&from};
    for (std::size_t next = 0; next < queue.size() && !reached_from.contains(&to); ++next) {
      for (vertex* const each : queue[next]->*edges) {
        if (budget-- == 0) return std::nullopt;
        if (reached_from.emplace(each, queue[next]).second) queue.push_back(each);
      }
    }
    std::vector<std::string> path;
    if (!reached_from.contains(&to)) return path;
    for (vertex* each = &to; each != nullptr; each = reached_from[each]) path.push_back(each->name);
    return path;
  }

  std::vector<lock_report::inversion> inversions_;
};

}  // namespace holdfast::inline v0_3::detail
