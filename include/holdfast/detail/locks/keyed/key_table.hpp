// The inside of a keyed pool: what its calls and guards do to the buckets.
//
// The pool stores no keys. A guard holds a copy of each of its keys in a node, and a key is held by linking that node
// into the bucket that its hash picks (key_bucket.hpp). Re-entry and sharing are simply several nodes with one key.
// When the bucket is empty, which is the usual case, linking is one compare-and-swap and happens here. Every other case
// is in key_request.hpp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keyed/key_buckets.hpp>
#include <holdfast/detail/locks/keyed/key_request.hpp>
#include <holdfast/detail/locks/keyed/wait_graph.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/conditions.hpp>
#include <holdfast/detail/locks/keys/exact_key.hpp>
#include <holdfast/detail/locks/keys/held_guards.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <mutex>
#include <type_traits>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

template <class Key, class Hash, class Equal>
class key_table : public exact_keys<Key, Hash, Equal> {
  using claim = key_claim<Key, key_node>;

 public:
  using hold = key_hold<Key>;
  static constexpr bool keeps_only_hashes = false;
  static constexpr bool can_downgrade = true;

  template <class Wait>
  static constexpr bool offers = true;
  template <class Wait>
  static constexpr bool offers_shared = true;

  key_table() = default;
  constexpr key_table(const pool_options& options, const Hash& hash, const Equal& equal)
      : exact_keys<Key, Hash, Equal>(hash), buckets_(equal), identity_(options), list_holders_(&list_holders) {}

  [[nodiscard]] bool holds(auto& argument) const {
    claim probe{argument, lock_mode::none, this->hasher()};
    probe.thread = sync::thread_id();
    const std::lock_guard guard{buckets_.of(probe)};
    return buckets_.thread_holds(probe);
  }

  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH bool acquire(hold& request, const Limit& limit) {
    if (!take(request, request, limit)) return false;
    held_by_thread_().push(request);
    return true;
  }

  HOLDFAST_DETAIL_FAST_PATH void release(hold& ended) noexcept {
    const bool has_left = identity_.record() == nullptr && sync::per_thread<held_guards<hold>>().pop(ended);
    if (!HOLDFAST_DETAIL_LIKELY(has_left)) leave(ended);
    for (claim& each : ended) {
      if (HOLDFAST_DETAIL_LIKELY(each.status == node_status::held)) buckets_.of(each).release(each);
    }
  }

  static void reset(hold& /*released*/) noexcept {}

  // Keys move between these two calls, outside every bucket's lock. Other threads may go on comparing a key that its
  // move does not change.
  void begin_move(hold& from, bool claims_move) noexcept {
    if (!claims_move || std::is_trivially_copyable_v<Key>) return;
    for (claim& each : from) {
      if (each.status == node_status::absent) continue;
      const std::lock_guard guard{buckets_.of(each)};
      buckets_.of(each).set_status(each, node_status::moving);
    }
  }

  void end_move(hold& from, hold& to) noexcept {
    if (to.claims != from.claims) relink(from, to.claims);
    held_by_thread_().replace(from, to);
  }

  // Puts each of `copies` in the place of its original.
  void relink(const hold& originals, claim* copies) noexcept {
    for (claim& each : originals) {
      claim& copy = copies[&each - originals.claims];
      copy.thread = each.thread;
      if (each.status == node_status::absent || buckets_.of(each).try_replace_alone(each, copy)) continue;
      const std::lock_guard guard{buckets_.of(each)};
      buckets_.of(each).replace(each, copy);
    }
  }

  // It looks through a small guard and otherwise through the key's holders, since either may be very many.
  [[nodiscard]] bool covers(const hold& guard, const claim& wanted) {
    const auto is_covered_by = [&](const key_node& other) {
      return other.hash == wanted.hash && buckets_.covers(guard, other, wanted);
    };
    if (guard.count <= 16) return std::any_of(guard.begin(), guard.end(), is_covered_by);
    const std::lock_guard locked{buckets_.of(wanted)};
    return buckets_.of(wanted).find_holder(wanted.hash, wanted.mode, is_covered_by) != nullptr;
  }

  // The first `old_count` claims of `all` are held. This takes the rest, or else releases those and gives false.
  bool extend_or_release(hold& all, std::size_t old_count) {
    const claim_span<claim> added{this, all.claims + old_count, all.count - old_count};
    if (take(added, all, before_waiting{})) return true;
    if (held_by_thread_().has_keys_in(this, &all)) return take(added, all, wait_forever{});
    all.count = old_count;
    release(all);
    all.disown();
    all.count += added.count;
    return false;
  }

  // Other threads read a node's mode under its bucket's lock.
  void downgrade(const hold& guard) noexcept {
    for (claim& each : guard) {
      if (each.status == node_status::absent) each.mode = lock_mode::shared;
      if (each.mode == lock_mode::shared) continue;
      const std::lock_guard locked{buckets_.of(each)};
      buckets_.of(each).downgrade(each);
    }
  }

  [[nodiscard]] condition_table& conditions() noexcept { return conditions_; }
  [[nodiscard]] bool is_same_key(const claim& a, const claim& b) const { return buckets_.same_key(a, b); }

  HOLDFAST_DETAIL_FAST_PATH void notify(auto& argument, notify_count count) {
    notify_key(*this, claim{argument, lock_mode::none, this->hasher()}, count);
  }

  void require_only_guard(const hold& waiting) const {
    if (held_by_thread_().has_keys_in(this, &waiting))
      raise_wait_beside_other_keys(describe_pool("keyed_mutex", identity_.name(), this));
  }

 private:
  using buckets = key_buckets<Key, Equal>;

  // `guard` is the guard that gets the claims.
  template <class Limit>
  HOLDFAST_DETAIL_FAST_PATH bool take(const claim_span<claim>& claims, const hold& guard, const Limit& limit) {
    const std::uintptr_t thread = sync::thread_id();
    for (claim& each : claims) each.thread = thread;
    thread_use* const use =
        identity_.begin_call<Limit>([this] { return pool_description{"keyed_mutex", 0, list_holders_, this}; },
                                    [&](const thread_use& own) { return could_wait(claims, own); });
    claim* next = claims.begin();
    claim* const last = claims.end();
    while (next != last && HOLDFAST_DETAIL_LIKELY(buckets_.of(*next).try_hold_alone(*next))) ++next;
    if (!HOLDFAST_DETAIL_LIKELY(next == last) && !take_contended(claims, guard, limit, use)) return false;
    if (!HOLDFAST_DETAIL_LIKELY(use == nullptr)) {
      if (next == last) use->count_call();
      use->count_taken(claims.count);
    }
    return true;
  }

  // Some of the claims may be held already.
  template <class Limit>
  HOLDFAST_DETAIL_SLOW_PATH bool take_contended(const claim_span<claim>& claims, const hold& guard, const Limit& limit,
                                                thread_use* use) {
    key_request<buckets> request{buckets_, identity_, held_by_thread_(), claims, guard};
    claim* const blocked = request.try_all(may_wait<Limit>);
    if (blocked != nullptr && std::is_same_v<Limit, before_waiting>) return false;
    // A try has failed either way, but a monitor does not count a refused re-entry as a wait.
    if (const claim* const own = blocked != nullptr ? request.find_reentry(blocked) : nullptr) {
      if (may_wait<Limit>) raise_nested_lock(*own);
      return false;
    }
    if (use != nullptr) use->count_call();
    if (blocked == nullptr) return true;
    const auto wait = [&](const auto& policy) { return request.wait_for_all(blocked, graph_, policy.limit()); };
    if (use == nullptr) return with_wait_policy(limit, wait);
    scoped_wait waiting{*identity_.record(), use, buckets::label(*blocked),
                        claim_lister<claim>{claims.begin(), claims.end()}};
    const bool acquired = with_wait_policy(limit, wait);
    waiting.has_timed_out = !acquired && is_timed<Limit>;
    return acquired;
  }

  HOLDFAST_DETAIL_SLOW_PATH void leave(hold& ended) noexcept {
    held_by_thread_().remove(ended);
    pool_record* const record = identity_.record();
    if (thread_use* const use = record != nullptr ? record->find_own_use() : nullptr) use->count_released(ended.count);
  }

  // A call for keys that its thread holds, in a strong enough mode, never waits.
  bool could_wait(const claim_span<claim>& claims, const thread_use& use) {
    for (const claim& each : claims) {
      if (use.keys_held() == 0) return true;
      const std::lock_guard locked{buckets_.of(each)};
      if (!buckets_.thread_holds(each, each.mode)) return true;
    }
    return false;
  }

  [[noreturn]] void raise_nested_lock(const claim& wanted) const {
    detail::raise(errc::nested_lock,
                  describe_thread(sync::system_thread_id()) + " asked to wait for " + describe(buckets::label(wanted)) +
                      " of " + describe_pool("keyed_mutex", identity_.name(), this) + ". " + not_reentrant_advice());
  }

  static void list_holders(void* table, key_sink& sink) {
    static_cast<key_table*>(table)->buckets_.for_each_holder([&](const key_node& node) {
      sink.add({buckets::label(node), node.mode, static_cast<const claim*>(&node), node.thread});
    });
  }

  mutable buckets buckets_;
  thread_record<held_guards<hold>> held_by_thread_{&sync::per_thread<held_guards<hold>>};
  pool_identity identity_;
  // The pool's first call may come from a module that is unloaded before a report is made, so the address is taken by
  // the module that builds the pool.
  decltype(&list_holders) list_holders_ = nullptr;
  alignas(cache_line) wait_graph graph_;  // Every call reads the members above, and every wait writes this one.
  condition_table conditions_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
