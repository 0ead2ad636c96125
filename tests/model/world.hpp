// The operating system of one run: clocks, futex, stop source, process barrier and thread-local storage.
//
// Some waiters sleep with a time-out as a safety net, so a lost wake-up might only be slow, and a model that let every
// time-out end would never see it. Here such a time-out ends only when nothing else can run, and only for a lock whose
// unlock missed a flag in a way that the design allows (atomic.hpp). Any other lost wake-up is reported as a deadlock.
// A scenario that is about a time-out must say so.
#pragma once

#include <holdfast/detail/platform/clocks.hpp>

#include "relacy.hpp"

namespace model {

using namespace std::chrono_literals;
using holdfast::detail::no_deadline;
using holdfast::detail::steady_time;
using holdfast::detail::system_time;

constexpr int most_threads = 4;

class atomic_word;
class task_stop_source;

struct thread_state {
  enum activity_kind { running, sleeping, awaiting, awaiting_turn, finished } activity = running;
  bool has_deadline = false;  // Its time-outs are its caller's, and may end at any time.
  bool is_suspended = false;  // It does not return from a sleep until this is cleared.
  int sleeps = 0;

  const atomic_word* sleeps_on = nullptr;
  steady_time wakes_at = no_deadline();
  system_time wakes_at_system_time = system_time::max();
  bool (*condition)(void*) = nullptr;
  void* condition_state = nullptr;
  int turn = 0;
  rl::atomic<int> wake_order{0};  // A real wake orders the waker's earlier writes before the sleeper's reads.

  const atomic_word* stale_lock = nullptr;  // Set if its last look at a lock word gave an old value.
  struct {
    atomic_word* target = nullptr;
    std::uint64_t value = 0;
    place at;
  } delayed_store;

  void (*stop_callback)(const void*) = nullptr;
  const void* stop_callback_state = nullptr;
  bool stop_callback_runs = false;

  std::shared_ptr<void> local;
  void (*exit_handler)(void*) = nullptr;
  void* exit_value = nullptr;
};

enum class barrier_kind { works, absent, may_fail };

// When a time-out on the steady clock may end, unless it is a caller's deadline. Each includes those before it.
enum class timeouts { after_a_missed_flag, when_nothing_runs, at_any_time };

struct world {
  world();
  world(const world&) = delete;

  static inline world* current = nullptr;

  // What a model may set.
  barrier_kind barrier = barrier_kind::works;
  timeouts timeouts_end = timeouts::after_a_missed_flag;
  bool unlocks_release_first = false;        // Then only a store buffer may hide a flag.
  std::chrono::nanoseconds longest_wake{0};  // A wake takes either no time or this long.
  steady_time clock{1s};
  std::uint32_t process_id = 1;
  task_stop_source* task_stops = nullptr;  // If set, it takes the place of the stop source below.

  bool barrier_failed = false;
  int thread_count = 0;
  thread_state threads[most_threads];
  std::shared_ptr<void> module_state;
  atomic_word* newest_atomic = nullptr;

  static int thread_index() { return static_cast<int>(rl::ctx().threadx_->index_); }
  static thread_state& self() { return current->threads[thread_index()]; }
  static bool coin();

  static void flush_delayed_store();
  static void before_step();
  // Lets another thread run.
  static void step();

  [[nodiscard]] system_time system_clock() const { return system_time{clock.time_since_epoch() + system_offset_}; }
  void step_system_clock(std::chrono::nanoseconds length);

  void wait(const atomic_word& word, std::uint32_t expected, steady_time until, system_time system_until);
  void wake_one(const atomic_word* word);
  void wake_all(const atomic_word* word);
  void wake_thread(const atomic_word* word, int index);

  // Lets the time-outs of this lock's sleepers end, the next time that nothing can run.
  void note_missed_flag(const atomic_word& lock);

  // There is one stop source, which every token stands for. A thread has at most one callback at a time.
  void request_stop();
  bool stop_requested();
  void add_stop_callback(void (*callback)(const void*), const void* state);
  void remove_stop_callback();

  void await(bool (*condition)(void*), void* state);
  void await_turn(int turn);
  void before_blocking();

  // Runs the exit handler. Whatever the caller does next, it does as a thread late in its exit.
  static void run_exit_handler();

 private:
  [[nodiscard]] bool any_runs() const;
  void block(thread_state::activity_kind activity);
  void resume(int index);
  void wake(int index);
  void resume_awaiting();
  void start_next_turn();
  void end_deadlines();
  void end_timeouts_after_missed_flags();
  void end_earliest_timeout();

  std::chrono::nanoseconds system_offset_ = 1000h;
  rl::atomic<int> is_stopped_{0};
  const atomic_word* missed_[16] = {};  // The words that those sleepers are on.
  int missed_count_ = 0;
};

// A stop source whose callback belongs to no thread, as a waiting task's does: any thread may remove it, even from
// inside the call. It has at most one at a time. A token that has a source stands for it, and an empty one never stops.
// Each exchange of `is_stopped_` stands for the lock inside a real stop source.
class task_stop_source {
 public:
  void request_stop() {
    world::step();
    is_stopped_.exchange(1, rl::mo_acq_rel, place{});
    const auto callback = std::exchange(callback_, nullptr);
    if (callback == nullptr) return;
    caller_ = &world::self();
    callback(state_);
    is_stopped_.exchange(1, rl::mo_acq_rel, place{});
    caller_ = nullptr;
  }

  bool stop_requested() {
    world::before_step();
    return is_stopped_.load(rl::mo_acquire, place{}) != 0;
  }

  void add_callback(void (*callback)(const void*), const void* state) {
    world::before_step();
    if (is_stopped_.fetch_or(0, rl::mo_acq_rel, place{}) != 0) return callback(state);
    RL_ASSERT(callback_ == nullptr);
    callback_ = callback;
    state_ = state;
  }

  void remove_callback() {
    world::step();
    callback_ = nullptr;
    while (caller_ != nullptr && caller_ != &world::self()) {
      world::current->await([](void* self) { return static_cast<task_stop_source*>(self)->caller_ == nullptr; }, this);
    }
    const rl::preemption_disabler one_step{rl::ctx()};
    is_stopped_.fetch_or(0, rl::mo_acq_rel, place{});
  }

 private:
  rl::atomic<int> is_stopped_{0};
  void (*callback_)(const void*) = nullptr;
  const void* state_ = nullptr;
  const thread_state* caller_ = nullptr;
};

}  // namespace model
