// The stripes of a striped pool, and the order and nesting rules for taking them.
//
// No deadlock: a thread waits for a stripe only while it holds nothing but lower stripes of the pool.
// A stripe is locked once for a thread, however many of its guards have keys there, and released with the last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/pools/stripe_hold.hpp>
#include <holdfast/detail/pools/stripe_key.hpp>
#include <holdfast/detail/pools/wait_policy.hpp>

namespace holdfast::detail {

template <std::size_t Stripes, class Mutex>
class stripe_table {
 public:
  using hold = stripe_hold;

  template <class Key>
  static constexpr bool is_ambiguous = c_string<Key> && !text_literal<Key>;
  template <class Key>
  static constexpr bool is_key = stripe_key<Key>;
  template <class Wait>
  static constexpr bool offers = lockable_by<Mutex, Wait>;
  template <class Wait>
  static constexpr bool offers_shared = shareable_by<Mutex, Wait>;

  // Grows with the hash, so claims sorted by hash are in address order.
  static constexpr std::size_t index_of(std::uint64_t hash) noexcept {
    return static_cast<std::size_t>((hash >> 32U) * Stripes >> 32U);
  }

  HOLDFAST_DETAIL_FAST_PATH static void add(auto& buffer, auto& key, lock_mode mode) {
    buffer.emplace(hash_stripe_key(key), mode);
  }

  [[nodiscard]] bool holds(auto& key) const { return held().key_mode(this, hash_stripe_key(key)) != lock_mode::none; }

  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH bool acquire(hold& request, Wait wait) {
    held_stripes& mine = sync::per_thread<held_stripes>();
    // Not a function of its own, which the dynamic linker could bind to another module's copy.
    const bool built_here = held_by_thread_.is(&sync::per_thread<held_stripes>);
    const bool is_pair = request.count == 1 || request.count == 2;  // One key is a pair of itself.
    if (!HOLDFAST_DETAIL_LIKELY(is_pair && built_here && mine.holds_nothing())) return acquire_any(request, wait);

    stripe_claim& a = request.claims[0];
    stripe_claim& b = request.claims[request.count - 1];
    const std::size_t at_a = index_of(a.hash);
    const std::size_t at_b = index_of(b.hash);
    if (at_a == at_b) {
      const lock_mode mode = a.stripe_mode = b.stripe_mode = stronger(a.mode, b.mode);
      if (!take(at_a, mode, wait)) return false;
    } else {
      // No branch on which is lower: for random keys it would be mispredicted half the time.
      const std::size_t first = at_a < at_b ? at_a : at_b;
      const lock_mode first_mode = at_a < at_b ? a.mode : b.mode;
      const lock_mode second_mode = at_a < at_b ? b.mode : a.mode;
      a.stripe_mode = a.mode;
      b.stripe_mode = b.mode;
      if (!take(first, first_mode, wait)) return false;
      scope_exit undo{[this, first, first_mode] { give_back(first, first_mode); }};
      if (!take(at_a ^ at_b ^ first, second_mode, wait)) return false;
      undo.cancel();
    }
    mine.set_lone(&request);
    return true;
  }

  // Being this thread's lone guard proves that `ended` is held, by this thread, with one or two keys.
  HOLDFAST_DETAIL_FAST_PATH static bool release_quickly(const hold& ended) noexcept {
    held_stripes& mine = sync::per_thread<held_stripes>();
    if (!HOLDFAST_DETAIL_LIKELY(mine.is_lone(ended))) return false;
    mine.set_lone(nullptr);
    auto& table = *static_cast<stripe_table*>(ended.pool);
    const stripe_claim& a = ended.claims[0];
    const stripe_claim& b = ended.claims[ended.count - 1];
    const std::size_t at_a = index_of(a.hash);
    const std::size_t at_b = index_of(b.hash);
    table.give_back(at_a, a.stripe_mode);
    if (at_b != at_a) table.give_back(at_b, b.stripe_mode);
    return true;
  }

  HOLDFAST_DETAIL_SLOW_PATH void release(hold& ended) noexcept {
    held_stripes& mine = held();
    mine.remove(ended);
    give_back_below(Stripes, mine, ended);
  }

  void begin_move(hold& from, bool /*claims_move*/) noexcept { held().remove(from); }
  void end_move(hold& /*from*/, hold& to) noexcept { held().push(to); }

 private:
  static constexpr bool has_modes = shareable_by<Mutex, wait_forever>;

  struct alignas(alignof(Mutex) > cache_line ? alignof(Mutex) : cache_line) stripe {
    Mutex mutex{};
  };

  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH bool take(std::size_t index, [[maybe_unused]] lock_mode mode, Wait wait) {
    if constexpr (shareable_by<Mutex, Wait>) {
      if (mode == lock_mode::shared) return wait.lock_shared(stripes_[index].mutex);
    }
    return wait.lock(stripes_[index].mutex);
  }

  HOLDFAST_DETAIL_FAST_PATH void give_back(std::size_t index, [[maybe_unused]] lock_mode mode) noexcept {
    if constexpr (has_modes) {
      if (mode == lock_mode::shared) return stripes_[index].mutex.unlock_shared();
    }
    stripes_[index].mutex.unlock();
  }

  // Calls visit(index, claims) for each stripe of a sorted request, in order, until it returns false.
  template <class Visit>
  static bool for_each_stripe(const hold& request, Visit visit) {
    for (std::size_t index = 0; request.whole_pool && index < Stripes; ++index) {
      stripe_claim whole{0, lock_mode::exclusive};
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
  [[nodiscard]] lock_mode mode_held(const held_stripes& mine, std::size_t index) const noexcept {
    if (mine.empty()) return lock_mode::none;
    const auto first_hash = [](std::uint64_t of) { return ((of << 32U) + Stripes - 1) / Stripes << 32U; };
    return mine.stripe_mode(this, first_hash(index), first_hash(index + 1) - 1);
  }

  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH bool acquire_any(hold& request, Wait wait) {
    held_stripes& mine = held();
    if (Wait::may_wait && mine.has_keys_of(this)) require_already_held(mine, request);
    request.sort();

    std::size_t reached = 0;
    scope_exit undo{[&] { give_back_below(reached, mine, request); }};
    const bool acquired = for_each_stripe(request, [&](std::size_t index, claim_span<stripe_claim> run) {
      lock_mode wanted = lock_mode::none;
      for (const stripe_claim& claim : run) wanted = stronger(wanted, claim.mode);
      const lock_mode had = mode_held(mine, index);
      if (had == lock_mode::none ? !take(index, wanted, wait) : had < wanted) return false;
      for (stripe_claim& claim : run) claim.stripe_mode = stronger(had, wanted);
      reached = index + 1;
      return true;
    });
    if (!acquired) return false;
    undo.cancel();
    mine.push(request);
    return true;
  }

  // `request` is not in `mine`, so the stripes found there belong to other guards.
  void give_back_below(std::size_t limit, const held_stripes& mine, const hold& request) noexcept {
    for_each_stripe(request, [&](std::size_t index, claim_span<stripe_claim> run) {
      if (index >= limit) return false;
      if (mode_held(mine, index) == lock_mode::none) give_back(index, run.claims->stripe_mode);
      return true;
    });
  }

  // By key and mode, never by stripe, so that a wrong call fails on every run.
  void require_already_held(const held_stripes& mine, const hold& request) const {
    bool covered = !request.whole_pool || mine.has_whole(this);
    for (const stripe_claim& claim : request) covered = covered && mine.key_mode(this, claim.hash) >= claim.mode;
    if (covered) return;
    detail::raise(errc::nested_lock,
                  "this thread holds keys of a striped_mutex and asked to wait for another key, or for a stronger "
                  "mode, which can deadlock. Unlock first, lock all the keys in one call, add keys with try_lock, or "
                  "use a keyed_mutex.");
  }

  // The list is the one in the module that built the pool.
  [[nodiscard]] held_stripes& held() const noexcept {
    held_stripes& mine = held_by_thread_();
    mine.list_lone();
    return mine;
  }

  stripe stripes_[Stripes];
  module_function<held_stripes& (*)() noexcept> held_by_thread_{&sync::per_thread<held_stripes>};
};

}  // namespace holdfast::detail
