// What a striped pool tells its monitor, and how it tells a collision from a wait for the same key.
//
// A call that finds a stripe busy looks through the keys that the other threads have published (thread_use.hpp). After
// a short hold the holder may be gone by then. The call then goes by the last key that was locked on that stripe, which
// it reads when its wait is over. That word is the top of the key's hash with its lowest bit set, or zero if the stripe
// was locked for several keys or the key is not known. In doubt, a wait is not counted as a collision.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/locks/striped/held_stripes.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>

namespace holdfast::inline v0_3::detail {

constexpr std::uint32_t top_of(std::uint64_t hash) noexcept { return static_cast<std::uint32_t>(hash >> 32U); }

// Shows the keys of a call that has just taken them. Array is a stripe_array.
template <class Array>
HOLDFAST_DETAIL_FAST_PATH void publish_keys(thread_use& use, Array& stripes, const stripe_hold& request,
                                            const recent_texts& texts) noexcept {
  bool may_share_stripes = false;
  for (const stripe_claim& claim : request) {
    stripes.last_key(claim.hash).store(top_of(claim.hash) | 1U, std::memory_order_relaxed);
    may_share_stripes |= claim.release != stripe_release::unlock;
  }
  for (const stripe_claim* claim = request.begin(); may_share_stripes && claim != request.end(); ++claim) {
    std::atomic<std::uint32_t>& last_key = stripes.last_key(claim->hash);
    const bool is_only_key = last_key.load(std::memory_order_relaxed) == (top_of(claim->hash) | 1U);
    if (!is_only_key || claim->kind == key_kind::whole_pool) last_key.store(0, std::memory_order_relaxed);
  }
  use.keys.add(request, [&](const held_key& key) { return texts.find(key); });
  use.count_taken(request.count);
}

// It is called before the stripes are given back, so that a report never shows a key that has passed to another thread.
inline void withdraw_keys(pool_record& record, const stripe_hold& ended) noexcept {
  thread_use* const use = record.find_own_use();
  if (use == nullptr) return;
  if (ended.count >= use->keys_held()) {
    use->keys.clear();
  } else {
    for (const stripe_claim& claim : ended) use->keys.remove(claim.key());
  }
  use->count_released(ended.count);
}

// Who holds the stripe that a call has found busy.
struct stripe_blocker {
  enum { unknown, same_key, other_key } holds = unknown;
  std::uint64_t hash = 0;
};

// The busy stripe is that of the hashes from `first` to `last`.
inline stripe_blocker find_blocker(const pool_record& record, const thread_use& own, const stripe_hold& request,
                                   std::uint64_t first, std::uint64_t last) noexcept {
  if (request.is_whole_pool()) return {stripe_blocker::same_key};
  stripe_blocker blocker;
  for (const thread_use* other = record.first_use(); other != nullptr; other = other->next_of_pool) {
    if (other == &own) continue;
    // A key that it has left out might be one of the request's.
    const bool shows_all = other->keys.omitted() == 0;
    other->keys.for_each([&](std::size_t /*slot*/, const held_key& held) {
      const stripe_claim* const wanted =
          held.kind == key_kind::whole_pool ? request.find(first, last) : request.find(held.hash);
      if (wanted != nullptr && conflict(wanted->mode, held.mode)) {
        blocker = {stripe_blocker::same_key, wanted->hash};
      } else if (wanted == nullptr && shows_all && blocker.holds == stripe_blocker::unknown && first <= held.hash &&
                 held.hash <= last) {
        blocker = {stripe_blocker::other_key, held.hash};
      }
    });
    if (blocker.holds == stripe_blocker::same_key) break;
  }
  return blocker;
}

// Gives what `wait()` gives, and shows the call as waiting meanwhile. The request is sorted, and neither its keys nor
// the thread's texts change during the wait, so a report may read them.
template <class Limit, class Array, class Wait>
bool wait_in_view(pool_record& record, thread_use& use, Array& stripes, const stripe_hold& request,
                  const stripe_claim& busy, const recent_texts& texts, Wait wait) {
  const std::size_t index = stripes.index_of(busy.hash);
  const stripe_blocker blocker =
      find_blocker(record, use, request, stripes.first_hash(index), stripes.last_hash(index));
  const held_key awaited = (blocker.holds == stripe_blocker::same_key ? *request.find(blocker.hash) : busy).key();
  const auto list_keys = [&](key_sink& sink) {
    for (const stripe_claim& claim : request) sink.add({texts.label_of(claim.key()), claim.mode});
  };
  scoped_wait waiting{record, &use, texts.label_of(awaited), list_keys, [&](pool_wait& begun) {
                        if (blocker.holds == stripe_blocker::other_key)
                          begun.set_collision(top_of(awaited.hash), top_of(blocker.hash));
                      }};
  const bool acquired = wait();
  waiting.has_timed_out = !acquired && is_timed<Limit>;
  const std::uint32_t other = stripes.last_key(busy.hash).load(std::memory_order_relaxed);
  const std::uint64_t lowest = std::uint64_t{other & ~1U} << 32U;
  if (blocker.holds == stripe_blocker::unknown && other != 0 &&
      request.find(lowest, lowest | UINT64_MAX >> 31U) == nullptr)
    waiting.set_collision(top_of(awaited.hash), other);
  return acquired;
}

}  // namespace holdfast::inline v0_3::detail
