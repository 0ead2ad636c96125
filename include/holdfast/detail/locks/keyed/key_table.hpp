// The inside of a keyed pool: what its calls and guards do to the buckets.
//
// The pool stores no keys. A guard holds a copy of each of its keys in a node, and a key is held by linking that node
// into the bucket that its hash picks (key_bucket.hpp). Re-entry and sharing are simply several nodes with one key.
// When the bucket is empty, which is the usual case, linking is one compare-and-swap and happens here. Every other case
// is in key_request.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keyed/key_buckets.hpp>
#include <holdfast/detail/locks/keyed/key_request.hpp>
#include <holdfast/detail/locks/keyed/wait_graph.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/exact_key.hpp>
#include <holdfast/detail/locks/keys/guard_state.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/locks/keys/wait_policy.hpp>
#include <holdfast/detail/platform/null_pointer.hpp>
#include <mutex>
#include <type_traits>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

template <class Key, class Hash, class Equal>
class key_table : public exact_keys<Key, Hash, Equal> {
  using claim = key_claim<Key, key_node>;

 public:
  using hold = claim_span<claim>;
  using pair = no_pair;

  template <class Wait>
  static constexpr bool offers = true;
  template <class Wait>
  static constexpr bool offers_shared = true;

  key_table() = default;
  constexpr key_table(const pool_options& options, const Hash& hash, const Equal& equal)
      : exact_keys<Key, Hash, Equal>(hash),
        buckets_(equal, !is_null(options.monitor)),
        identity_(options),
        list_holders_(&list_holders) {}

  [[nodiscard]] bool holds(auto& argument) const {
    claim probe{argument, lock_mode::none, this->hasher()};
    probe.thread = buckets_.this_thread();
    const std::lock_guard guard{buckets_.of(probe)};
    return buckets_.thread_holds(probe);
  }

  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH bool acquire(hold& request, Wait wait) {
    if (request.count == 0) return acquire_contended(request, request, wait);
    const std::uintptr_t thread = sync::thread_id();
    for (claim& each : request) each.thread = thread;
    for (claim& each : request) {
      if (!buckets_.of(each).try_hold_alone(each, key_bucket::unmonitored_empty))
        return acquire_contended(request, request, wait);
    }
    return true;
  }

  HOLDFAST_DETAIL_FAST_PATH void release(hold& ended) noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(ended.count == 0 || ended.claims->thread == sync::thread_id()))
      return release_monitored(ended);
    release_held(ended, key_bucket::unmonitored_empty);
  }

  // Aborts unless this thread locked the guard.
  void require_own(const hold& guard) const noexcept {
    if (guard.count > 0 && guard.claims->thread != buckets_.this_thread()) abort_for_foreign_guard();
  }

  // Keys move between these two calls, outside every bucket's lock.
  void begin_move(hold& from, bool claims_move) noexcept {
    require_own(from);
    if (!claims_move) return;
    for (claim& each : from) {
      if (each.status == node_status::absent) continue;
      const std::lock_guard guard{buckets_.of(each)};
      buckets_.of(each).set_status(each, node_status::moving);
    }
  }

  void end_move(hold& from, hold& to) noexcept {
    if (to.claims != from.claims) relink(from, to.claims);
  }

  // Puts each of `copies` in the place of its original.
  void relink(const hold& originals, claim* copies) noexcept {
    for (claim& each : originals) {
      claim& copy = copies[&each - originals.claims];
      copy.thread = each.thread;
      if (each.status == node_status::absent) continue;
      const std::lock_guard guard{buckets_.of(each)};
      buckets_.of(each).replace(each, copy);
    }
  }

  [[nodiscard]] bool covers(const hold& guard, const claim& wanted) {
    if (buckets_.of(wanted).looks_empty()) return false;
    const std::lock_guard locked{buckets_.of(wanted)};
    return buckets_.has_covering_claim(buckets_.of(wanted).holders, guard, wanted);
  }

  // The first `old_count` claims of `all` are held. This takes the rest, or else releases those and gives false.
  bool extend_or_release(hold& all, std::size_t old_count) {
    hold added{this, all.claims + old_count, all.count - old_count};
    if (acquire_contended(added, all, before_waiting{})) return true;
    const auto is_of_another_guard = [&](key_bucket& /*bucket*/, const key_node& node) { return !all.contains(&node); };
    if (buckets_.thread_holds_any(is_of_another_guard)) return acquire_contended(added, all, wait_forever{});
    hold old{this, all.claims, old_count};
    release(old);
    return false;
  }

 private:
  using buckets = key_buckets<Key, Equal>;

  HOLDFAST_DETAIL_FAST_PATH void release_held(const hold& claims, std::uintptr_t empty) noexcept {
    for (claim& each : claims) {
      if (HOLDFAST_DETAIL_LIKELY(each.status == node_status::held)) buckets_.of(each).release(each, empty);
    }
  }

  HOLDFAST_DETAIL_SLOW_PATH void release_monitored(const hold& ended) noexcept {
    require_own(ended);
    pool_record* const record = identity_.record();
    if (thread_use* const use = record != nullptr ? record->find_own_use() : nullptr) use->count_released(ended.count);
    release_held(ended, buckets_.empty());
  }

  // `guard` is the guard that gets the claims. Some of them may be held already, but none is in a monitored pool.
  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH bool acquire_contended(const hold& claims, const hold& guard, Wait wait) {
    const std::uintptr_t thread = buckets_.this_thread();
    for (claim& each : claims) {
      if (each.status == node_status::absent) each.thread = thread;
    }

    pool_record* const record =
        identity_.record_for_call([this] { return pool_description{"keyed_mutex", 0, list_holders_, this}; });
    thread_use* const use = record != nullptr ? &record->own_use() : nullptr;
    constexpr bool may_wait = Wait::may_wait || std::is_same_v<Wait, before_waiting>;
    if (may_wait && use != nullptr && use->thread_holds_other_pools() && could_wait(claims, *use))
      record->check_order(*use);

    key_request<buckets> request{buckets_, identity_, claims, guard};
    claim* const blocked = request.try_all(Wait::may_wait);
    if (blocked != nullptr && std::is_same_v<Wait, before_waiting>) return false;
    // A try has failed either way, but a monitor does not count a refused re-entry as a wait.
    if (blocked != nullptr && (Wait::may_wait || use != nullptr)) {
      if (const claim* const own = request.find_reentry(blocked)) {
        if (Wait::may_wait) raise_nested_lock(*own);
        return false;
      }
    }
    if (use == nullptr) return blocked == nullptr || wait_for_all(request, blocked, wait);

    use->count_call();
    if (blocked != nullptr) {
      scoped_wait waiting{*record, use, buckets::label(*blocked), claim_lister<claim>{claims.begin(), claims.end()}};
      if (!wait_for_all(request, blocked, wait)) return false;
    }
    use->count_taken(claims.count);
    return true;
  }

  template <class Wait>
  bool wait_for_all([[maybe_unused]] key_request<buckets>& request, [[maybe_unused]] claim* blocked,
                    [[maybe_unused]] const Wait& wait) {
    if constexpr (Wait::may_wait) {
      return request.wait_for_all(blocked, graph_, wait.limit());
    } else {
      return false;
    }
  }

  // A call for keys that its thread holds, in a strong enough mode, never waits.
  bool could_wait(const hold& claims, const thread_use& use) {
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
    buckets& all = static_cast<key_table*>(table)->buckets_;
    all.any_holder([&](key_bucket& /*bucket*/, const key_node& node) {
      sink.add({buckets::label(node), node.mode, static_cast<const claim*>(&node), all.encode(node.thread)});
      return false;
    });
  }

  mutable buckets buckets_;
  pool_identity identity_;
  // The pool's first call may come from a module that is unloaded before a report is made, so the address is taken by
  // the module that builds the pool.
  decltype(&list_holders) list_holders_ = nullptr;
  wait_graph graph_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
