// holdfast::detail::sync, on the model's world. Each name is explained in detail/platform/sync.hpp.
#pragma once

#include "atomic.hpp"

namespace holdfast::detail::sync {

using model::atomic;
using model::world;

constexpr int spin_rounds = 1;
constexpr int key_bucket_bits = 1;
constexpr std::size_t view_slots_per_thread = 2;
constexpr std::size_t readers_per_block = 2;

inline steady_time now() { return steady_time{world::current->clock}; }
inline std::uintptr_t thread_id() { return static_cast<std::uintptr_t>(world::thread_index()) + 1; }
inline std::uint32_t process_id() { return 1; }
inline void pause() {}
inline void yield() { rl::yield(1, model::place{}); }
inline void light_fence() { world::flush_delayed_store(); }

inline void wait(const atomic<std::uint32_t>& word, std::uint32_t expected, std::chrono::nanoseconds timeout) {
  world::before_step();
  rl::ctx().sched();
  // Relacy would otherwise let a waiter read an old value for ever.
  rl::ctx().threadx_->last_yield_ = rl::ctx().threadx_->own_acq_rel_order_;
  if (word.latest() == expected) world::current->sleep(&word, timeout);
}

inline void wake_one(const atomic<std::uint32_t>* word) {
  world::before_step();
  rl::ctx().sched();
  world::current->wake_one(word);
}

inline bool register_process_barrier() { return world::current->barrier != model::barrier_kind::absent; }

inline bool process_barrier() {
  world& os = *world::current;
  RL_ASSERT(os.barrier != model::barrier_kind::absent);
  world::before_step();
  rl::ctx().sched();
  if (os.barrier == model::barrier_kind::may_fail && world::coin()) {
    os.barrier_failed = true;
    return false;
  }
  rl::systemwide_fence(model::place{});
  return true;
}

template <class Handler>
bool call_at_thread_exit(void* value) {
  world::self().exit_handler = &Handler::on_thread_exit;
  world::self().exit_value = value;
  return true;
}

// A model uses one type of each.
template <class T>
T& stored_in(std::shared_ptr<void>& storage) noexcept {
  if (storage == nullptr) storage = model::make_unwatched<T>();
  return *static_cast<T*>(storage.get());
}

template <class T>
T& per_thread() noexcept {
  return stored_in<T>(world::self().local);
}

template <class T>
T& per_module() noexcept {
  return stored_in<T>(world::current->module_state);
}

}  // namespace holdfast::detail::sync
