// The hazard slots of all threads that read the cells built by one module.
#pragma once

#include <cstddef>
#include <holdfast/detail/cell/hazard_slot.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

// One thread's slots, on cache lines that no other reader writes.
struct alignas(cache_line) reader_record {
  hazard_slot slots[sync::view_slots_per_thread];
  hazard_slot spare;  // Held only for the moment it takes to count a reference.
  sync::atomic<bool> taken{false};

  // Pairs with the acquire in reader_table::claim, so that the next owner finds the slots clear.
  void give_up() noexcept { taken.store(false, std::memory_order_release); }
};

// Records are reused and never freed, so writers walk them without a lock. The first block is static: an unloaded
// module leaves nothing behind unless more threads than that read its cells at once.
class reader_table {
 public:
  // Throws std::bad_alloc only when every block is full.
  reader_record& claim() {
    for (reader_table* block = this;; block = &block->next_block()) {
      for (std::size_t index = 0; index < sync::readers_per_block; ++index) {
        reader_record& record = block->records_[index];
        if (record.taken.load(std::memory_order_relaxed)) continue;
        if (record.taken.exchange(true, std::memory_order_acquire)) continue;
        block->extend_used(index + 1);
        return record;
      }
    }
  }

  // The loads are seq_cst like those of the slots. So if a writer's scan misses a new record, that record's reader sees
  // the writer's new value when it checks the cell again.
  template <class Visit>
  void for_each_slot(Visit visit) noexcept {
    for (reader_table* block = this; block != nullptr; block = block->next_.load(std::memory_order_seq_cst)) {
      const std::size_t used = block->used_.load(std::memory_order_seq_cst);
      for (std::size_t index = 0; index < used; ++index) {
        for (hazard_slot& slot : block->records_[index].slots) visit(slot);
        visit(block->records_[index].spare);
      }
    }
  }

 private:
  void extend_used(std::size_t count) noexcept {
    std::size_t seen = 0;
    while (seen < count && !used_.compare_exchange_strong(seen, count, std::memory_order_seq_cst)) {
    }
  }

  reader_table& next_block() {
    reader_table* next = next_.load(std::memory_order_acquire);
    if (next != nullptr) return *next;
    auto* const fresh = new reader_table;
    if (next_.compare_exchange_strong(next, fresh, std::memory_order_seq_cst)) return *fresh;
    delete fresh;
    return *next;
  }

  reader_record records_[sync::readers_per_block];
  sync::atomic<std::size_t> used_{0};  // No record past this many was ever claimed.
  sync::atomic<reader_table*> next_{nullptr};
};

}  // namespace holdfast::inline v0_3::detail
