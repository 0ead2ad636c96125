// What a monitor knows of one pool: its threads, the calls that wait now, and the waits so far.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/pool_record.hpp>
#include <holdfast/detail/locks/monitor/request_listing.hpp>
#include <holdfast/detail/locks/monitor/thread_table.hpp>
#include <holdfast/detail/locks/monitor/wait_statistics.hpp>
#include <holdfast/lock_report.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace holdfast::inline v0_3::detail {

class HOLDFAST_DETAIL_MODULE_LOCAL pool_activity : public pool_record, public thread_table {
 public:
  thread_use& own_use() final {
    thread_use* const cached = cached_use();
    return cached != nullptr ? *cached : find_or_make_use();
  }

  thread_use* find_own_use() noexcept final {
    thread_use* const cached = cached_use();
    return cached != nullptr ? cached : find_use();
  }

  void begin_wait(pool_wait& wait) noexcept final {
    wait.since = sync::now();
    const std::lock_guard guard{mutex_};
    wait.older = std::exchange(newest_wait_, &wait);
    if (wait.older != nullptr) wait.older->newer = &wait;
    statistics_.begin(wait);
  }

  void end_wait(pool_wait& wait) noexcept final {
    const std::chrono::nanoseconds length = sync::now() - wait.since;
    const std::lock_guard guard{mutex_};
    (wait.newer != nullptr ? wait.newer->older : newest_wait_) = wait.older;
    if (wait.older != nullptr) wait.older->newer = wait.newer;
    statistics_.end(wait, length);
  }

  [[nodiscard]] const thread_use* first_use() const noexcept final { return newest_use(); }

  [[nodiscard]] bool is_held() const noexcept {
    return any_use([](const use& each) { return each.keys_held() > 0; });
  }

  void read_counters(lock_counters& counters) {
    const std::lock_guard guard{mutex_};
    count(counters);
  }

  // The pool cannot end meanwhile. Keys are only copied under the locks, and are turned into text afterwards.
  void fill_in(lock_report::pool& pool, const pool_description& description) {
    key_vector held;
    if (description.list_holders != nullptr) description.list_holders(description.table, held);

    key_vector wanted;
    std::vector<std::size_t> ends_of_wanted;
    threads_by_id threads;
    std::unique_lock guard{mutex_};
    const steady_time time = sync::now();
    for (const pool_wait* wait = newest_wait_; wait != nullptr; wait = wait->older) {
      if (wait->use == nullptr) continue;
      pool.waiters.push_back(entry_for(static_cast<const use*>(wait->use)->thread));
      pool.waiters.back().waited = time - wait->since;
      wait->list_keys(wanted);
      ends_of_wanted.push_back(wanted.keys.size());
    }
    any_use([&](const use& each) {
      known_thread& known = threads[each.thread.id];
      if (each.thread.serial > known.names.serial) known = {each.thread, each.keys.omitted()};
      list_stripe_keys(each, held);
      return false;
    });
    count(pool);
    const auto statistics = std::make_unique<wait_statistics>(statistics_);
    guard.unlock();

    statistics->fill_in(pool);
    std::unordered_set<const void*> claims_of_waiters;
    for (std::size_t waiter = 0, next = 0; waiter < pool.waiters.size(); ++waiter) {
      for (; next < ends_of_wanted[waiter]; ++next) {
        add_key(pool.waiters[waiter], wanted.keys[next]);
        if (wanted.keys[next].claim != nullptr) claims_of_waiters.insert(wanted.keys[next].claim);
      }
    }
    for (const listed_key& key : held.keys) {
      if (!claims_of_waiters.contains(key.claim)) add_key(holder_of(key.thread, threads, pool.holders), key);
    }
    for (const auto& [id, known] : threads) {
      if (known.omitted_keys > 0) holder_of(id, threads, pool.holders);
    }
    list_requests(held.queued, time, pool, [&](std::uintptr_t thread) { return entry_for(threads[thread].names); });
    for (auto* const list : {&pool.holders, &pool.waiters}) std::for_each(list->begin(), list->end(), merge_repeats);
    sort_stably(pool.waiters, [](const auto& a, const auto& b) { return a.waited > b.waited; });
  }

 protected:
  ~pool_activity() = default;

 private:
  struct key_vector final : key_sink {
    void add(const listed_key& key) override { keys.push_back(key); }
    void add_queued(const queued_key& key) override { queued.push_back(key); }
    std::vector<listed_key> keys;
    std::vector<queued_key> queued;
  };

  struct known_thread {
    thread_names names;
    std::size_t omitted_keys = 0;
    std::size_t place = SIZE_MAX;  // Where it stands among the holders, once it does.
  };
  using threads_by_id = std::unordered_map<std::uintptr_t, known_thread>;

  // Needs the mutex.
  void count(lock_counters& counters) const noexcept {
    any_use([&](const use& each) { return counters.calls += each.calls(), false; });
    statistics_.count(counters);
  }

  static lock_report::thread entry_for(const thread_names& names) {
    lock_report::thread entry;
    entry.id = names.standard_id;
    entry.system_id = names.system_id;
    return entry;
  }

  static void list_stripe_keys(const use& holder, key_sink& sink) {
    for (std::size_t slot = 0; slot < held_keys::slots; ++slot) {
      held_key key{};
      key_label text;
      if (!holder.keys.read(slot, key, text)) continue;
      sink.add({text.kind == key_kind::text ? text : key.label(), key.mode, nullptr, holder.thread.id});
    }
  }

  static lock_report::thread& holder_of(std::uintptr_t thread, threads_by_id& threads,
                                        std::vector<lock_report::thread>& holders) {
    known_thread& known = threads[thread];
    if (known.place == SIZE_MAX) {
      known.place = holders.size();
      holders.emplace_back(entry_for(known.names)).more_keys = known.omitted_keys;
    }
    return holders[known.place];
  }

  static void add_key(lock_report::thread& thread, const listed_key& key) {
    thread.keys.push_back({describe(key.label), key.mode == lock_mode::shared});
  }

  // A key that a thread has several times is shown once, in its strongest mode.
  static void merge_repeats(lock_report::thread& thread) {
    auto& keys = thread.keys;
    std::sort(keys.begin(), keys.end(),
              [](const auto& a, const auto& b) { return a.text != b.text ? a.text < b.text : a.shared < b.shared; });
    keys.erase(std::unique(keys.begin(), keys.end(), [](const auto& a, const auto& b) { return a.text == b.text; }),
               keys.end());
  }

  pool_wait* newest_wait_ = nullptr;
  wait_statistics statistics_;
};

}  // namespace holdfast::inline v0_3::detail
