// The records of a keyed pool that other threads read: one for each key of a guard, and one for a call that waits.
#pragma once

#include <chrono>
#include <cstdint>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// The top bits of a hash pick the bucket.
constexpr int bucket_bits = sync::key_bucket_bits;

// It lives on the stack of a call that could not have its keys at once.
struct key_call {
  [[nodiscard]] steady_time reservation_end() const noexcept {
    return steady_time{std::chrono::nanoseconds{reserved_until.load(std::memory_order_relaxed)}};
  }

  [[nodiscard]] std::chrono::nanoseconds reservation_length() const noexcept {
    return std::chrono::nanoseconds{reserved_for.load(std::memory_order_relaxed)};
  }

  // Its thread holds keys of this pool, which a call that has reserved a key may be waiting for.
  bool holds_keys = false;
  // When it began to wait. Until then it is younger than every other call.
  steady_time since = no_deadline();
  // When its reservations lapse on the steady clock, and how long they were made for, in nanoseconds. These are read
  // under many buckets' locks.
  sync::atomic<std::int64_t> reserved_until{0};
  sync::atomic<std::int64_t> reserved_for{0};

  // Other threads change the rest while the call is in a queue, under the lock of that queue's bucket.

  // Another thread waits for a key that this call's thread holds. Such a call no longer gives way out of fairness,
  // which could close a cycle.
  bool is_awaited = false;
  // Since when it has given way to reservations. It is set when a free key is first refused, and unset by a release.
  steady_time gives_way_since = no_deadline();
  // The longest that it has stood first in a queue during one hold.
  std::chrono::nanoseconds longest_hold{0};
};

enum class node_status : unsigned char {
  absent,    // It is in no bucket. A repeated key may stay so if the call's other node has a strong enough mode.
  held,      // Its thread holds the key.
  moving,    // It is held, but its guard is being moved, so the key cannot be compared. Others wait.
  reserved,  // Its thread does not hold the key, but waits for several and has preference on this one.
};

// One thread's claim on one key. While it is in a bucket, it is changed only under that bucket's lock.
struct key_node {
  // The other members are set when they are first needed, which keeps stores off the fast path.
  HOLDFAST_DETAIL_FAST_PATH key_node(std::uint64_t key_hash, lock_mode asked) noexcept : hash(key_hash), mode(asked) {}

  // Whether the two conflict, if their keys are equal.
  [[nodiscard]] bool excludes(const key_node& other) const noexcept {
    return thread != other.thread && conflict(mode, other.mode);
  }

  std::uint64_t hash;
  std::uintptr_t thread;
  key_node* children[2];
  const key_call* reserver;  // Valid while the node is reserved.
  lock_mode mode;
  node_status status = node_status::absent;
};

// Whether the call `a`, to which `node_a` belongs, is older than `b`. The threads' ids decide between calls of the same
// age. Queues, preferences and reservations must all agree on this, or two calls could each give way to the other.
[[nodiscard]] inline bool is_older(const key_call& a, const key_node& node_a, const key_call& b,
                                   const key_node& node_b) noexcept {
  return a.since != b.since ? a.since < b.since : node_a.thread < node_b.thread;
}

}  // namespace holdfast::inline v0_3::detail
