// The inside of an async_keyed_mutex: its queues (request_queues.hpp), its conditions, and the keys' equality.
//
// A co_await starts in request_awaiter (continuations.hpp), and joins the queues here. A release grants it in
// admit_from (request_queues.hpp). Once the buckets are unlocked, a ready_list (run_queue.hpp) calls async_waiter::run
// (waiter.hpp), which resumes it or posts it to its executor.
#pragma once

#include <algorithm>
#include <cstddef>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/async/request_queues.hpp>
#include <holdfast/detail/locks/async/waiter.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/conditions.hpp>
#include <holdfast/detail/locks/keys/exact_key.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/locks/keys/run_queue.hpp>
#include <mutex>
#include <new>
#include <string>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

template <class Key, class Hash, class Equal>
class async_table : public exact_keys<Key, Hash, Equal> {
 public:
  using claim = key_claim<Key, async_node>;
  using hold = claim_span<claim>;

  async_table() = default;
  constexpr async_table(const pool_options& options, const Hash& hash, const Equal& equal)
      : exact_keys<Key, Hash, Equal>(hash), equal_(equal), identity_(options), list_holders_(&list_holders) {}

  // The pool's destructor calls this. It aborts if keys are still held or awaited, unless the pool is static.
  void end() noexcept {
    if (!identity_.is_static() && is_in_use()) {
      const std::string message =
          "an async_keyed_mutex was destroyed while its keys were held or awaited: " +
          describe_pool("async_keyed_mutex", identity_.name(), this) +
          ". Destroy its guards and waiting tasks first, for example by declaring the pool before the executor that "
          "runs them.";
      abort_with(message.c_str());
    }
  }

  // Every request and try_lock begins with this. It says whether the pool has a monitor.
  HOLDFAST_DETAIL_FAST_PATH bool count_call() {
    const auto describe_table = [this] { return pool_description{"async_keyed_mutex", 0, list_holders_, this}; };
    thread_use* const use = identity_.begin_call<never_wait>(describe_table, [](auto& /*use*/) { return false; });
    if (use != nullptr) use->count_call();
    return use != nullptr;
  }

  // A try_lock that fails counts as a wait that takes no time, for the first of its keys that is in use.
  void count_refusal(const hold& claims) {
    pool_record* const record = identity_.record();
    if (record == nullptr) return;
    const locked_buckets locked = lock(claims);
    const claim* blocked = claims.begin();
    while (blocked + 1 != claims.end() && first_for(*blocked) == nullptr) ++blocked;
    const monitored_wait ended_at_once{*record, nullptr, detail::label_of(blocked->key, blocked->hash), {}};
  }

  [[nodiscard]] run_queue_function run_queue_of_thread() const noexcept { return run_queue_; }

  // Takes the claims after the first `held`, which are held already, if nothing is in their way.
  HOLDFAST_DETAIL_FAST_PATH bool try_acquire(const hold& claims, std::size_t held, const request_note* note,
                                             bool may_allocate) {
    const locked_buckets locked = lock(claims, held);
    return join_queues(claims, held, nullptr, note, may_allocate) == 0;
  }

  // Gives the phase that the waiter has entered. If that is `waiting`, the queue has taken a reference, and another
  // thread may be resuming the request already. If it is `stopped`, the claims are in no queue.
  request_phase enqueue(const hold& claims, async_waiter& waiter, request_phase from, const request_note* note) {
    const locked_buckets locked = lock(claims);
    const std::size_t awaited = join_queues(claims, 0, &waiter, note, true);
    if (awaited == 0) {
      const request_phase next = from == request_phase::created ? request_phase::granted : from;
      if (waiter.step(from, next)) return next;
    } else {
      waiter.expect_admissions(awaited);
      begin_monitored_wait(claims, waiter);
      if (waiter.begin_waiting(from)) return request_phase::waiting;
      waiter.end_monitored_wait();
    }
    leave_at_once(claims, 0);
    return request_phase::stopped;
  }

  // The claims may be held or waiting. It gives what `then()` gives, which runs before any other request can join.
  template <class Then>
  HOLDFAST_DETAIL_FAST_PATH auto release(const hold& claims, ready_list& ready, Then then) noexcept {
    const locked_buckets locked = lock(claims);
    leave_queues(claims, 0, ready);
    return then();
  }

  // Calls `make_copies()`, which gives the address of copies of held claims, and puts those in the originals' places.
  // A key is moved under its bucket's mutex, because other threads compare it until the moment that it is replaced.
  template <class MakeCopies>
  HOLDFAST_DETAIL_FAST_PATH void relink(const hold& originals, MakeCopies make_copies) noexcept {
    const locked_buckets locked = lock(originals);
    claim* copy = make_copies();
    for (claim& each : originals) {
      if (each.is_queued) bucket_of(each).replace(each, *copy);
      ++copy;
    }
  }

  // Whether `held` has this key in a strong enough mode. It looks through a small guard and otherwise through the key's
  // holders, since either may be very many. Holders are among the admitted nodes, which come first.
  [[nodiscard]] bool covers(const hold& held, const claim& wanted) {
    const auto covers_wanted = [&](const claim& each) {
      return each.hash == wanted.hash && each.mode >= wanted.mode && is_same_key(each, wanted);
    };
    if (held.count <= 16) return std::any_of(held.begin(), held.end(), covers_wanted);
    const std::lock_guard guard{bucket_of(wanted).mutex};
    const async_node* const first = first_for(wanted);
    for (const async_node* node = first; node != nullptr && node->is_admitted; node = node->next) {
      if (held.contains(node)) return node->mode >= wanted.mode;
      if (node->next == first) break;
    }
    return false;
  }

  void downgrade(const hold& held, ready_list& ready) noexcept {
    const locked_buckets locked = lock(held);
    for (claim& each : held) {
      each.mode = lock_mode::shared;
      if (each.is_queued) request_bucket::admit_from(*each.next, ready);
    }
  }

  [[nodiscard]] condition_table& conditions() noexcept { return conditions_; }
  [[nodiscard]] bool is_same_key(const claim& a, const claim& b) const { return equal_(a.key, b.key); }

  HOLDFAST_DETAIL_FAST_PATH void notify(auto& argument, notify_count count) {
    notify_key(*this, claim{argument, lock_mode::none, this->hasher()}, count);
  }

 private:
  HOLDFAST_DETAIL_FAST_PATH request_bucket& bucket_of(const async_node& node) noexcept {
    return buckets_[bucket_index(node)];
  }

  // Locks the buckets of the claims after the first `skipped`.
  HOLDFAST_DETAIL_FAST_PATH locked_buckets lock(const hold& claims, std::size_t skipped = 0) noexcept {
    return {buckets_, claims.begin() + skipped, claims.end()};
  }

  // If there is no memory, the monitor only fails to count this wait.
  void begin_monitored_wait(const hold& claims, async_waiter& waiter) const noexcept {
    pool_record* const record = identity_.record();
    if (record == nullptr) return;
    const claim* blocked = claims.begin();
    while (!blocked->is_queued || blocked->is_admitted) ++blocked;
    waiter.monitored =
        new (std::nothrow) monitored_wait{*record, nullptr, detail::label_of(blocked->key, blocked->hash), {}};
  }

  // It lists the waiters too.
  static void list_holders(void* table, key_sink& sink) {
    for (request_bucket& bucket : static_cast<async_table*>(table)->buckets_) {
      const std::lock_guard guard{bucket.mutex};
      bucket.firsts.for_each([&](const async_node& first) {
        const async_node* last_writer = nullptr;
        const async_node* node = &first;
        do {
          const async_node* const in_the_way = node->mode == lock_mode::shared ? last_writer : node->previous;
          if (node->mode == lock_mode::exclusive) last_writer = node;
          if (node->note == nullptr) continue;
          sink.add_queued({detail::label_of(static_cast<const claim*>(node)->key, node->hash), node->mode, *node->note,
                           node->note, node->is_admitted ? nullptr : in_the_way->note});
        } while ((node = node->next) != &first);
      });
    }
  }

  // Locking each bucket also waits for any release that is still under way.
  [[nodiscard]] bool is_in_use() {
    const auto has_queues = [](request_bucket& bucket) {
      const std::lock_guard guard{bucket.mutex};
      return !bucket.firsts.empty();
    };
    return std::any_of(std::begin(buckets_), std::end(buckets_), has_queues) || !conditions_.looks_empty();
  }

  HOLDFAST_DETAIL_FAST_PATH async_node* first_for(const claim& wanted) {
    return bucket_of(wanted).firsts.find(
        wanted.hash, [&](const async_node& first) { return is_same_key(static_cast<const claim&>(first), wanted); });
  }

  // Appends the claims to their queues, and gives how many must wait. Without a waiter, it undoes that at the first
  // conflict and gives 1. It also undoes it if the equality throws.
  HOLDFAST_DETAIL_FAST_PATH std::size_t join_queues(const hold& claims, std::size_t held, async_waiter* waiter,
                                                    const request_note* note, bool may_allocate) {
    scope_exit undo{[&] { leave_at_once(claims, held); }};
    bool has_repeats = false;
    std::size_t awaited = 0;
    for (claim* each = claims.begin() + held; each != claims.end(); ++each) {
      each->waiter = waiter;
      async_node* const first = first_for(*each);
      if (first != nullptr && claims.contains(first->previous)) {
        each->previous = first->previous;
        has_repeats = true;
        if (waiter == nullptr && each->mode > each->previous->mode && !each->previous->is_first) return 1;
        continue;
      }
      each->note = note;
      if (may_allocate) bucket_of(*each).firsts.make_room();
      bucket_of(*each).append(*each, first);
      if (each->is_admitted) continue;
      if (waiter == nullptr) return 1;
      ++awaited;
    }
    undo.cancel();
    return has_repeats ? awaited + merge_repeats(claims, held) : awaited;
  }

  // A repeated key stays out of the queue, and points to the claim that is queued for that key, which takes on the
  // stronger of their modes. Gives how many claims are then no longer admitted.
  static std::size_t merge_repeats(const hold& claims, std::size_t held) noexcept {
    std::size_t awaited = 0;
    for (claim* each = claims.begin() + held; each != claims.end(); ++each) {
      if (each->is_queued || each->mode <= each->previous->mode) continue;
      async_node& queued = *each->previous;
      queued.mode = each->mode;
      if (queued.is_first || !queued.is_admitted) continue;
      queued.is_admitted = false;
      ++awaited;
    }
    return awaited;
  }

  HOLDFAST_DETAIL_FAST_PATH void leave_queues(const hold& claims, std::size_t kept, ready_list& ready) noexcept {
    for (claim* each = claims.begin() + kept; each != claims.end(); ++each) {
      if (each->is_queued) bucket_of(*each).remove(*each, ready);
    }
  }

  // For claims that joined since their buckets were locked. Nobody is behind them, so this grants nothing.
  HOLDFAST_DETAIL_SLOW_PATH void leave_at_once(const hold& claims, std::size_t kept) noexcept {
    ready_list none;
    leave_queues(claims, kept, none);
  }

  request_bucket buckets_[request_bucket_count];
  condition_table conditions_;
  run_queue_function run_queue_{&sync::per_thread<run_queue>};
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Equal equal_{};
  pool_identity identity_;
  decltype(&list_holders) list_holders_ = nullptr;  // The module that builds the pool takes the address.
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
