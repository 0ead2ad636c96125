// Locking one stripe in a given mode, or two without deadlock.
#pragma once

#include <cstdint>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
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

}  // namespace holdfast::inline v0_3::detail
