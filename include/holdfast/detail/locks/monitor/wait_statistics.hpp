// The waits of one pool, in a fixed amount of memory. All of it is under the mutex of the pool's record.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/detail/locks/monitor/report_text.hpp>
#include <holdfast/lock_report.hpp>
#include <vector>

namespace holdfast::inline v0_3::detail {

// The Space-Saving algorithm of Metwally, Agrawal and El Abbadi. A key that is not in the table replaces the one with
// the least weight, and inherits that weight. So a key with more than its share of the total is always in the table.
class hot_keys {
 public:
  void add(const pool_wait& wait, std::chrono::nanoseconds length) noexcept {
    entry* found =
        std::find_if(entries_, entries_ + size_, [&](const entry& each) { return each.key.is_same_key(wait.key); });
    if (found == entries_ + room) {
      found = std::min_element(entries_, found, [](const entry& a, const entry& b) { return a.weight < b.weight; });
      *found = {.key = wait.key, .weight = found->weight};
    } else if (found == entries_ + size_) {
      entries_[size_++].key = wait.key;
    } else if (wait.key.kind == key_kind::text) {
      found->key = wait.key;
    }
    found->weight += length;
    found->total_wait += length;
    ++found->waits;
    if (!wait.is_collision()) return;
    found->collision_wait += length;
    ++found->collisions;
  }

  [[nodiscard]] std::vector<lock_report::hot_key> hottest() const {
    std::vector<lock_report::hot_key> keys;
    std::for_each(entries_, entries_ + size_, [&](const entry& each) {
      keys.push_back({describe(each.key), each.waits, each.collisions, each.total_wait, each.collision_wait});
    });
    std::sort(keys.begin(), keys.end(), [](const auto& a, const auto& b) { return a.total_wait > b.total_wait; });
    keys.resize((std::min)(keys.size(), std::size_t{most_reported}));
    return keys;
  }

 private:
  enum : std::size_t { room = 64, most_reported = 10 };

  struct entry {
    key_label key;
    std::chrono::nanoseconds weight{0};
    // These count only since the key came into the table.
    std::chrono::nanoseconds total_wait{0};
    std::chrono::nanoseconds collision_wait{0};
    std::uint64_t waits = 0;
    std::uint64_t collisions = 0;
  };

  entry entries_[room];
  std::size_t size_ = 0;
};

// A wait counts when it begins, so that a program that is stuck shows it. So does a collision, if it is known by then.
class wait_statistics {
 public:
  void begin(pool_wait& wait) noexcept {
    ++waits_;
    wait.was_collision_at_first = wait.is_collision();
    if (wait.is_collision()) ++collisions_[wait.common_bits];
  }

  void end(const pool_wait& wait, std::chrono::nanoseconds length) noexcept {
    timeouts_ += wait.has_timed_out ? 1 : 0;
    total_wait_ += length;
    longest_wait_ = (std::max)(longest_wait_, length);
    if (wait.is_collision()) collision_wait_ += length;
    if (wait.is_collision() && !wait.was_collision_at_first) ++collisions_[wait.common_bits];
    keys_.add(wait, length);
  }

  void count(lock_counters& counters) const noexcept {
    counters.waits = waits_;
    counters.timeouts = timeouts_;
    counters.collisions = collisions_with(0);
    counters.total_wait = total_wait_;
    counters.longest_wait = longest_wait_;
    counters.collision_wait = collision_wait_;
  }

  // The pool's counters are filled in already.
  void fill_in(lock_report::pool& pool) const {
    pool.hottest = keys_.hottest();
    if (!is_rare(pool.collisions, pool.calls)) advise_stripes(pool);
  }

 private:
  // How many of the collisions would also have happened with 2^bits stripes.
  [[nodiscard]] std::uint64_t collisions_with(int bits) const noexcept {
    std::uint64_t count = 0;
    for (; bits <= 32; ++bits) count += collisions_[bits];
    return count;
  }

  // The advice is the least power of two that would have made collisions rare, or left one in a hundred. It is at least
  // eight times the present count, because a new count also brings together keys that were apart.
  void advise_stripes(lock_report::pool& pool) const noexcept {
    constexpr int most_bits = 16;
    const auto is_enough = [&](int bits) {
      const std::uint64_t left = collisions_with(bits);
      return std::size_t{1} << bits >= 8 * pool.stripes &&
             (is_rare(2 * left, pool.calls) || left <= pool.collisions / 100);
    };
    int bits = 0;
    while (bits < most_bits && !is_enough(bits)) ++bits;
    const std::uint64_t avoidable = pool.collisions - collisions_with(bits);
    if (std::size_t{1} << bits <= pool.stripes || 2 * avoidable < pool.collisions) return;
    pool.advised_stripes = std::size_t{1} << bits;
    pool.avoidable_collisions = avoidable;
  }

  std::uint64_t waits_ = 0;
  std::uint64_t timeouts_ = 0;
  std::uint64_t collisions_[33] = {};  // By the number of top bits that the hashes of the two keys had in common.
  std::chrono::nanoseconds total_wait_{0};
  std::chrono::nanoseconds longest_wait_{0};
  std::chrono::nanoseconds collision_wait_{0};
  hot_keys keys_;
};

}  // namespace holdfast::inline v0_3::detail
