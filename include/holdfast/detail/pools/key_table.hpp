// Taking, waiting for and releasing the exact keys of a keyed pool.
//
// A call waits for one key at a time, after giving back the others it took, so only keys of earlier calls can
// be part of a cycle. A newcomer stands back for a waiter passed over for 1 ms. That is no edge of the wait graph,
// so it must never be what keeps a cycle closed: after each nap, a call whose thread is itself awaited stops.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <holdfast/detail/common/hash.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/pools/claim_buffer.hpp>
#include <holdfast/detail/pools/exact_key.hpp>
#include <holdfast/detail/pools/key_bucket.hpp>
#include <holdfast/detail/pools/wait_graph.hpp>
#include <mutex>

namespace holdfast::detail {

template <class Key, class Hash, class Equal>
class key_table {
  using claim = key_claim<Key>;

 public:
  using hold = claim_span<claim>;

  template <class Argument>
  static constexpr bool is_ambiguous = c_string<Argument> && std::is_pointer_v<Key>;
  template <class Argument>
  static constexpr bool is_key = exact_key<Argument, Key>;
  template <class Wait>
  static constexpr bool offers = true;
  template <class Wait>
  static constexpr bool offers_shared = true;

  key_table() = default;
  constexpr key_table(const Hash& hash, const Equal& equal) : hash_(hash), equal_(equal) {}

  HOLDFAST_DETAIL_FAST_PATH void add(auto& buffer, auto& argument, lock_mode mode) const {
    buffer.emplace(argument, mode, hasher());
  }

  [[nodiscard]] bool holds(auto& argument) const {
    claim probe{argument, lock_mode::none, hasher()};
    probe.thread = sync::thread_id();
    const std::lock_guard guard{bucket_of(probe)};
    return is_held_by_its_thread(probe);
  }

  template <class Wait>
  HOLDFAST_DETAIL_FAST_PATH bool acquire(hold& request, [[maybe_unused]] Wait wait) {
    const std::uintptr_t thread = sync::thread_id();
    for (claim& each : request) each.thread = thread;
    claim* const blocked = take_all(request, true);
    if constexpr (Wait::may_wait) {
      if (blocked != nullptr) [[unlikely]]
        return wait_for_all(request, blocked, wait.deadline());
    }
    return blocked == nullptr;
  }

  static constexpr bool release_quickly(const hold& /*ended*/) noexcept { return false; }

  HOLDFAST_DETAIL_FAST_PATH void release(hold& ended) noexcept {
    require_own(ended);
    for_each_linked(ended, [](key_bucket& bucket, claim& each) HOLDFAST_DETAIL_FAST_LAMBDA { bucket.erase(each); });
  }

  // Keys move between these two calls, outside every bucket's mutex.
  void begin_move(hold& from, bool claims_move) noexcept {
    require_own(from);
    if (claims_move) for_each_linked(from, [](key_bucket& /*bucket*/, claim& each) { each.moving = true; });
  }

  void end_move(hold& from, hold& to) noexcept {
    if (to.claims == from.claims) return;
    for_each_linked(from,
                    [&](key_bucket& bucket, claim& each) { bucket.replace(each, to.claims[&each - from.claims]); });
  }

 private:
  enum class outcome { taken, held_by_another, kept_for_a_waiter };

  [[nodiscard]] auto hasher() const noexcept {
    return [this](const Key& key) { return mix(static_cast<std::uint64_t>(hash_(key))); };
  }

  [[nodiscard]] key_bucket& bucket_of(const key_node& node) const noexcept {
    return buckets_[node.hash >> (64 - bucket_bits)];
  }

  [[nodiscard]] bool same_key(const key_node& a, const key_node& b) const {
    return a.hash == b.hash && equal_(static_cast<const claim&>(a).key, static_cast<const claim&>(b).key);
  }

  HOLDFAST_DETAIL_FAST_PATH static void require_own(const hold& held) noexcept {
    if (held.count > 0 && held.claims->thread != sync::thread_id()) [[unlikely]]
      abort_for_foreign_guard();
  }

  template <class Change>
  HOLDFAST_DETAIL_FAST_PATH void for_each_linked(const hold& held, Change change) noexcept {
    for (claim& each : held) {
      if (!each.linked) continue;
      key_bucket& bucket = bucket_of(each);
      bucket.lock();
      change(bucket, each);
      bucket.unlock();
    }
  }

  // Takes every key not yet taken and gives null, or holds none and gives the one that is in the way.
  HOLDFAST_DETAIL_FAST_PATH claim* take_all(hold& request, bool stand_back) {
    for (claim& each : request) {
      if (each.linked) continue;
      key_bucket& bucket = bucket_of(each);
      bucket.lock();
      if (HOLDFAST_DETAIL_LIKELY(bucket.idle())) {
        bucket.insert(each);
        bucket.unlock();
      } else if (!take_or_give_all_back(request, each, stand_back)) {
        return &each;
      }
    }
    return nullptr;
  }

  // Unlocks the bucket, which the caller locked.
  HOLDFAST_DETAIL_SLOW_PATH bool take_or_give_all_back(hold& request, claim& wanted, bool stand_back) {
    scope_exit undo{[&] { release(request); }};
    const std::lock_guard guard{bucket_of(wanted), std::adopt_lock};
    if (take(request, wanted, nullptr, stand_back) != outcome::taken) return false;
    undo.cancel();
    return true;
  }

  // Under the bucket's mutex, as are the next two.
  outcome take(const hold& request, claim& wanted, const key_waiter* self, bool stand_back) {
    key_bucket& bucket = bucket_of(wanted);
    const key_node* const decisive = bucket.walk(wanted.hash, [&](const key_node& holder) {
      if (holder.thread != wanted.thread) return holder.excludes(wanted) && (holder.moving || same_key(holder, wanted));
      const bool from_this_call = !std::less<>{}(&holder, request.begin()) && std::less<>{}(&holder, request.end());
      return from_this_call && holder.mode >= wanted.mode && same_key(holder, wanted);
    });
    if (decisive != nullptr) return decisive->thread == wanted.thread ? outcome::taken : outcome::held_by_another;
    if (stand_back && has_preferred_rival(wanted, self) && !is_held_by_its_thread(wanted)) {
      return outcome::kept_for_a_waiter;
    }
    bucket.insert(wanted);
    return outcome::taken;
  }

  [[nodiscard]] bool is_held_by_its_thread(const claim& wanted) const {
    return bucket_of(wanted).walk(wanted.hash, [&](const key_node& holder) {
      return holder.thread == wanted.thread && !holder.moving && same_key(holder, wanted);
    }) != nullptr;
  }

  // The queue is oldest first, so the first rival decides.
  [[nodiscard]] bool has_preferred_rival(const claim& wanted, const key_waiter* self) const {
    for (const key_waiter* other = bucket_of(wanted).first_waiter(); other != self; other = other->next) {
      if (other->wanted.excludes(wanted) && same_key(other->wanted, wanted)) {
        return sync::now() - other->since >= patience();
      }
    }
    return false;
  }

  HOLDFAST_DETAIL_SLOW_PATH bool wait_for_all(hold& request, claim* blocked, steady_time deadline) {
    bool stand_back = true;
    while (sync::now() < deadline && wait_for(request, *blocked, deadline, stand_back)) {
      blocked = take_all(request, stand_back);
      if (blocked == nullptr) return true;
      sync::yield();  // Two calls that keep taking each other's next key fall out of step.
    }
    return false;
  }

  bool wait_for(const hold& request, claim& wanted, steady_time deadline, bool& stand_back) {
    key_bucket& bucket = bucket_of(wanted);
    const bool taken_soon = spin([&] {
      const std::lock_guard guard{bucket};
      return take(request, wanted, nullptr, stand_back) == outcome::taken;
    });
    if (taken_soon) return true;

    wait_graph::vertex vertex{wanted};
    join_graph(vertex);
    const scope_exit leave_graph{[&] { graph_.leave(vertex); }};

    key_waiter waiter{wanted};
    enqueue(waiter);
    const scope_exit leave_queue{[&] {
      const std::lock_guard guard{bucket};
      bucket.dequeue(waiter);
      if (!wanted.linked) bucket.wake(wanted.hash);  // Pass on a wake or a preference that went unused.
    }};
    return sleep_until_taken(request, wanted, waiter, deadline, stand_back);
  }

  bool sleep_until_taken(const hold& request, claim& wanted, key_waiter& waiter, steady_time deadline,
                         bool& stand_back) {
    for (;;) {
      std::unique_lock guard{bucket_of(wanted)};
      waiter.woken.store(0, std::memory_order_relaxed);
      const outcome result = take(request, wanted, &waiter, stand_back);
      guard.unlock();
      const steady_time time = sync::now();
      if (result == outcome::taken || time >= deadline) return result == outcome::taken;
      const std::chrono::nanoseconds longest = result == outcome::kept_for_a_waiter ? nap() : std::chrono::hours{1};
      sync::wait(waiter.woken, 0, (std::min)(deadline - time, longest));
      if (result == outcome::kept_for_a_waiter) stand_back = !graph_.awaits(wanted.thread, blockers());
    }
  }

  void enqueue(key_waiter& waiter) {
    const auto& wanted = static_cast<const claim&>(waiter.wanted);
    const std::lock_guard guard{bucket_of(wanted)};
    waiter.plain_writer = wanted.mode == lock_mode::exclusive && !is_held_by_its_thread(wanted);
    for (const key_waiter* other = bucket_of(wanted).first_waiter(); other != nullptr; other = other->next) {
      if (other->wanted.hash == wanted.hash && !same_key(other->wanted, wanted)) waiter.plain_writer = false;
    }
    bucket_of(wanted).enqueue(waiter);
  }

  // A holder that is moving its guard is running, so it is in no cycle.
  [[nodiscard]] auto blockers() const noexcept {
    return [this](const key_node& wanted, auto visit) {
      const std::lock_guard guard{bucket_of(wanted)};
      bucket_of(wanted).walk(wanted.hash, [&](const key_node& holder) {
        if (holder.excludes(wanted) && !holder.moving && same_key(holder, wanted)) visit(holder.thread);
        return false;
      });
    };
  }

  void join_graph(wait_graph::vertex& vertex) {
    const std::size_t threads = graph_.join(vertex, blockers());
    if (threads == 0) return;
    detail::raise(errc::deadlock, "waiting for this key of a keyed_mutex would close a cycle of " +
                                      decimal(static_cast<long long>(threads)) +
                                      " threads, each holding a key that the next one wants. Release this thread's "
                                      "keys and try again, or lock them all in one call.");
  }

  mutable key_bucket buckets_[std::size_t{1} << bucket_bits];
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Hash hash_{};
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Equal equal_{};
  wait_graph graph_;
};

}  // namespace holdfast::detail
