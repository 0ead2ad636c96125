// The inside of a striped pool: what its calls and guards do to the stripes (stripe_array.hpp) and to the thread's
// record of its guards (stripe_hold.hpp). That record provides re-entry and the nesting rule (stripe_nesting.hpp).
//
// There is a fast path and a general one. acquire_pair and release_pair are inlined, for a thread that holds nothing
// else and asks for one or two keys. acquire and release do everything else, which includes ranges, timed calls, calls
// from another module than the pool's, and a thread's first call. In a monitored pool the fast path is not inlined.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/locks/striped/stripe_array.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>
#include <holdfast/detail/locks/striped/stripe_key.hpp>
#include <holdfast/detail/locks/striped/stripe_monitoring.hpp>
#include <holdfast/detail/locks/striped/stripe_nesting.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/platform/null_pointer.hpp>
#include <holdfast/detail/platform/tsan.hpp>
#include <type_traits>

// GCC's optimiser cannot see that an empty guard, whose pool is null, is never the thread's pair.
HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// It is never called. Its address is a number that names no module, and that can be had at compile time.
HOLDFAST_DETAIL_MODULE_LOCAL inline held_stripes& no_module() noexcept { std::abort(); }

template <std::size_t Stripes, class Mutex>
class stripe_table {
  using array = stripe_array<Stripes, Mutex>;
  using monitored = monitored_stripes<array>;

 public:
  using hold = stripe_hold;
  using pair = stripe_pair;

  template <class Key>
  static constexpr call_fault fault_of = c_string<Key> && !text_literal<Key> ? call_fault::text_or_address
                                         : stripe_key<Key>                   ? call_fault::none
                                                                             : call_fault::no_hash;
  template <class Wait>
  static constexpr bool offers = lockable_by<Mutex, Wait>;
  template <class Wait>
  static constexpr bool offers_shared = shareable_by<Mutex, Wait>;

  stripe_table() = default;
  constexpr explicit stripe_table(const pool_options& options)
      : stripes_(),
        inlined_in_(is_null(options.monitor) ? &sync::per_thread<held_stripes> : &no_module),
        identity_(options) {}

  static constexpr std::size_t index_of(std::uint64_t hash) noexcept { return array::index_of(hash); }

  template <class Key>
  HOLDFAST_DETAIL_FAST_PATH static stripe_claim claim_for(Key& key, lock_mode mode) {
    return {hash_stripe_key(key), mode, mode, kind_of<Key>()};
  }

  // An error or a report may name the keys only of a call on a monitored pool, or of a nested one.
  template <class Key>
  HOLDFAST_DETAIL_FAST_PATH void add(auto& buffer, Key& key, lock_mode mode) const {
    const stripe_claim claim = claim_for(key, mode);
    if constexpr (printable_text<Key>) {
      if (!sync::per_thread<held_stripes>().is_idle(inlined_in_.address()))
        held_by_thread_().texts.remember(claim.hash, key);
    }
    buffer.emplace(claim);
  }

  [[nodiscard]] bool holds(auto& key) const {
    return thread_list().key_mode(this, hash_stripe_key(key)) != lock_mode::none;
  }

  // Fills in `guard`, which is not yet initialised. The claims are those of the first and last of `keys`.
  template <class Wait, class... Keys>
  HOLDFAST_DETAIL_FAST_PATH void acquire_pair(pair_guard_state& guard, stripe_claim a, stripe_claim b, Wait wait,
                                              [[maybe_unused]] Keys&... keys) {
    held_stripes& mine = sync::per_thread<held_stripes>();
    Mutex* const of_a = stripes_.mutex_of(a.hash);
    Mutex* const of_b = stripes_.mutex_of(b.hash);
    if (!HOLDFAST_DETAIL_LIKELY(mine.is_idle(inlined_in_.address()) && (a.mode == b.mode || of_a != of_b))) {
      if constexpr ((printable_text<key_in<Keys&>> || ...)) {
        return remember_and_acquire(guard, a, b, wait, keys...);
      } else {
        return acquire_out_of_line(guard, a, b, wait);
      }
    }

    // These stores come first, so that they finish while the processor fetches the stripes.
    start_pair(guard, this, a, b);
    tsan::group_lock as_one_mutex{&inlined_in_, !Wait::may_wait};
    if (take_two_stripes(of_a, a.mode, of_b, b.mode, wait)) {
      as_one_mutex.keep();
      mine.set_only(guard, false);
    } else {
      acquire_as_buffer(guard, a, b, nullptr);
    }
  }

  // Gives false, and does nothing, unless `guard` is a pair that this thread holds, in that kind of pool.
  template <bool IsMonitored>
  HOLDFAST_DETAIL_FAST_PATH static bool release_pair(const pair_guard_state& guard) noexcept {
    // The address is taken here and not in a function of its own, which the dynamic linker could bind to another
    // module's copy.
    const held_function this_module{&sync::per_thread<held_stripes>};
    held_stripes& mine = sync::per_thread<held_stripes>();
    if (!HOLDFAST_DETAIL_LIKELY(mine.holds_only(guard, IsMonitored))) return false;
    auto& table = *static_cast<stripe_table*>(guard.pair.pool);
    Mutex* const of_a = table.stripes_.mutex_of(guard.pair.hashes[0]);
    Mutex* const of_b = table.stripes_.mutex_of(guard.pair.hashes[1]);
    mine.set_idle(this_module.address());
    if constexpr (IsMonitored) monitored::withdraw(guard.pair);
    tsan::group_lock::release(&table.inlined_in_);
    give_back_stripe(*of_a, guard.pair_modes[0]);
    if (of_b != of_a) give_back_stripe(*of_b, guard.pair_modes[1]);
    return true;
  }

  // As release_pair, for a guard that lives on and remembers its keys.
  static bool unlock_pair(pair_guard_state& guard) noexcept {
    if (!release_pair<false>(guard) && !release_pair<true>(guard)) return false;
    turn_pair_into_buffer(guard);
    return true;
  }

  // Turns a pair into a buffer. That happens through its thread's record, so it fails on any other thread.
  HOLDFAST_DETAIL_SLOW_PATH static void expand_pair(const pair_guard_state& guard) noexcept {
    static_cast<void>(static_cast<stripe_table*>(guard.pair.pool)->thread_list());
    if (guard.is_pair()) abort_for_foreign_guard();
  }

  // `extended` is the guard that will get the keys, if it has some already.
  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH bool acquire(hold& request, Wait wait, const hold* extended = nullptr) {
    held_stripes& mine = thread_list();
    request.sort();
    const bool is_nested = mine.has_keys_beside(request);
    if (is_nested && !admits_nested_call(identity_, mine, request, extended, Wait::may_wait)) return false;

    // ThreadSanitizer aborts at 64 locks on one thread, so it hears only of the first guard.
    tsan::group_lock as_one_mutex{is_nested || request.is_empty() ? nullptr : &inlined_in_,
                                  !std::is_same_v<Wait, wait_forever>};
    pool_record* const record = identity_.record_for_call([this] { return description(); });
    if (record != nullptr ? !monitored{stripes_, mine, *record}.take(request, wait, is_nested)
                          : stripes_.take(mine, request, wait) != array::all_taken)
      return false;
    as_one_mutex.keep();
    mine.push(request);
    return true;
  }

  HOLDFAST_DETAIL_SLOW_PATH void release(hold& ended) noexcept {
    held_stripes& mine = thread_list();
    mine.remove(ended);
    if (pool_record* const record = identity_.record()) monitored::withdraw(*record, ended);
    if (HOLDFAST_DETAIL_TSAN && !ended.is_empty() && !mine.has_keys_beside(ended))
      tsan::group_lock::release(&inlined_in_);
    stripes_.give_back(mine, ended);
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
      acquired = acquire(added, wait_forever{}, &all);
    } else if constexpr (array::can_try) {
      acquired = acquire(added, before_waiting{}, &all);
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

  [[nodiscard]] pool_description description() noexcept { return {"striped_mutex", Stripes, nullptr, this}; }

  template <class Wait, class... Keys>
  HOLDFAST_DETAIL_SLOW_PATH void remember_and_acquire(pair_guard_state& guard, stripe_claim a, stripe_claim b,
                                                      Wait wait, Keys&... keys) {
    recent_texts& texts = held_by_thread_().texts;
    std::uint64_t hash = a.hash;
    const auto remember = [&]<class Key>([[maybe_unused]] Key& key, lock_mode /*mode*/) HOLDFAST_DETAIL_FAST_LAMBDA {
      if constexpr (printable_text<Key>) texts.remember(hash, key);
      hash = b.hash;
    };
    for_each_key(remember, lock_mode::none, keys...);
    acquire_out_of_line(guard, a, b, wait);
  }

  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH void acquire_out_of_line(pair_guard_state& guard, stripe_claim a, stripe_claim b,
                                                     Wait wait) {
    if constexpr (array::can_try) {
      held_stripes& mine = sync::per_thread<held_stripes>();
      pool_record* const record = identity_.record();
      if (record != nullptr && mine.is_idle(held_by_thread_.address()) &&
          (a.mode == b.mode || index_of(a.hash) != index_of(b.hash))) {
        tsan::group_lock as_one_mutex{&inlined_in_, !Wait::may_wait};
        stripe_pair& started = start_pair(guard, this, a, b);
        if (monitored{stripes_, mine, *record}.template try_pair<Wait>(started, a.key(), b.key())) {
          as_one_mutex.keep();
          return mine.set_only(guard, true);
        }
      }
    }
    acquire_as_buffer(guard, a, b, wait);
  }

  // With nullptr for a wait, the guard only remembers its keys. The buffer allocates nothing, so a throw leaks nothing.
  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH void acquire_as_buffer(pair_guard_state& guard, stripe_claim a, stripe_claim b,
                                                   [[maybe_unused]] Wait wait) {
    guard.start_buffer(this);
    guard.buffer.emplace(a);
    if (b.hash != a.hash || b.mode != a.mode) guard.buffer.emplace(b);
    if constexpr (!std::is_null_pointer_v<Wait>) {
      if (acquire(guard.buffer, wait)) guard.owns = ownership::held;
    }
  }

  // Gives this thread's record, in the module that built the pool, after moving any pair into its list.
  [[nodiscard]] held_stripes& thread_list() const noexcept {
    held_stripes& mine = held_by_thread_();
    mine.leave_fast_path(held_by_thread_.address());
    return mine;
  }

  array stripes_;
  // The module whose calls may take the inlined fast path. That is none if the pool has a monitor, so a pool without
  // one never has to ask.
  tsan::group<held_function> inlined_in_{&sync::per_thread<held_stripes>};
  held_function held_by_thread_{&sync::per_thread<held_stripes>};
  pool_identity identity_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
