// clang-format off
#include "wait_scenarios.hpp"
// clang-format on

#include <holdfast/keyed_mutex.hpp>

namespace model {
namespace {

// Relacy does not see a node's plain members. It does see this key inside the node, and so reports a thread that
// compares it without being ordered after its making and before its end.
class watched_key {
 public:
  watched_key(int number, std::size_t hash) noexcept : hash_(hash) { number_(place{}) = number; }
  watched_key(const watched_key& other) noexcept : watched_key(other.number(), other.hash_) {}
  ~watched_key() { number_(place{}) = -1; }

  bool operator==(const watched_key& other) const { return number() == other.number(); }

  struct hasher {
    std::size_t operator()(const watched_key& key) const { return key.hash_; }
  };

 private:
  [[nodiscard]] int number() const { return number_(place{}); }

  rl::var<int> number_;
  std::size_t hash_;
};

struct keyed {
  using pool = holdfast::keyed_mutex<watched_key, watched_key::hasher>;
  static watched_key key(int number) { return {number, static_cast<std::size_t>(number)}; }
  static void pass_over_waiter(pool::guard& /*guard*/) { world::current->clock += 1ms; }
};

struct colliding : keyed {
  static watched_key key(int number) { return {number, 0}; }
};

// The bucket.

// A failed try inflates the bucket and deflates it again around the holder's node.
struct bucket_inflates : pool_scenario<keyed, 2> {
  void run(int thread) {
    if (thread == 1) {
      if (const auto guard = pool.try_lock(key(0))) data[0].write();
    }
    const auto guard = pool.lock(key(0));
    data[0].write();
  }
};

struct bucket_is_shared : pool_scenario<colliding, 3> {
  void run(int thread) {
    for (const int number : {thread % 2, 0}) {
      const auto guard = pool.lock(key(number));
      data[number].write();
    }
  }
};

// The bucket must not look empty when its one writer has left, since a reader of another key is still there.
struct writer_leaves_a_reader : pool_scenario<colliding, 2> {
  void run(int thread) {
    auto guard = thread == 0 ? pool.lock_shared(key(1)) : pool.lock(key(0));
    meet();
    if (thread == 0) return take_turn(1);
    guard.unlock();
    RL_ASSERT(!pool.try_lock(key(1)).owns_lock());
  }
};

// A thread may mistake the moving guard's key for its own, and must then be woken although nothing is released.
struct guard_moves : pool_scenario<colliding, 2> {
  void run(int thread) {
    auto first = pool.lock(key(thread));
    const auto moved = std::move(first);
    meet();
  }
};

// The moving key cannot be one that this thread holds exclusively, but it may be one that this thread only reads.
struct holder_meets_a_moving_guard : pool_scenario<colliding, 2, true> {
  void run(int thread) {
    auto reading = pool.lock_shared(key(1));
    if (thread == 1) {
      meet();
      const auto moved = std::move(reading);
      return take_turn(1);
    }
    const auto writing = pool.lock(key(0));
    meet();
    RL_ASSERT(pool.try_lock(key(0)).owns_lock());
    RL_ASSERT(!pool.try_lock(key(1)).owns_lock());
  }
};

// Nor can a key that is moved for writing be one that this thread reads. The bucket has a writer and a reader.
struct reader_meets_a_moving_guard : pool_scenario<colliding, 2> {
  void run(int thread) {
    auto guard = thread == 0 ? pool.lock_shared(key(0)) : pool.lock(key(1));
    meet();
    if (thread == 1) {
      const auto moved = std::move(guard);
      RL_ASSERT(!pool.try_lock(key(0)).owns_lock());
      return take_turn(1);
    }
    RL_ASSERT(pool.try_lock_shared(key(0)).owns_lock());
    take_turn(2);
  }
};

// One release wakes the first waiter of each key with that hash, and only the last of those wakes is put off.
struct two_queues_with_one_hash : pool_scenario<colliding, 4> {
  void run(int thread) {
    if (thread >= 2) take_turn(1);
    const auto guard = pool.lock(key(thread % 2));
    if (thread < 2) take_turn(2 + thread);
  }
};

// A key's queue.

struct one_key_and_a_quitter : pool_scenario<keyed, 4> {
  void run(int thread) {
    if (thread == 0) {
      const auto guard = pool.lock_shared(key(0));
      data[0].read();
    } else if (const auto guard = thread == 1 ? pool.try_lock_for(time_limit(), key(0)) : pool.lock(key(0))) {
      data[0].write();
    }
  }
};

// The waiter has slept at the front for 1 ms, so the key is kept for it, but not for long if it is suspended.
template <bool Suspended>
struct hand_off : pool_scenario<keyed, 2> {
  static void set_up(world& os) {
    if (Suspended) os.timeouts_end = timeouts::when_nothing_runs;
  }

  void run(int thread) {
    world& os = *world::current;
    if (thread == 1) take_turn(1);
    auto guard = pool.lock(key(0));
    if (thread == 1) return data[0].write();
    take_turn(2);
    pass(1ms);
    os.threads[1].is_suspended = Suspended;
    const steady_time start = os.clock;
    guard.unlock();
    guard.lock();
    RL_ASSERT(data[0].read() == (Suspended ? 0 : 1));
    RL_ASSERT(os.clock - start <= 25ms);
    os.threads[1].is_suspended = false;
  }
};

// Thread 2 has waited for 1 ms, but not at the front. It may be passed over once.
struct second_waiter_starves : pool_scenario<keyed, 3> {
  void run(int thread) {
    if (thread != 0) take_turn(thread);
    auto guard = pool.lock(key(0));
    if (thread == 2) return data[0].write();
    take_turn(3);
    if (thread == 0) return pass(1ms);
    guard.unlock();
    guard.lock();
    take_turn(4);
    guard.unlock();
    guard.lock();
    RL_ASSERT(data[0].read() == 1);
  }
};

// Thread 1 joins the queue of key 1 after thread 2, but its call is older.
struct oldest_call_first : pool_scenario<keyed, 3> {
  void run(int thread) {
    if (thread == 0) {
      const auto second = pool.lock(key(1));
      auto first = pool.lock(key(0));
      take_turn(3);
      first.unlock();
      return take_turn(4);
    }
    take_turn(thread);
    pass(100us);
    const auto guard = thread == 1 ? pool.lock(key(0), key(1)) : pool.lock(key(1));
    RL_ASSERT(data[1].read() == thread - 1);
    data[1].write();
  }
};

// The release wakes one reader, and each wakes the next.
struct readers_in_a_chain : pool_scenario<keyed, 4> {
  void run(int thread) {
    if (thread == 0) {
      const auto guard = pool.lock(key(0));
      take_turn(2);
      ++arrived;
      return;
    }
    take_turn(1);
    const auto guard = pool.lock_shared(key(0));
    meet();
  }
};

// A reader waits behind a starving writer. When that gives up, the reader gets in with no release.
struct first_waiter_gives_up : pool_scenario<keyed, 3> {
  enum { holder, writer, reader };

  void run(int thread) {
    if (thread != holder) take_turn(thread);
    if (thread == writer) {
      RL_ASSERT(!pool.try_lock_until(std::stop_token{}, key(0)).owns_lock());
      return;
    }
    if (thread == reader) pass(1ms);
    const auto guard = pool.lock_shared(key(0));
    ++arrived;
    if (thread == reader) return;
    take_turn(3);
    RL_ASSERT(arrived == 1);
    world::current->request_stop();
    wait_until([&] { return arrived == 2; });
  }
};

// The writer is older and starving, but cannot get in before the upgrader has finished.
struct upgrader_goes_first : pool_scenario<keyed, 3, true> {
  enum { reader, writer, upgrader };

  void run(int thread) {
    if (thread == writer) {
      take_turn(1);
      const auto guard = pool.lock(key(0));
      return data[0].write();
    }
    const auto reading = pool.lock_shared(key(0));
    take_turn(thread == upgrader ? 2 : 3);
    pass(1ms);
    if (thread == reader) return;
    const auto writing = pool.lock(key(0));
    data[0].write();
  }
};

// The first reader wakes the second and then queues ahead of it to upgrade. The second must still wake the third.
struct upgrader_cuts_into_a_chain : pool_scenario<keyed, 4, true> {
  enum { writer, upgrader };

  void run(int thread) {
    if (thread == writer) {
      const auto guard = pool.lock(key(0));
      take_turn(2);
    } else {
      take_turn(1);
    }
    const auto reading = pool.lock_shared(key(0));
    if (thread == upgrader) {
      const auto writing = pool.lock(key(0));
      return data[0].write();
    }
    data[0].read();
    ++arrived;
    wait_until([&] { return arrived == 3; });
  }
};

// The reader gives way to the writer, which waits for the holder, which waits for the reader. If the holder comes last,
// its search of the graph tells the reader. Otherwise the reader finds out after its first time-out.
template <bool HolderComesLast>
struct awaited_reader : pool_scenario<keyed, 3> {
  enum { holder, writer, reader };
  static void set_up(world& os) {
    if (!HolderComesLast) os.timeouts_end = timeouts::when_nothing_runs;
  }

  void run(int thread) {
    const auto first = thread == holder ? pool.lock_shared(key(0)) : pool.lock(key(thread));
    take_turn(thread == writer ? 1 : thread == reader ? 3 : HolderComesLast ? 4 : 2);
    pass(1ms);
    const auto second = thread == reader ? pool.lock_shared(key(0)) : pool.lock(key(thread == holder ? 2 : 0));
  }
};

// The same three threads in any order.
struct awaited_reader_races : pool_scenario<keyed, 3> {
  static void set_up(world& os) { os.timeouts_end = timeouts::at_any_time; }

  void run(int thread) {
    const auto first = thread == 0 ? pool.lock_shared(key(0)) : pool.lock(key(thread));
    take_turn(thread == 1 ? 1 : 2);
    pass(1ms);
    const auto second = thread == 2 ? pool.lock_shared(key(0)) : pool.lock(key(thread == 0 ? 2 : 0));
  }
};

// The reader is awaited before the holder lets go. If the holder then takes the key again, as a reader, the writer goes
// back to sleep, so the release must have woken the reader.
struct awaited_reader_goes_first : pool_scenario<keyed, 4> {
  enum { holder, writer, reader, rival };

  void run(int thread) {
    auto first = pool.lock(key(thread));
    take_turn(thread == holder ? 4 : thread);
    if (thread == holder) first.unlock();
    const auto second =
        thread == writer || thread == rival ? pool.lock(key(thread - 1)) : pool.lock_shared(key(holder));
    if (thread == holder) first = pool.lock(key(reader));
  }
};

// Once it is awaited, the reader does not give way to the writer of its second key either.
struct awaited_reader_of_two_keys : pool_scenario<keyed, 4> {
  enum { first_writer, second_writer, reader, holder };

  void run(int thread) {
    const auto first = thread == holder ? pool.lock_shared(key(0), key(1)) : pool.lock(key(thread + 2));
    take_turn(thread);
    pass(1ms);
    const auto second =
        thread == reader ? pool.lock_shared(key(0), key(1)) : pool.lock(key(thread == holder ? reader + 2 : thread));
  }
};

struct system_clock_steps : pool_scenario<keyed, 2> {
  void run(int thread) {
    if (thread == 0) {
      const auto guard = pool.lock(key(0));
      take_turn(1);
      world::current->step_system_clock(1h);
      return meet();
    }
    take_turn(1);
    RL_ASSERT(!pool.try_lock_until(end, key(0)).owns_lock());
    RL_ASSERT(world::current->system_clock() >= end);
    meet();
  }

  system_time end = world::current->system_clock() + 10min;
};

// Reservations.

// The caller asks for key 0, which the rival holds, and for the keys of the holder. After 1 ms the rival lets go, and
// the caller, which still cannot have them all, reserves them. The scenario takes over from turn 3.
template <class Script, int Keys = 2>
struct reservation : pool_scenario<keyed, 3> {
  enum { rival, holder, caller };

  void run(int thread) {
    auto& script = static_cast<Script&>(*this);
    if (thread == rival) {
      auto guard = pool.lock(key(0));
      take_turn(2);
      pass(1ms);
      guard.unlock();
      take_turn(3);
      script.run_rival();
      rival_is_done = true;
    } else if (thread == holder) {
      const auto last = Keys == 3 ? pool.lock(key(2)) : keyed::pool::guard{};
      auto guard = pool.lock(key(1));
      take_turn(4);
      script.run_holder(guard);
    } else {
      take_turn(1);
      // With two keys, the call repeats one.
      const auto guard = pool.try_lock_until(std::stop_token{}, key(0), key(1), key(Keys - 1));
      caller_entered = guard.owns_lock();
    }
  }

  void run_rival() { const auto guard = pool.lock(key(0)); }
  void run_holder(keyed::pool::guard& /*guard*/) { wait_for_rival(); }
  void wait_for_rival() {
    wait_until([&] { return rival_is_done; });
  }

  bool caller_entered = false;
  bool rival_is_done = false;

 private:
  friend Script;
  reservation() = default;
};

struct keys_are_retaken : reservation<keys_are_retaken> {
  void run_rival() {
    const auto guard = pool.lock(key(0));
    RL_ASSERT(caller_entered);
  }
  void run_holder(keyed::pool::guard& guard) {
    guard.unlock();
    guard.lock();
    RL_ASSERT(caller_entered);
  }
};

struct try_lock_is_not_denied : reservation<try_lock_is_not_denied> {
  void run_rival() { RL_ASSERT(pool.try_lock(key(0)).owns_lock()); }
};

struct holder_of_keys_is_not_denied : reservation<holder_of_keys_is_not_denied> {
  void run_rival() {
    const auto other = pool.lock(key(3));
    const auto guard = pool.lock(key(0));
  }
};

// No time-out ends here, so the rival must not sleep at all.
struct reservation_lapses : reservation<reservation_lapses> {
  void run_rival() {
    pass(20ms);
    const auto guard = pool.lock(key(0));
  }
};

// The caller renews its reservations when it gets key 1 and still lacks key 2. The rival comes after their first end.
struct reservation_is_renewed : reservation<reservation_is_renewed, 3> {
  void run_rival() {
    take_turn(5);
    pass(10ms);
    RL_ASSERT(!pool.try_lock(key(2)).owns_lock());  // This orders the thread after the renewal.
    const auto guard = pool.lock(key(0));
    RL_ASSERT(caller_entered);
  }
  void run_holder(keyed::pool::guard& guard) {
    pass(15ms);
    guard.unlock();
    take_turn(6);
  }
};

// A renewal does not keep out for longer a call that is giving way already.
struct giving_way_ends : reservation<giving_way_ends, 3> {
  static void set_up(world& os) { os.timeouts_end = timeouts::when_nothing_runs; }

  void run_rival() {
    const steady_time start = world::current->clock;
    const auto guard = pool.lock(key(0));
    RL_ASSERT(world::current->clock - start <= 25ms);
  }
  void run_holder(keyed::pool::guard& guard) {
    pass(15ms);
    guard.unlock();
    wait_for_rival();
  }
};

// The rival began to give way 25 ms ago, but the key has been in use since, so the renewed reservation still binds it.
struct giving_way_starts_again : reservation<giving_way_starts_again, 3> {
  void run_rival() {
    const auto guard = pool.lock(key(0));
    RL_ASSERT(caller_entered);
  }
  void run_holder(keyed::pool::guard& guard) {
    pass(15ms);
    guard.unlock();
    take_turn(5);
    pass(10ms);
    RL_ASSERT(pool.holds(key(2)));  // This orders the thread after the renewal.
    RL_ASSERT(pool.try_lock(key(0)).owns_lock());
    take_turn(6);
  }
};

// Two calls in the queue of key 0 reserve it in turn, since key 1 stays held. The last waiter gives way only once.
struct queue_gives_way_once : pool_scenario<keyed, 4> {
  enum { holder, last = 3 };
  static void set_up(world& os) { os.timeouts_end = timeouts::when_nothing_runs; }

  void run(int thread) {
    if (thread == holder) {
      const auto kept = pool.lock(key(1));
      auto guard = pool.lock(key(0));
      take_turn(last + 1);
      pass(1ms);
      const steady_time start = world::current->clock;
      guard.unlock();
      wait_until([&] { return last_entered; });
      RL_ASSERT(world::current->clock - start <= 25ms);
      return;
    }
    take_turn(thread);
    const auto guard = thread == last ? pool.lock(key(0)) : pool.lock(key(0), key(1));
    if (thread == last) last_entered = true;
  }

  bool last_entered = false;
};

// The rival holds a key, so it is not denied, but it may find key 0 held during the caller's next attempt.
struct held_key_turns_reserved : reservation<held_key_turns_reserved, 3> {
  void run_rival() {
    const auto other = pool.lock(key(3));
    take_turn(4);
    const auto guard = pool.lock(key(0));
  }
  void run_holder(keyed::pool::guard& guard) {
    guard.unlock();
    wait_for_rival();
  }
};

// The rival is first in the queue and starving, but it gives way, so the key is not kept for it against try_lock.
struct giving_way_is_no_preference : reservation<giving_way_is_no_preference> {
  void run_holder(keyed::pool::guard& /*guard*/) {
    pass(1ms);
    RL_ASSERT(pool.try_lock(key(0)).owns_lock());
  }
};

struct reserver_gives_up : reservation<reserver_gives_up> {
  void run_holder(keyed::pool::guard& /*guard*/) {
    RL_ASSERT(!rival_is_done);
    world::current->request_stop();
    wait_for_rival();
  }
};

// The caller has reserved key 0 and waits for key 1. The holder of key 1 then queues for key 0 behind a call that will
// give way. No time-out ends here, so it must be woken to pass that one.
struct holder_passes_one_that_gives_way : pool_scenario<keyed, 4> {
  enum { rival, holder, caller, giver };

  void run(int thread) {
    if (thread == rival) {
      auto guard = pool.lock(key(0));
      take_turn(2);
      pass(1ms);
      guard.unlock();
      take_turn(3);
      guard = pool.try_lock(key(0));
      RL_ASSERT(guard.owns_lock());
      take_turn(6);
    } else if (thread == holder) {
      const auto first = pool.lock(key(1));
      take_turn(5);
      pass(100us);
      const auto second = pool.lock(key(0));
    } else {
      take_turn(thread == caller ? 1 : 4);
      const auto guard = thread == caller ? pool.lock(key(0), key(1)) : pool.lock(key(0));
    }
  }
};

// The caller's first reservation lapses during a hold of 100 ms. The next keeps key 1 free while the rival finishes its
// own long hold. If that never ends, key 1 is given up after twice the hold.
template <bool HoldEnds>
struct reservation_outlasts_long_holds : reservation<reservation_outlasts_long_holds<HoldEnds>> {
  static void set_up(world& os) { os.timeouts_end = timeouts::when_nothing_runs; }

  void run_rival() {
    this->pass(100ms);
    const auto guard = this->pool.lock(keyed::key(0));
    take_turn(5);
    this->pass(100ms);
    take_turn(7);
    if (!HoldEnds) wait_until([&] { return holder_is_back; });
  }
  void run_holder(keyed::pool::guard& guard) {
    guard.unlock();
    const steady_time start = world::current->clock;
    take_turn(6);
    guard.lock();
    holder_is_back = true;
    RL_ASSERT(this->caller_entered == HoldEnds);
    RL_ASSERT(world::current->clock - start <= 205ms);
  }

  bool holder_is_back = false;
};

// The caller has waited through a hold of 100 ms, but no reservation of its has failed yet.
struct first_reservation_is_short : pool_scenario<keyed, 3> {
  enum { rival, holder, caller };
  static void set_up(world& os) { os.timeouts_end = timeouts::when_nothing_runs; }

  void run(int thread) {
    if (thread == caller) take_turn(1);
    auto guard = thread == caller ? pool.lock(key(0), key(1)) : pool.lock(key(thread));
    if (thread == holder) wait_until([&] { return rival_is_back; });
    if (thread != rival) return;
    take_turn(2);
    pass(100ms);
    const steady_time start = world::current->clock;
    guard.unlock();
    guard.lock();
    RL_ASSERT(world::current->clock - start <= 25ms);
    rival_is_back = true;
  }

  bool rival_is_back = false;
};

// Nesting.

template <class Kind, int Threads, bool Reentrant = false>
struct nesting_scenario : pool_scenario<Kind, Threads, Reentrant> {
  static void set_up(world& os) { os.longest_wake = 1ms; }

  // Counts the call if it is refused for a cycle of all the threads.
  void attempt(int number) {
    try {
      const auto guard = this->pool.lock(Kind::key(number));
    } catch (const holdfast::error& error) {
      const std::string expected = "cycle of " + std::to_string(Threads);
      if (std::string_view{error.what()}.find(expected) == std::string_view::npos) throw;
      ++refused;
    }
  }

  void check() const { RL_ASSERT(refused == 1); }

  int refused = 0;
};

template <class Kind, int Threads>
struct ring : nesting_scenario<Kind, Threads> {
  void run(int thread) {
    const auto own = this->pool.lock(Kind::key(thread));
    this->meet();
    this->attempt((thread + 1) % Threads);
  }
};

struct two_upgraders : nesting_scenario<keyed, 2, true> {
  void run(int /*thread*/) {
    const auto reading = pool.lock_shared(key(0));
    meet();
    attempt(0);
  }
};

// Keys are always taken upwards, so a report would escape as an exception.
struct sound_nesting : pool_scenario<colliding, 3> {
  void run(int thread) {
    const auto outer = pool.lock(key(thread % 2));
    data[thread % 2].write();
    const auto inner = pool.lock(key(thread == 2 ? 1 : 2));
    data[thread == 2 ? 1 : 2].write();
  }
};

// Beside another guard, extend is a nested lock: it waits, and releases nothing.
struct extend_beside_another_guard : pool_scenario<keyed, 3> {
  void run(int thread) {
    if (thread != 0) {
      const auto guard = pool.lock(key(thread));
      return data[thread].write();
    }
    const auto outer = pool.lock(key(0));
    auto inner = pool.lock(key(1));
    const int before = data[1].read();
    RL_ASSERT(inner.extend(key(2)));
    RL_ASSERT(data[1].read() == before);
    data[2].write();
  }
};

}  // namespace

void check_keyed(runner& models) {
  check_either_pool<keyed>(models, "keyed");
  check_waits<keyed>(models, "keyed");
  models.check<with_slow_wakes<mixed_calls<colliding>>>("keyed: many keys, modes, a move, equal hashes", {0, 20'000});
  models.check<bucket_inflates>("keyed: a bucket inflates and deflates", {2, 10'000});
  models.check<bucket_is_shared>("keyed: a bucket has several nodes", {1, 10'000});
  models.check<writer_leaves_a_reader>("keyed: a bucket's writer leaves a reader", {1, 3'000});
  models.check<guard_moves>("keyed: a guard moves", {2, 10'000});
  models.check<holder_meets_a_moving_guard>("keyed: a holder meets a moving guard", {2, 3'000});
  models.check<reader_meets_a_moving_guard>("keyed: a reader meets a moving guard", {2, 3'000});
  models.check<two_queues_with_one_hash>("keyed: two queues with one hash", {0, 3'000});
  models.check<with_slow_wakes<one_key_and_a_quitter>>("keyed: a waiter times out", {0, 20'000});
  models.check<hand_off<false>>("keyed: hand-off", {2, 3'000});
  models.check<hand_off<true>>("keyed: a preferred waiter is suspended", {2, 3'000});
  models.check<second_waiter_starves>("keyed: the second waiter starves", {1, 3'000});
  models.check<oldest_call_first>("keyed: the oldest call goes first", {1, 3'000});
  models.check<readers_in_a_chain>("keyed: readers wake in a chain", {0, 5'000});
  models.check<first_waiter_gives_up>("keyed: the first waiter gives up", {1, 3'000});
  models.check<upgrader_goes_first>("keyed: an upgrader goes first", {1, 3'000});
  models.check<upgrader_cuts_into_a_chain>("keyed: an upgrader cuts into a chain", {0, 5'000});
  models.check<awaited_reader<true>>("keyed: an awaited reader is told", {1, 3'000});
  models.check<awaited_reader<false>>("keyed: an awaited reader finds out", {1, 3'000});
  models.check<awaited_reader_goes_first>("keyed: an awaited reader goes first", {0, 3'000});
  models.check<awaited_reader_of_two_keys>("keyed: an awaited reader of two keys", {0, 2'000});
  models.check<awaited_reader_races>("keyed: an awaited reader races", {0, 10'000});
  models.check<system_clock_steps>("keyed: the system clock steps past a deadline", {2, 3'000});
  models.check<keys_are_retaken>("keyed: a reservation beats retaking", {1, 3'000});
  models.check<try_lock_is_not_denied>("keyed: a reservation yields to try_lock", {1, 2'000});
  models.check<holder_of_keys_is_not_denied>("keyed: a reservation yields to a holder", {1, 2'000});
  models.check<giving_way_is_no_preference>("keyed: a waiter that gives way yields to try_lock", {1, 2'000});
  models.check<held_key_turns_reserved>("keyed: a held key turns reserved", {0, 5'000});
  models.check<reservation_lapses>("keyed: a reservation lapses", {1, 2'000});
  models.check<reservation_is_renewed>("keyed: a reservation is renewed", {1, 2'000});
  models.check<giving_way_ends>("keyed: a reservation delays a call only once", {1, 2'000});
  models.check<giving_way_starts_again>("keyed: a reservation binds again after a use", {1, 2'000});
  models.check<queue_gives_way_once>("keyed: reservations delay a queue only once", {0, 5'000});
  models.check<reserver_gives_up>("keyed: a reservation is given up", {1, 3'000});
  models.check<holder_passes_one_that_gives_way>("keyed: a holder passes a waiter that gives way", {0, 3'000});
  models.check<first_reservation_is_short>("keyed: a first reservation is short", {1, 2'000});
  models.check<reservation_outlasts_long_holds<true>>("keyed: a second reservation outlasts long holds", {1, 2'000});
  models.check<reservation_outlasts_long_holds<false>>("keyed: a second reservation lapses too", {1, 2'000});
  models.check<ring<keyed, 2>>("keyed: a cycle of two is reported once", {1, 10'000, false});
  models.check<ring<colliding, 3>>("keyed: a cycle of three is reported once", {0, 10'000, false});
  models.check<two_upgraders>("keyed: one of two upgraders is refused", {1, 10'000, false});
  models.check<with_slow_wakes<sound_nesting>>("keyed: sound nesting is never reported", {1, 10'000});
  models.check<extend_beside_another_guard>("keyed: extend beside another guard", {1, 10'000});
}

}  // namespace model
