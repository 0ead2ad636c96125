// Lets a thread that has seen a write destroy the cell, though the writer has yet to unlock, wake and retire.
#pragma once

#include <chrono>
#include <cstdint>
#include <holdfast/detail/cell/version.hpp>
#include <holdfast/detail/mutex/deadline.hpp>

namespace holdfast::inline v0_3::detail {

// Counts the writes that have published and still use the cell. They run no user code, so the wait for them is short.
class finishing_writes {
 public:
  // Declare it before the cell's writer, so that it ends after that.
  class ticket {
   public:
    ticket() noexcept = default;
    ticket(const ticket&) = delete;
    ticket& operator=(const ticket&) = delete;

    ~ticket() {
      // Pairs with the load in ~finishing_writes. After it the cell may be gone.
      if (count_ != nullptr) count_->fetch_sub(1, std::memory_order_release);
      if (replaced_ != nullptr) replaced_->release();
    }

    // Under the write lock, just before publishing. It keeps the replaced version until the write no longer counts,
    // because the value's destructor may block, or destroy the cell.
    void take(finishing_writes& writes, const cell_version* replaced) noexcept {
      if (const auto process = sync::process_id(); writes.process_ != process) {
        writes.process_ = process;
        writes.count_.store(0, std::memory_order_relaxed);
      }
      count_ = &writes.count_;
      count_->fetch_add(1, std::memory_order_relaxed);
      replaced_ = replaced;
      if (replaced != nullptr) replaced->retain();
    }

   private:
    wait_word* count_ = nullptr;
    const cell_version* replaced_ = nullptr;
  };

  finishing_writes() noexcept = default;
  finishing_writes(const finishing_writes&) = delete;
  finishing_writes& operator=(const finishing_writes&) = delete;

  // It polls with short sleeps, since a writer could not wake it without touching the cell once more.
  ~finishing_writes() {
    while (const std::uint32_t count = count_.load(std::memory_order_acquire)) {
      if (process_ != sync::process_id()) return;
      sync::wait(count_, count, sync::now() + std::chrono::microseconds{50});
    }
  }

 private:
  wait_word count_{0};
  // Whose writes are counted. A forked child inherits the count, but not the threads that would lower it.
  decltype(sync::process_id()) process_{};
};

}  // namespace holdfast::inline v0_3::detail
