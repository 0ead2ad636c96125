// Keeps one version alive for one scope on one thread.
#pragma once

#include <cstdint>
#include <holdfast/detail/cell/reader_table.hpp>
#include <holdfast/detail/cell/version.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// A version's address, with a low bit that says whether its readers must fence. The bit is in the pointer because a
// reader needs it before it may touch the version. It never changes for a version, so the barrier may stop working at
// any time. A null pointer reads as fenced, so an empty cell takes the slow path.
class version_word {
 public:
  static constexpr std::uintptr_t none = 1;

  version_word() noexcept = default;
  explicit version_word(std::uintptr_t bits) noexcept : bits_(bits) {}
  version_word(const cell_version* version, bool fenced) noexcept
      : bits_(reinterpret_cast<std::uintptr_t>(version) | (fenced ? 1U : 0U)) {}

  [[nodiscard]] std::uintptr_t bits() const noexcept { return bits_; }
  [[nodiscard]] bool empty() const noexcept { return bits_ == none; }
  [[nodiscard]] bool fenced() const noexcept { return (bits_ & 1U) != 0; }
  [[nodiscard]] const cell_version* version() const noexcept {
    // Spelt as a choice, so that a path which has tested the bit needs no mask.
    return reinterpret_cast<const cell_version*>(fenced() ? bits_ - 1 : bits_);
  }

 private:
  std::uintptr_t bits_ = none;
};

// A pin protects its version with a slot or, if it has none, with a counted reference.
//
// The usual pin has a slot and an unfenced version, and stores its thread's id in `owner`. Every other pin stores that
// id with the bits inverted. One comparison in the destructor then checks both the thread and the kind of pin.
struct pin_state {
  const cell_version* version = nullptr;
  hazard_slot* slot = nullptr;
  std::uintptr_t owner = ~sync::thread_id();
};

class cell_pin {
 public:
  cell_pin() noexcept = default;
  HOLDFAST_DETAIL_FAST_PATH explicit cell_pin(pin_state state) noexcept : state_(state) {}
  cell_pin(cell_pin&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  cell_pin& operator=(cell_pin&& other) noexcept {
    const cell_pin ended{std::exchange(state_, std::exchange(other.state_, {}))};
    return *this;
  }

  HOLDFAST_DETAIL_FAST_PATH ~cell_pin() {
    if (HOLDFAST_DETAIL_LIKELY(state_.owner == sync::thread_id())) {
      state_.slot->clear(get(), false);
    } else if (state_.version != nullptr) {
      end_slowly(state_.version, state_.slot, state_.owner);
    }
  }

  // Null if the cell was empty, or the pin was moved from.
  [[nodiscard]] const cell_version* get() const noexcept { return state_.version; }

 private:
  HOLDFAST_DETAIL_SLOW_PATH static void end_slowly(const cell_version* version, hazard_slot* slot,
                                                   std::uintptr_t owner) noexcept {
    if (owner != ~sync::thread_id()) {
      abort_with(
          "a read view ended on another thread than the one that took it (after a co_await?). "
          "Use load() or snapshot() for a value that crosses threads.");
    }
    if (slot != nullptr) {
      slot->clear(version, version->is_fenced());
    } else {
      version->release();
    }
  }

  pin_state state_;
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
