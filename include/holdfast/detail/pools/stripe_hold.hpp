// What a thread holds in striped pools: a list that runs through its live guards.
#pragma once

#include <algorithm>
#include <cstdint>
#include <holdfast/detail/pools/claim_buffer.hpp>
#include <holdfast/detail/pools/key_list.hpp>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::detail {

struct stripe_claim {
  stripe_claim(std::uint64_t key_hash, lock_mode asked) noexcept : hash(key_hash), mode(asked), stripe_mode(asked) {}

  std::uint64_t hash;
  lock_mode mode;         // What was asked for the key. Nesting is judged by this.
  lock_mode stripe_mode;  // How the thread holds the key's stripe, which may be stronger.
};

// In the list, the claims are sorted by hash, and so by stripe, with the stronger of two equal keys first.
struct stripe_hold : claim_span<stripe_claim> {
  stripe_hold* older = nullptr;
  bool whole_pool = false;

  void sort() noexcept {
    std::sort(begin(), end(), [](const stripe_claim& a, const stripe_claim& b) {
      return a.hash != b.hash ? a.hash < b.hash : a.mode > b.mode;
    });
  }
};

// The usual case is one guard with one or two keys. It stays outside the list, unsorted, as the `lone` one, until
// the thread does anything else with a pool.
class held_stripes {
 public:
  [[nodiscard]] bool empty() const noexcept { return newest_ == nullptr; }
  [[nodiscard]] bool is_lone(const stripe_hold& hold) const noexcept { return lone_ == &hold; }
  [[nodiscard]] bool holds_nothing() const noexcept {
    return (reinterpret_cast<std::uintptr_t>(newest_) | reinterpret_cast<std::uintptr_t>(lone_)) == 0;
  }

  void set_lone(stripe_hold* hold) noexcept { lone_ = hold; }

  // Everything below sees only the list.
  void list_lone() noexcept {
    if (lone_ == nullptr) return;
    lone_->sort();
    push(*std::exchange(lone_, nullptr));
  }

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

  [[nodiscard]] bool has_keys_of(const void* pool) const noexcept {
    return strongest(pool, 0, ~std::uint64_t{0}, &stripe_claim::mode) != lock_mode::none;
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
      const stripe_claim* const found = std::partition_point(
          hold->begin(), hold->end(), [first](const stripe_claim& claim) { return claim.hash < first; });
      if (found != hold->end() && found->hash <= last) mode = stronger(mode, found->*which);
    }
    return mode;
  }

  stripe_hold* newest_ = nullptr;
  stripe_hold* lone_ = nullptr;
};

}  // namespace holdfast::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
