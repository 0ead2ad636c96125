// clang-format off
#include "wait_scenarios.hpp"
// clang-format on

#include <holdfast/striped_mutex.hpp>

namespace model {
namespace {

struct striped {
  using pool = holdfast::striped_shared_mutex<3>;

  // Different numbers give different keys, on the stripe `number % 3`.
  static int key(int number) {
    for (int key = 0, skip = number / 3;; ++key) {
      if (static_cast<int>(pool::stripe_of(key)) == number % 3 && skip-- == 0) return key;
    }
  }

  // A waiter that is woken after 1 ms and finds the stripe taken again claims the preference.
  static void pass_over_waiter(pool::guard& guard) {
    world::current->clock += 1ms;
    guard.unlock();
    guard.lock();
  }
};

struct two_keys_on_one_stripe : pool_scenario<striped, 2> {
  void run(int thread) {
    if (thread == 0) {
      const auto reading = pool.lock_shared(key(0));
      data[0].read();
    }
    const auto guard = thread == 0 ? pool.lock(key(0), key(3)) : pool.lock(shared(key(3)), key(0));
    data[0].write();
  }
};

// The pair must leave its other stripe free while one is busy. It then races a call for both, and a thread that takes
// the busy stripe again.
struct pair_backs_off : pool_scenario<striped, 3> {
  enum { holder, pair, ordered };

  void run(int thread) {
    if (thread == holder) {
      auto guard = pool.lock(key(1));
      wait_until([&] { return lower_was_free; });
      guard.unlock();
      guard.lock();
      return data[1].write();
    }
    take_turn(thread);
    if (thread == pair) {
      const auto guard = pool.lock(shared(key(0)), key(1));
      data[0].read();
      return data[1].write();
    }
    lower_was_free = pool.lock(key(0)).owns_lock();
    const auto guard = pool.lock(key(0), key(1), key(2));
    data[0].write();
    data[1].write();
  }

  bool lower_was_free = false;
};

// Each call awaits a stripe and then finds the other taken, so both end up waiting in order.
struct crossed_back_offs : pool_scenario<striped, 3> {
  void run(int thread) {
    if (thread == 2) {
      const auto guard = pool.lock(key(0), key(1));
      return take_turn(2);
    }
    take_turn(1);
    const auto guard = pool.lock(key(thread), key(1 - thread), key(thread + 3));
    data[0].write();
    data[1].write();
  }
};

// One letter a thread: Write, Read, or try to write (w) or read (r). A reader is the sole one or a counted one.
template <char... Roles>
struct sole_reader : pool_scenario<striped, sizeof...(Roles)> {
  void run(int thread) {
    const char role = std::array{Roles...}[static_cast<std::size_t>(thread)];
    const auto guard = role == 'W'   ? this->pool.lock(striped::key(0))
                       : role == 'R' ? this->pool.lock_shared(striped::key(0))
                       : role == 'w' ? this->pool.try_lock(striped::key(0))
                                     : this->pool.try_lock_shared(striped::key(0));
    if (guard) role == 'W' || role == 'w' ? this->data[0].write() : void(this->data[0].read());
  }
};

// The writer sleeps behind both readers. Either may be the last to leave, and must wake it.
struct counted_reader_outlasts : pool_scenario<striped, 3> {
  enum { sole, counted, writer };

  void run(int thread) {
    if (thread != sole) take_turn(thread);
    if (thread == writer) {
      const auto guard = pool.lock(key(0));
      return data[0].write();
    }
    const auto guard = pool.lock_shared(key(0));
    take_turn(3);
    data[0].read();
  }
};

// The writer is preferred and asleep, and only a counted reader keeps it out. A try must not take that for a missed
// wake.
struct preferred_behind_counted : pool_scenario<striped, 3> {
  enum { sole, counted, writer };

  void run(int thread) {
    if (thread != sole) take_turn(thread);
    auto guard = thread == writer ? pool.lock(key(0)) : pool.lock_shared(key(0));
    if (thread == writer) return;
    take_turn(thread == sole ? 3 : 5);
    if (thread == counted) return;
    pass(1ms);
    guard.unlock();
    take_turn(4);
    const int sleeps = world::current->threads[writer].sleeps;
    static_cast<void>(pool.try_lock(key(0)).owns_lock());
    take_turn(4);
    RL_ASSERT(world::current->threads[writer].sleeps == sleeps);
  }
};

// The reader may be counted for a moment while the whole pool is locked. The child of a fork lacks that thread, so it
// must be able to write whatever step the reader has reached.
struct fork_under_lock_all : pool_scenario<striped, 3> {
  enum { forker, sole, counted };

  void run(int thread) {
    if (thread != forker) {
      if (!has_forked) static_cast<void>(pool.try_lock_shared(key(0)).owns_lock());
      return;
    }
    auto all = pool.lock_all();
    const rl::preemption_disabler alone{rl::ctx()};
    has_forked = true;
    ++world::current->process_id;
    all.unlock();
    RL_ASSERT(pool.try_lock(key(0)).owns_lock());
  }

  bool has_forked = false;
};

// Beside another guard, extend is a nested lock: it may add what the thread holds, and raises for anything else.
struct extend_beside_another_guard : pool_scenario<striped, 2, true> {
  void run(int thread) {
    if (thread == 1) {
      const auto guard = pool.lock(key(0));
      return data[0].write();
    }
    auto outer = pool.lock(key(1), key(0));
    auto inner = pool.lock(key(1));
    RL_ASSERT(inner.extend(key(0)));
    bool raised = false;
    try {
      static_cast<void>(inner.extend(key(2)));
    } catch (const holdfast::error& error) {
      raised = error.code() == holdfast::errc::nested_lock;
    }
    RL_ASSERT(raised);
    outer.unlock();
    data[0].write();
  }
};

// A thread publishes three keys in turn in one slot, as a monitored pool does, while a report reads that slot.
struct published_keys {
  static constexpr int threads = 2;
  using lock_mode = holdfast::detail::lock_mode;

  void run(int thread) {
    using holdfast::detail::key_kind;
    holdfast::detail::held_key key{};
    holdfast::detail::key_label text;
    if (thread == 1) {
      if (!keys.read(0, key, text)) return;
      RL_ASSERT(key.hash != 0 && key.mode == mode_of(key.hash));
      RL_ASSERT(text.size == key.hash && text.text[0] == static_cast<char>(key.hash));
      return;
    }
    for (std::uint64_t hash = 1; hash <= 3; ++hash) {
      key = {hash, mode_of(hash), key_kind::text};
      text.set_text(hash, std::string_view{std::string(hash, static_cast<char>(hash))});
      keys.add(std::array{holdfast::detail::stripe_claim{hash, key.mode, key.kind}},
               [&](auto& /*key*/) { return &text; });
      hash == 1 ? keys.clear() : keys.remove(key);
    }
  }

  static lock_mode mode_of(std::uint64_t hash) { return hash == 2 ? lock_mode::shared : lock_mode::exclusive; }

  holdfast::detail::held_keys keys;
};

}  // namespace

void check_striped(runner& models) {
  check_either_pool<striped>(models, "striped");
  check_waits<striped>(models, "striped");
  models.check<two_keys_on_one_stripe>("striped: two keys on one stripe", {2, 10'000});
  models.check<pair_backs_off>("striped: a pair backs off", {1, 10'000});
  models.check<with_slow_wakes<mixed_calls<striped>>>("striped: many keys, modes, nesting, a time-out", {1, 30'000});
  models.check<extend_beside_another_guard>("striped: extend beside another guard", {1, 5'000});
  models.check<crossed_back_offs>("striped: crossed back-offs", {1, 10'000});
  models.check<sole_reader<'R', 'R', 'W'>>("striped: a sole reader, a counted one and a writer", {2, 20'000});
  models.check<sole_reader<'R', 'r', 'w', 'W'>>("striped: a sole reader and tries", {0, 20'000});
  models.check<counted_reader_outlasts>("striped: a sole reader leaves first or last", {2, 5'000});
  models.check<preferred_behind_counted>("striped: a preferred writer sleeps behind a counted reader", {0, 1'000});
  models.check<fork_under_lock_all>("striped: a fork under lock_all", {3, 5'000});
  models.check<published_keys>("striped: published keys", {2, 50'000});
}

}  // namespace model
