// A domain is what all cells built by one module share: the table of their readers, and the state of the barrier.
#pragma once

#include <cstddef>
#include <holdfast/detail/cell/reader_table.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// Whether the process barrier may be used. It only ever moves down this list.
class barrier_switch {
 public:
  // Registers on the first call.
  bool usable() noexcept {
    if (state_.load(std::memory_order_relaxed) == untried) {
      int expected = untried;
      state_.compare_exchange_strong(expected, sync::register_process_barrier() ? on : off, std::memory_order_relaxed);
    }
    return state_.load(std::memory_order_relaxed) == on;
  }

  [[nodiscard]] bool run() noexcept {
    if (usable() && sync::process_barrier()) return true;
    turn_off();
    return false;
  }

  void turn_off() noexcept { state_.store(off, std::memory_order_relaxed); }

 private:
  enum : int { untried, on, off };
  sync::atomic<int> state_{untried};
};

struct cell_domain {
  reader_table readers;
  barrier_switch barrier;
  sync::atomic<std::size_t> threads_numbered{0};
};

// Gives this thread's record in this module's domain, claiming one on the first call. It gives null when nothing would
// give the record back, as late in a thread's exit.
HOLDFAST_DETAIL_MODULE_LOCAL inline reader_record* own_reader_record();

// What a thread remembers of its record.
struct reader_thread {
  // The function that claimed `record`, or null without one. A reader compares it with the one in the cell, and so
  // learns in one step that it has a record and that the record is in the cell's domain.
  decltype(&own_reader_record) claimed_by = nullptr;
  reader_record* record = nullptr;
  bool has_claimed = false;
  std::size_t number = 0;  // Zero until thread_number() is called.

  // A view that is still open keeps the record taken for good.
  HOLDFAST_DETAIL_MODULE_LOCAL static void on_thread_exit(void* value) noexcept {
    sync::per_thread<reader_thread>() = {nullptr, nullptr, true, 0};
    auto& ended = *static_cast<reader_record*>(value);
    for (const hazard_slot& slot : ended.slots) {
      if (!slot.is_free()) return;
    }
    ended.give_up();
  }
};

inline reader_record* own_reader_record() {
  reader_thread& self = sync::per_thread<reader_thread>();
  if (self.has_claimed) return self.record;
  // Emulated thread-local storage may have been reset during this thread's exit. The exit key still has the record.
  auto* const owned = static_cast<reader_record*>(sync::pending_at_thread_exit<reader_thread>());
  reader_record& claimed = owned != nullptr ? *owned : sync::per_module<cell_domain>().readers.claim();
  if (sync::call_at_thread_exit<reader_thread>(&claimed)) {
    self = {&own_reader_record, &claimed, true, self.number};
  } else {
    if (owned == nullptr) claimed.give_up();
    self.has_claimed = true;
  }
  return self.record;
}

// Numbers threads in the order in which they first ask. It only spreads work, so nothing breaks if two share a number.
HOLDFAST_DETAIL_FAST_PATH std::size_t thread_number() noexcept {
  std::size_t& number = sync::per_thread<reader_thread>().number;
  if (!HOLDFAST_DETAIL_LIKELY(number != 0)) {
    number = sync::per_module<cell_domain>().threads_numbered.fetch_add(1, std::memory_order_relaxed) + 1;
  }
  return number;
}

}  // namespace holdfast::inline v0_3::detail
