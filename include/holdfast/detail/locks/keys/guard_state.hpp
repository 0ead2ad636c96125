// What is inside a pool_guard. It is a type of its own because a thread's record of its striped guards points to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/abort.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <new>

namespace holdfast::inline v0_3::detail {

[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH inline void abort_for_foreign_guard() noexcept {
  abort_with(
      "a lock guard was moved or ended on another thread than the one that locked it (after a co_await?). "
      "Unlock before changing threads.");
}

// With held_as_pair, the high byte also has the key_kind of each of the two keys (see start_pair in stripe_hold.hpp).
enum class ownership : std::uint16_t { none, held, held_as_pair };

// The Pair of a pool that keeps every guard's keys in a buffer.
struct no_pair {};

// A striped guard for one or two keys starts as a Pair, which takes fewer stores to make than a buffer does. It becomes
// a buffer when it is moved, unlocked or extended, or when its thread makes another call on any striped pool. The guard
// constructs and destroys the members.
template <class Hold, std::size_t Capacity, class Pair>
struct guard_state {
  using buffer_type = claim_buffer<Hold, Capacity>;

  HOLDFAST_DETAIL_FAST_PATH guard_state() noexcept {}  // NOLINT(modernize-use-equals-default): the union forbids it
  HOLDFAST_DETAIL_FAST_PATH ~guard_state() {}          // NOLINT(modernize-use-equals-default): the union forbids it

  HOLDFAST_DETAIL_FAST_PATH void start_buffer(void* pool) noexcept {
    ::new (static_cast<void*>(&buffer)) buffer_type;
    buffer.pool = pool;
    owns = ownership::none;
  }

  [[nodiscard]] bool is_pair() const noexcept { return owns >= ownership::held_as_pair; }

  union {
    buffer_type buffer;
    Pair pair;  // Exactly while is_pair().
  };
  // These are the Pair's modes. They stand here, and `owns` has two bytes, so that one store sets all three.
  lock_mode pair_modes[2];
  ownership owns;
};

}  // namespace holdfast::inline v0_3::detail
