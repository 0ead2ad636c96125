// holdfast::lock_report: what a lock_monitor has seen, as plain data. <holdfast/lock_monitor.hpp> prints one.
//
//   const holdfast::lock_report report = monitor.report();
//   for (const auto& pool : report.pools) metrics.set(pool.name, pool.waits);
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/platform/config.hpp>
#include <string>
#include <thread>
#include <vector>

namespace holdfast::inline v0_3 {

/// The counts of one pool, since its first call. None of them ever falls.
struct lock_counters {
  std::string name;               ///< Empty if it was given none.
  std::string type;               ///< "striped_mutex", "keyed_mutex" or "async_keyed_mutex".
  const void* address = nullptr;  ///< It tells apart pools that have no name.
  std::size_t stripes = 0;        ///< Zero for a pool of exact keys.

  std::uint64_t calls = 0;       ///< Locking calls, but for those refused as a nested lock or for their order.
  std::uint64_t waits = 0;       ///< Calls that could not have their keys at once, a failed `try_lock` too.
  std::uint64_t timeouts = 0;    ///< Waits that ended because their time was up.
  std::uint64_t collisions = 0;  ///< Waits behind a holder that shared a stripe and no key.

  /// The time of all waits together. A wait's time is added when it ends.
  std::chrono::nanoseconds total_wait{0};
  /// The longest of the waits that have ended.
  std::chrono::nanoseconds longest_wait{0};
  /// The part of `total_wait` that was spent in collisions.
  std::chrono::nanoseconds collision_wait{0};
};

/// What a lock_monitor has seen, as a plain value. Its parts are read one after another while the program runs, so a
/// key that changes hands meanwhile may show twice or not at all. What stays held or awaited, as in a deadlock, is
/// always shown.
struct lock_report {
  /// A key that is held or wanted.
  struct key {
    /// A number, an address, a text in quotes, or `#` and a hash. A text is escaped, and cut to 48 bytes.
    std::string text;
    bool shared = false;  ///< Whether it is held or wanted in shared mode.
  };

  /// A thread and its keys. A request of an async_keyed_mutex has a thread only while one blocks for it, and has an
  /// entry for each key that it holds.
  struct thread {
    std::thread::id id;                  ///< It is `std::thread::id{}` for a task.
    std::uint64_t system_id = 0;         ///< The number that debuggers and `top` show. Zero for a task.
    std::vector<key> keys;               ///< What a holder holds, or what a waiter has asked for.
    std::size_t more_keys = 0;           ///< Keys that are not listed: a striped pool lists 16 for each holder.
    std::chrono::nanoseconds waited{0};  ///< For a waiter, how long it has waited so far.

    /// For a request of an async_keyed_mutex, its number in this report, counted from the oldest. Otherwise zero.
    std::uint64_t request = 0;
    /// The last 99 bytes of the file in which the request was awaited. Empty for a `try_lock`.
    std::string file;
    int line = 0;                     ///< The line in that file.
    std::chrono::nanoseconds age{0};  ///< How long ago the request was awaited.
    /// For a request that waits, the nearest one that is in its way in the queue of each of its keys.
    std::vector<std::uint64_t> behind;
  };

  /// A key that calls have waited for. Each wait counts for the first of its keys that was in the way.
  struct hot_key {
    std::string text;                            ///< The key, written as in `key::text`.
    std::uint64_t waits = 0;                     ///< The waits for this key that have ended.
    std::uint64_t collisions = 0;                ///< Those of `waits` that were behind another key on the same stripe.
    std::chrono::nanoseconds total_wait{0};      ///< The time that `waits` took together.
    std::chrono::nanoseconds collision_wait{0};  ///< The part of `total_wait` that was spent in collisions.
  };

  /// One pool, since its first call.
  struct pool : lock_counters {
    /// A stripe count that would have avoided `avoidable_collisions` of the collisions. Zero if collisions are rare, at
    /// most one call in 1,000, or if no count up to 65,536 would have avoided half of them.
    std::size_t advised_stripes = 0;
    /// How many of `collisions` would not have happened with `advised_stripes`. Zero if there is no such advice.
    std::uint64_t avoidable_collisions = 0;

    /// Up to ten keys, by time waited for. Beyond 64 awaited keys the figures are lower bounds, but a key with more
    /// than 1/64 of all waiting time is never lost.
    std::vector<hot_key> hottest;
    std::vector<thread> holders;  ///< The threads and tasks that hold keys now.
    std::vector<thread> waiters;  ///< Those that wait now, the longest wait first.
  };

  /// A cycle in the order in which threads have taken pools. It can deadlock, whether or not it has.
  struct inversion {
    /// Each pool was held while the next was asked for, and the last while the first was. A pool without a name is
    /// given by its type and address.
    std::vector<std::string> pools;
    std::uint64_t system_id = 0;  ///< The thread that held the last and asked for the first.
  };

  std::vector<pool> pools;  ///< The pools that have been called and have not ended, in the order of their first calls.
  std::vector<inversion> inversions;  ///< The first 256 cycles that were found, each listed once.
};

}  // namespace holdfast::inline v0_3
