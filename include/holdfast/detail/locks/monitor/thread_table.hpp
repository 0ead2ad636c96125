// The threads that use one monitored pool, and how a thread finds its own thread_use without a lock.
//
// A thread has an index, the lowest that no live thread has, and gives it back when it ends. A pool keeps a thread_use
// for each index, and the next thread with that index takes it over. So memory follows the most threads that have run
// at once. A thread finds its uses through a small cache, by the pool's serial number. That number is never given out
// again, so a pool that ends need not tell anybody.
//
// These classes are local to the module that built the monitor, so all threads agree on the thread-local state.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/keys/thread_use.hpp>
#include <holdfast/detail/mutex/raw_mutex.hpp>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace holdfast::inline v0_3::detail {

class HOLDFAST_DETAIL_MODULE_LOCAL thread_indices {
 public:
  // Indices start at 1.
  std::size_t take() {
    const std::lock_guard guard{mutex_};
    for (std::uint64_t& word : taken_) {
      const auto bit = static_cast<unsigned>(std::countr_one(word));
      if (bit == 64) continue;
      word |= std::uint64_t{1} << bit;
      return static_cast<std::size_t>(&word - taken_) * 64 + bit + 1;
    }
    detail::raise(std::errc::resource_unavailable_try_again, "over 262,144 threads use monitored pools at once");
  }

  void give_back(std::size_t index) noexcept {
    const std::lock_guard guard{mutex_};
    taken_[(index - 1) / 64] &= ~(std::uint64_t{1} << (index - 1) % 64);
  }

  // It numbers pools and threads alike.
  std::uint64_t next_serial() noexcept { return serials_.fetch_add(1, std::memory_order_relaxed) + 1; }

 private:
  stripe_mutex mutex_;
  std::atomic<std::uint64_t> serials_{0};
  std::uint64_t taken_[4096] = {};
};

struct HOLDFAST_DETAIL_MODULE_LOCAL monitored_thread {
  struct cache_entry {
    std::uint64_t pool = 0;
    thread_use* use = nullptr;
  };

  cache_entry& cache_for(std::uint64_t pool) noexcept { return cache[pool % std::size(cache)]; }

  // Without the call at exit, the index only stays taken.
  // Emulated thread-local storage may have been reset during this thread's exit. The exit key still has the index.
  void take_index() {
    index = reinterpret_cast<std::size_t>(sync::pending_at_thread_exit<monitored_thread>());
    if (index == 0) index = sync::per_module<thread_indices>().take();
    serial = sync::per_module<thread_indices>().next_serial();
    static_cast<void>(sync::call_at_thread_exit<monitored_thread>(reinterpret_cast<void*>(index)));
  }

  // A later destructor of this thread may yet release keys, so this asks for one more turn. A thread that still holds
  // keys then keeps its index, and so stays in the report as their holder, unless its storage has been reset.
  static void on_thread_exit(void* index) noexcept {
    monitored_thread& self = sync::per_thread<monitored_thread>();
    if (self.newest_held != nullptr) {
      if (!std::exchange(self.is_ending, true)) static_cast<void>(sync::call_at_thread_exit<monitored_thread>(index));
      return;
    }
    self = {};
    sync::per_module<thread_indices>().give_back(reinterpret_cast<std::size_t>(index));
  }

  std::size_t index = 0;
  std::uint64_t serial = 0;
  thread_use* newest_held = nullptr;
  bool is_ending = false;
  cache_entry cache[64];
};

// The ways in which a thread is known.
struct thread_names {
  std::uint64_t serial = 0;  // A later thread has a higher one, which matters because the system reuses the others.
  std::uintptr_t id = 0;
  std::uint64_t system_id = 0;
  std::thread::id standard_id;
};

class HOLDFAST_DETAIL_MODULE_LOCAL thread_table {
 public:
  struct use : thread_use {
    explicit use(thread_table& its_table) noexcept : table(its_table) {}

    thread_table& table;
    thread_names thread;  // It changes under the mutex.
    // Serial numbers of pools from which the order is known to lead to this one. Only the thread touches them.
    std::uint64_t known_earlier[8] = {};
  };

  [[nodiscard]] std::uint64_t serial() const noexcept { return serial_; }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH thread_use* cached_use() const noexcept {
    const auto& entry = sync::per_thread<monitored_thread>().cache_for(serial_);
    return entry.pool == serial_ ? entry.use : nullptr;
  }

  // The list needs no lock: uses are only added, at the front, and the acquire pairs with that store.
  [[nodiscard]] const thread_use* newest_use() const noexcept { return first_.load(std::memory_order_acquire); }

  template <class Matches>
  bool any_use(Matches matches) const {
    for (const thread_use* each = newest_use(); each != nullptr; each = each->next_of_pool) {
      if (matches(*static_cast<const use*>(each))) return true;
    }
    return false;
  }

 protected:
  thread_table() = default;
  ~thread_table() = default;

  HOLDFAST_DETAIL_SLOW_PATH thread_use* find_use() noexcept {
    monitored_thread& self = sync::per_thread<monitored_thread>();
    const std::lock_guard guard{mutex_};
    use* const found = self.index < by_index_.size() ? by_index_[self.index].get() : nullptr;
    if (found == nullptr || found->thread.serial != self.serial) return nullptr;
    self.cache_for(serial_) = {serial_, found};
    return found;
  }

  HOLDFAST_DETAIL_SLOW_PATH thread_use& find_or_make_use() {
    if (thread_use* const found = find_use()) return *found;
    monitored_thread& self = sync::per_thread<monitored_thread>();
    if (self.index == 0) self.take_index();
    const std::lock_guard guard{mutex_};
    if (self.index >= by_index_.size()) by_index_.resize(self.index + 1);
    std::unique_ptr<use>& own = by_index_[self.index];
    if (own == nullptr) {
      own = std::make_unique<use>(*this);
      own->next_of_pool = first_.load(std::memory_order_relaxed);
      first_.store(own.get(), std::memory_order_release);
    }
    own->pass_to(self.newest_held);
    own->thread = {self.serial, sync::thread_id(), sync::system_thread_id(), std::this_thread::get_id()};
    self.cache_for(serial_) = {serial_, own.get()};
    return *own;
  }

 private:
  const std::uint64_t serial_ = sync::per_module<thread_indices>().next_serial();
  std::atomic<const use*> first_{nullptr};
  std::vector<std::unique_ptr<use>> by_index_;

 protected:
  // Every call reads the members above, and every wait writes this one.
  alignas(cache_line) raw_mutex mutex_;
};

}  // namespace holdfast::inline v0_3::detail
