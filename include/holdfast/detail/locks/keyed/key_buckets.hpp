// The buckets of a keyed pool, and the questions about them that need the keys' equality.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keyed/key_bucket.hpp>
#include <holdfast/detail/locks/keyed/key_node.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/exact_key.hpp>
#include <holdfast/detail/locks/keys/held_guards.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <mutex>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// The keys of one guard.
template <class Key>
struct key_hold : claim_span<key_claim<Key, key_node>>, guard_link<key_hold<Key>> {};

template <class Key, class Equal>
class key_buckets {
 public:
  using claim = key_claim<Key, key_node>;
  using hold = key_hold<Key>;

  key_buckets() = default;
  constexpr explicit key_buckets(const Equal& equal) : buckets_(), equal_(equal) {}

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH key_bucket& of(const key_node& node) noexcept {
    return buckets_[node.hash >> (64 - bucket_bits)];
  }

  // Visits the keys that any thread holds. The caller has no bucket locked.
  template <class Visit>
  void for_each_holder(Visit visit) {
    for (key_bucket& bucket : buckets_) {
      if (bucket.looks_empty()) continue;
      const std::lock_guard guard{bucket};
      bucket.for_each_holder([&](const key_node& node) {
        if (node.status == node_status::held) visit(node);
      });
    }
  }

  // The node's status must not be `moving`, because this reads its key.
  [[nodiscard]] static key_label label(const key_node& node) noexcept {
    return detail::label_of(static_cast<const claim&>(node).key, node.hash);
  }

  // Below, `same_key` and `covers` need only that neither node moves or ends meanwhile. The others need the lock of the
  // key's bucket.

  // The nodes have the same hash, and neither is moving.
  [[nodiscard]] bool same_key(const key_node& a, const key_node& b) const {
    return equal_(static_cast<const claim&>(a).key, static_cast<const claim&>(b).key);
  }

  // Whether the thread of `wanted` holds its key, in `mode` or a stronger one.
  [[nodiscard]] bool thread_holds(const key_node& wanted, lock_mode mode = lock_mode::shared) {
    return of(wanted).find_holder(wanted.hash, mode, [&](const key_node& other) {
      return other.thread == wanted.thread && other.status == node_status::held && same_key(other, wanted);
    }) != nullptr;
  }

  // Whether `other`, whose hash is that of `wanted`, is one of `claims` and has that key in a strong enough mode.
  [[nodiscard]] bool covers(const claim_span<claim>& claims, const key_node& other, const key_node& wanted) const {
    return claims.contains(&other) && other.mode >= wanted.mode && same_key(other, wanted);
  }

  [[nodiscard]] key_waiter* first_waiter_for(const key_node& wanted) {
    return of(wanted).queues.find_first(wanted.hash,
                                        [&](const key_waiter& first) { return same_key(first.wanted, wanted); });
  }

 private:
  key_bucket buckets_[std::size_t{1} << bucket_bits];
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Equal equal_{};
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
