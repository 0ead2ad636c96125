// The stripes of a striped pool, and how the keys of one call are taken and given back in their order.
//
// A key is hashed, and the top bits of the hash pick one of the pool's mutexes, its stripe. A call takes its stripes
// from the lowest address to the highest, each once. A stripe is locked once for a thread, however many of its guards
// have keys there, and is unlocked with the last of them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>
#include <holdfast/detail/mutex/fairness.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail {

template <class Mutex, class Wait>
HOLDFAST_DETAIL_FAST_PATH bool take_stripe(Mutex& mutex, [[maybe_unused]] lock_mode mode, const Wait& wait) {
  if constexpr (shareable_by<Mutex, Wait>) {
    if (mode == lock_mode::shared) return wait.lock_shared(mutex);
  }
  return wait.lock(mutex);
}

template <class Mutex>
HOLDFAST_DETAIL_FAST_PATH void give_back_stripe(Mutex& mutex, [[maybe_unused]] lock_mode mode) noexcept {
  if constexpr (shareable_by<Mutex, wait_forever>) {
    if (mode == lock_mode::shared) return mutex.unlock_shared();
  }
  mutex.unlock();
}

// `low` is held and `high` is busy. Waiting now would block the users of `low` too, so this waits for whichever is
// busy with nothing held, and only tries the other. That alone could starve, so it soon keeps to the order instead.
template <class Mutex>
HOLDFAST_DETAIL_SLOW_PATH void back_off(Mutex& low, lock_mode low_mode, Mutex& high, lock_mode high_mode) noexcept {
  const steady_time start = sync::now();
  for (int round = 0; round < sync::spin_rounds && sync::now() - start < starvation_threshold(); ++round) {
    give_back_stripe(low, low_mode);
    take_stripe(high, high_mode, wait_forever{});
    if (take_stripe(low, low_mode, first_attempt{})) return;
    give_back_stripe(high, high_mode);
    take_stripe(low, low_mode, wait_forever{});
    if (take_stripe(high, high_mode, first_attempt{})) return;
  }
  take_stripe(high, high_mode, wait_forever{});
}

// Takes both or neither, the lower address first. If they are one stripe, the modes are equal.
template <class Mutex, class Wait>
HOLDFAST_DETAIL_FAST_PATH bool take_two_stripes(Mutex* a, lock_mode a_mode, Mutex* b, lock_mode b_mode, Wait wait) {
  if (!HOLDFAST_DETAIL_LIKELY(a != b)) return take_stripe(*a, a_mode, wait);
  // No branch on which is lower: for random keys it would be mispredicted half the time.
  const auto at_a = reinterpret_cast<std::uintptr_t>(a);
  const auto at_b = reinterpret_cast<std::uintptr_t>(b);
  const std::uintptr_t lower = at_a < at_b ? at_a : at_b;
  const lock_mode lower_mode = at_a < at_b ? a_mode : b_mode;
  const lock_mode higher_mode = at_a < at_b ? b_mode : a_mode;
  Mutex& low = *reinterpret_cast<Mutex*>(lower);
  Mutex& high = *reinterpret_cast<Mutex*>(at_a ^ at_b ^ lower);
  if (!take_stripe(low, lower_mode, wait)) return false;
  if constexpr (native_stripe<Mutex> && std::is_same_v<Wait, wait_forever>) {
    if (!take_stripe(high, higher_mode, first_attempt{})) back_off(low, lower_mode, high, higher_mode);
  } else {
    scope_exit undo{[&low, lower_mode] { give_back_stripe(low, lower_mode); }};
    if (!take_stripe(high, higher_mode, wait)) return false;
    undo.cancel();
  }
  return true;
}

template <std::size_t Stripes, class Mutex>
class stripe_array {
  static_assert(Stripes >= 1 && Stripes < (1U << 31U),
                "the number of stripes is out of range: give a striped_mutex at least one stripe, and fewer than 2^31");

 public:
  // What take() gives when no stripe was in the way.
  enum : std::size_t { all_taken = Stripes };

  static constexpr bool is_native = native_stripe<Mutex>;
  static constexpr bool has_modes = shareable_by<Mutex, wait_forever>;
  static constexpr bool can_try = lockable_by<Mutex, never_wait> && (!has_modes || shareable_by<Mutex, never_wait>);

  // Grows with the hash, so claims sorted by hash are in address order.
  static constexpr std::size_t index_of(std::uint64_t hash) noexcept {
    return static_cast<std::size_t>((hash >> 32U) * Stripes >> 32U);
  }

  // The hashes of a stripe are a range, and these are its ends.
  static constexpr std::uint64_t first_hash(std::uint64_t index) noexcept {
    return ((index << 32U) + Stripes - 1) / Stripes << 32U;
  }
  static constexpr std::uint64_t last_hash(std::uint64_t index) noexcept { return first_hash(index + 1) - 1; }

  HOLDFAST_DETAIL_FAST_PATH Mutex* mutex_of(std::uint64_t hash) noexcept { return &stripes_[index_of(hash)].mutex; }

  // Tells which key was last locked on a stripe. Only a monitored pool uses it: see stripe_monitoring.hpp.
  HOLDFAST_DETAIL_FAST_PATH std::atomic<std::uint32_t>& last_key(std::size_t index) noexcept {
    return stripes_[index].last_key;
  }

  // Takes all the stripes of a sorted request, or none. Gives all_taken, or the stripe that it could not have.
  template <class Wait>
  std::size_t take(const held_stripes& mine, const stripe_hold& request, const Wait& wait) {
    return take(mine, request, wait, [](std::size_t /*index*/, const claim_span<stripe_claim>& /*run*/) {});
  }

  // It calls on_taken(index, claims) as soon as it has a stripe.
  template <class Wait, class OnTaken>
  std::size_t take(const held_stripes& mine, const stripe_hold& request, const Wait& wait, OnTaken on_taken) {
    const bool nested = !mine.empty();
    std::size_t reached = 0;
    scope_exit undo{[&] { give_back(mine, request, reached); }};
    const bool acquired = for_each_stripe(request, [&](std::size_t index, claim_span<stripe_claim> run) {
      reached = index;
      lock_mode wanted = lock_mode::exclusive;
      if constexpr (has_modes) {
        wanted = lock_mode::none;
        for (const stripe_claim& claim : run) wanted = stronger(wanted, claim.mode);
      }
      const lock_mode had = nested ? mode_held(mine, request, index) : lock_mode::none;
      if (had == lock_mode::none ? !take_stripe(stripes_[index].mutex, wanted, wait) : had < wanted) return false;
      if constexpr (has_modes) {
        for (stripe_claim& claim : run) claim.stripe_mode = stronger(had, wanted);
      }
      on_taken(index, run);
      return true;
    });
    if (!acquired) return reached;
    undo.cancel();
    return all_taken;
  }

  // Gives back the stripes below `limit`. `request` is not in `mine`, so those found there belong to other guards.
  void give_back(const held_stripes& mine, const stripe_hold& request, std::size_t limit = Stripes) noexcept {
    const bool nested = !mine.empty();
    for_each_stripe(request, [&](std::size_t index, claim_span<stripe_claim> run) {
      if (index >= limit) return false;
      if (!nested || mode_held(mine, request, index) == lock_mode::none)
        give_back_stripe(stripes_[index].mutex, run.claims->stripe_mode);
      return true;
    });
  }

 private:
  struct alignas(alignof(Mutex) > cache_line ? alignof(Mutex) : cache_line) stripe {
    Mutex mutex{};
    std::atomic<std::uint32_t> last_key{0};  // It stands here because the holder has this cache line anyway.
  };

  // Calls visit(index, claims) for each stripe of a sorted request, in order, until it returns false.
  template <class Visit>
  static bool for_each_stripe(const stripe_hold& request, Visit visit) {
    for (std::size_t index = 0; request.whole_pool && index < Stripes; ++index) {
      stripe_claim whole{0, lock_mode::exclusive, lock_mode::exclusive, key_kind::whole_pool};
      if (!visit(index, claim_span<stripe_claim>{nullptr, &whole, 1})) return false;
    }
    for (stripe_claim* next = request.begin(); next != request.end();) {
      claim_span<stripe_claim> run{nullptr, next, 0};
      const std::size_t index = index_of(next->hash);
      for (; next != request.end() && index_of(next->hash) == index; ++next) ++run.count;
      if (!visit(index, run)) return false;
    }
    return true;
  }

  // How this thread's guards hold a stripe.
  static lock_mode mode_held(const held_stripes& mine, const stripe_hold& request, std::size_t index) noexcept {
    return mine.stripe_mode(request.pool, first_hash(index), last_hash(index));
  }

  stripe stripes_[Stripes];
};

}  // namespace holdfast::inline v0_3::detail
