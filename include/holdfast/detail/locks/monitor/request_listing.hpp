// Turns the queues of an async_keyed_mutex into a report's holders and waiters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/lock_report.hpp>
#include <iterator>
#include <list>
#include <unordered_map>
#include <vector>

namespace holdfast::inline v0_3::detail {

// Not std::stable_sort, whose use of a deprecated function Clang reports in GCC 12's library.
template <class T, class Less>
void sort_stably(std::vector<T>& items, Less less) {
  std::list<T> sorted(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  sorted.sort(less);
  std::move(sorted.begin(), sorted.end(), items.begin());
}

// Requests are numbered by age. One that waits for any key is a waiter, also for those that it has been admitted to.
// `entry_for(thread)` starts the entry of a request whose thread blocks, and with zero that of a task.
template <class EntryFor>
void list_requests(std::vector<queued_key>& keys, steady_time time, lock_report::pool& pool, EntryFor entry_for) {
  struct request {
    std::uint64_t number = 0;
    std::size_t place = SIZE_MAX;  // Where it stands among the waiters, if it is one.
  };
  sort_stably(keys, [](const auto& a, const auto& b) { return a.note.since < b.note.since; });
  std::unordered_map<const void*, request> requests;
  for (const queued_key& key : keys) {
    request& known = requests.try_emplace(key.request, request{requests.size() + 1}).first->second;
    if (key.behind == nullptr || known.place != SIZE_MAX) continue;
    known.place = pool.waiters.size();
    pool.waiters.push_back(entry_for(key.note.thread));
  }
  for (const queued_key& key : keys) {
    const request& known = requests[key.request];
    const bool waits = known.place != SIZE_MAX;
    lock_report::thread& entry = waits ? pool.waiters[known.place] : pool.holders.emplace_back();
    entry.keys.push_back({describe(key.label), key.mode == lock_mode::shared});
    entry.request = known.number;
    entry.file = key.note.file;
    entry.line = key.note.line;
    entry.age = time - key.note.since;
    if (waits) entry.waited = entry.age;
    if (key.behind != nullptr) entry.behind.push_back(requests[key.behind].number);
  }
  for (lock_report::thread& each : pool.waiters) {
    std::sort(each.behind.begin(), each.behind.end());
    each.behind.erase(std::unique(each.behind.begin(), each.behind.end()), each.behind.end());
  }
}

}  // namespace holdfast::inline v0_3::detail
