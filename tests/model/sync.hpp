// holdfast::detail::sync, on the model's world. Each name is explained in detail/platform/sync.hpp.
#pragma once

#include "atomic.hpp"

namespace holdfast::inline v0_3::detail::sync {

using model::atomic;
using model::world;

constexpr int spin_rounds = 1;
constexpr int key_bucket_bits = 1;
constexpr std::size_t view_slots_per_thread = 2;
constexpr std::size_t readers_per_block = 2;
constexpr bool can_wait_on_system_clock = true;

inline steady_time now() { return world::current->clock; }
inline system_time system_now() { return world::current->system_clock(); }
inline std::uint32_t short_thread_id() { return static_cast<std::uint32_t>(world::thread_index()) + 1; }
inline std::uintptr_t thread_id() { return short_thread_id(); }
inline std::uint64_t system_thread_id() { return short_thread_id(); }
inline std::uint32_t process_id() { return world::current->process_id; }
inline void pause() {}
inline void yield() { rl::yield(1, model::place{}); }
inline void light_fence() { world::flush_delayed_store(); }

inline void wait(const atomic<std::uint32_t>& word, std::uint32_t expected, steady_time until) {
  world::current->wait(word.word(), expected, until, system_time::max());
}

inline void wait_on_system_clock(const atomic<std::uint32_t>& word, std::uint32_t expected, system_time until) {
  world::current->wait(word.word(), expected, no_deadline(), until);
}

// The word may be gone, so only its address is used.
inline const model::atomic_word* address_of(const atomic<std::uint32_t>* word) {
  return reinterpret_cast<const model::atomic_word*>(word);
}

inline void wake_one(const atomic<std::uint32_t>* word) { world::current->wake_one(address_of(word)); }
inline void wake_all(const atomic<std::uint32_t>* word) { world::current->wake_all(address_of(word)); }
inline void wake_thread(const atomic<std::uint32_t>* word, std::uintptr_t thread) {
  world::current->wake_thread(address_of(word), static_cast<int>(thread) - 1);
}

// Every token stands for the world's one stop source, unless the scenario has a task_stop_source.
inline bool stop_requested(const std::stop_token& token) {
  model::task_stop_source* const tasks = world::current->task_stops;
  return tasks == nullptr ? world::current->stop_requested() : token.stop_possible() && tasks->stop_requested();
}

template <class Callback>
class stop_callback {
 public:
  stop_callback(const std::stop_token& token, const Callback& callback)
      : callback_(callback), has_source_(token.stop_possible()) {
    const auto call = [](const void* erased) { (*static_cast<const Callback*>(erased))(); };
    if (world::current->task_stops == nullptr) {
      world::current->add_stop_callback(call, &callback_);
    } else if (has_source_) {
      world::current->task_stops->add_callback(call, &callback_);
    }
  }
  stop_callback(const stop_callback&) = delete;
  ~stop_callback() {
    if (world::current->task_stops == nullptr) {
      world::current->remove_stop_callback();
    } else if (has_source_) {
      world::current->task_stops->remove_callback();
    }
  }

 private:
  Callback callback_;
  bool has_source_;
};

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

template <class Handler>
void* pending_at_thread_exit() {
  return world::self().exit_handler == &Handler::on_thread_exit ? world::self().exit_value : nullptr;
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

}  // namespace holdfast::inline v0_3::detail::sync
