// A condition variable for each key, with no object to keep: the lists of those who wait for a key to be notified. All
// three pools use them. They are apart from a pool's locks, so a lock or an unlock never looks at them.
//
// A waiter joins the lists of all its keys while it still holds those keys. Whoever changes their state afterwards must
// lock them first, and so finds the waiter. The first notification wakes the waiter, and later ones pass over it.
//
// A `notify_one` must not be swallowed by a waiter whose predicate is false, or that gives up. Such a waiter passes it
// on. Each entry has a ticket, and a notification goes only to those that are older than it, so it ends although each
// of those waiters joins the list again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/keys/growing_tree.hpp>
#include <holdfast/detail/locks/keys/run_queue.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <mutex>
#include <system_error>
#include <vector>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

class condition_waiter : public runnable {
 public:
  // Gives true at most once for each wait, and the caller must then have it run. It is called under an internal lock.
  [[nodiscard]] virtual bool try_wake() noexcept = 0;

 protected:
  using runnable::runnable;
  ~condition_waiter() = default;
};

// One waiter's entry for one key. While it is listed, it belongs to its bucket's mutex.
struct condition_entry {
  std::uint64_t hash = 0;
  const void* claim = nullptr;  // The waiter's claim, which has the key.
  condition_waiter* waiter = nullptr;
  std::uint64_t ticket = 0;
  // Listed entries have the same number here exactly if their keys are equal. So passing on compares no keys.
  std::uint64_t key = 0;
  std::uint64_t notified_up_to = 0;  // If a notify_one has woken the waiter here, the last ticket that it may go to.
  // The entries with one hash are a ring in the order of their tickets, and the first of each ring is in a tree.
  condition_entry* next = nullptr;
  condition_entry* previous = nullptr;
  condition_entry* children[2] = {};
};

constexpr int condition_bucket_bits = sync::key_bucket_bits < 4 ? sync::key_bucket_bits : 4;

enum class notify_count { one, all };

class alignas(cache_line) condition_bucket {
 public:
  // Relaxed is enough, since the keys' own locks order a waiter's entry before a change that it could miss.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool looks_empty() const noexcept {
    return !has_entries_.load(std::memory_order_relaxed);
  }

  // `has_key(claim)` says whether another waiter's claim is for this entry's key. It may throw.
  template <class HasKey>
  void add(condition_entry& entry, HasKey has_key) {
    const std::lock_guard guard{mutex_};
    condition_entry* const first = first_with(entry.hash);
    const condition_entry* const alike = find(first, [&](const condition_entry& each) { return has_key(each.claim); });
    entry.ticket = ++last_ticket_;
    entry.key = alike != nullptr ? alike->key : entry.ticket;
    entry.next = first != nullptr ? first : &entry;
    entry.previous = first != nullptr ? first->previous : &entry;
    entry.previous->next = entry.next->previous = &entry;
    if (first == nullptr) firsts_.insert(entry);
    firsts_.make_room();
    has_entries_.store(true, std::memory_order_relaxed);
  }

  // It takes the mutex even for an entry that a notifier has unlisted, to see what that one has written.
  void remove(condition_entry& entry) noexcept {
    const std::lock_guard guard{mutex_};
    if (entry.next != nullptr) unlist(entry);
  }

  template <class HasKey>
  HOLDFAST_DETAIL_SLOW_PATH void notify(std::uint64_t hash, HasKey has_key, notify_count count) {
    ready_list ready;
    const std::lock_guard guard{mutex_};
    condition_entry* const oldest =
        find(first_with(hash), [&](const condition_entry& each) { return has_key(each.claim); });
    if (oldest != nullptr) wake(*oldest, last_ticket_, count, ready);
  }

  void pass_on(const condition_entry& notified, ready_list& ready) noexcept {
    const std::lock_guard guard{mutex_};
    condition_entry* const oldest =
        find(first_with(notified.hash), [&](const condition_entry& each) { return each.key == notified.key; });
    if (oldest != nullptr) wake(*oldest, notified.notified_up_to, notify_count::one, ready);
  }

 private:
  condition_entry* first_with(std::uint64_t hash) noexcept {
    return firsts_.find(hash, [](const condition_entry& /*first*/) { return true; });
  }

  // Gives the next younger entry with the same hash, or null.
  static condition_entry* behind(const condition_entry& entry) noexcept {
    return entry.next->ticket > entry.ticket ? entry.next : nullptr;
  }

  template <class Matches>
  static condition_entry* find(condition_entry* entry, Matches matches) {
    while (entry != nullptr && !matches(*entry)) entry = behind(*entry);
    return entry;
  }

  // An entry whose waiter cannot be woken stays, since that waiter may only be about to wait.
  void wake(condition_entry& oldest, std::uint64_t up_to, notify_count count, ready_list& ready) noexcept {
    const std::uint64_t key = oldest.key;
    for (condition_entry* next = &oldest; next != nullptr && next->ticket <= up_to;) {
      condition_entry& entry = *next;
      next = behind(entry);
      if (entry.key != key || !entry.waiter->try_wake()) continue;
      unlist(entry);
      ready.push(*entry.waiter);
      if (count == notify_count::all) continue;
      entry.notified_up_to = up_to;
      return;
    }
  }

  void unlist(condition_entry& entry) noexcept {
    if (entry.next == &entry) {
      firsts_.erase(entry);
    } else if (entry.previous->ticket > entry.ticket) {
      firsts_.replace(entry, *entry.next);
    }
    entry.previous->next = entry.next;
    entry.next->previous = entry.previous;
    entry.next = nullptr;
    has_entries_.store(!firsts_.empty(), std::memory_order_relaxed);
  }

  stripe_mutex mutex_;
  sync::atomic<bool> has_entries_{false};
  std::uint64_t last_ticket_ = 0;
  growing_tree<condition_entry, condition_bucket_bits> firsts_;
};

class condition_table {
 public:
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH condition_bucket& of(std::uint64_t hash) noexcept {
    return buckets_[hash >> (64 - condition_bucket_bits)];
  }

  [[nodiscard]] bool looks_empty() const noexcept {
    return std::all_of(std::begin(buckets_), std::end(buckets_), [](const auto& each) { return each.looks_empty(); });
  }

 private:
  condition_bucket buckets_[std::size_t{1} << condition_bucket_bits];
};

// A Table has `conditions()`, and `is_same_key(a, b)` for two claims with one hash.
template <class Table, class Claim>
HOLDFAST_DETAIL_FAST_PATH void notify_key(Table& table, const Claim& key, notify_count count) {
  condition_bucket& bucket = table.conditions().of(key.hash);
  if (bucket.looks_empty()) return;
  bucket.notify(
      key.hash, [&](const void* other) { return table.is_same_key(*static_cast<const Claim*>(other), key); }, count);
}

[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH inline void raise_wait_without_keys() {
  detail::raise(std::errc::operation_not_permitted,
                "wait() on a guard that holds no key, which nothing could notify. Lock at least one key first.");
}

// The entries of one waiter. Each round of its wait calls `join`, `leave`, and `pass_on` unless the wait has succeeded.
class condition_entries {
 public:
  // The claims must stay where they are until `leave`. If it throws, it has joined no list.
  template <class Table, class Claims>
  void join(Table& table, const Claims& claims, condition_waiter& waiter) {
    table_ = &table.conditions();
    entries_.reserve(claims.count);
    scope_exit undo{[this] { leave(); }};
    for (const auto& claim : claims) {
      condition_entry& entry = entries_.emplace_back(condition_entry{claim.hash, &claim, &waiter});
      table_->of(claim.hash).add(entry, [&](const void* other) {
        return table.is_same_key(*static_cast<decltype(&claim)>(other), claim);
      });
    }
    undo.cancel();
  }

  // Afterwards there is at most one entry, that of a notify_one.
  void leave() noexcept {
    for (condition_entry& each : entries_) table_->of(each.hash).remove(each);
    std::erase_if(entries_, [](const condition_entry& each) { return each.notified_up_to == 0; });
  }

  void pass_on(ready_list& ready) noexcept {
    for (const condition_entry& each : entries_) table_->of(each.hash).pass_on(each, ready);
    entries_.clear();
  }

 private:
  condition_table* table_ = nullptr;
  std::vector<condition_entry> entries_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
