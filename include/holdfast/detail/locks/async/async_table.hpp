// The inside of an async_keyed_mutex: its queues (request_queues.hpp), the mutex around them, and the keys' equality.
#pragma once

#include <cstddef>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/async/request_queues.hpp>
#include <holdfast/detail/locks/async/run_queue.hpp>
#include <holdfast/detail/locks/async/waiter.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/exact_key.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <mutex>
#include <new>
#include <string>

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

  // Every request and try_lock begins with this.
  HOLDFAST_DETAIL_FAST_PATH void count_call() {
    const auto describe_table = [this] { return pool_description{"async_keyed_mutex", 0, list_holders_, this}; };
    const auto could_wait = [](const thread_use& /*use*/) { return false; };
    if (thread_use* const use = identity_.begin_call<never_wait>(describe_table, could_wait)) use->count_call();
  }

  // A try_lock that fails counts as a wait that takes no time, for the first of its keys that is in use.
  void count_refusal(const hold& claims) {
    pool_record* const record = identity_.record();
    if (record == nullptr) return;
    const std::lock_guard guard{mutex_};
    const claim* blocked = claims.begin();
    while (blocked + 1 != claims.end() && first_for(*blocked) == nullptr) ++blocked;
    monitored_wait ended_at_once{*record, hold{}, *blocked};
  }

  [[nodiscard]] run_queue_function run_queue_of_thread() const noexcept { return run_queue_; }

  // Takes the claims after the first `held`, which are held already, if nothing is in their way.
  bool try_acquire(const hold& claims, std::size_t held, bool may_allocate) {
    const std::lock_guard guard{mutex_};
    if (may_allocate) queues_.index.make_room(claims.count - held);
    return join_queues(claims, held, nullptr);
  }

  // Gives the phase that the waiter has entered. If that is `waiting`, the queue has taken a reference, and another
  // thread may be resuming the request already. If it is `stopped`, the claims are in no queue.
  request_phase enqueue(const hold& claims, async_waiter& waiter) {
    const std::lock_guard guard{mutex_};
    queues_.index.make_room(claims.count);
    join_queues(claims, 0, &waiter);
    const request_phase next = waiter.keys_awaited > 0 ? request_phase::waiting : request_phase::granted;
    if (next == request_phase::waiting) begin_monitored_wait(claims, waiter);
    if (!waiter.step(request_phase::created, next)) {
      waiter.end_monitored_wait();
      leave_at_once(claims, 0);
      return request_phase::stopped;
    }
    if (next == request_phase::waiting) waiter.retain();
    return next;
  }

  // The claims may be held or waiting.
  void release(const hold& claims, ready_list& ready) noexcept {
    const std::lock_guard guard{mutex_};
    leave_queues(claims, 0, ready);
  }

  // Calls `make_copies()`, which gives the address of copies of held claims, and puts those in the originals' places.
  // A key is moved under the mutex, because other threads compare it until the moment that it is replaced.
  template <class MakeCopies>
  void relink(const hold& originals, MakeCopies make_copies) noexcept {
    const std::lock_guard guard{mutex_};
    claim* copy = make_copies();
    for (claim& each : originals) {
      if (each.is_queued) queues_.replace(each, *copy);
      ++copy;
    }
  }

  // Whether `held` has this key in a strong enough mode. Holders are among the admitted nodes, which come first.
  [[nodiscard]] bool covers(const hold& held, const claim& wanted) {
    const std::lock_guard guard{mutex_};
    const async_node* const first = first_for(wanted);
    for (const async_node* node = first; node != nullptr && node->is_admitted; node = node->next) {
      if (held.contains(node)) return node->mode >= wanted.mode;
      if (node->next == first) break;
    }
    return false;
  }

 private:
  struct monitored_wait final : monitored_request {
    monitored_wait(pool_record& record, const hold& claims, const claim& blocked) noexcept
        : wait(record, nullptr, detail::label_of(blocked.key, blocked.hash), {claims.begin(), claims.end()}) {}

    scoped_wait<claim_lister<claim>> wait;
  };

  // If there is no memory, the monitor only misses this wait.
  void begin_monitored_wait(const hold& claims, async_waiter& waiter) const noexcept {
    pool_record* const record = identity_.record();
    if (record == nullptr) return;
    const claim* blocked = claims.begin();
    while (!blocked->is_queued || blocked->is_admitted) ++blocked;
    waiter.monitored = new (std::nothrow) monitored_wait{*record, claims, *blocked};
  }

  // It lists every admitted node. The monitor leaves out those of requests that still wait for other keys.
  static void list_holders(void* table, key_sink& sink) {
    auto& self = *static_cast<async_table*>(table);
    const std::lock_guard guard{self.mutex_};
    self.queues_.index.for_each([&](const async_node& first) {
      for (const async_node* node = &first; node->is_admitted; node = node->next) {
        const auto& held = static_cast<const claim&>(*node);
        sink.add({detail::label_of(held.key, held.hash), held.mode, &held});
        if (node->next == &first) break;
      }
    });
  }

  [[nodiscard]] bool is_in_use() {
    const std::lock_guard guard{mutex_};
    return !queues_.index.empty();
  }

  HOLDFAST_DETAIL_FAST_PATH async_node* first_for(const claim& wanted) {
    return queues_.index.find(
        wanted.hash, [&](const async_node& first) { return equal_(static_cast<const claim&>(first).key, wanted.key); });
  }

  // Without a waiter it gives false rather than wait. Then, and if the equality throws, nothing has changed.
  HOLDFAST_DETAIL_FAST_PATH bool join_queues(const hold& claims, std::size_t held, async_waiter* waiter) {
    scope_exit undo{[&] { leave_at_once(claims, held); }};
    bool has_repeats = false;
    for (claim* each = claims.begin() + held; each != claims.end(); ++each) {
      async_node* const first = first_for(*each);
      if (first != nullptr && claims.contains(first->previous)) {
        each->previous = first->previous;
        has_repeats = true;
        if (waiter == nullptr && each->mode > each->previous->mode && !each->previous->is_first) return false;
        continue;
      }
      each->waiter = waiter;
      queues_.append(*each, first);
      if (each->is_admitted) continue;
      if (waiter == nullptr) return false;
      ++waiter->keys_awaited;
    }
    undo.cancel();
    if (has_repeats) merge_repeats(claims, held, waiter);
    return true;
  }

  // A repeated key stays out of the queue, and points to the claim that is queued for that key, which takes on the
  // stronger of their modes.
  static void merge_repeats(const hold& claims, std::size_t held, async_waiter* waiter) noexcept {
    for (claim* each = claims.begin() + held; each != claims.end(); ++each) {
      if (each->is_queued || each->mode <= each->previous->mode) continue;
      async_node& queued = *each->previous;
      queued.mode = each->mode;
      if (waiter == nullptr || queued.is_first || !queued.is_admitted) continue;
      queued.is_admitted = false;
      ++waiter->keys_awaited;
    }
  }

  HOLDFAST_DETAIL_FAST_PATH void leave_queues(const hold& claims, std::size_t kept, ready_list& ready) noexcept {
    for (claim* each = claims.begin() + kept; each != claims.end(); ++each) {
      if (each->is_queued) queues_.remove(*each, ready);
    }
    queues_.index.shrink_if_sparse();
  }

  // For claims that joined since the mutex was locked. Nobody is behind them, so this grants nothing.
  HOLDFAST_DETAIL_SLOW_PATH void leave_at_once(const hold& claims, std::size_t kept) noexcept {
    ready_list none;
    leave_queues(claims, kept, none);
  }

  // Whoever gets the last key may destroy the pool while the releasing thread is still unlocking this.
  raw_mutex mutex_;
  request_queues queues_;
  run_queue_function run_queue_{&sync::per_thread<run_queue>};
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS Equal equal_{};
  pool_identity identity_;
  decltype(&list_holders) list_holders_ = nullptr;  // The module that builds the pool takes the address.
};

}  // namespace holdfast::inline v0_3::detail
