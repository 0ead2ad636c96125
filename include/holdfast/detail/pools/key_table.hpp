// The inside of a keyed pool: what its calls and guards do to the buckets.
//
// The pool stores no keys. A guard holds a copy of each of its keys in a node, and a key is held by linking that node
// into the bucket that its hash picks (key_bucket.hpp). Re-entry and sharing are simply several nodes with one key.
// When the bucket is empty, which is the usual case, linking is one compare-and-swap and happens here. Every other case
// is in key_request.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/pools/claim_buffer.hpp>
#include <holdfast/detail/pools/exact_key.hpp>
#include <holdfast/detail/pools/guard_state.hpp>
#include <holdfast/detail/pools/key_buckets.hpp>
#include <holdfast/detail/pools/key_request.hpp>
#include <holdfast/detail/pools/wait_graph.hpp>
#include <holdfast/detail/pools/wait_policy.hpp>
#include <mutex>

namespace holdfast::detail {

template <class Key, class Hash, class Equal>
class key_table : public exact_keys<Key, Hash> {
  using claim = key_claim<Key, key_node>;

 public:
  using hold = claim_span<claim>;
  using pair = no_pair;

  template <class Wait>
  static constexpr bool offers = true;
  template <class Wait>
  static constexpr bool offers_shared = true;

  key_table() = default;
  constexpr key_table(const Hash& hash, const Equal& equal) : exact_keys<Key, Hash>(hash), buckets_(equal) {}

  [[nodiscard]] bool holds(auto& argument) const {
    claim probe{argument, lock_mode::none, this->hasher()};
    probe.thread = sync::thread_id();
    const std::lock_guard guard{buckets_.of(probe)};
    return buckets_.thread_holds(probe);
  }

  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH bool acquire(hold& request, Wait wait) {
    const std::uintptr_t thread = sync::thread_id();
    for (claim& each : request) each.thread = thread;
    for (claim& each : request) {
      if (!buckets_.of(each).try_hold_alone(each)) return acquire_contended(request, wait);
    }
    return true;
  }

  HOLDFAST_DETAIL_FAST_PATH void release(hold& ended) noexcept {
    require_own(ended);
    for (claim& each : ended) {
      if (HOLDFAST_DETAIL_LIKELY(each.status == node_status::held)) buckets_.of(each).release(each);
    }
  }

  // Aborts unless this thread locked the guard.
  HOLDFAST_DETAIL_FAST_PATH static void require_own(const hold& guard) noexcept {
    if (!HOLDFAST_DETAIL_LIKELY(guard.count == 0 || guard.claims->thread == sync::thread_id()))
      abort_for_foreign_guard();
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
    return buckets_.has_twin(buckets_.of(wanted).holders, guard, wanted);
  }

  // The first `old_count` claims of `all` are held. This takes the rest, or else releases those and gives false.
  bool extend_or_release(hold& all, std::size_t old_count) {
    hold added{this, all.claims + old_count, all.count - old_count};
    if (acquire(added, never_wait{})) return true;
    const auto is_of_another_guard = [&](key_bucket& /*bucket*/, const key_node& node) { return !all.contains(&node); };
    if (buckets_.thread_holds_any(is_of_another_guard)) return acquire(added, wait_forever{});
    release(all);
    return false;
  }

 private:
  using buckets = key_buckets<Key, Equal>;

  template <class Wait>
  HOLDFAST_DETAIL_SLOW_PATH bool acquire_contended(const hold& claims, [[maybe_unused]] Wait wait) {
    key_request<buckets> request{buckets_, claims};
    if constexpr (Wait::may_wait) {
      return request.wait_for_all(graph_, wait.limit());
    } else {
      return request.try_all();
    }
  }

  mutable buckets buckets_;
  wait_graph graph_;
};

}  // namespace holdfast::detail
