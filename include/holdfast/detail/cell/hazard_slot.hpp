// A hazard pointer: where one reader announces the version that it is using. core.hpp tells the whole algorithm.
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

}  // namespace holdfast::inline v0_3::detail
