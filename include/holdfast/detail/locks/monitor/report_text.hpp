// A lock_report as text.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <holdfast/detail/common/quoted.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/lock_report.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace holdfast::inline v0_3::detail {

// Such as "1 wait" and "2 waits".
inline std::string count_of(std::uint64_t count, const char* noun) {
  return decimal(static_cast<long long>(count)) + ' ' + noun + (count == 1 ? "" : "s");
}

inline std::string describe(std::chrono::nanoseconds length) {
  const auto count = static_cast<double>(length.count());
  const double unit = count >= 1e9 ? 1e9 : count >= 1e6 ? 1e6 : 1e3;
  char text[40];
  std::snprintf(text, sizeof text, "%.1f %s", count / unit, unit == 1e9 ? "s" : unit == 1e6 ? "ms" : "us");
  return text;
}

inline std::string percent(double part, double whole) {
  return decimal(static_cast<long long>(100 * part / whole)) + '%';
}

// Such as `thread 7 asked for "a" while it held "b". The order so far was "a", then "b"`.
inline std::string describe_inversion(const std::vector<std::string>& pools, std::uint64_t thread) {
  std::string text = describe_thread(thread) + " asked for " + detail::quoted(pools.front()) + " while it held " +
                     detail::quoted(pools.back()) + ". The order so far was " + detail::quoted(pools.front());
  for (std::size_t index = 1; index < pools.size(); ++index) text += ", then " + detail::quoted(pools[index]);
  return text;
}

// Such as `request 3 (bank.cpp:20)`.
inline std::string describe_request(const lock_report::thread& entry) {
  const std::string number = "request " + decimal(static_cast<long long>(entry.request));
  return entry.file.empty() ? number : number + " (" + entry.file + ':' + decimal(entry.line) + ')';
}

inline std::string threads_text(const std::vector<lock_report::thread>& threads, bool are_waiters) {
  constexpr std::size_t most_threads = 1000;
  constexpr std::size_t most_keys = 16;
  std::string text;
  for (std::size_t line = 0; line < (std::min)(threads.size(), most_threads); ++line) {
    const lock_report::thread& each = threads[line];
    text += "  " + (each.system_id != 0 ? describe_thread(each.system_id) : "a task");
    if (each.request != 0) text += " with " + describe_request(each);
    text += are_waiters ? " has waited " + describe(each.waited) + " for " : " holds ";
    const std::size_t listed = (std::min)(each.keys.size(), most_keys);
    for (std::size_t index = 0; index < listed; ++index) {
      text += (index > 0 ? ", " : "") + each.keys[index].text + (each.keys[index].shared ? " (shared)" : "");
    }
    const std::size_t rest = each.keys.size() - listed + each.more_keys;
    if (rest > 0) text += (listed > 0 ? " and " : "") + count_of(rest, "more key");
    if (each.request != 0 && !are_waiters) text += ", asked for " + describe(each.age) + " ago";
    for (std::size_t index = 0; index < (std::min)(each.behind.size(), most_keys); ++index) {
      text += (index > 0 ? " and request " : ", behind request ") + decimal(static_cast<long long>(each.behind[index]));
    }
    text += '\n';
  }
  if (threads.size() <= most_threads) return text;
  return text + "  and " + count_of(threads.size() - most_threads, are_waiters ? "more waiter" : "more holder") + '\n';
}

inline std::string pool_text(const lock_report::pool& pool) {
  std::string text = describe_pool(pool.type, pool.name, pool.address);
  if (pool.stripes > 0) text += ", " + count_of(pool.stripes, "stripe");
  text += "\n  " + count_of(pool.calls, "call") + ", " + count_of(pool.waits, "wait");
  if (pool.timeouts > 0) text += ", " + count_of(pool.timeouts, "time-out");
  if (pool.stripes > 0) text += ", " + count_of(pool.collisions, "collision");
  if (pool.total_wait.count() > 0)
    text += "; waited " + describe(pool.total_wait) + " in all, " + describe(pool.longest_wait) + " at most";
  text += '\n';
  for (const auto& key : pool.hottest) {
    text += "  key " + key.text + ": " + describe(key.total_wait) + " in " + count_of(key.waits, "wait");
    text += key.collisions > 0 ? ", " + count_of(key.collisions, "collision") + '\n' : "\n";
  }
  return text + threads_text(pool.holders, false) + threads_text(pool.waiters, true);
}

// Trouble that touches no more than one call in this many is not worth a change, unless one wait was long.
constexpr bool is_rare(std::uint64_t events, std::uint64_t calls) noexcept { return events <= calls / 1000; }

inline std::string collision_advice(const lock_report::pool& pool) {
  const std::string finding = "collisions on a stripe delayed " + count_of(pool.collisions, "call") + " of " +
                              decimal(static_cast<long long>(pool.calls)) + ". ";
  if (pool.advised_stripes == 0) return finding + "No practical stripe count separates these keys: use a keyed_mutex.";
  return finding + "Use more stripes: " + count_of(pool.advised_stripes, "stripe") + " would have avoided " +
         percent(static_cast<double>(pool.avoidable_collisions), static_cast<double>(pool.collisions)) +
         " of them. A keyed_mutex has none.";
}

// A key is hot if waits for that very key make up a quarter of all such waits, by number, or by time if they took a
// millisecond.
inline std::string key_advice(const lock_report::pool& pool) {
  const auto time = static_cast<double>((pool.total_wait - pool.collision_wait).count());
  const auto waits = static_cast<double>(pool.waits - pool.collisions);
  for (const auto& key : pool.hottest) {
    const auto own_time = static_cast<double>((key.total_wait - key.collision_wait).count());
    const auto own_waits = static_cast<double>(key.waits - key.collisions);
    if (own_waits == 0 || ((4 * own_time < time || own_time < 1e6) && 4 * own_waits < waits)) continue;
    return key.text + " is a hot key, with " + count_of(key.waits - key.collisions, "wait") + " for that very key. " +
           (pool.stripes > 0 ? "No stripe count helps. " : "") +
           "Hold it for less time, lock it shared, or split what it guards.";
  }
  return "calls wait for the very keys that others hold, and no one key stands out. Hold keys for less time.";
}

// The monitor cannot tell which task made a request, so it names the chain that would be a cycle. That starts at the
// oldest request which no holder is in the way of, and so only waits its turn, or else at the oldest of all.
inline std::string cycle_advice(const lock_report::pool& pool) {
  std::unordered_map<std::uint64_t, const lock_report::thread*> requests;
  for (const auto* const list : {&pool.holders, &pool.waiters}) {
    for (const lock_report::thread& each : *list) requests.emplace(each.request, &each);
  }
  std::unordered_map<std::string, bool> is_held_shared;
  for (const lock_report::thread& each : pool.holders) is_held_shared[each.keys.at(0).text] = each.keys[0].shared;
  const auto is_blocked = [&](const lock_report::key& key) {
    const auto held = is_held_shared.find(key.text);
    return held != is_held_shared.end() && !(held->second && key.shared);
  };
  const auto in_turn = std::find_if(pool.waiters.begin(), pool.waiters.end(), [&](const auto& waiter) {
    return std::none_of(waiter.keys.begin(), waiter.keys.end(), is_blocked);
  });
  const lock_report::thread& last = in_turn != pool.waiters.end() ? *in_turn : pool.waiters.front();
  const lock_report::thread* const next = requests.at(last.behind.at(0));
  // The queues were read one after another, so the chain may not end.
  const lock_report::thread* first = next;
  for (std::size_t steps = requests.size(); steps > 0 && !first->behind.empty(); --steps)
    first = requests.at(first->behind[0]);
  std::string text = describe_request(last) + " waits behind " + describe_request(*next);
  if (first != next) text += ", which waits for " + describe_request(*first);
  return text +
         ". If one task made the first and the last of these, it waits for itself, since requests are served in " +
         "order. A task that holds keys must ask for more with extend on its guard.";
}

inline std::string advice_text(const lock_report& report) {
  constexpr std::chrono::milliseconds long_wait{100};
  std::string text;
  if (!report.inversions.empty()) text += "  Take the pools of each inversion in one order on every thread.\n";
  for (const auto& pool : report.pools) {
    const auto advise = [&](const std::string& advice) {
      text += "  " + describe_pool(pool.type, pool.name, pool.address) + ": " + advice + '\n';
    };
    const bool had_long_wait = pool.longest_wait >= long_wait;
    const bool is_mostly_collisions = 2 * pool.collision_wait > pool.total_wait;
    if (!pool.waiters.empty() && pool.waiters.front().waited >= long_wait) {
      advise("a call has waited " + describe(pool.waiters.front().waited) + " so far. See what the holders wait for.");
      if (pool.waiters.front().request != 0) advise(cycle_advice(pool));
    }
    if (!is_rare(pool.collisions, pool.calls)) {
      advise(collision_advice(pool));
    } else if (had_long_wait && is_mostly_collisions) {
      advise("collisions are rare, but holds are long. Use a keyed_mutex, where unrelated keys never wait.");
    }
    const bool has_key_waits = !pool.hottest.empty() && pool.waits > pool.collisions;
    if (has_key_waits &&
        (!is_rare(pool.waits - pool.collisions, pool.calls) || (had_long_wait && !is_mostly_collisions)))
      advise(key_advice(pool));
  }
  return "Advice:\n" + (text.empty() ? "  Waits are rare and short. Nothing needs to change.\n" : text);
}

inline std::string report_text(const lock_report& report) {
  std::string text = report.pools.empty() ? "No monitored pool is in use.\n" : "";
  for (const auto& pool : report.pools) text += pool_text(pool);
  for (const auto& each : report.inversions) {
    text += "Lock order inversion: " + describe_inversion(each.pools, each.system_id) + ".\n";
  }
  return text + advice_text(report);
}

}  // namespace holdfast::inline v0_3::detail
