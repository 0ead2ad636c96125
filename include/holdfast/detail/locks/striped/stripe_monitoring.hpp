// A call on a striped pool that has a monitor, and how it tells a collision from a wait for the same key.
//
// The call first tries its stripes. If one is busy, it looks through the keys that the other threads have published
// (thread_use.hpp). After a short hold the holder may be gone by then. The call then goes by the last key that was
// locked on that stripe, which it reads when its wait is over. That word is the top of the key's hash with its lowest
// bit set, or zero if the stripe was locked for several keys or never. In doubt, a wait is not counted as a collision.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/locks/striped/stripe_array.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

// Who holds the stripe that a call has found busy.
struct stripe_blocker {
  enum { unknown, same_key, other_key } holds = unknown;
  std::uint64_t hash = 0;
};

// The busy stripe is that of the hashes from `first` to `last`.
inline stripe_blocker find_blocker(const pool_record& record, const thread_use& own, const stripe_hold& request,
                                   std::uint64_t first, std::uint64_t last) noexcept {
  stripe_blocker blocker;
  for (const thread_use* other = record.first_use(); other != nullptr; other = other->next_of_pool) {
    if (other == &own) continue;
    // A key that it has left out might be one of the request's.
    const bool shows_all = other->keys.omitted() == 0;
    other->keys.for_each([&](std::size_t /*slot*/, const held_key& held) {
      const stripe_claim* const wanted =
          held.kind == key_kind::whole_pool ? request.find(first, last) : request.find(held.hash, held.hash);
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

// Array is a stripe_array.
template <class Array>
class monitored_stripes {
 public:
  monitored_stripes(Array& its_stripes, const held_stripes& held_by_thread, pool_record& its_record)
      : stripes_(its_stripes), mine_(held_by_thread), record_(its_record), use_(its_record.own_use()) {}

  // A nested call cannot wait, since stripe_nesting.hpp admits only those for keys that the thread holds.
  template <class Wait>
  bool take(const stripe_hold& request, const Wait& wait, bool is_nested) {
    const bool could_wait = (Wait::may_wait && !is_nested) || std::is_same_v<Wait, before_waiting>;
    if (could_wait && !request.is_empty() && use_.thread_holds_other_pools()) record_.check_order(use_);
    // Without a try form, a stripe cannot say whether a call waits.
    std::size_t busy = Array::all_taken;
    if constexpr (Array::can_try) {
      busy = stripes_.take(mine_, request, never_wait{},
                           [this](std::size_t index, const auto& run) { set_last_key(index, run); });
    } else {
      if (stripes_.take(mine_, request, wait) != Array::all_taken) {
        use_.count_call();
        return false;
      }
    }
    if (busy != Array::all_taken && std::is_same_v<Wait, before_waiting>) return false;
    use_.count_call();
    if (busy != Array::all_taken && !wait_for(request, busy, wait)) return false;

    for (const stripe_claim& claim : request) use_.keys.add(claim.key(), text_for(claim.key()));
    if (request.whole_pool) use_.keys.add(whole_pool, nullptr);
    use_.count_taken(request.key_count());
    return true;
  }

  // Takes one or two keys if they are free, for a thread that holds no stripe. Otherwise it has counted nothing.
  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH bool try_pair(stripe_pair& pair, const held_key& a, const held_key& b) {
    using attempt = std::conditional_t<Wait::may_wait && Array::is_native, first_attempt, never_wait>;
    if (Wait::may_wait && use_.thread_holds_other_pools()) record_.check_order(use_);
    if (!take_two_stripes(stripes_.mutex_of(a.hash), a.mode, stripes_.mutex_of(b.hash), b.mode, attempt{}))
      return false;
    pair.use = &use_;
    const bool share_a_stripe = a.hash != b.hash && Array::index_of(a.hash) == Array::index_of(b.hash);
    stripes_.last_key(Array::index_of(a.hash)).store(top_of(a.hash) | 1U, std::memory_order_relaxed);
    stripes_.last_key(Array::index_of(b.hash))
        .store(share_a_stripe ? 0 : top_of(b.hash) | 1U, std::memory_order_relaxed);
    use_.keys.set_pair(a, text_for(a), b, text_for(b));
    use_.count_call();
    use_.count_taken(2);
    return true;
  }

  // Both forms take a guard's keys out of the monitor's view. They are called before the stripes are given back, so
  // that a report never shows a key that has passed to another thread.
  HOLDFAST_DETAIL_FAST_PATH static void withdraw(const stripe_pair& pair) noexcept {
    pair.use->keys.clear_pair();
    pair.use->count_released(2);
  }

  static void withdraw(pool_record& record, const stripe_hold& ended) noexcept {
    thread_use* const use = record.find_own_use();
    if (use == nullptr) return;
    if (ended.key_count() >= use->keys_held()) {
      use->keys.clear();
    } else {
      for (const stripe_claim& claim : ended) use->keys.remove(claim.key());
      if (ended.whole_pool) use->keys.remove(whole_pool);
    }
    use->count_released(ended.key_count());
  }

 private:
  static constexpr held_key whole_pool{UINT64_MAX, lock_mode::exclusive, key_kind::whole_pool};

  static constexpr std::uint32_t top_of(std::uint64_t hash) noexcept { return static_cast<std::uint32_t>(hash >> 32U); }

  void set_last_key(std::size_t index, const claim_span<stripe_claim>& run) noexcept {
    const bool is_one_key = run.claims->kind != key_kind::whole_pool && run.claims->hash == run.end()[-1].hash;
    stripes_.last_key(index).store(is_one_key ? top_of(run.claims->hash) | 1U : 0, std::memory_order_relaxed);
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH const key_label* text_for(const held_key& key) const noexcept {
    return key.kind == key_kind::text ? mine_.texts.find(key.hash) : nullptr;
  }

  template <class Wait>
  bool wait_for(const stripe_hold& request, std::size_t busy, [[maybe_unused]] const Wait& wait) {
    const std::uint64_t first = Array::first_hash(busy);
    const std::uint64_t last = Array::last_hash(busy);
    stripe_blocker blocker{stripe_blocker::same_key};
    held_key awaited{0, lock_mode::exclusive, key_kind::whole_pool};
    if (!request.whole_pool) {
      blocker = find_blocker(record_, use_, request, first, last);
      const bool is_same_key = blocker.holds == stripe_blocker::same_key;
      awaited = (is_same_key ? request.find(blocker.hash, blocker.hash) : request.find(first, last))->key();
    }

    // The thread's texts do not change while it waits, so a report may read them.
    const auto list_keys = [&](key_sink& sink) {
      if (request.whole_pool) sink.add({mine_.texts.label_of(awaited), awaited.mode});
      for (const stripe_claim& claim : request) sink.add({mine_.texts.label_of(claim.key()), claim.mode});
    };
    scoped_wait waiting{record_, &use_, mine_.texts.label_of(awaited), list_keys, [&](pool_wait& begun) {
                          if (blocker.holds == stripe_blocker::other_key)
                            begun.set_collision(top_of(awaited.hash), top_of(blocker.hash));
                        }};
    const auto read_last_key = [&] { return stripes_.last_key(busy).load(std::memory_order_relaxed); };
    std::uint32_t other = 0;
    bool has_had_stripe = false;
    bool acquired = false;
    if constexpr (Wait::may_wait) {
      acquired = Array::all_taken == stripes_.take(mine_, request, wait, [&](std::size_t index, const auto& run) {
        if (index == busy) other = read_last_key();
        has_had_stripe = has_had_stripe || index == busy;
        set_last_key(index, run);
      });
    }
    if (!has_had_stripe) other = read_last_key();
    const std::uint64_t lowest = std::uint64_t{other & ~1U} << 32U;
    if (blocker.holds == stripe_blocker::unknown && other != 0 &&
        request.find(lowest, lowest | UINT64_MAX >> 31U) == nullptr)
      waiting.set_collision(top_of(awaited.hash), other);
    return acquired;
  }

  Array& stripes_;
  const held_stripes& mine_;
  pool_record& record_;
  thread_use& use_;
};

}  // namespace holdfast::inline v0_3::detail
