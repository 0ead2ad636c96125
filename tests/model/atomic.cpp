#include "atomic.hpp"

namespace model {
namespace {

// The flags `sleepers` and `preferred_asleep` of wait_queue.hpp.
constexpr std::uint64_t flags_that_ask_for_a_wake = 0b101;

rl::memory_order translate(std::memory_order order) {
  switch (order) {
    case std::memory_order_relaxed: return rl::mo_relaxed;
    case std::memory_order_acquire: return rl::mo_acquire;
    case std::memory_order_release: return rl::mo_release;
    case std::memory_order_acq_rel: return rl::mo_acq_rel;
    default: return rl::mo_seq_cst;
  }
}

void begin_write() {
  world::flush_delayed_store();
  world::before_step();
}

}  // namespace

atomic_word::atomic_word(std::uint64_t value, kind of) : kind_(of) {
  const rl::preemption_disabler one_step{rl::ctx()};
  value_.store(value, rl::mo_relaxed, place{});
  atomic_word* const previous = std::exchange(world::current->newest_atomic, of == kind::of_32_bits ? this : nullptr);
  if (of == kind::of_32_bits && previous != nullptr && previous + 1 == this) previous->next_ = this;
}

atomic_word::~atomic_word() {
  world::current->newest_atomic = nullptr;
  for (thread_state& thread : world::current->threads) {
    if (thread.stale_lock == this) thread.stale_lock = nullptr;
  }
}

std::uint64_t atomic_word::latest() const { return value_.debug_value(); }

std::uint64_t atomic_word::load(std::memory_order order, const place& at) const {
  world::before_step();
  const std::uint64_t value = value_.load(translate(order), at);
  if (is_lock_word())
    world::self().stale_lock = order == std::memory_order_seq_cst && value != latest() ? this : nullptr;
  note_access();
  world::flush_delayed_store();
  return value;
}

void atomic_word::store(std::uint64_t value, std::memory_order order, const place& at) {
  begin_write();
  const bool may_be_delayed = kind_ == kind::pointer || (is_lock_word() && world::current->unlocks_release_first);
  if (may_be_delayed && order == std::memory_order_release) {
    world::self().delayed_store = {this, value, at};
  } else {
    store_now(value, order, at);
  }
}

void atomic_word::store_now(std::uint64_t value, std::memory_order order, const place& at) {
  value_.store(value, translate(order), at);
  note_access();
  note_release();
}

bool atomic_word::compare_exchange(std::uint64_t& expected, std::uint64_t desired, std::memory_order order,
                                   const place& at) {
  begin_write();
  const bool replaced = value_.compare_exchange_strong(expected, desired, translate(order), at);
  note_access();
  return replaced;
}

std::uint64_t atomic_word::modify(operation how, std::uint64_t operand, std::memory_order order, const place& at) {
  begin_write();
  std::uint64_t before = 0;
  switch (how) {
    case operation::exchange: before = value_.exchange(operand, translate(order), at); break;
    case operation::add: before = value_.fetch_add(operand, translate(order), at); break;
    case operation::subtract: before = value_.fetch_sub(operand, translate(order), at); break;
    case operation::bit_and: before = value_.fetch_and(operand, translate(order), at); break;
    case operation::bit_or: before = value_.fetch_or(operand, translate(order), at); break;
  }
  note_access();
  if (how == operation::subtract) note_release();
  return before;
}

// This is not the value that the thread read, so a stale load of the flags is no excuse for missing one.
void atomic_word::note_access() const { latest_at_last_access_[world::thread_index()] = latest(); }

void atomic_word::note_release() const {
  if (!is_lock_word() || world::current->unlocks_release_first) return;
  const std::uint64_t set_since = flags()->latest() & ~flags()->latest_at_last_access_[world::thread_index()];
  if ((set_since & flags_that_ask_for_a_wake) != 0) world::current->note_missed_flag(*this);
}

}  // namespace model
