// The buckets of a keyed pool, and the questions about them that need the keys' equality.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keyed/key_bucket.hpp>
#include <holdfast/detail/locks/keyed/key_node.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/exact_key.hpp>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <mutex>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

template <class Key, class Equal>
class key_buckets {
 public:
  using claim = key_claim<Key, key_node>;

  key_buckets() = default;
  constexpr key_buckets(const Equal& equal, bool is_monitored)
      : key_buckets(equal, is_monitored ? key_bucket::monitored_empty : key_bucket::unmonitored_empty,
                    std::make_index_sequence<bucket_count>{}) {}

  // The word of an empty bucket.
  [[nodiscard]] std::uintptr_t empty() const noexcept { return empty_; }

  // Turns a thread's id into what its nodes carry, and back. A monitored pool has the complement, so that the inlined
  // fast path of a release fails its check of the thread. Ids are aligned or small, so no thread has that number.
  [[nodiscard]] std::uintptr_t encode(std::uintptr_t thread) const noexcept {
    return empty_ == key_bucket::monitored_empty ? ~thread : thread;
  }
  [[nodiscard]] std::uintptr_t this_thread() const noexcept { return encode(sync::thread_id()); }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH key_bucket& of(const key_node& node) noexcept {
    return buckets_[node.hash >> (64 - bucket_bits)];
  }

  // Whether `matches(bucket, node)` is true of a key that this thread holds. It takes time in proportion to the keys
  // that all threads hold, so it is only for a call that is about to sleep. That spares every other call a record of
  // what its thread holds. The caller has no bucket locked.
  template <class Matches>
  [[nodiscard]] bool thread_holds_any(Matches matches) {
    const std::uintptr_t thread = this_thread();
    return any_holder(
        [&](key_bucket& bucket, const key_node& node) { return node.thread == thread && matches(bucket, node); });
  }

  // Whether `matches(bucket, node)` is true of a key that any thread holds. The caller has no bucket locked.
  template <class Matches>
  bool any_holder(Matches matches) {
    for (key_bucket& bucket : buckets_) {
      if (bucket.looks_empty()) continue;
      const std::lock_guard guard{bucket};
      const auto is_found = [&](const key_node& node) {
        return node.status == node_status::held && matches(bucket, node);
      };
      if (bucket.holders.any_of(is_found)) return true;
    }
    return false;
  }

  // The node's status must not be `moving`, because this reads its key.
  [[nodiscard]] static key_label label(const key_node& node) noexcept {
    return detail::label_of(static_cast<const claim&>(node).key, node.hash);
  }

  // Everything below needs the lock of the key's bucket.

  // The nodes have the same hash, and neither is moving.
  [[nodiscard]] bool same_key(const key_node& a, const key_node& b) const {
    return equal_(static_cast<const claim&>(a).key, static_cast<const claim&>(b).key);
  }

  // Whether the thread of `wanted` holds its key, in `mode` or a stronger one.
  [[nodiscard]] bool thread_holds(const key_node& wanted, lock_mode mode = lock_mode::shared) {
    return of(wanted).holders.find(wanted.hash, [&](const key_node& other) {
      return other.thread == wanted.thread && other.status == node_status::held && other.mode >= mode &&
             same_key(other, wanted);
    }) != nullptr;
  }

  // Whether `tree` has one of `claims` with this key, in a mode that is at least as strong.
  [[nodiscard]] bool has_covering_claim(digital_tree<key_node, bucket_bits>& tree, const claim_span<claim>& claims,
                                        const key_node& wanted) const {
    return tree.find(wanted.hash, [&](const key_node& other) {
      return claims.contains(&other) && other.mode >= wanted.mode && same_key(other, wanted);
    }) != nullptr;
  }

  [[nodiscard]] key_waiter* first_waiter_for(const key_node& wanted) {
    return of(wanted).queues.find_first(wanted.hash,
                                        [&](const key_waiter& first) { return same_key(first.wanted, wanted); });
  }

 private:
  enum : std::size_t { bucket_count = std::size_t{1} << bucket_bits };

  template <std::size_t... Index>
  constexpr key_buckets(const Equal& equal, unsigned char empty, std::index_sequence<Index...> /*indices*/)
      : buckets_{{(static_cast<void>(Index), empty)}...}, empty_(empty), equal_(equal) {}

  key_bucket buckets_[bucket_count];
  unsigned char empty_ = key_bucket::unmonitored_empty;
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Equal equal_{};
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
