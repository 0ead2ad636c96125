// The inside of a striped pool: what its calls and guards do to the stripes (stripe_array.hpp) and to the thread's list
// of its guards (held_stripes.hpp). That list provides re-entry and the nesting rule (stripe_nesting.hpp).
//
// The usual call is inlined, whatever its keys and its time-out: its guard joins the list, and it tries its stripes.
// That needs a thread with no other guard, and a pool that has no monitor and was built by this module (the program or
// a shared library; see module_function.hpp). Any other call, and one that finds a stripe taken, goes through
// acquire_out_of_line, which locks first and joins the list afterwards.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/conditions.hpp>
#include <holdfast/detail/locks/keys/held_guards.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/locks/striped/held_stripes.hpp>
#include <holdfast/detail/locks/striped/stripe_array.hpp>
#include <holdfast/detail/locks/striped/stripe_downgrade.hpp>
#include <holdfast/detail/locks/striped/stripe_key.hpp>
#include <holdfast/detail/locks/striped/stripe_monitoring.hpp>
#include <holdfast/detail/locks/striped/stripe_nesting.hpp>
#include <holdfast/detail/mutex/shared_stripe_mutex.hpp>
#include <holdfast/detail/platform/tsan.hpp>
#include <new>
#include <span>
#include <type_traits>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

template <std::size_t Stripes, class Mutex>
class stripe_table {
  static_assert(Stripes >= 1 && (Stripes < (1U << 31U) || Stripes == std::dynamic_extent),
                "the number of stripes is out of range: give a striped_mutex at least one stripe, and fewer than 2^31");
  using array = stripe_array<Stripes, Mutex>;

 public:
  using hold = stripe_hold;
  static constexpr bool keeps_only_hashes = true;
  static constexpr bool can_downgrade = array::has_modes && downgradable<Mutex>;

  template <class Key>
  static constexpr call_fault fault_of = c_string<Key> && !text_literal<Key> ? call_fault::text_or_address
                                         : stripe_key<Key>                   ? call_fault::none
                                                                             : call_fault::no_hash;
  template <class Wait>
  static constexpr bool offers = lockable_by<Mutex, Wait>;
  template <class Wait>
  static constexpr bool offers_shared = shareable_by<Mutex, Wait>;

  stripe_table() = default;
  constexpr explicit stripe_table(const pool_options& options) : stripes_(), identity_(options) {}
  stripe_table(std::integral auto stripes, const pool_options& options) : stripes_(stripes), identity_(options) {}

  [[nodiscard]] std::size_t stripe_count() const noexcept { return stripes_.size(); }

  template <class Key>
  HOLDFAST_DETAIL_FAST_PATH std::uint64_t hash_of(Key& key) const {
    const std::uint64_t hash = hash_stripe_key(key);
    if constexpr (printable_text<Key>) {
      // An error or a report may name the keys only of a call on a monitored pool, or of a nested one.
      held_stripes& mine = held_by_thread_();
      if (!HOLDFAST_DETAIL_LIKELY(mine.empty() && !identity_.is_monitored())) mine.texts.remember(hash, key);
    }
    return hash;
  }

  template <class Key>
  HOLDFAST_DETAIL_FAST_PATH void add(auto& buffer, Key& key, lock_mode mode) const {
    buffer.emplace(stripe_claim{hash_of(key), mode, kind_of<Key>()});
  }

  [[nodiscard]] bool holds(auto& key) const {
    return held_by_thread_().has_key(this, hash_stripe_key(key), lock_mode::shared);
  }

  // The guard joins the list first, so that those stores finish while the processor fetches the stripes.
  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH bool acquire(hold& request, const Limit& limit) {
    stripe_claim* failed = nullptr;
    if constexpr (array::is_native) {
      stripe_claim* const claims = request.claims;
      const std::size_t count = request.count;
      held_stripes* const mine = array::suits_any_order(request) ? held_by_thread_.if_in_this_module() : nullptr;
      if (HOLDFAST_DETAIL_LIKELY(mine != nullptr && mine->empty() && !identity_.is_monitored())) {
        tsan::group_lock as_one_mutex = announce<Limit>(request);
        mine->push(request);
        failed = stripes_.begin_tries(claims, count, attempt<Limit>{});
        if (HOLDFAST_DETAIL_LIKELY(failed == nullptr)) return as_one_mutex.keep(), true;
      }
    }
    return acquire_out_of_line(request, limit, failed);
  }

  // It finds the claims without loading their address, which would stand between the last lock and the first unlock.
  template <std::size_t Capacity>
  HOLDFAST_DETAIL_FAST_PATH void release(claim_buffer<hold, Capacity>& ended) noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(!ended.needs_slow_release && !ended.on_heap() &&
                                sync::per_thread<held_stripes>().pop(ended)))
      return release_out_of_line(ended);
    if (ended.count != 0) tsan::group_lock::release(&held_by_thread_);
    stripes_.give_back(ended.local(), ended.local() + ended.count);
  }

  // For a guard that is to take its keys again.
  static void reset(const hold& released) noexcept { released.reset(); }

  // Nothing points to a guard's claims, so they need no care when it moves.
  static void begin_move(const hold& /*from*/, bool /*claims_move*/) noexcept {}
  HOLDFAST_DETAIL_FAST_PATH void end_move(hold& from, hold& to) noexcept { held_by_thread_().replace(from, to); }
  static void relink(const hold& /*from*/, stripe_claim* /*copies*/) noexcept {}

  [[nodiscard]] static bool covers(const hold& guard, const stripe_claim& wanted) noexcept {
    const stripe_claim* const found = guard.find(wanted.hash);
    return found != nullptr && found->mode >= wanted.mode;
  }

  // The first `old_count` claims of `all` are held. This takes the rest, or else releases those and gives false.
  bool extend_or_release(hold& all, std::size_t old_count) {
    const hold added{{this, all.claims + old_count, all.count - old_count}, {}};
    all.count = old_count;
    const scope_exit restore{[&] { all.count = old_count + added.count; }};
    const held_stripes& mine = held_by_thread_();
    bool acquired = false;
    if (mine.has_keys_in(this, &all)) {
      mine.mark_guards_of(this);
      all.needs_slow_release = true;
      acquired = take_nested(added, wait_forever{}, &all);
    } else if constexpr (array::can_try) {
      acquired =
          old_count != 0 ? take_nested(added, before_waiting{}, &all) : take(added, before_waiting{}, mine, nullptr);
    }
    if (!acquired) {
      release_out_of_line(all);
      all.disown();
      return false;
    }
    all.count += added.count;
    all.sort_appended(old_count);
    return true;
  }

  void downgrade(hold& guard) {
    if (guard.is_whole_pool()) {
      detail::raise(std::errc::operation_not_permitted,
                    "downgrade() on the guard of lock_all(), which has no shared form. Name the keys instead.");
    }
    held_stripes& mine = held_by_thread_();
    pool_record* const record = identity_.record();
    thread_use* const use = record != nullptr ? record->find_own_use() : nullptr;
    if (use != nullptr) withdraw_keys(*record, guard);
    for (stripe_claim& each : guard) each.mode = lock_mode::shared;
    if (use != nullptr) publish_keys(*use, stripes_, guard, mine.texts);
    guard.was_downgraded = true;
    mine.has_keys_in(this, &guard) ? downgrade_unneeded_stripes(stripes_, this, mine)
                                   : downgrade_stripes(stripes_, guard);
  }

  [[nodiscard]] condition_table& conditions() noexcept { return conditions_; }
  [[nodiscard]] static bool is_same_key(const stripe_claim& /*a*/, const stripe_claim& /*b*/) noexcept { return true; }

  HOLDFAST_DETAIL_FAST_PATH void notify(auto& key, notify_count count) {
    notify_key(*this, stripe_claim{hash_stripe_key(key), lock_mode::none, key_kind::hashed}, count);
  }

  void require_only_guard(const hold& waiting) const {
    if (waiting.is_whole_pool() || held_by_thread_().has_keys_in(this, &waiting))
      raise_wait_beside_other_keys(describe_pool("striped_mutex", identity_.name(), this));
  }

 private:
  template <class Limit>
  using attempt = std::conditional_t<std::is_same_v<Limit, wait_forever>, first_attempt, never_wait>;

  // ThreadSanitizer aborts at 64 locks on one thread, so it hears only of a thread's first keys in the pool.
  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH tsan::group_lock announce(const hold& request) noexcept {
    return {request.count != 0 ? &held_by_thread_ : nullptr, !std::is_same_v<Limit, wait_forever>};
  }

  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH thread_use* begin_call(bool could_wait) {
    return identity_.begin_call<Limit>(
        [this] { return pool_description{"striped_mutex", stripes_.size(), nullptr, this}; },
        [could_wait](const thread_use& /*use*/) { return could_wait; });
  }

  // If `failed` is not null, the guard is in the list and has the stripes of the claims before that one.
  template <class Limit>
  HOLDFAST_DETAIL_SLOW_PATH bool acquire_out_of_line(hold& request, const Limit& limit, stripe_claim* failed) {
    held_stripes& mine = held_by_thread_();
    if (failed != nullptr) {
      mine.remove(request);
      request.disown();
    }
    const bool is_nested = mine.mark_guards_of(this);
    if (!(is_nested ? take_nested(request, limit, nullptr) : take(request, limit, mine, failed))) return false;
    request.needs_slow_release = is_nested || identity_.is_monitored() || request.is_whole_pool();
    mine.push(request);
    return true;
  }

  HOLDFAST_DETAIL_SLOW_PATH void release_out_of_line(hold& ended) noexcept {
    held_stripes& mine = held_by_thread_();
    mine.remove(ended);
    // A program may fork under `lock_all`. The child lacks the threads that were halfway through a call, or in a wait.
    if (ended.is_whole_pool() && ended.claims->process != sync::process_id()) {
      stripes_.forget_readers();
      conditions_.~condition_table();
      ::new (static_cast<void*>(&conditions_)) condition_table;
    }
    if (pool_record* const record = identity_.record()) withdraw_keys(*record, ended);
    if (ended.needs_slow_release && mine.has_keys_in(this)) {
      stripes_.pass_on(ended, mine);
      if constexpr (can_downgrade) {
        if (mine.find_in(this, [](const hold& each) { return each.was_downgraded; }) != nullptr)
          downgrade_unneeded_stripes(stripes_, this, mine);
      }
    } else if (ended.count != 0) {
      tsan::group_lock::release(&held_by_thread_);
    }
    stripes_.give_back(ended.begin(), ended.end());
  }

  // For a thread that holds no key of this pool.
  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH bool take(const hold& request, const Limit& limit, const held_stripes& mine,
                                      [[maybe_unused]] stripe_claim* failed) {
    tsan::group_lock as_one_mutex = announce<Limit>(request);
    thread_use* const use = begin_call<Limit>(request.count != 0);
    stripe_claim* busy = request.begin();
    if constexpr (array::is_native) {
      if (array::suits_any_order(request)) {
        if (failed == nullptr) failed = stripes_.begin_tries(request.claims, request.count, attempt<Limit>{});
        busy = failed != nullptr ? stripes_.finish_tries(request, failed, attempt<Limit>{}) : nullptr;
      }
    }
    if (busy != nullptr && !take_slowly(request, busy, limit, use)) return false;
    as_one_mutex.keep();
    if (use != nullptr && busy == nullptr) use->count_call();
    if (use != nullptr) publish_keys(*use, stripes_, request, mine.texts);
    return true;
  }

  // Nothing is held yet. A try must not fail, nor a monitor count a wait, where only the order of the keys was in the
  // way, so those try the address order first.
  template <class Limit>
  HOLDFAST_DETAIL_SLOW_PATH bool take_slowly(const hold& request, stripe_claim* busy, const Limit& limit,
                                             thread_use* use) {
    if constexpr (array::can_try || !may_wait<Limit>) {
      if (!may_wait<Limit> || use != nullptr) busy = stripes_.take_in_order(request, never_wait{});
    }
    return finish_call<Limit>(request, busy, use, [&] {
      return with_wait_policy(limit,
                              [&](const auto& wait) { return !stripes_.take_after_conflict(request, busy, wait); });
    });
  }

  // It never blocks, because the nesting rule lets a blocking call through only if the thread holds all its keys
  // already. `extended` is the guard that will get the keys, if it has some already.
  template <class Limit>
  HOLDFAST_DETAIL_SLOW_PATH bool take_nested(const hold& request, const Limit& /*limit*/, const hold* extended) {
    const held_stripes& mine = held_by_thread_();
    if (!admits_nested_call(identity_, mine, request, extended, may_wait<Limit>)) return false;
    thread_use* const use = begin_call<Limit>(!may_wait<Limit>);
    using policy = std::conditional_t<may_wait<Limit>, wait_forever, never_wait>;
    const stripe_claim* const busy = stripes_.take_in_order(request, policy{}, &mine);
    if (!finish_call<Limit>(request, busy, use, [] { return false; })) return false;
    if (use != nullptr) publish_keys(*use, stripes_, request, mine.texts);
    return true;
  }

  // Gives true if no stripe was `busy`, and otherwise what `wait()` gives. To a monitor, a try that fails is a wait
  // too, unless a call that waits comes next. A stripe that has no try form cannot say whether a call waits.
  template <class Limit, class Wait>
  bool finish_call(const hold& request, const stripe_claim* busy, thread_use* use, Wait wait) {
    if (busy != nullptr && std::is_same_v<Limit, before_waiting>) return false;
    if (use != nullptr) use->count_call();
    if (busy == nullptr) return true;
    if (use == nullptr || !array::can_try) return wait();
    return wait_in_view<Limit>(*identity_.record(), *use, stripes_, request, *busy, held_by_thread_().texts, wait);
  }

  array stripes_;
  tsan::group<thread_record<held_stripes>> held_by_thread_{&sync::per_thread<held_stripes>};
  pool_identity identity_;
  condition_table conditions_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
