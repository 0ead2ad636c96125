// clang-format off
#include "model.hpp"
// clang-format on

#include <holdfast/detail/mutex/shared_stripe_mutex.hpp>
#include <holdfast/mutex.hpp>
#include <holdfast/shared_mutex.hpp>

namespace model {
namespace {

// A pool's stripe, with the timed calls of the public mutexes.
struct stripe : holdfast::detail::shared_stripe_mutex {
  bool try_lock_for(std::chrono::nanoseconds length) { return lock_within(after(length)); }
  bool try_lock_shared_for(std::chrono::nanoseconds length) { return lock_shared_within(after(length)); }
  static holdfast::detail::deadline after(std::chrono::nanoseconds length) { return {world::current->clock + length}; }
};

template <class Mutex>
struct mutex_scenario {
  mutex_scenario() { world::current->unlocks_release_first = std::is_same_v<Mutex, stripe>; }

  Mutex mutex;
};

// One letter a thread: Write, Read, Twice write, Quit after a time-out, quit as a reader (q), or write before a distant
// time of the System clock.
template <class Mutex, int WakeMilliseconds, char... Roles>
struct contenders : mutex_scenario<Mutex> {
  using mutex_scenario<Mutex>::mutex;
  static constexpr int threads = sizeof...(Roles);
  static void set_up(world& os) { os.longest_wake = std::chrono::milliseconds{WakeMilliseconds}; }

  void run(int thread) {
    const char role = std::array{Roles...}[static_cast<std::size_t>(thread)];
    if (role == 'T') write(std::unique_lock{mutex});
    if (role == 'T' || role == 'W') write(std::unique_lock{mutex});
    if constexpr (((Roles == 'Q') || ...)) {
      if (role == 'Q') write(std::unique_lock{mutex, time_limit()});
    }
    if constexpr (((Roles == 'S') || ...)) {
      if (role == 'S') write(std::unique_lock{mutex, world::current->system_clock() + 10min});
    }
    if constexpr (requires { mutex.lock_shared(); }) {
      if (role == 'R') read(std::shared_lock{mutex});
      if (role == 'q') read(std::shared_lock{mutex, time_limit()});
    }
  }

  void write(std::unique_lock<Mutex> guard) {
    if (!guard) return;
    data.write();
    ++writes;
  }

  void read(std::shared_lock<Mutex> guard) {
    if (guard) RL_ASSERT(data.read() == writes);
  }

  void check() {
    RL_ASSERT(data.read() == writes);
    RL_ASSERT(std::unique_lock(mutex, std::try_to_lock).owns_lock());
  }

  guarded data;
  int writes = 0;
};

// A time-out may end while the holder that missed the flag has still not released, so the waiter needs another.
template <class Scenario>
struct with_early_timeouts : Scenario {
  static void set_up(world& os) { os.timeouts_end = timeouts::at_any_time; }
};

// Once the waiter has slept a second time, 1 ms after its first, it must get in before the holder does again.
template <class Mutex, template <class> class HolderGuard, template <class> class WaiterGuard>
struct hand_off : mutex_scenario<Mutex> {
  static constexpr int threads = 2;

  void run(int thread) {
    if (thread == 1) {
      take_turn(1);
      const WaiterGuard<Mutex> guard{this->mutex};
      entered = true;
      return;
    }
    HolderGuard<Mutex> guard{this->mutex};
    for (const bool must_yield : {false, true}) {
      take_turn(2);
      world::current->clock += 1ms;
      guard.unlock();
      if (!guard.try_lock()) guard.lock();
      RL_ASSERT(entered || !must_yield);
    }
  }

  bool entered = false;
};

// The preferred waiter does not come: it is suspended, or this is a forked child, which lacks that thread.
template <class Mutex, bool Forks>
struct absent_waiter : mutex_scenario<Mutex> {
  static constexpr int threads = 2;
  static void set_up(world& os) { os.timeouts_end = timeouts::when_nothing_runs; }

  void run(int thread) {
    world& os = *world::current;
    if (thread == 1) take_turn(1);
    std::unique_lock guard{this->mutex};
    if (thread == 1) return;
    take_turn(2);
    os.clock += 1ms;
    guard.unlock();
    guard.lock();
    take_turn(3);

    os.threads[1].is_suspended = true;
    if (Forks) ++os.process_id;
    const steady_time start = os.clock;
    guard.unlock();
    guard.lock();
    RL_ASSERT(os.clock - start <= (Forks ? 0ms : 25ms));
    os.threads[1].is_suspended = false;
  }
};

// The last unlock may miss that the preferred waiter is falling asleep. If that thread then stalls, no later unlock
// comes to start the lapse of its preference, so the next caller must.
struct missed_waiter_stalls : mutex_scenario<holdfast::mutex> {
  static constexpr int threads = 2;
  static void set_up(world& os) { os.timeouts_end = timeouts::when_nothing_runs; }

  void run(int thread) {
    world& os = *world::current;
    if (thread == 1) take_turn(1);
    std::unique_lock guard{mutex};
    if (thread == 1) return;
    take_turn(2);
    os.clock += 1ms;
    guard.unlock();
    guard.lock();
    guard.unlock();

    os.threads[1].is_suspended = true;
    take_turn(3);
    RL_ASSERT(guard.try_lock_for(25ms));
    os.threads[1].is_suspended = false;
  }
};

// An unlock stalls between its look at the flags and its release. Meanwhile a waiter that has always slept on another's
// flag becomes the preferred one, and that other gives up. Only its own time-out can then tell it of the release.
struct unlock_stalls {
  enum { holder, quitter, waiter, threads };
  using access = holdfast::detail::sole_access;

  void run(int thread) {
    world& os = *world::current;
    if (thread == holder) {
      RL_ASSERT(access::take(word));
      wait_until([&] { return give_ups == 1; });
      queue.read_flags_and_release([&] {
        take_turn(4);
        os.threads[waiter].is_suspended = false;
        wait_until([&] { return give_ups == 2; });
        access::give_back(word);
      });
    } else if (thread == quitter) {
      for (const int turn : {1, 3}) {
        take_turn(turn);
        RL_ASSERT(!wait({os.clock + time_limit()}));
        ++give_ups;
      }
    } else {
      take_turn(2);
      world::self().is_suspended = true;
      RL_ASSERT(wait({}));
    }
  }

  bool wait(const holdfast::detail::deadline& limit) {
    const auto attempt = [this] { return access::looks_free(word) && access::take(word); };
    return queue.wait(word, attempt, limit, access::admits_others, 2);
  }

  holdfast::detail::lock_word word{0};
  holdfast::detail::wait_queue queue;
  int give_ups = 0;
};

// Readers that slept behind a writer must all be inside at once.
template <class Mutex>
struct readers_meet : mutex_scenario<Mutex> {
  static constexpr int threads = 3;

  void run(int thread) {
    if (thread == 0) {
      const std::unique_lock guard{this->mutex};
      take_turn(2);
      return;
    }
    take_turn(1);
    const std::shared_lock guard{this->mutex};
    ++inside;
    wait_until([&] { return inside == 2; });
  }

  int inside = 0;
};

// The first waiter sets the flag, so the second has no time-out but its deadline, which the clock then steps past.
struct system_clock_steps : mutex_scenario<holdfast::mutex> {
  enum { holder, first, second, threads };

  void run(int thread) {
    if (thread != holder) take_turn(thread);
    if (thread == second) {
      RL_ASSERT(!mutex.try_lock_until(end));
      RL_ASSERT(world::current->system_clock() >= end);
      gave_up = true;
      return;
    }
    const std::unique_lock guard{mutex};
    if (thread == first) return;
    take_turn(second);
    world::current->step_system_clock(-20min);
    world::current->step_system_clock(1h);
    wait_until([&] { return gave_up; });
  }

  system_time end = world::current->system_clock() + 10min;
  bool gave_up = false;
};

// Relacy reports any access to the destroyed atomics.
template <class Mutex>
struct last_user_destroys {
  static constexpr int threads = 2;

  void run(int /*thread*/) {
    mutex->lock();
    const bool last = --users == 0;
    mutex->unlock();
    if (last) mutex.reset();
  }

  std::unique_ptr<Mutex> mutex = std::make_unique<Mutex>();
  int users = 2;
};

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  using namespace model;
  using holdfast::mutex;
  using holdfast::shared_mutex;
  using std::shared_lock;
  using std::unique_lock;
  runner models{argc, argv};
  models.check<contenders<mutex, 0, 'W', 'W'>>("mutex: two threads", {4, 10'000});
  models.check<contenders<mutex, 1, 'T', 'W', 'W'>>("mutex: three threads, with preference", {1, 50'000});
  models.check<contenders<mutex, 1, 'T', 'W', 'Q'>>("mutex: a waiter gives up", {1, 50'000});
  models.check<contenders<mutex, 1, 'T', 'T', 'Q', 'W'>>("mutex: four threads", {0, 50'000});
  models.check<contenders<mutex, 30, 'T', 'T', 'T', 'W'>>("mutex: preferences lapse", {0, 50'000});
  models.check<with_early_timeouts<contenders<mutex, 0, 'T', 'W', 'W'>>>("mutex: time-outs end early", {0, 30'000});
  models.check<hand_off<mutex, unique_lock, unique_lock>>("mutex: hand-off to a waiter", {2, 10'000});
  models.check<absent_waiter<mutex, false>>("mutex: a preferred waiter is suspended", {2, 5'000});
  models.check<missed_waiter_stalls>("mutex: a missed preferred waiter stalls", {2, 10'000});
  models.check<unlock_stalls>("mutex: an unlock stalls before its release", {2, 5'000});
  models.check<absent_waiter<mutex, true>>("mutex: a fork leaves a preferred waiter behind", {2, 5'000});
  models.check<contenders<mutex, 0, 'W', 'S'>>("mutex: a deadline on the system clock", {3, 5'000});
  models.check<system_clock_steps>("mutex: the system clock steps past a deadline", {2, 5'000});
  models.check<last_user_destroys<mutex>>("mutex: the next owner destroys it", {4, 10'000});
  models.check<contenders<holdfast::detail::raw_mutex, 1, 'T', 'W', 'W'>>("raw_mutex: three threads", {1, 20'000});
  models.check<contenders<shared_mutex, 0, 'W', 'R'>>("shared_mutex: writer and reader", {4, 10'000});
  models.check<contenders<shared_mutex, 1, 'T', 'R', 'R'>>("shared_mutex: two readers", {1, 50'000});
  models.check<contenders<shared_mutex, 1, 'T', 'R', 'Q', 'q'>>("shared_mutex: waiters give up", {0, 50'000});
  models.check<hand_off<shared_mutex, shared_lock, unique_lock>>("shared_mutex: hand-off to a writer", {2, 10'000});
  models.check<hand_off<shared_mutex, unique_lock, shared_lock>>("shared_mutex: hand-off to a reader", {2, 10'000});
  models.check<readers_meet<shared_mutex>>("shared_mutex: sleeping readers all enter", {1, 10'000});
  models.check<contenders<stripe, 0, 'W', 'W'>>("stripe: an unlock releases first", {4, 10'000});
  models.check<contenders<stripe, 1, 'T', 'W', 'R'>>("stripe: three threads, with preference", {1, 50'000});
  models.check<contenders<stripe, 1, 'T', 'R', 'Q', 'W'>>("stripe: four threads", {0, 50'000});
  models.check<hand_off<stripe, unique_lock, unique_lock>>("stripe: hand-off to a waiter", {2, 10'000});
  models.check<absent_waiter<stripe, false>>("stripe: a preferred waiter is suspended", {2, 5'000});
  models.check<readers_meet<stripe>>("stripe: sleeping readers all enter", {1, 10'000});
  return models.exit_status();
}
