#include "world.hpp"

#include "atomic.hpp"

namespace model {
namespace {

bool has_timer(const thread_state& thread) {
  return thread.activity == thread_state::sleeping && thread.wakes_at != no_deadline();
}

bool waits_for_deadline(const thread_state& thread) { return has_timer(thread) && thread.has_deadline; }

}  // namespace

world::world() { current = this; }

bool world::coin() { return rl::rand(2) == 1; }

void world::flush_delayed_store() {
  auto& store = self().delayed_store;
  if (store.target == nullptr) return;
  before_step();
  std::exchange(store.target, nullptr)->store_now(store.value, std::memory_order_release, store.at);
}

// A random scheduler switches at every step. Some faults need one thread to stand still for long.
void world::before_step() {
  current->resume_awaiting();
  if (!rl::ctx().is_random_sched() || rl::rand(12) != 0) return;
  if (rl::rand(4) == 0) current->end_deadlines();
  if (current->timeouts_end == timeouts::at_any_time && rl::rand(4) == 0) current->end_earliest_timeout();
  for (unsigned steps = rl::rand(60); steps > 0; --steps) rl::ctx().sched();
}

void world::step() {
  flush_delayed_store();
  before_step();
  rl::ctx().sched();
}

void world::step_system_clock(std::chrono::nanoseconds length) {
  step();
  system_offset_ += length;
  for (int index = 0; index < thread_count; ++index) {
    const thread_state& thread = threads[index];
    if (thread.activity == thread_state::sleeping && thread.wakes_at_system_time <= system_clock()) resume(index);
  }
}

void world::wait(const atomic_word& word, std::uint32_t expected, steady_time until, system_time system_until) {
  step();
  // Relacy would otherwise let a waiter read an old value for ever.
  rl::ctx().threadx_->last_yield_ = rl::ctx().threadx_->own_acq_rel_order_;
  thread_state& me = self();
  const atomic_word* const stale_lock = std::exchange(me.stale_lock, nullptr);
  if (word.latest() != expected || system_until <= system_clock()) return;
  if (stale_lock != nullptr) note_missed_flag(*stale_lock);
  ++me.sleeps;
  me.sleeps_on = &word;
  me.wakes_at = until;
  me.wakes_at_system_time = system_until;
  block(thread_state::sleeping);
  while (me.is_suspended) await([](void* state) { return !static_cast<thread_state*>(state)->is_suspended; }, &me);
  if (longest_wake > 0ns && coin()) clock += longest_wake;
  const rl::preemption_disabler one_step{rl::ctx()};
  me.wake_order.exchange(0, rl::mo_acquire, place{});
}

// Any sleeper may be the one.
void world::wake_one(const atomic_word* word) {
  step();
  if (std::any_of(threads, threads + thread_count, waits_for_deadline) && coin()) end_deadlines();
  int sleepers[most_threads];
  unsigned count = 0;
  for (int index = 0; index < thread_count; ++index) {
    if (threads[index].sleeps_on == word) sleepers[count++] = index;
  }
  if (count > 0) wake(sleepers[count > 1 ? rl::rand(count) : 0]);
}

void world::wake_all(const atomic_word* word) {
  step();
  for (int index = 0; index < thread_count; ++index) {
    if (threads[index].sleeps_on == word) wake(index);
  }
}

// Some systems wake the word's other sleepers too.
void world::wake_thread(const atomic_word* word, int index) {
  if (rl::ctx().is_random_sched() && rl::rand(4) == 0) return wake_all(word);
  step();
  if (threads[index].sleeps_on == word) wake(index);
}

void world::note_missed_flag(const atomic_word& lock) {
  for (const atomic_word* word : {lock.flags(), lock.wakes()}) {
    if (std::find(missed_, missed_ + missed_count_, word) != missed_ + missed_count_) continue;
    RL_ASSERT(missed_count_ < std::ssize(missed_));
    missed_[missed_count_++] = word;
  }
}

// Each exchange of `is_stopped_` stands for the lock inside a real stop source.
void world::request_stop() {
  before_step();
  is_stopped_.exchange(1, rl::mo_acq_rel, place{});
  for (thread_state& thread : threads) {
    const auto callback = std::exchange(thread.stop_callback, nullptr);
    if (callback == nullptr) continue;
    thread.stop_callback_runs = true;
    callback(thread.stop_callback_state);
    is_stopped_.exchange(1, rl::mo_acq_rel, place{});
    thread.stop_callback_runs = false;
  }
}

bool world::stop_requested() {
  before_step();
  return is_stopped_.load(rl::mo_acquire, place{}) != 0;
}

void world::add_stop_callback(void (*callback)(const void*), const void* state) {
  before_step();
  if (is_stopped_.fetch_or(0, rl::mo_acq_rel, place{}) != 0) return callback(state);
  self().stop_callback = callback;
  self().stop_callback_state = state;
}

void world::remove_stop_callback() {
  step();
  thread_state& me = self();
  me.stop_callback = nullptr;
  while (me.stop_callback_runs) {
    await([](void* state) { return !static_cast<thread_state*>(state)->stop_callback_runs; }, &me);
  }
  const rl::preemption_disabler one_step{rl::ctx()};
  is_stopped_.fetch_or(0, rl::mo_acq_rel, place{});
}

void world::await(bool (*condition)(void*), void* state) {
  self().condition = condition;
  self().condition_state = state;
  block(thread_state::awaiting);
}

void world::await_turn(int turn) {
  self().turn = turn;
  block(thread_state::awaiting_turn);
}

void world::before_blocking() {
  resume_awaiting();
  if (!any_runs()) end_timeouts_after_missed_flags();
  if (!any_runs()) start_next_turn();
  if (!any_runs()) end_deadlines();
  if (!any_runs() && timeouts_end != timeouts::after_a_missed_flag) end_earliest_timeout();
}

void world::run_exit_handler() {
  if (const auto handler = std::exchange(self().exit_handler, nullptr)) handler(self().exit_value);
}

bool world::any_runs() const {
  return std::any_of(threads, threads + thread_count,
                     [](const thread_state& thread) { return thread.activity == thread_state::running; });
}

void world::block(thread_state::activity_kind activity) {
  self().activity = activity;
  before_blocking();
  if (self().activity != thread_state::running) rl::ctx().park_current_thread(false, false, false, place{});
}

void world::resume(int index) {
  threads[index].activity = thread_state::running;
  threads[index].sleeps_on = nullptr;
  if (index != thread_index()) rl::ctx().unpark_thread(index, false, place{});
}

void world::wake(int index) {
  const rl::preemption_disabler one_step{rl::ctx()};
  threads[index].wake_order.exchange(1, rl::mo_release, place{});
  resume(index);
}

void world::resume_awaiting() {
  for (int index = 0; index < thread_count; ++index) {
    const thread_state& thread = threads[index];
    if (thread.activity == thread_state::awaiting && thread.condition(thread.condition_state)) resume(index);
  }
}

void world::start_next_turn() {
  int next = INT_MAX;
  for (const thread_state& thread : threads) {
    if (thread.activity == thread_state::awaiting_turn) next = std::min(next, thread.turn);
  }
  for (int index = 0; index < thread_count; ++index) {
    if (threads[index].activity == thread_state::awaiting_turn && threads[index].turn == next) resume(index);
  }
}

void world::end_deadlines() {
  for (int index = 0; index < thread_count; ++index) {
    if (!waits_for_deadline(threads[index])) continue;
    clock = std::max(clock, threads[index].wakes_at);
    resume(index);
  }
}

// The clock stands still, as for a wait that returns early, so that a scenario stays in control of what lapses.
void world::end_timeouts_after_missed_flags() {
  const atomic_word** const end = missed_ + std::exchange(missed_count_, 0);
  for (int index = 0; index < thread_count; ++index) {
    if (has_timer(threads[index]) && std::find(missed_, end, threads[index].sleeps_on) != end) resume(index);
  }
}

void world::end_earliest_timeout() {
  steady_time earliest = no_deadline();
  for (const thread_state& thread : threads) {
    if (has_timer(thread)) earliest = std::min(earliest, thread.wakes_at);
  }
  if (earliest == no_deadline()) return;
  clock = std::max(clock, earliest);
  for (int index = 0; index < thread_count; ++index) {
    if (has_timer(threads[index]) && threads[index].wakes_at == earliest) resume(index);
  }
}

}  // namespace model
