// The inside of a lock_monitor: its pools, from their first calls to their ends, and the order in which they are taken.
//
// The state is reference-counted, and each pool's record has a reference. So a monitor and its pools may end in either
// order. The mutexes are taken in this order: the monitor's, then a pool's own internal ones, then a record's.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/locks/monitor/lock_order.hpp>
#include <holdfast/detail/locks/monitor/pool_activity.hpp>
#include <holdfast/detail/locks/monitor/report_text.hpp>
#include <holdfast/lock_report.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace holdfast::inline v0_3::detail {

class HOLDFAST_DETAIL_MODULE_LOCAL monitor_state : public counted<monitor_state> {
 public:
  explicit monitor_state(bool raises) noexcept : raises_(raises) {}

  void attach(std::atomic<pool_record*>& link, std::string_view name, const pool_description& pool) {
    std::unique_ptr<record> replaced;
    const std::lock_guard guard{mutex_};
    if (link.load(std::memory_order_relaxed) != nullptr) return;
    auto made = std::make_unique<record>(*this, name, pool);
    std::unique_ptr<record>& place = records_[pool.table];
    replaced = std::exchange(place, std::move(made));
    if (replaced != nullptr) {
      lock_order::remove(replaced->in_order);
      replaced->has_ended = true;
      // A thread that never released its keys still has the old record in its list.
      place->abandoned = replaced->is_held() ? std::move(replaced) : std::move(replaced->abandoned);
    }
    link.store(place.get(), std::memory_order_release);
  }

  [[nodiscard]] lock_report report() {
    const std::lock_guard guard{mutex_};
    lock_report report{{}, order_.inversions()};
    for (record* const each : live_records()) {
      lock_report::pool& pool = report.pools.emplace_back();
      each->identify(pool);
      each->fill_in(pool, each->pool);
    }
    return report;
  }

  [[nodiscard]] std::vector<lock_counters> counters() {
    const std::lock_guard guard{mutex_};
    std::vector<lock_counters> all;
    for (record* const each : live_records()) {
      each->identify(all.emplace_back());
      each->read_counters(all.back());
    }
    return all;
  }

 private:
  // A static pool's record outlasts the pool's destructor, since threads may go on using the pool. It is freed when
  // another pool is attached at the same address, which shows that the first is gone.
  struct record final : pool_activity {
    record(monitor_state& its_monitor, std::string_view its_name, const pool_description& its_pool)
        : monitor(its_monitor),
          reference(counted_ref<monitor_state>::share(&its_monitor)),
          name(its_name),
          type(its_pool.type),
          pool(its_pool) {
      in_order.name = name.empty() ? describe_pool(type, name, pool.table) : name;
    }

    void identify(lock_counters& counters) const {
      counters.name = name;
      counters.type = type;
      counters.address = pool.table;
      counters.stripes = pool.stripes;
    }

    void check_order(thread_use& own) override { monitor.check_order(*this, static_cast<use&>(own)); }
    bool end(bool keep) noexcept override { return monitor.end(*this, keep); }

    monitor_state& monitor;
    counted_ref<monitor_state> reference;
    std::string name;
    std::string type;  // It is a copy because the module that made the first call may be unloaded.
    pool_description pool;
    // These need the monitor's mutex.
    lock_order::vertex in_order;
    bool has_ended = false;
    std::unique_ptr<record> abandoned;
  };

  // Needs the mutex. They are in the order of their first calls.
  [[nodiscard]] std::vector<record*> live_records() const {
    std::vector<record*> live;
    for (const auto& [address, each] : records_) {
      if (!each->has_ended) live.push_back(each.get());
    }
    std::sort(live.begin(), live.end(), [](const record* a, const record* b) { return a->serial() < b->serial(); });
    return live;
  }

  bool end(record& ended, bool keep) noexcept {
    // This may have the last reference to *this, so it ends after the guard.
    std::unique_ptr<record> freed;
    const std::lock_guard guard{mutex_};
    ended.has_ended = true;
    lock_order::remove(ended.in_order);
    if (keep || ended.is_held() || ended.abandoned != nullptr) return false;
    freed = std::move(records_.extract(ended.pool.table).mapped());
    return true;
  }

  // An edge that is in the graph stays there while both pools exist, so a thread asks about each only once.
  void check_order(record& wanted, thread_table::use& own) {
    const auto known_place = [&](const record& held) -> std::uint64_t& {
      return own.known_earlier[held.serial() % std::size(own.known_earlier)];
    };
    std::vector<record*> unknown;
    own.for_each_other_pool_held([&](thread_use& each) {
      auto& held = static_cast<record&>(static_cast<thread_table::use&>(each).table);
      if (&held.monitor == this && known_place(held) != held.serial()) unknown.push_back(&held);
    });
    if (unknown.empty()) return;

    std::unique_lock guard{mutex_};
    std::erase_if(unknown, [&](const record* held) { return held->has_ended || wanted.has_ended; });
    for (record* const held : unknown) {
      const std::vector<std::string> cycle = lock_order::cycle_closed_by(held->in_order, wanted.in_order);
      if (cycle.empty()) continue;
      order_.list_once(cycle, own.thread.system_id);
      if (!raises_) continue;
      guard.unlock();  // If nothing catches the error, a terminate handler may ask for a report.
      detail::raise(errc::lock_order, "lock order inversion: " + describe_inversion(cycle, own.thread.system_id) +
                                          ". That can deadlock. Take these pools in one order on every thread, or "
                                          "use try_lock against the order.");
    }
    for (record* const held : unknown) {
      lock_order::add_edge(held->in_order, wanted.in_order);
      known_place(*held) = held->serial();
    }
  }

  raw_mutex mutex_;
  std::unordered_map<const void*, std::unique_ptr<record>> records_;
  lock_order order_;
  bool raises_;
};

// What stands in a lock_monitor itself. The state is made at the first call of its first pool.
struct monitor_core {
  HOLDFAST_DETAIL_MODULE_LOCAL static void attach(monitor_entry& entry, std::atomic<pool_record*>& link,
                                                  std::string_view name, const pool_description& pool) {
    auto& self = reinterpret_cast<monitor_core&>(entry);
    void* known = self.state.load(std::memory_order_acquire);
    if (known == nullptr) {
      auto made = std::make_unique<monitor_state>(self.raises);
      if (self.state.compare_exchange_strong(known, made.get(), std::memory_order_acq_rel)) known = made.release();
    }
    static_cast<monitor_state*>(known)->attach(link, name, pool);
  }

  monitor_entry entry{&attach};
  std::atomic<void*> state{nullptr};  // A monitor_state, whose type is local to a module.
  bool raises = false;
};

}  // namespace holdfast::inline v0_3::detail
