// The keys of one guard of a striped pool, and how one is found among them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/held_guards.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/thread_use.hpp>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// What the end of a claim does to its stripe. It does nothing if another claim of the thread has locked that stripe.
enum class stripe_release : unsigned char { none, unlock, unlock_shared, unlock_all };

// One key of a guard. The guard of `lock_all` has a single claim, whose kind is `whole_pool`.
struct stripe_claim {
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH held_key key() const noexcept { return {hash, mode, kind}; }

  // Before a try, a claim says what is true after nearly every one that succeeds. That spares the try two stores.
  void expect(lock_mode wanted) noexcept {
    stripe_mode = wanted;
    release = stripe_release::unlock;
  }

  std::uint64_t hash;
  lock_mode mode;  // What was asked for the key. Nesting is judged by this.
  key_kind kind;
  lock_mode stripe_mode = mode;  // How the thread holds the key's stripe, which may be stronger.
  stripe_release release = stripe_release::unlock;
  std::uint32_t process = 0;  // For the whole pool: the process that locked it.
};

// A few claims stay in the order of the call. More stand in sorted runs, one for each bit of their count from `few`
// upwards, the longest first, and the rest follow unsorted. So a guard that grows key by key sorts each key only as
// often as a binary counter carries. A list that is sorted throughout has that form too.
struct stripe_hold : claim_span<stripe_claim>, guard_link<stripe_hold> {
  enum : std::size_t { few = 64 };

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool is_whole_pool() const noexcept {
    return count == 1 && claims->kind == key_kind::whole_pool;
  }

  // For claims that have been tried or held, and are to be tried again.
  void reset() const noexcept {
    for (stripe_claim& each : *this) each.expect(each.mode);
  }

  // Sorts by hash, and so by stripe. It writes nothing if they are sorted, since a report may be reading them.
  void sort() const noexcept {
    if (!std::is_sorted(begin(), end(), comes_before)) std::sort(begin(), end(), comes_before);
  }

  // Restores the runs after claims were appended to the first `old_count`.
  void sort_appended(std::size_t old_count) const noexcept {
    const std::size_t longest_new_run = std::bit_floor(old_count ^ count);
    if (longest_new_run >= few) std::sort(begin() + (old_count & ~(longest_new_run - 1)), end(), comes_before);
  }

  // Gives a claim with a hash from `first` to `last`, or null. Of equal keys it gives the one with the strongest mode.
  [[nodiscard]] stripe_claim* find(std::uint64_t first, std::uint64_t last) const noexcept {
    if (is_whole_pool()) return claims;
    stripe_claim* best = nullptr;
    stripe_claim* run = begin();
    for (std::size_t left = count; left != 0;) {
      const std::size_t length = left >= few ? std::bit_floor(left) : 1;
      stripe_claim* const found =
          std::partition_point(run, run + length - 1, [first](const stripe_claim& each) { return each.hash < first; });
      if (first <= found->hash && found->hash <= last && (best == nullptr || found->mode > best->mode)) best = found;
      run += length;
      left -= length;
    }
    return best;
  }

  [[nodiscard]] stripe_claim* find(std::uint64_t hash) const noexcept { return find(hash, hash); }

  // Releasing this guard must do more than unlock: it has the whole pool, the pool has a monitor, or the thread has had
  // another guard on the pool since this one was locked, so that they may share stripes.
  bool needs_slow_release = false;
  // A stripe that another guard has kept exclusive must then become shared when that guard ends.
  bool was_downgraded = false;

 private:
  static constexpr auto comes_before = [](const stripe_claim& a, const stripe_claim& b) noexcept {
    return a.hash != b.hash ? a.hash < b.hash : a.mode > b.mode;
  };
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
