// The inside of a striped pool: what its calls and guards do to the stripes (stripe_array.hpp) and to the thread's list
// of its guards (held_stripes.hpp). That list provides re-entry and the nesting rule (stripe_nesting.hpp).
//
// Every call takes one path, whatever its keys, its time-out and its module. `acquire` and `release` are inlined, and
// call out only for a busy stripe, a monitor, or a thread that has other guards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/held_guards.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/locks/striped/held_stripes.hpp>
#include <holdfast/detail/locks/striped/stripe_array.hpp>
#include <holdfast/detail/locks/striped/stripe_key.hpp>
#include <holdfast/detail/locks/striped/stripe_monitoring.hpp>
#include <holdfast/detail/locks/striped/stripe_nesting.hpp>
#include <holdfast/detail/mutex/stripe_mutex.hpp>
#include <holdfast/detail/platform/tsan.hpp>
#include <type_traits>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// A Limit is a wait policy, a stop_limit, a duration or a time point.
template <std::size_t Stripes, class Mutex>
class stripe_table {
  using array = stripe_array<Stripes, Mutex>;

 public:
  using hold = stripe_hold;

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

  static constexpr std::size_t index_of(std::uint64_t hash) noexcept { return array::index_of(hash); }

  template <class Key>
  HOLDFAST_DETAIL_FAST_PATH void add(auto& buffer, Key& key, lock_mode mode) const {
    const std::uint64_t hash = hash_stripe_key(key);
    if constexpr (printable_text<Key>) {
      // An error or a report may name the keys only of a call on a monitored pool, or of a nested one.
      held_stripes& mine = held_by_thread_();
      if (!HOLDFAST_DETAIL_LIKELY(mine.empty() && !identity_.is_monitored())) mine.texts.remember(hash, key);
    }
    buffer.emplace(stripe_claim{hash, mode, kind_of<Key>()});
  }

  [[nodiscard]] bool holds(auto& key) const {
    return held_by_thread_().has_key(this, hash_stripe_key(key), lock_mode::shared);
  }

  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH bool acquire(hold& request, const Limit& limit) {
    held_stripes& mine = held_by_thread_();
    const bool is_nested = mine.meets_guard_of(this);
    if (!(HOLDFAST_DETAIL_LIKELY(!is_nested) ? take(request, limit, mine) : take_nested(request, limit, nullptr)))
      return false;
    request.has_met_another = is_nested;
    mine.push(request);
    return true;
  }

  HOLDFAST_DETAIL_FAST_PATH void release(hold& ended) noexcept {
    held_stripes& mine = held_by_thread_();
    mine.remove(ended);
    pool_record* const record = identity_.record();
    if (!HOLDFAST_DETAIL_LIKELY(record == nullptr)) withdraw_keys(*record, ended);
    if (!HOLDFAST_DETAIL_LIKELY(!ended.has_met_another)) stripes_.pass_on(ended, mine);
    if (HOLDFAST_DETAIL_TSAN && ended.count != 0 && !mine.has_keys_in(this))
      tsan::group_lock::release(&held_by_thread_);
    stripes_.give_back(ended.begin(), ended.end());
  }

  // A guard leaves the list while it moves. Nothing points to its claims, so they need no care.
  HOLDFAST_DETAIL_FAST_PATH void begin_move(hold& from, bool /*claims_move*/) noexcept {
    held_by_thread_().remove(from);
  }
  HOLDFAST_DETAIL_FAST_PATH void end_move(hold& /*from*/, hold& to) noexcept { held_by_thread_().push(to); }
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
      mine.find_in(this, [](hold& each) { return each.has_met_another = true, false; });
      all.has_met_another = true;
      acquired = take_nested(added, wait_forever{}, &all);
    } else if constexpr (array::can_try) {
      acquired = old_count != 0 ? take_nested(added, before_waiting{}, &all) : take(added, before_waiting{}, mine);
    }
    if (!acquired) {
      release(all);
      return false;
    }
    all.count += added.count;
    all.sort_appended(old_count);
    return true;
  }

 private:
  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH thread_use* begin_call(bool could_wait) {
    return identity_.begin_call<Limit>([this] { return pool_description{"striped_mutex", Stripes, nullptr, this}; },
                                       [could_wait](const thread_use& /*use*/) { return could_wait; });
  }

  // For a thread that holds no key of this pool. ThreadSanitizer aborts at 64 locks on one thread, so it hears only of
  // such a call.
  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH bool take(const hold& request, const Limit& limit, const held_stripes& mine) {
    constexpr bool waits_forever = std::is_same_v<Limit, wait_forever>;
    tsan::group_lock as_one_mutex{request.count != 0 ? &held_by_thread_ : nullptr, !waits_forever};
    thread_use* const use = begin_call<Limit>(request.count != 0);
    stripe_claim* busy = request.begin();
    if constexpr (array::is_native) {
      using attempt = std::conditional_t<waits_forever, first_attempt, never_wait>;
      if (HOLDFAST_DETAIL_LIKELY(array::suits_any_order(request))) busy = stripes_.try_each(request, attempt{});
    }
    if (!HOLDFAST_DETAIL_LIKELY(busy == nullptr) && !take_slowly(request, busy, limit, use)) return false;
    as_one_mutex.keep();
    if (!HOLDFAST_DETAIL_LIKELY(use == nullptr)) {
      if (busy == nullptr) use->count_call();
      publish_keys(*use, stripes_, request, mine.texts);
    }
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
      return with_wait_policy(limit, [&](const auto& wait) { return !stripes_.wait_for_each(request, busy, wait); });
    });
  }

  // It never waits, since the nesting rule admits a call that could only for keys that the thread holds. `extended` is
  // the guard that will get the keys, if it has some already.
  template <class Limit>
  HOLDFAST_DETAIL_SLOW_PATH bool take_nested(const hold& request, const Limit& /*limit*/, const hold* extended) {
    const held_stripes& mine = held_by_thread_();
    if (!admits_nested_call(identity_, mine, request, extended, may_wait<Limit>)) return false;
    thread_use* const use = begin_call<Limit>(!may_wait<Limit>);
    using attempt = std::conditional_t<may_wait<Limit>, wait_forever, never_wait>;
    const stripe_claim* const busy = stripes_.take_in_order(request, attempt{}, &mine);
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
    return wait_in_view(*identity_.record(), *use, stripes_, request, *busy, held_by_thread_().texts, wait);
  }

  array stripes_;
  tsan::group<thread_record<held_stripes>> held_by_thread_{&sync::per_thread<held_stripes>};
  pool_identity identity_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
