// Turns the stripes that a thread holds for writing, and no longer needs so, into stripes that it holds for reading.
#pragma once

#include <algorithm>
#include <cstdint>
#include <holdfast/detail/locks/striped/held_stripes.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>

namespace holdfast::inline v0_3::detail {

// It is the name that Boost's and folly's shared mutexes have for it.
template <class Mutex>
concept downgradable = requires(Mutex& mutex) { mutex.unlock_and_lock_shared(); };

// Array is a stripe_array. For a claim that has locked its stripe.
template <class Array>
void downgrade_stripe(Array& stripes, stripe_claim& claim) noexcept {
  stripes.mutex_of(claim).unlock_and_lock_shared();
  if (!Array::is_native) claim.release = stripe_release::unlock_shared;  // holdfast's own now has a sole reader.
}

// For a thread's only guard on the pool, whose keys have all become shared.
template <class Array>
void downgrade_stripes(Array& stripes, const stripe_hold& guard) noexcept {
  for (stripe_claim& each : guard) {
    if (each.stripe_mode == lock_mode::exclusive && each.release != stripe_release::none)
      downgrade_stripe(stripes, each);
    each.stripe_mode = lock_mode::shared;
  }
}

// For a thread that may have several. It looks through all their claims for each stripe that is held for writing.
template <class Array>
void downgrade_unneeded_stripes(Array& stripes, const void* pool, const held_stripes& mine) noexcept {
  const auto any_claim = [&](auto matches) {
    return mine.find_in(pool, [&](const stripe_hold& hold) { return std::any_of(hold.begin(), hold.end(), matches); });
  };
  if (mine.find_whole(pool) != nullptr) return;
  any_claim([&](stripe_claim& holder) {
    if (holder.stripe_mode != lock_mode::exclusive || holder.release == stripe_release::none) return false;
    const auto is_beside = [&](const stripe_claim& each) {
      return stripes.index_of(each.hash) == stripes.index_of(holder.hash);
    };
    if (any_claim([&](const stripe_claim& each) { return each.mode == lock_mode::exclusive && is_beside(each); }))
      return false;
    downgrade_stripe(stripes, holder);
    any_claim([&](stripe_claim& each) {
      if (is_beside(each)) each.stripe_mode = lock_mode::shared;
      return false;
    });
    return false;
  });
}

}  // namespace holdfast::inline v0_3::detail
