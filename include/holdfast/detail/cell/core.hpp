// The untyped cell under snapshot_cell and registry: one current version, readers that take no lock, and writers
// that take one. It uses hazard pointers, with a reference count in place of the usual list of retired values.
//
// To read, a thread loads the current version, announces it in one of its own slots (reader_table.hpp), and loads the
// current version again. If that is unchanged, any writer that replaces it will find the announcement. The result is
// a pin (pin.hpp), whose destructor clears the slot. A thread with no slot free counts a reference instead.
//
// To write, a thread takes the write lock, swaps in the new version, and unlocks. It then retires the old version:
//
//   1. It runs a barrier. Afterwards, each reader has either announced the old version or will see the new one.
//   2. It hands a counted reference to each slot that announces the old version.
//   3. If there were any, it runs a second barrier. Afterwards, each of those readers has either left, and the writer
//      drops that reference, or will find the reference when it leaves, and drop it then.
//   4. It drops the cell's own reference. Whoever drops the last one destroys the value.
//
// The barrier (Linux's membarrier) runs a fence on every thread of the process, so that readers need none. Where it is
// missing, a version is published as "fenced": its readers use fences, and its writer skips the barriers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/cell/domain.hpp>
#include <holdfast/detail/cell/pin.hpp>
#include <holdfast/detail/cell/version.hpp>
#include <holdfast/detail/cell/waiting.hpp>
#include <holdfast/detail/common/module_function.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/mutex/recursive_lock.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Starts empty, and may be constinit. Pins may outlive it.
class cell_core {
 public:
  class writer;

  cell_core() noexcept = default;
  // Cells that share one count of wakes can be waited for together (see waiting.hpp). `wakes` must outlive this cell.
  explicit cell_core(wait_word* wakes) noexcept : shared_wakes_(wakes) {}
  cell_core(const cell_core&) = delete;
  cell_core& operator=(const cell_core&) = delete;

  // Nobody is taking a pin now, so every open one is visible without a barrier.
  ~cell_core() {
    const version_word last{current_.exchange(version_word::none, std::memory_order_relaxed)};
    if (!last.empty()) static_cast<void>(hand_to_readers(last));
    for (const cell_version* kept = unreclaimed_.load(std::memory_order_relaxed); kept != nullptr;) {
      static_cast<void>(hand_to_readers({std::exchange(kept, kept->next_unreclaimed_), false}));
    }
  }

  // `likely_slot` is the hazard slot to try first, so a caller that holds pins already can skip theirs. If that slot is
  // taken too, the slow path uses any free one.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH cell_pin read(std::size_t likely_slot = 0) const {
    const reader_thread& self = sync::per_thread<reader_thread>();
    reader_record* record = self.record;
    const bool has_record =
        HOLDFAST_DETAIL_LIKELY(own_record_.is(self.claimed_by)) || (record = own_record_()) != nullptr;
    const version_word word{current_.load(std::memory_order_relaxed)};
    if (HOLDFAST_DETAIL_LIKELY(has_record && !word.fenced())) {
      hazard_slot& slot = record->slots[likely_slot % sync::view_slots_per_thread];
      if (HOLDFAST_DETAIL_LIKELY(slot.is_free() && try_protect(slot, word))) {
        return cell_pin{{word.version(), &slot, sync::thread_id()}};
      }
    }
    const auto [pinned, slot] = read_slowly();
    return cell_pin{{pinned.version(), slot}};
  }

  // Whether this thread has a writer that is still locked.
  [[nodiscard]] bool is_writing() const noexcept { return write_lock_.is_held_by_this_thread(); }

  // The error for a write from inside update(), which works on an earlier copy and would overwrite that write.
  static status nested_write_failure() {
    return {make_error_code(errc::nested_update),
            "a cell or registry was written from inside its own update(). Make the change through the "
            "argument that update() passes, or after it returns."};
  }

  void refuse_nested_write() const {
    if (is_writing()) [[unlikely]]
      raise_if_failed(nested_write_failure());
  }

  // For a version that the caller keeps alive. It takes no pin, so it cannot end a version. Like a pin's last load it
  // is seq_cst, so all threads agree on which versions of several cells were current together.
  [[nodiscard]] bool is_current(const cell_version& version) const noexcept {
    return version_word{current_.load(std::memory_order_seq_cst)}.version() == &version;
  }

  // What a waiter needs: see waiting.hpp.
  void mark_as_watched() const noexcept { watched_.set(); }
  [[nodiscard]] wait_word& wakes() const noexcept { return shared_wakes_ != nullptr ? *shared_wakes_ : own_wakes_; }

  void refuse_wait_inside_update() const {
    if (!is_writing()) return;
    detail::raise(errc::nested_update,
                  "wait_for_change() was called inside the update() of the same cell or registry, which no other "
                  "thread can write meanwhile. Wait after update() returns.");
  }

 private:
  // The load validates: if it still sees the version, the writer that replaces it will see the slot.
  // It also acquires the value from writer::publish.
  HOLDFAST_DETAIL_FAST_PATH bool try_protect(hazard_slot& slot, version_word word) const noexcept {
    slot.set(this, word.version(), word.fenced());
    if (HOLDFAST_DETAIL_LIKELY(current_.load(std::memory_order_seq_cst) == word.bits())) return true;
    slot.clear(word.version(), word.fenced());
    return false;
  }

  version_word protect(hazard_slot& slot) const noexcept {
    for (;;) {
      const version_word word{current_.load(std::memory_order_relaxed)};
      if (word.empty() || try_protect(slot, word)) return word;
    }
  }

  HOLDFAST_DETAIL_SLOW_PATH std::pair<version_word, hazard_slot*> read_slowly() const {
    reader_record* const own = own_record_();
    if (own != nullptr) {
      for (hazard_slot& slot : own->slots) {
        if (slot.is_free()) return {protect(slot), &slot};
      }
    }
    reader_record& record = own != nullptr ? *own : domain_().readers.claim();
    const version_word word = protect(record.spare);
    if (!word.empty()) {
      word.version()->retain();
      record.spare.clear(word.version(), word.fenced());
    }
    if (own == nullptr) record.give_up();
    return {word, nullptr};
  }

  // Makes the slots of unfenced readers visible here, and this thread's stores visible to them.
  [[nodiscard]] bool synchronise_with_readers(version_word word) const noexcept {
    return word.fenced() || domain_().barrier.run();
  }

  // Gives each reader of a version that is no longer current a reference, and drops the cell's. If the barrier fails, a
  // reader might leave without seeing its reference, so all are taken back and the cell's reference stays.
  [[nodiscard]] bool hand_to_readers(version_word old) const noexcept {
    reader_table& readers = domain_().readers;
    const cell_version* const version = old.version();
    bool handed = false;
    readers.for_each_slot([&](hazard_slot& slot) { handed = slot.hand_over(this, version) || handed; });
    if (handed) {
      const bool handovers_seen = synchronise_with_readers(old);
      readers.for_each_slot([&](hazard_slot& slot) {
        if (slot.has_handover(version) && !(handovers_seen && slot.protects(this, version)))
          slot.drop_handover(version);
      });
      if (!handovers_seen) return false;
    }
    version->release();
    return true;
  }

  // Without the barrier nobody can tell who reads an unfenced version, so it is kept until the cell ends.
  // That happens to two versions at most, or one for each racing writer: later ones are fenced.
  void retire(version_word old) noexcept {
    if (synchronise_with_readers(old) && hand_to_readers(old)) return;
    old.version()->next_unreclaimed_ = unreclaimed_.exchange(old.version(), std::memory_order_relaxed);
  }

  sync::atomic<std::uintptr_t> current_{version_word::none};
  module_function<reader_record* (*)()> own_record_{&own_reader_record};
  module_function<cell_domain& (*)() noexcept> domain_{&sync::per_module<cell_domain>};
  sync::atomic<const cell_version*> unreclaimed_{nullptr};
  recursive_lock<> write_lock_;
  watch_mark watched_;
  mutable wait_word own_wakes_{0};
  wait_word* shared_wakes_ = nullptr;
};

// Holds the cell's write lock. The destructor unlocks, wakes any waiters and then retires the replaced version, so that
// no value is destroyed under the lock.
class cell_core::writer {
 public:
  // Blocks for other writers. Raises nested_update if this thread is one.
  explicit writer(cell_core& cell) : cell_(cell) {
    cell.refuse_nested_write();
    cell.write_lock_.lock();
  }
  writer(const writer&) = delete;
  writer& operator=(const writer&) = delete;

  ~writer() {
    cell_.write_lock_.unlock();
    if (replaced_.empty()) return;
    cell_.watched_.wake_watchers(cell_.wakes());
    cell_.retire(replaced_);
  }

  // Null if nothing was published. The pointer is valid until this writer is destroyed.
  [[nodiscard]] const cell_version* current() const noexcept {
    return version_word{cell_.current_.load(std::memory_order_relaxed)}.version();
  }

  // At most once. A version is published once, in one cell.
  template <class Version>
  void publish(counted_ref<Version> next) noexcept {
    const version_word word{next.detach(), !cell_.domain_().barrier.usable()};
    word.version()->fenced_ = word.fenced();
    replaced_ = version_word{cell_.current_.exchange(word.bits(), std::memory_order_seq_cst)};
  }

 private:
  cell_core& cell_;
  version_word replaced_;
};

}  // namespace holdfast::inline v0_3::detail
