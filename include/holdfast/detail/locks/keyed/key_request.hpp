// A call on a keyed pool that has found a bucket in use: how it takes its keys, waits, and gives way to others.
//
// The call takes its keys one by one. When it meets one that it cannot have, it gives back the others, waits for that
// one, and starts again. So it holds none of its own keys while it sleeps, and only the keys of a thread's earlier
// calls can be part of a deadlock. The wait_graph reports those.
//
// The rule of fairness is that a call which has been passed over for 1 ms goes before younger calls. So a call may be
// refused a key that no holder blocks, in two ways. The wait graph does not see these waits, so each ends by other
// means.
//
// 1. The key's first waiter is starving (key_queue.hpp). If the key is free, that waiter has been woken, and its
//    preference lapses. Otherwise readers hold the key, the waiter is a writer, and the refused call is a reader. If
//    another thread waits for a key that the reader's thread holds, that could be a deadlock which nobody sees. So the
//    other thread, as it searches for a cycle, moves the reader to the front. If that thread was waiting already, the
//    reader finds out by looking at its own keys after 8 ms.
//
// 2. An older call has reserved the key. A call for several keys might never find them all free at once, so it reserves
//    them all, and renews that whenever it has had one of them. Reservations lapse after 20 ms. Once that has proved
//    too short, they last twice the longest hold that the call has waited through, so they soon outlast any holds that
//    end. No queue leaves a key free for longer than a reservation lasts. `try_lock` ignores reservations. So does a
//    thread that holds keys, since the reserving call may be waiting for those, and it also passes waiters that give
//    way.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keyed/key_bucket.hpp>
#include <holdfast/detail/locks/keyed/key_buckets.hpp>
#include <holdfast/detail/locks/keyed/wait_graph.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/mutex/deadline.hpp>
#include <holdfast/detail/mutex/fairness.hpp>
#include <mutex>
#include <string>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// Buckets is a key_buckets.
template <class Buckets>
class key_request {
  using claim = typename Buckets::claim;
  using hold = typename Buckets::hold;

 public:
  // Some of the claims may be held already. `guard` is the guard that gets them, with any that it had before.
  key_request(Buckets& buckets, const pool_identity& pool, const held_guards<hold>& mine,
              const claim_span<claim>& claims, const hold& guard) noexcept
      : buckets_(buckets), pool_(pool), mine_(mine), claims_(claims), guard_(guard) {}

  // After try_all or wait_for_all the call holds all of its keys or none, also if the keys' equality throws. try_all
  // gives null on success, and otherwise the key that is in the way.
  claim* try_all(bool will_wait) {
    heeds_reservations_ = will_wait;
    return take_all();
  }

  // After try_all has failed: a key that this thread may not enter again, and so would await for ever, or else null.
  // The keys before `blocked` could be taken, so it is none of those.
  const claim* find_reentry(const claim* blocked) const {
    if (pool_.is_reentrant() || !holds_keys()) return nullptr;
    for (const claim* wanted = blocked; wanted != claims_.end(); ++wanted) {
      key_bucket& bucket = buckets_.of(*wanted);
      if (bucket.looks_empty()) continue;
      const std::lock_guard guard{bucket};
      const key_node* const own = bucket.find_holder(wanted->hash, weakest_rival(*wanted), [&](const key_node& other) {
        return other.thread == wanted->thread && other.status == node_status::held && bars_reentry(other, *wanted) &&
               buckets_.same_key(other, *wanted);
      });
      if (own != nullptr) return wanted;
    }
    return nullptr;
  }

  template <wait_limit Limit>
  bool wait_for_all(claim* blocked, wait_graph& graph, const Limit& limit) {
    call_.since = sync::now();
    call_.holds_keys = holds_keys();
    heeds_reservations_ = true;
    const scope_exit end_reservations{[this] { cancel_reservations(); }};
    while (!limit.has_passed() && wait_for(*blocked, graph, limit)) {
      blocked = take_all();
      if (blocked == nullptr) return true;
      if (sync::now() - call_.since >= starvation_threshold()) reserve_all();
    }
    return try_all(false) == nullptr;  // A short time-out must not fail where try_lock would succeed.
  }

 private:
  enum class refusal { none, held_by_another, kept_for_a_waiter, reserved };

  // It may look through all of the thread's guards, so only a call that meets a conflict asks it.
  [[nodiscard]] bool holds_keys() const noexcept { return mine_.has_keys_in(claims_.pool); }

  // The weakest mode that conflicts with that of `wanted`.
  static lock_mode weakest_rival(const key_node& wanted) noexcept {
    return wanted.mode == lock_mode::shared ? lock_mode::exclusive : lock_mode::shared;
  }

  // Whether a hold of this thread's keeps it from `wanted`, if their keys are equal.
  [[nodiscard]] bool bars_reentry(const key_node& own, const key_node& wanted) const noexcept {
    return conflict(own.mode, wanted.mode) && !pool_.is_reentrant() && !guard_.contains(&own);
  }

  // Takes every key and gives null, or holds none and gives the one that is in the way.
  claim* take_all() {
    scope_exit undo{[this] { give_back(); }};
    for (claim& each : claims_) {
      if (each.status == node_status::held) continue;
      key_bucket& bucket = buckets_.of(each);
      if (bucket.try_hold_if_empty(each) || repeats_previous_key(each)) continue;
      const std::lock_guard guard{bucket};
      if (!take(each)) return &each;
    }
    undo.cancel();
    return nullptr;
  }

  // It spares a call such as lock(a, a) the bucket's lock.
  [[nodiscard]] bool repeats_previous_key(const claim& wanted) const {
    if (&wanted == claims_.begin()) return false;
    const claim& previous = (&wanted)[-1];
    return previous.hash == wanted.hash && buckets_.covers(claims_, previous, wanted);
  }

  void give_back() noexcept {
    for (claim& each : claims_) {
      if (each.status != node_status::held) continue;
      const std::lock_guard guard{buckets_.of(each)};
      is_reserving_ ? reserve(each) : buckets_.of(each).set_status(each, node_status::absent);
    }
  }

  // Needs the bucket's lock. If it fails, `refusal_` says why, and `retry_at_` when the reason may lapse.
  bool take(claim& wanted) {
    key_bucket& bucket = buckets_.of(wanted);
    // A hold of this thread's for writing settles the matter, since no other thread can have the key then.
    const key_node* const decisive = bucket.find_holder(wanted.hash, weakest_rival(wanted), [&](const key_node& other) {
      if (other.thread != wanted.thread) {
        // A key that is being moved cannot be compared. It must be another key if this thread holds the wanted one.
        return other.status == node_status::moving ? !buckets_.thread_holds(wanted, wanted.mode)
                                                   : buckets_.same_key(other, wanted);
      }
      return other.status != node_status::moving &&
             (other.mode == lock_mode::exclusive || bars_reentry(other, wanted)) && buckets_.same_key(other, wanted);
    });
    if (decisive != nullptr && claims_.contains(decisive)) return true;  // The call repeats this key.

    retry_at_ = no_deadline();
    if (decisive != nullptr) {
      // `gives_way_since` stays: the holder may be a call that is about to give the key back and reserve it.
      const bool is_admitted = decisive->thread == wanted.thread && !bars_reentry(*decisive, wanted);
      refusal_ = is_admitted ? refusal::none : refusal::held_by_another;
    } else if (call_.is_awaited || (bucket.queues.empty() && bucket.reservations.empty()) ||
               buckets_.thread_holds(wanted)) {
      refusal_ = refusal::none;
    } else {
      refusal_ = is_kept_for_a_waiter(wanted) ? refusal::kept_for_a_waiter
                 : is_reserved(wanted)        ? refusal::reserved
                                              : refusal::none;
    }
    if (refusal_ == refusal::none) {
      bucket.set_status(wanted, node_status::held);
    } else {
      others_sleep_ = !bucket.queues.empty();
    }
    return refusal_ == refusal::none;
  }

  bool is_kept_for_a_waiter(const claim& wanted) {
    const key_waiter* const preferred =
        buckets_.of(wanted).queues.find_first(wanted.hash, [&](const key_waiter& first) {
          return first.wanted.excludes(wanted) && is_older(first.call, first.wanted, call_, wanted) &&
                 first.is_preferred() && buckets_.same_key(first.wanted, wanted);
        });
    if (preferred != nullptr) retry_at_ = preferred->preference_end();
    return preferred != nullptr;
  }

  bool is_reserved(const claim& wanted) {
    key_bucket& bucket = buckets_.of(wanted);
    if (!heeds_reservations_ || bucket.reservations.empty()) return false;
    const steady_time time = sync::now();
    const key_node* const older = bucket.reservations.find(wanted.hash, [&](const key_node& other) {
      return is_older(*other.reserver, other, call_, wanted) && other.excludes(wanted) &&
             time < other.reserver->reservation_end() && buckets_.same_key(other, wanted);
    });
    if (older == nullptr || holds_keys()) return false;
    call_.gives_way_since = (std::min)(call_.gives_way_since, time);
    const key_call& reserver = *older->reserver;
    retry_at_ = (std::min)(reserver.reservation_end(), call_.gives_way_since + reserver.reservation_length());
    return time < retry_at_;
  }

  // Makes the reservations, or renews them.
  void reserve_all() {
    const steady_time time = sync::now();
    first_reserved_ = (std::min)(first_reserved_, time);
    std::chrono::nanoseconds length = preference_lifetime();
    if (time - first_reserved_ >= length) length = (std::max)(length, 2 * call_.longest_hold);
    call_.reserved_for.store(length.count(), std::memory_order_relaxed);
    call_.reserved_until.store((time + length).time_since_epoch().count(), std::memory_order_relaxed);
    if (std::exchange(is_reserving_, true)) return;
    for (claim& each : claims_) {
      const std::lock_guard guard{buckets_.of(each)};
      const auto covers = [&](const key_node& other) { return buckets_.covers(claims_, other, each); };
      if (buckets_.of(each).reservations.find(each.hash, covers) == nullptr) reserve(each);
    }
  }

  void reserve(claim& wanted) noexcept {
    wanted.reserver = &call_;
    buckets_.of(wanted).set_status(wanted, node_status::reserved);
  }

  void cancel_reservations() noexcept {
    if (!std::exchange(is_reserving_, false)) return;
    for (claim& each : claims_) {
      if (each.status != node_status::reserved) continue;
      const std::lock_guard guard{buckets_.of(each)};
      buckets_.of(each).set_status(each, node_status::absent);
    }
  }

  // Gives true once it holds this one key, and false if the limit passes first.
  template <class Limit>
  bool wait_for(claim& wanted, wait_graph& graph, const Limit& limit) {
    call_.gives_way_since = no_deadline();
    key_bucket& bucket = buckets_.of(wanted);
    const auto attempt = [&] {
      if (bucket.try_hold_if_empty(wanted)) return true;
      const std::lock_guard guard{bucket};
      return take(wanted);
    };
    // If a thread sleeps here, it has found already that spinning does not help.
    if (!others_sleep_ && spin(attempt)) return true;

    key_waiter waiter{wanted, call_};
    wait_graph::vertex vertex{waiter};
    bool is_in_graph = false;
    // The graph's mutex is never taken under a bucket's, so this runs after `guard` has ended.
    const scope_exit leave_graph{[&] {
      if (is_in_graph) graph.leave(vertex);
    }};
    std::unique_lock guard{bucket};
    if (take(wanted)) return true;
    waiter.upgrades = buckets_.thread_holds(wanted);
    bucket.queues.insert(waiter, buckets_.first_waiter_for(wanted));
    const scope_exit leave_queue{[&] {
      if (!guard.owns_lock()) guard.lock();
      bucket.dequeue(waiter);
    }};

    steady_time look_at =
        wanted.mode == lock_mode::shared && call_.holds_keys ? sync::now() + first_timeout() : no_deadline();
    do {
      const bool spin_first = waiter.prepare_to_sleep(refusal_ == refusal::reserved);
      if (refusal_ == refusal::reserved) bucket.wake_nested_waiter_behind(waiter);
      guard.unlock();
      if (!is_in_graph) join(graph, vertex);
      is_in_graph = true;
      const steady_time lapse = is_reserving_ ? call_.reservation_end() : no_deadline();
      waiter.sleep(limit, (std::min)({retry_at_, look_at, lapse}), spin_first);
      // Lapsed reservations bind nobody, but left in place they would slow down every call for these keys.
      if (is_reserving_ && sync::now() >= lapse) cancel_reservations();
      const bool must_look = look_at != no_deadline() && sync::now() >= look_at;
      if (must_look) look_at = no_deadline();
      const bool is_awaited = must_look && thread_is_awaited();
      guard.lock();
      if (is_awaited) promote(waiter);
      if (take(wanted)) return true;
    } while (!limit.has_passed());
    return false;
  }

  [[nodiscard]] bool thread_is_awaited() const {
    const auto is_awaited = [this](const claim& held) {
      if (held.status != node_status::held) return false;
      const std::lock_guard guard{buckets_.of(held)};
      return buckets_.of(held).queues.find_first(held.hash, [](const key_waiter& /*first*/) { return true; }) !=
             nullptr;
    };
    const auto has_awaited_key = [&](const hold& guard) { return std::any_of(guard.begin(), guard.end(), is_awaited); };
    return mine_.find_in(claims_.pool, has_awaited_key) != nullptr;
  }

  // Needs the bucket's lock. Tells a reader that its thread is awaited, and moves it to the front of its queue.
  void promote(key_waiter& reader) {
    if (reader.wanted.mode != lock_mode::shared || !reader.is_queued() || reader.call.is_awaited) return;
    key_bucket& bucket = buckets_.of(reader.wanted);
    key_waiter* const first = buckets_.first_waiter_for(reader.wanted);
    reader.call.is_awaited = true;
    if (first != &reader) {
      bucket.queues.erase(reader);
      bucket.queues.insert(reader, first);
    }
    bucket.wake(reader);
  }

  // Enters the wait graph, or raises `deadlock` if waiting would close a cycle. The search skips a holder that is
  // moving its guard, since that thread is running.
  void join(wait_graph& graph, wait_graph::vertex& vertex) {
    const std::string cycle = graph.join(vertex, &Buckets::label, [&](key_waiter& reached, auto visit) {
      const key_node& wanted = reached.wanted;
      const std::lock_guard guard{buckets_.of(wanted)};
      if (&reached != &vertex.waiter) promote(reached);
      buckets_.of(wanted).find_holder(wanted.hash, weakest_rival(wanted), [&](const key_node& other) {
        if (other.status == node_status::held && other.excludes(wanted) && buckets_.same_key(other, wanted))
          visit(other.thread);
        return false;
      });
    });
    if (cycle.empty()) return;
    detail::raise(errc::deadlock, "the wait of " + describe_thread(vertex.system_thread_id) + " in " +
                                      describe_pool("keyed_mutex", pool_.name(), claims_.pool) + " would close " +
                                      cycle +
                                      ". Release this thread's keys and try again, or lock them all in one call.");
  }

  Buckets& buckets_;
  const pool_identity& pool_;
  const held_guards<hold>& mine_;
  const claim_span<claim>& claims_;
  const hold& guard_;
  key_call call_;
  refusal refusal_ = refusal::none;
  steady_time retry_at_ = no_deadline();
  steady_time first_reserved_ = no_deadline();
  bool others_sleep_ = false;
  bool heeds_reservations_ = true;
  bool is_reserving_ = false;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
