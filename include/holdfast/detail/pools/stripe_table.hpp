// The stripes of a striped pool, and the order and nesting rules for taking them.
//
// A key is hashed, and the top bits of the hash pick one of the pool's mutexes, its stripe. A call takes its stripes
// from the lowest address to the highest, each once. A thread therefore waits for a stripe only while it holds nothing
// but lower ones, so no ring of threads can wait for each other. That is why a call which could wait is refused while
// the thread holds other keys of the pool: the new stripe might be a lower one.
//
// The thread's record of its guards (stripe_hold.hpp) shows which keys it holds. It also provides re-entry: a stripe is
// locked once for a thread, however many of its guards have keys there, and is unlocked with the last of them.
//
// There are two ways through this file. acquire_pair and release_pair are inlined, for a thread that holds nothing else
// and asks for one or two keys. acquire and release do everything else, which includes ranges, timed calls, calls from
// another module than the pool's, and a thread's first call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/pools/stripe_hold.hpp>
#include <holdfast/detail/pools/stripe_key.hpp>
#include <holdfast/detail/pools/stripe_locking.hpp>
#include <holdfast/detail/pools/wait_policy.hpp>
#include <new>
#include <type_traits>

// GCC's optimiser cannot see that an empty guard, whose pool is null, is never the thread's pair.
HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::detail {

template <std::size_t Stripes, class Mutex>
class stripe_table {
 public:
  using hold = stripe_hold;
  using pair = stripe_pair;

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

  HOLDFAST_DETAIL_FAST_PATH static stripe_claim claim_for(auto& key, lock_mode mode) {
    return {hash_stripe_key(key), mode, mode};
  }

  HOLDFAST_DETAIL_FAST_PATH static void add(auto& buffer, auto& key, lock_mode mode) {
    buffer.emplace(claim_for(key, mode));
  }

  [[nodiscard]] bool holds(auto& key) const {
    return thread_list().key_mode(this, hash_stripe_key(key)) != lock_mode::none;
  }

  // Fills in `guard`, which is not yet initialised.
  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH void acquire_pair(pair_guard_state& guard, stripe_claim a, stripe_claim b, Wait wait) {
    held_stripes& mine = sync::per_thread<held_stripes>();
    Mutex* const of_a = stripe_of(a.hash);
    Mutex* const of_b = stripe_of(b.hash);
    if (!HOLDFAST_DETAIL_LIKELY(mine.is_idle(held_by_thread_.address()) && (a.mode == b.mode || of_a != of_b))) {
      return acquire_as_buffer(guard, a, b, wait);
    }

    // These stores come first, so that they finish while the processor fetches the stripes.
    ::new (static_cast<void*>(&guard.pair)) stripe_pair{this, {a.hash, b.hash}};
    guard.pair_modes[0] = a.mode;
    guard.pair_modes[1] = b.mode;
    guard.owns = ownership::held_as_pair;
    if (take_two_stripes(of_a, a.mode, of_b, b.mode, wait)) {
      mine.set_only(guard);
    } else {
      acquire_as_buffer(guard, a, b, nullptr);
    }
  }

  // Gives false, and does nothing, unless `guard` is a pair that this thread holds.
  HOLDFAST_DETAIL_FAST_PATH static bool release_pair(const pair_guard_state& guard) noexcept {
    // The address is taken here and not in a function of its own, which the dynamic linker could bind to another
    // module's copy.
    const held_function this_module{&sync::per_thread<held_stripes>};
    held_stripes& mine = sync::per_thread<held_stripes>();
    if (!HOLDFAST_DETAIL_LIKELY(mine.holds_only(guard))) return false;
    auto& table = *static_cast<stripe_table*>(guard.pair.pool);
    Mutex* const of_a = table.stripe_of(guard.pair.hashes[0]);
    Mutex* const of_b = table.stripe_of(guard.pair.hashes[1]);
    mine.set_idle(this_module.address());
    give_back_stripe(*of_a, guard.pair_modes[0]);
    if (of_b != of_a) give_back_stripe(*of_b, guard.pair_modes[1]);
    return true;
  }

  // Turns a pair into a buffer. That happens through its thread's record, so it fails on any other thread.
  HOLDFAST_DETAIL_SLOW_PATH static void expand_pair(const pair_guard_state& guard) noexcept {
    static_cast<void>(static_cast<stripe_table*>(guard.pair.pool)->thread_list());
    if (guard.owns == ownership::held_as_pair) abort_for_foreign_guard();
  }

  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH bool acquire(hold& request, Wait wait) {
    held_stripes& mine = thread_list();
    if (Wait::may_wait && mine.has_keys_beside(request)) require_already_held(mine, request);
    request.sort();

    const bool nested = !mine.empty();
    std::size_t reached = 0;
    scope_exit undo{[&] { give_back_below(reached, mine, request); }};
    const bool acquired = for_each_stripe(request, [&](std::size_t index, claim_span<stripe_claim> run) {
      lock_mode wanted = lock_mode::exclusive;
      if constexpr (has_modes) {
        wanted = lock_mode::none;
        for (const stripe_claim& claim : run) wanted = stronger(wanted, claim.mode);
      }
      const lock_mode had = nested ? mode_held(mine, index) : lock_mode::none;
      if (had == lock_mode::none ? !take_stripe(stripes_[index].mutex, wanted, wait) : had < wanted) return false;
      if constexpr (has_modes) {
        for (stripe_claim& claim : run) claim.stripe_mode = stronger(had, wanted);
      }
      reached = index + 1;
      return true;
    });
    if (!acquired) return false;
    undo.cancel();
    mine.push(request);
    return true;
  }

  HOLDFAST_DETAIL_SLOW_PATH void release(hold& ended) noexcept {
    held_stripes& mine = thread_list();
    mine.remove(ended);
    give_back_below(Stripes, mine, ended);
    if (mine.empty()) mine.set_idle(held_by_thread_.address());
  }

  // A guard leaves the list while it moves. Nothing points to its claims, so they need no care.
  void begin_move(hold& from, bool /*claims_move*/) noexcept { thread_list().remove(from); }
  void end_move(hold& /*from*/, hold& to) noexcept { thread_list().push(to); }
  static void relink(const hold& /*from*/, stripe_claim* /*copies*/) noexcept {}

  // Aborts unless this thread locked the guard.
  void require_own(hold& guard) noexcept {
    held_stripes& mine = thread_list();
    mine.remove(guard);
    mine.push(guard);
  }

  [[nodiscard]] static bool covers(const hold& guard, const stripe_claim& wanted) noexcept {
    const stripe_claim* const found = guard.find(wanted.hash, wanted.hash);
    return guard.whole_pool || (found != nullptr && found->mode >= wanted.mode);
  }

  // The first `old_count` claims of `all` are held. This takes the rest, or else releases those and gives false.
  bool extend_or_release(hold& all, std::size_t old_count) {
    hold added{{this, all.claims + old_count, all.count - old_count}};
    all.count = old_count;
    const scope_exit restore{[&] { all.count = old_count + added.count; }};
    bool acquired = false;
    if (thread_list().has_keys_beside(all)) {
      acquired = acquire(added, wait_forever{});
    } else if constexpr (offers<never_wait>) {
      if constexpr (!has_modes || offers_shared<never_wait>) acquired = acquire(added, never_wait{});
    }
    if (!acquired) {
      release(all);
      return false;
    }
    thread_list().remove(added);
    all.count += added.count;
    all.sort_after(old_count);
    return true;
  }

 private:
  using held_function = module_function<held_stripes& (*)() noexcept>;

  static constexpr bool has_modes = shareable_by<Mutex, wait_forever>;

  struct alignas(alignof(Mutex) > cache_line ? alignof(Mutex) : cache_line) stripe {
    Mutex mutex{};
  };

  HOLDFAST_DETAIL_FAST_PATH Mutex* stripe_of(std::uint64_t hash) noexcept { return &stripes_[index_of(hash)].mutex; }

  // With nullptr for a wait, the guard only remembers its keys. The buffer allocates nothing, so a throw leaks nothing.
  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH void acquire_as_buffer(pair_guard_state& guard, stripe_claim a, stripe_claim b,
                                                   [[maybe_unused]] Wait wait) {
    guard.start_buffer(this);
    guard.buffer.emplace(a);
    guard.buffer.emplace(b);
    if constexpr (!std::is_null_pointer_v<Wait>) {
      if (acquire(guard.buffer, wait)) guard.owns = ownership::held;
    }
  }

  // Calls visit(index, claims) for each stripe of a sorted request, in order, until it returns false.
  template <class Visit>
  static bool for_each_stripe(const hold& request, Visit visit) {
    for (std::size_t index = 0; request.whole_pool && index < Stripes; ++index) {
      stripe_claim whole{0, lock_mode::exclusive, lock_mode::exclusive};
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
    const auto first_hash = [](std::uint64_t of) { return ((of << 32U) + Stripes - 1) / Stripes << 32U; };
    return mine.stripe_mode(this, first_hash(index), first_hash(index + 1) - 1);
  }

  // `request` is not in `mine`, so the stripes found there belong to other guards.
  void give_back_below(std::size_t limit, const held_stripes& mine, const hold& request) noexcept {
    const bool nested = !mine.empty();
    for_each_stripe(request, [&](std::size_t index, claim_span<stripe_claim> run) {
      if (index >= limit) return false;
      if (!nested || mode_held(mine, index) == lock_mode::none)
        give_back_stripe(stripes_[index].mutex, run.claims->stripe_mode);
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
                  "mode, which can deadlock. Unlock first, lock all the keys in one call, add keys with try_lock or "
                  "with extend on the thread's only guard, or use a keyed_mutex.");
  }

  // Gives this thread's record, in the module that built the pool, after moving any pair into its list.
  [[nodiscard]] held_stripes& thread_list() const noexcept {
    held_stripes& mine = held_by_thread_();
    mine.leave_fast_path(held_by_thread_.address());
    return mine;
  }

  stripe stripes_[Stripes];
  held_function held_by_thread_{&sync::per_thread<held_stripes>};
};

}  // namespace holdfast::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
