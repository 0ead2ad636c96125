// What a thread holds in striped pools, which the nesting rule and re-entry depend on.
//
// In general that is a list that runs through the thread's live guards. But nearly always a thread holds nothing, locks
// one or two keys, and releases them. That guard stays outside the list, in a shorter form: a stripe_pair.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/guard_state.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/thread_use.hpp>
#include <new>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// One key of a guard.
struct stripe_claim {
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH held_key key() const noexcept { return {hash, mode, kind}; }

  std::uint64_t hash;
  lock_mode mode;         // What was asked for the key. Nesting is judged by this.
  lock_mode stripe_mode;  // How the thread holds the key's stripe, which may be stronger.
  key_kind kind;
};

// The keys of one guard, as a node of its thread's list. While it is in the list, the claims are sorted by hash, and so
// by stripe. Of equal keys, the first has the strongest mode.
struct stripe_hold : claim_span<stripe_claim> {
  stripe_hold* older = nullptr;
  bool whole_pool = false;

  [[nodiscard]] std::size_t key_count() const noexcept { return count + (whole_pool ? 1 : 0); }
  [[nodiscard]] bool is_empty() const noexcept { return key_count() == 0; }

  static bool comes_before(const stripe_claim& a, const stripe_claim& b) noexcept {
    return a.hash != b.hash ? a.hash < b.hash : a.mode > b.mode;
  }

  void sort() noexcept { count <= few ? sort_by_counting() : std::sort(begin(), end(), comes_before); }

  // For claims of which the first `sorted` are in order already.
  void sort_after(std::size_t sorted) noexcept {
    if (count - sorted > few) return sort();
    for (stripe_claim* next = begin() + sorted; next != end(); ++next) {
      std::rotate(std::upper_bound(begin(), next, *next, comes_before), next, next + 1);
    }
  }

  // Gives the first claim with a hash from `first` to `last`, or null.
  [[nodiscard]] const stripe_claim* find(std::uint64_t first, std::uint64_t last) const noexcept {
    const stripe_claim* const found =
        std::partition_point(begin(), end(), [first](const stripe_claim& each) { return each.hash < first; });
    return found != end() && found->hash <= last ? found : nullptr;
  }

 private:
  static constexpr std::size_t few = 32;

  // Puts each claim at the number of smaller ones. Hashes are random, so a sort that branches on its comparisons is
  // mispredicted once for every key, and that costs more than locking the key. Only the top of each hash is counted, in
  // an array of fixed size, so that compilers use vector instructions. Claims that tie there are sorted by insertion.
  void sort_by_counting() noexcept {
    const std::size_t size = count;
    stripe_claim unsorted[few];
    std::int32_t tops[few];
    std::fill_n(tops, few, INT32_MAX);
    for (std::size_t index = 0; index < size; ++index) {
      unsorted[index] = claims[index];
      tops[index] = static_cast<std::int32_t>(claims[index].hash >> 33U);
    }
    std::uint32_t filled = 0;
    for (std::size_t index = 0; index < size; ++index) {
      std::uint32_t rank = 0;
      for (const std::int32_t top : tops) rank += top < tops[index] ? 1 : 0;
      for (; (filled >> rank & 1U) != 0; ++rank) {
        if (comes_before(unsorted[index], claims[rank])) std::swap(unsorted[index], claims[rank]);
      }
      filled |= 1U << rank;
      claims[rank] = unsorted[index];
    }
  }
};

// Two keys, in the order of the call. One key is stored twice. Two keys on one stripe have the same mode.
struct stripe_pair {
  void* pool;
  std::uint64_t hashes[2];
  thread_use* use;  // It is set only in a monitored pool.
};

using pair_guard_state = guard_state<stripe_hold, inline_capacity<stripe_claim>(2), stripe_pair>;

// The guard is not yet initialised. The kinds of the keys go into `owns`, where they cost no store.
HOLDFAST_DETAIL_FAST_PATH stripe_pair& start_pair(pair_guard_state& guard, void* pool, const stripe_claim& a,
                                                  const stripe_claim& b) noexcept {
  stripe_pair& pair = *::new (static_cast<void*>(&guard.pair)) stripe_pair;
  pair.pool = pool;
  pair.hashes[0] = a.hash;
  pair.hashes[1] = b.hash;
  guard.pair_modes[0] = a.mode;
  guard.pair_modes[1] = b.mode;
  const unsigned kinds = static_cast<unsigned>(a.kind) << 8U | static_cast<unsigned>(b.kind) << 12U;
  guard.owns = static_cast<ownership>(static_cast<unsigned>(ownership::held_as_pair) | kinds);
  return pair;
}

// The guard then owns nothing, and its claims are not yet sorted.
inline void turn_pair_into_buffer(pair_guard_state& guard) noexcept {
  const std::uint64_t hashes[2] = {guard.pair.hashes[0], guard.pair.hashes[1]};
  const unsigned kinds = static_cast<unsigned>(guard.owns) >> 8U;
  guard.start_buffer(guard.pair.pool);
  for (const unsigned index : {0U, 1U}) {
    const auto kind = static_cast<key_kind>(kinds >> (4 * index) & 15U);
    guard.buffer.emplace(stripe_claim{hashes[index], guard.pair_modes[index], guard.pair_modes[index], kind});
  }
}

// A ring of the labels of the text keys that one thread has passed most recently. A guard keeps only hashes, and a text
// cannot be recovered from one. So a call that may need to name its keys leaves labels here first: a call on a
// monitored pool, or a nested one. Other texts are shown by their hash.
class recent_texts {
 public:
  template <printable_text Key>
  void remember(std::uint64_t hash, Key& key) noexcept {
    newest_ = (newest_ + 1) % room;
    labels_[newest_].set_text(hash, detail::text_of(key));
  }

  [[nodiscard]] const key_label* find(std::uint64_t hash) const noexcept {
    for (std::size_t age = 0; age < room; ++age) {
      const key_label& each = labels_[(newest_ - age) % room];
      if (each.value == hash && each.kind == key_kind::text) return &each;
    }
    return nullptr;
  }

  [[nodiscard]] key_label label_of(const held_key& key) const noexcept {
    const key_label* const text = key.kind == key_kind::text ? find(key.hash) : nullptr;
    return text != nullptr ? *text : key.label();
  }

 private:
  enum : std::size_t { room = held_keys::slots };

  std::size_t newest_ = 0;
  key_label labels_[room];
};

// Each module has one of these for each thread. A pool uses that of the module which built it.
//
//   fast_path_   a number that names this module   The thread holds nothing.
//                the address of a guard's state    The thread holds that guard's pair, and nothing else.
//                that address plus one             The same, in a monitored pool.
//                zero                              The list says what the thread holds, which may be nothing.
//
// A pool stores the number of its module. So one comparison tells a call both that this is the right record and that
// the thread holds nothing, and one tells a guard's destructor that it is a pair, on the right thread, and alone.
class held_stripes {
 public:
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool is_idle(std::uintptr_t module) const noexcept {
    return fast_path_ == module;
  }
  HOLDFAST_DETAIL_FAST_PATH void set_idle(std::uintptr_t module) noexcept { fast_path_ = module; }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool holds_only(const pair_guard_state& guard,
                                                          bool is_monitored) const noexcept {
    return fast_path_ == reinterpret_cast<std::uintptr_t>(&guard) + (is_monitored ? 1 : 0);
  }
  HOLDFAST_DETAIL_FAST_PATH void set_only(pair_guard_state& guard, bool is_monitored) noexcept {
    fast_path_ = reinterpret_cast<std::uintptr_t>(&guard) + (is_monitored ? 1 : 0);
  }

  // Turns a pair, if there is one, into an ordinary guard in the list. Everything below sees only the list.
  void leave_fast_path(std::uintptr_t module) noexcept {
    const std::uintptr_t state = std::exchange(fast_path_, 0);
    if (state == 0 || state == module) return;
    auto& guard = *reinterpret_cast<pair_guard_state*>(state & ~std::uintptr_t{1});
    turn_pair_into_buffer(guard);
    guard.buffer.sort_after(1);
    guard.owns = ownership::held;
    push(guard.buffer);
  }

  [[nodiscard]] bool empty() const noexcept { return newest_ == nullptr; }

  void push(stripe_hold& hold) noexcept {
    hold.older = newest_;
    newest_ = &hold;
  }

  void remove(const stripe_hold& hold) noexcept {
    stripe_hold** link = &newest_;
    while (*link != &hold) {
      if (*link == nullptr) abort_for_foreign_guard();
      link = &(*link)->older;
    }
    *link = hold.older;
  }

  // Whether another guard holds keys of the pool that `known` belongs to.
  [[nodiscard]] bool has_keys_beside(const stripe_hold& known) const noexcept {
    for (const stripe_hold* hold = newest_; hold != nullptr; hold = hold->older) {
      if (hold != &known && hold->pool == known.pool && !hold->is_empty()) return true;
    }
    return false;
  }

  // Whether a guard other than `own` has one of the request's keys, and the two holds are not both shared.
  [[nodiscard]] bool conflicts_with(const stripe_hold& request, const stripe_hold* own) const noexcept {
    for (const stripe_hold* hold = newest_; hold != nullptr; hold = hold->older) {
      if (hold == own || hold->pool != request.pool || hold->is_empty() || request.is_empty()) continue;
      if (hold->whole_pool || request.whole_pool) return true;
      for (const stripe_claim& wanted : request) {
        const stripe_claim* const had = hold->find(wanted.hash, wanted.hash);
        if (had != nullptr && conflict(had->mode, wanted.mode)) return true;
      }
    }
    return false;
  }

  template <class Visit>
  void for_each_hold(const void* pool, Visit visit) const {
    for (const stripe_hold* hold = newest_; hold != nullptr; hold = hold->older) {
      if (hold->pool == pool) visit(*hold);
    }
  }

  [[nodiscard]] bool has_whole(const void* pool) const noexcept {
    for (const stripe_hold* hold = newest_; hold != nullptr; hold = hold->older) {
      if (hold->pool == pool && hold->whole_pool) return true;
    }
    return false;
  }

  [[nodiscard]] lock_mode key_mode(const void* pool, std::uint64_t hash) const noexcept {
    return strongest(pool, hash, hash, &stripe_claim::mode);
  }

  // A stripe is a range of hashes.
  [[nodiscard]] lock_mode stripe_mode(const void* pool, std::uint64_t first, std::uint64_t last) const noexcept {
    return strongest(pool, first, last, &stripe_claim::stripe_mode);
  }

 private:
  // Looks at each guard's first claim in the range.
  [[nodiscard]] lock_mode strongest(const void* pool, std::uint64_t first, std::uint64_t last,
                                    lock_mode stripe_claim::* which) const noexcept {
    lock_mode mode = lock_mode::none;
    for (const stripe_hold* hold = newest_; hold != nullptr; hold = hold->older) {
      if (hold->pool != pool) continue;
      if (hold->whole_pool) return lock_mode::exclusive;
      if (const stripe_claim* const found = hold->find(first, last)) mode = stronger(mode, found->*which);
    }
    return mode;
  }

  std::uintptr_t fast_path_ = 0;
  stripe_hold* newest_ = nullptr;

 public:
  recent_texts texts;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
