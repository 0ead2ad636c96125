// The stripes of a striped pool, and how the keys of one call are taken and given back.
//
// A key is hashed, and the top bits of the hash pick one of the pool's mutexes, its stripe. A call tries its stripes in
// the order of its keys. That needs no sort, and cannot deadlock, since a try never waits. If a stripe is another
// thread's, the call gives back the others, waits for that one with nothing held, and tries the rest again.
//
// If it then meets another busy stripe, it sorts its keys and waits for each stripe in turn, from the lowest address to
// the highest, and so is sure to get in. More rounds of trying would only let two calls keep each other out. A thread
// therefore waits only while it holds nothing or nothing but lower stripes, and no ring of threads can wait for each
// other.
//
// Three kinds of call keep to the address order from the start. A stripe of the user's type may lack `try_lock` or be
// recursive. A call for very many keys would meet its own stripes too often. A nested call must look each stripe up
// among those that its thread holds.
#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/locks/striped/held_stripes.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>
#include <holdfast/detail/locks/striped/stripe_storage.hpp>
#include <holdfast/detail/platform/prefetch.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <span>
#include <type_traits>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// Each call that takes stripes takes all of the request's or none. It gives null, or else a claim that it could not
// have.
template <std::size_t Stripes, class Mutex>
class stripe_array {
 public:
  static constexpr bool is_native = native_stripe<Mutex>;
  static constexpr bool has_modes = shareable_by<Mutex, wait_forever>;
  static constexpr bool can_try = lockable_by<Mutex, never_wait> && (!has_modes || shareable_by<Mutex, never_wait>);

  stripe_array() = default;
  explicit stripe_array(std::integral auto count) : stripes_(count) {}

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::size_t size() const noexcept { return stripes_.size(); }
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH std::size_t index_of(std::uint64_t hash) const noexcept {
    return stripe_index(hash, size());
  }

  // The hashes of a stripe are a range, and these are its ends.
  [[nodiscard]] std::uint64_t first_hash(std::uint64_t index) const noexcept {
    return ((index << 32U) + size() - 1) / size() << 32U;
  }
  [[nodiscard]] std::uint64_t last_hash(std::uint64_t index) const noexcept { return first_hash(index + 1) - 1; }

  HOLDFAST_DETAIL_FAST_PATH Mutex& mutex_of(const stripe_claim& claim) noexcept {
    return at(index_of(claim.hash)).mutex;
  }

  // Tells which key was last locked on a stripe. Only a monitor reads it: see stripe_monitoring.hpp.
  HOLDFAST_DETAIL_FAST_PATH std::atomic<std::uint32_t>& last_key(std::uint64_t hash) noexcept {
    return at(index_of(hash)).last_key;
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH static bool suits_any_order(const stripe_hold& request) noexcept {
    return is_native && request.count < stripe_hold::few && !request.is_whole_pool();
  }

  // Tries the stripes in the order of the call. Unlike the others, it stops at the first failure and gives nothing
  // back.
  //
  // A processor may start no load until a try has finished. So the cache lines are asked for beforehand, and each
  // stripe's address is worked out before the previous try. That also shows two keys in a row on one stripe.
  template <class Attempt>
  HOLDFAST_DETAIL_FAST_PATH stripe_claim* begin_tries(stripe_claim* claims, std::size_t count,
                                                      Attempt attempt) noexcept {
    if (count == 0) return nullptr;
    for (std::size_t index = 0; count > 2 && index != count; ++index) os::prefetch_to_write(&mutex_of(claims[index]));
    const Mutex* previous = nullptr;
    Mutex* next = &mutex_of(*claims);
    HOLDFAST_DETAIL_UNROLL_SHORT_LOOP
    for (std::size_t index = 0; index != count; ++index) {
      Mutex* const mutex = next;
      if (index + 1 != count) next = &mutex_of(claims[index + 1]);
      if (!HOLDFAST_DETAIL_LIKELY(mutex != previous && take(*mutex, claims[index], attempt))) return claims + index;
      previous = mutex;
    }
    return nullptr;
  }

  // Goes on after begin_tries has failed. A key that must be written counts as busy if its stripe has been taken to
  // read another of the call's keys.
  template <class Attempt>
  stripe_claim* finish_tries(const stripe_hold& request, stripe_claim* failed, Attempt attempt) noexcept {
    while (failed != nullptr && share_or_give_back(request.begin(), *failed, nullptr)) {
      failed =
          std::find_if(failed + 1, request.end(), [&](auto& each) { return !take(mutex_of(each), each, attempt); });
      if (failed == request.end()) return nullptr;
    }
    return failed;
  }

  // For a request that has found the stripe of `busy` taken.
  template <class Wait>
  stripe_claim* take_after_conflict(const stripe_hold& request, stripe_claim* busy, const Wait& wait) {
    if constexpr (is_native) {
      if (suits_any_order(request)) {
        request.reset();
        if (!take(mutex_of(*busy), *busy, wait)) return busy;
        const auto has_stripe = [&](stripe_claim& each) {
          return &each == busy || take(mutex_of(each), each, first_attempt{}) ||
                 share_or_give_back(request.begin(), each, busy);
        };
        if (std::all_of(request.begin(), request.end(), has_stripe)) return nullptr;
      }
    }
    return take_in_order(request, wait);
  }

  // `mine` is given for a nested call, and has the stripes that need not be locked again.
  template <class Wait>
  stripe_claim* take_in_order(const stripe_hold& request, const Wait& wait, const held_stripes* mine = nullptr) {
    if (request.is_whole_pool()) return take_all(*request.claims, wait, mine != nullptr) ? nullptr : request.claims;
    request.sort();
    stripe_claim* first = request.begin();
    scope_exit undo{[&] { give_back(request.begin(), first); }};
    for (stripe_claim* last = first; first != request.end(); first = last) {
      const std::size_t index = index_of(first->hash);
      lock_mode wanted = lock_mode::none;
      for (; last != request.end() && index_of(last->hash) == index; ++last) wanted = stronger(wanted, last->mode);
      const stripe_claim* const had = mine != nullptr ? find_on_stripe(*mine, request.pool, index) : nullptr;
      first->expect(wanted);
      if (had != nullptr ? had->stripe_mode < wanted : !take(mutex_of(*first), *first, wait)) return first;
      if (had != nullptr) share(*first, *had);
      for (stripe_claim* each = first + 1; each != last; ++each) share(*each, *first);
      // The call may now wait with this stripe before it has published its keys, so the last key must not stay.
      if (may_wait<Wait> && last != request.end()) last_key(first->hash).store(0, std::memory_order_relaxed);
    }
    undo.cancel();
    return nullptr;
  }

  HOLDFAST_DETAIL_FAST_PATH void give_back(const stripe_claim* first, const stripe_claim* last) noexcept {
    for (; first != last; ++first) {
      if (HOLDFAST_DETAIL_LIKELY(first->release == stripe_release::unlock)) {
        mutex_of(*first).unlock();
      } else if (first->release != stripe_release::none) {
        give_back_otherwise(*first);
      }
    }
  }

  // For a guard that has left `mine`. A stripe on which another guard has a key stays locked, and is that one's to
  // release.
  HOLDFAST_DETAIL_SLOW_PATH void pass_on(const stripe_hold& ended, const held_stripes& mine) noexcept {
    for (stripe_claim& each : ended) {
      if (each.release == stripe_release::unlock_all) return pass_on_all(ended, mine);
      if (each.release == stripe_release::none) continue;
      stripe_claim* const heir = find_on_stripe(mine, ended.pool, index_of(each.hash));
      // The heir has something to release only if the thread has locked this stripe twice, to read it.
      if (heir != nullptr && heir->release == stripe_release::none) std::swap(heir->release, each.release);
    }
  }

  // For the holder of every stripe, in a forked child.
  void forget_readers() noexcept {
    if constexpr (is_native && has_modes) {
      for (stripe<Mutex>& each : std::span{stripes_.begin(), size()}) each.mutex.forget_readers();
    }
  }

 private:
  HOLDFAST_DETAIL_FAST_PATH stripe<Mutex>& at(std::size_t index) noexcept { return stripes_.begin()[index]; }

  stripe_claim* find_on_stripe(const held_stripes& mine, const void* pool, std::size_t index) const noexcept {
    return mine.find_claim(pool, first_hash(index), last_hash(index));
  }

  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH static bool take(Mutex& mutex, stripe_claim& claim, const Wait& wait) {
    if constexpr (shareable_by<Mutex, Wait>) {
      if (claim.stripe_mode == lock_mode::shared) {
        if constexpr (is_native) {
          const bool waits_next = std::is_same_v<Wait, first_attempt>;
          if (HOLDFAST_DETAIL_LIKELY(waits_next ? mutex.read_alone_at_once() : mutex.try_read_alone())) return true;
        }
        claim.release = stripe_release::unlock_shared;
        return wait.lock_shared(mutex);
      }
    }
    return wait.lock(mutex);
  }

  static void share(stripe_claim& claim, const stripe_claim& holder) noexcept {
    claim.stripe_mode = holder.stripe_mode;
    claim.release = stripe_release::none;
  }

  // After a failed try: says whether the call has that stripe already, and otherwise gives back what it has.
  bool share_or_give_back(stripe_claim* first, stripe_claim& failed, stripe_claim* awaited) noexcept {
    const auto covers = [&](const stripe_claim& held) {
      return index_of(held.hash) == index_of(failed.hash) && held.stripe_mode >= failed.mode;
    };
    const stripe_claim* holder = awaited != nullptr && covers(*awaited) ? awaited : first;
    while (holder != &failed && !covers(*holder)) ++holder;
    if (holder != &failed) {
      share(failed, *holder);
      return true;
    }
    give_back(first, &failed);
    if (awaited != nullptr && awaited > &failed) give_back(awaited, awaited + 1);
    return false;
  }

  // A nested call for the whole pool is admitted only if the thread holds the whole pool.
  template <class Wait>
  bool take_all(stripe_claim& claim, const Wait& wait, bool is_nested) {
    claim.stripe_mode = lock_mode::exclusive;
    claim.process = sync::process_id();
    claim.release = is_nested ? stripe_release::none : stripe_release::unlock_all;
    if (is_nested) return true;
    std::size_t taken = 0;
    scope_exit undo{[&] {
      while (taken > 0) at(--taken).mutex.unlock();
    }};
    for (; taken < size(); ++taken) {
      if (!wait.lock(at(taken).mutex)) return false;
      at(taken).last_key.store(0, std::memory_order_relaxed);
    }
    undo.cancel();
    return true;
  }

  HOLDFAST_DETAIL_SLOW_PATH void give_back_otherwise(const stripe_claim& claim) noexcept {
    if constexpr (has_modes) {
      if (claim.release == stripe_release::unlock_shared) return mutex_of(claim).unlock_shared();
    }
    for (stripe<Mutex>& each : std::span{stripes_.begin(), size()}) each.mutex.unlock();
  }

  void pass_on_all(const stripe_hold& ended, const held_stripes& mine) noexcept {
    if (const stripe_hold* const heir = mine.find_whole(ended.pool)) return std::swap(*heir->claims, *ended.claims);
    ended.claims->release = stripe_release::none;
    for (std::size_t index = 0; index < size(); ++index) {
      stripe_claim* const heir = find_on_stripe(mine, ended.pool, index);
      heir != nullptr ? void(heir->release = stripe_release::unlock) : void(at(index).mutex.unlock());
    }
  }

  stripe_storage<Stripes, Mutex> stripes_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
