// Hazard pointers. In a slot, one reader announces the version that it is using, and a table has the slots of all
// threads that read the cells built by one module. core.hpp tells the whole algorithm.
//
//   hazard_       null     The slot is free.
//                 version  The owning thread is using this version, or is about to check that it is still current.
//   cell_         The cell in which the reader found that version. A reader may announce an address that has been
//                 freed and reused by another cell, and must not then be handed that cell's value to destroy.
//   handed_over_  null     The reader has nothing to release.
//                 version  A writer replaced this version and left one counted reference here. The reader drops it on
//                          leaving, or the writer does if the reader has already gone.
//
// Only the owner writes hazard_ and cell_. Each side stores and then loads what the other stores, which needs a full
// fence on both. For an unfenced version, the writer's process barrier stands in for the reader's fence.
#pragma once

#include <cstddef>
#include <holdfast/detail/cell/version.hpp>
#include <holdfast/detail/platform/sync.hpp>

namespace holdfast::inline v0_3::detail {

class hazard_slot {
 public:
  [[nodiscard]] bool is_free() const noexcept { return hazard_.load(std::memory_order_relaxed) == nullptr; }

  // Every store is a release: a writer that sees it knows that the reads under the slot's earlier uses are over.
  HOLDFAST_DETAIL_FAST_PATH void set(const void* cell, const cell_version* version, bool fenced) noexcept {
    cell_.store(cell, std::memory_order_release);
    set_hazard(version, fenced);
  }

  // May destroy `version`. It need not be alive: only a reference that was handed over proves that it is.
  HOLDFAST_DETAIL_FAST_PATH void clear(const cell_version* version, bool fenced) noexcept {
    set_hazard(nullptr, fenced);
    if (!HOLDFAST_DETAIL_LIKELY(!has_handover(version))) drop_handover(version);
  }

  [[nodiscard]] bool protects(const void* cell, const cell_version* version) const noexcept {
    return hazard_.load(std::memory_order_seq_cst) == version && cell_.load(std::memory_order_acquire) == cell;
  }

  // Leaves a reference if the slot protects the version, and says whether it did.
  bool hand_over(const void* cell, const cell_version* version) noexcept {
    while (protects(cell, version)) {
      version->retain();
      const cell_version* none = nullptr;
      if (handed_over_.compare_exchange_strong(none, version, std::memory_order_seq_cst)) return true;
      // Another writer's reference came too late for its reader, and that writer is about to take it back.
      version->release();
      sync::yield();
    }
    return false;
  }

  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool has_handover(const cell_version* version) const noexcept {
    return handed_over_.load(std::memory_order_seq_cst) == version;
  }

  // Reader and writer may race here; one of them drops the reference.
  HOLDFAST_DETAIL_SLOW_PATH void drop_handover(const cell_version* version) noexcept {
    const cell_version* expected = version;
    if (handed_over_.compare_exchange_strong(expected, nullptr, std::memory_order_relaxed)) version->release();
  }

 private:
  HOLDFAST_DETAIL_FAST_PATH void set_hazard(const cell_version* version, bool fenced) noexcept {
    if (fenced) {
      hazard_.store(version, std::memory_order_seq_cst);
    } else {
      hazard_.store(version, std::memory_order_release);
      sync::light_fence();
    }
  }

  sync::atomic<const cell_version*> hazard_{nullptr};
  sync::atomic<const void*> cell_{nullptr};
  sync::atomic<const cell_version*> handed_over_{nullptr};
};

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
