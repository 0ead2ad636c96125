// Relacy does not see the plain members of a waiter or a queue. It does see the keys, callbacks and executors that
// these scenarios put inside them, and every waiter that is leaked, freed twice or used after its end.

// clang-format off
#include "model.hpp"
// clang-format on

#include <array>
#include <coroutine>
#include <holdfast/async_keyed_mutex.hpp>

namespace model {
namespace {

using holdfast::shared;
using holdfast::detail::async_task;

// Relacy reports a use of it that is not ordered after its making and before its end.
class watched {
 public:
  explicit watched(int number = 0) noexcept { number_(place{}) = number; }
  watched(const watched& other) noexcept : watched(other.number()) {}
  ~watched() { number_(place{}) = -1; }

  bool operator==(const watched& other) const { return number() == other.number(); }

  [[nodiscard]] int number() const {
    const int number = number_(place{});
    RL_ASSERT(number >= 0);
    return number;
  }
  void use() const { (void)number(); }

 private:
  rl::var<int> number_;
};

struct hasher {
  std::size_t operator()(const watched& key) const { return static_cast<std::size_t>(key.number()); }
};

using pool_type = holdfast::async_keyed_mutex<watched, hasher>;
using guard_type = pool_type::guard;

watched key(int number) { return watched{number}; }

// Only its having a source matters. The first call is in main(), so that Relacy does not take the source for a leak.
std::stop_token token() {
  static const std::stop_source source;
  return source.get_token();
}

// An executor's queue, with room for one task.
class mailbox {
 public:
  void put(async_task task) {
    RL_ASSERT(!is_full_);
    task_.emplace(std::move(task));
    order_.exchange(1, std::memory_order_release);
    is_full_ = true;
  }

  [[nodiscard]] bool is_full() const { return is_full_; }

  async_task take() {
    wait_until([this] { return is_full_; });
    order_.exchange(0, std::memory_order_acquire);
    return std::move(*task_);  // NOLINT(bugprone-unchecked-optional-access): it is full
  }

 private:
  std::optional<async_task> task_;
  atomic<int> order_{0};
  bool is_full_ = false;
};

// It gives each mailbox a copy of the task, and still uses its own state when they may have run.
struct executor {
  explicit executor(mailbox& only) : first(&only) {}
  executor(mailbox& one, mailbox& another) : first(&one), second(&another) {}

  void operator()(async_task task) const {
    if (second != nullptr) second->put(task);
    first->put(std::move(task));
    world::step();
    state.use();
  }

  mailbox* first;
  mailbox* second = nullptr;
  watched state;
};

// It starts at once and frees itself at its end. Until then, `handle` may destroy it.
struct coroutine {
  struct promise_type {
    coroutine get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  std::coroutine_handle<> handle;
};

template <class Request, class Body>
coroutine await_then(Request request, Body body) {
  body(co_await request);
}

enum class form { callback, coroutine, thread };

template <form Form, class Request, class Body>
void submit(Request request, const Body& body) {
  if constexpr (Form == form::callback) {
    request.then(body);
  } else if constexpr (Form == form::coroutine) {
    await_then(std::move(request), body);
  } else {
    body(request.wait());
  }
}

template <int Threads>
struct async_scenario {
  static constexpr int threads = Threads;
  async_scenario() { world::current->task_stops = &stops; }

  // A continuation that writes the data of these keys, if it is given them.
  auto writer(auto... numbers) {
    return [this, numbers..., state = watched{}](guard_type guard) {
      state.use();
      if (guard) (data[numbers].write(), ...);
      grants += guard ? 1 : 0;
      ++answers;
    };
  }

  guard_type hold(int number) {
    guard_type guard = pool->try_lock(key(number));
    RL_ASSERT(guard.owns_lock());
    return guard;
  }

  void write_and_unlock(guard_type& guard, int number) {
    data[number].write();
    guard.unlock();
  }

  // Queues a request that must be let in, whatever becomes of those ahead of it.
  void follow(int number) {
    ++followers;
    pool->lock(key(number)).then([this, number](guard_type guard) {
      RL_ASSERT(guard.owns_lock());
      data[number].write();
      --followers;
    });
  }

  void meet() {
    ++arrived;
    wait_until([this] { return arrived == Threads; });
  }

  void check_that(int expected_answers) {
    RL_ASSERT(answers == expected_answers);
    RL_ASSERT(followers == 0);
    if (pool != nullptr) RL_ASSERT(pool->try_lock(key(0), key(1), key(2)).owns_lock());
  }

  task_stop_source stops;
  std::shared_ptr<pool_type> pool = make_unwatched<pool_type>();
  guarded data[3];
  mailbox mail[2];
  int answers = 0;
  int grants = 0;
  int followers = 0;
  int arrived = 0;
};

// Stops.

template <form Form>
struct grant_against_stop : async_scenario<3> {
  void run(int thread) {
    if (thread == 0) {
      guard_type guard = hold(0);
      take_turn(2);
      follow(0);
      follow(1);
      may_stop = true;
      write_and_unlock(guard, 0);
    } else if (thread == 1) {
      take_turn(1);
      submit<Form>(pool->lock(key(0), key(1)).until(token()), writer(0, 1));
    } else {
      wait_until([this] { return may_stop; });
      stops.request_stop();
    }
  }
  void check() { check_that(1); }

  bool may_stop = false;
};

// Unless the holder releases early, only the stop can end the request and let in the one behind it.
template <form Form, bool ReleasesEarly>
struct stop_against_joining : async_scenario<3> {
  void run(int thread) {
    guard_type guard = thread == 0 ? hold(0) : guard_type{};
    meet();
    if (thread == 0) {
      if (!ReleasesEarly) {
        follow(1);
        wait_until([this] { return answers == 1 && followers == 0; });
      }
      write_and_unlock(guard, 0);
    } else if (thread == 1) {
      submit<Form>(pool->lock(key(0), key(1)).until(token()), writer(0, 1));
    } else {
      stops.request_stop();
    }
  }
  void check() {
    check_that(1);
    RL_ASSERT(ReleasesEarly || grants == 0);
  }
};

// Withdrawal, and tasks.

// Thread 1 is the executor's, so the coroutine cannot be resumed while that thread destroys it.
template <bool IsStopped>
struct grant_against_withdrawal : async_scenario<IsStopped ? 3 : 2> {
  void run(int thread) {
    if (thread == 0) {
      guard_type guard = this->hold(0);
      this->meet();
      this->write_and_unlock(guard, 0);
    } else if (thread == 1) {
      take_turn(1);
      auto request = this->pool->lock(key(0), key(1)).on(executor{this->mail[0]});
      const coroutine waiting = await_then(request.until(IsStopped ? token() : std::stop_token{}), this->writer(0, 1));
      this->follow(0);
      this->meet();
      waiting.handle.destroy();
      take_turn(2);
      RL_ASSERT(this->followers == 0);  // The keys do not wait for the task.
      if (this->mail[0].is_full()) this->mail[0].take()();
    } else {
      this->meet();
      this->stops.request_stop();
    }
  }
  void check() { this->check_that(0); }
};

// The executor drops the task on one thread while another destroys the coroutine.
struct drop_against_withdrawal : async_scenario<2> {
  void run(int thread) {
    if (thread == 0) {
      guard_type guard = hold(0);
      meet();
      write_and_unlock(guard, 0);
      mail[0].take();
    } else {
      take_turn(1);
      const coroutine waiting = await_then(pool->lock(key(0)).on(executor{mail[0]}), writer(0));
      follow(0);
      meet();
      wait_until([this] { return mail[0].is_full(); });
      waiting.handle.destroy();
    }
  }
  void check() { check_that(0); }
};

// Two threads each get a copy of the task, and this many of them run it.
template <int Runs>
struct copies_of_a_task : async_scenario<3> {
  void run(int thread) {
    if (thread == 2) {
      guard_type guard = hold(0);
      pool->lock(key(0)).on(executor{mail[0], mail[1]}).then(writer(0));
      follow(0);
      write_and_unlock(guard, 0);
    } else {
      const async_task task = mail[thread].take();
      if (thread < Runs) task();
    }
  }
  void check() { check_that(Runs > 0 ? 1 : 0); }
};

// The copy that ends last destroys the waiter, which the other may have used just before. Relacy does not see the
// waiter's plain members, so the executor that stays behind in it stands for them.
struct last_copy_ends_the_waiter : async_scenario<3> {
  struct watchful_executor {
    explicit watchful_executor(last_copy_ends_the_waiter& its_scenario) : scenario(its_scenario) {}
    watchful_executor(watchful_executor&& other) noexcept : scenario(other.scenario), moved_from(&other) {}
    ~watchful_executor() {
      if (is_in_waiter) scenario.used.write();
    }

    void operator()(const async_task& task) const {
      moved_from->is_in_waiter = true;
      executor{scenario.mail[0], scenario.mail[1]}(task);
    }

    last_copy_ends_the_waiter& scenario;
    watchful_executor* moved_from = nullptr;
    bool is_in_waiter = false;
  };

  void run(int thread) {
    if (thread == 2) {
      guard_type guard = hold(0);
      pool->lock(key(0)).on(watchful_executor{*this}).then([this](guard_type /*guard*/) { used.write(); });
      guard.unlock();
    } else {
      const async_task task = mail[thread].take();
      if (thread == 0) task();
    }
  }
  void check() const { RL_ASSERT(used.read() == 2); }

  model::guarded used;
};

// The coroutine keeps its waiter alive, so only the end of the last copy can release the keys.
struct coroutine_is_never_resumed : async_scenario<2> {
  void run(int thread) {
    if (thread == 1) return static_cast<void>(mail[1].take());
    guard_type guard = hold(0);
    const coroutine waiting = await_then(pool->lock(key(0)).on(executor{mail[0], mail[1]}), writer(0));
    follow(0);
    write_and_unlock(guard, 0);
    mail[0].take();
    take_turn(1);
    RL_ASSERT(followers == 0);
    waiting.handle.destroy();
  }
  void check() { check_that(0); }
};

// Grants.

template <form Form>
struct two_releases : async_scenario<3> {
  void run(int thread) {
    guard_type guard = thread < 2 ? hold(thread) : guard_type{};
    meet();
    if (thread < 2) return write_and_unlock(guard, thread);
    submit<Form>(pool->lock(key(0), key(1)), writer(0, 1));
  }
  void check() {
    check_that(1);
    RL_ASSERT(grants == 1);
  }
};

// Keys on the heap pass to their guard without the pool's mutex, so only the wake orders the data.
struct many_keys_for_a_thread : async_scenario<2> {
  void run(int thread) {
    guard_type guard = thread == 0 ? hold(0) : guard_type{};
    meet();
    if (thread == 0) return write_and_unlock(guard, 0);
    const std::array keys{key(0), key(1), key(2), key(3), key(4)};
    submit<form::thread>(pool->lock(holdfast::each(keys)), writer(0));
  }
  void check() { check_that(1); }
};

struct crossed_pairs : async_scenario<3> {
  void run(int thread) {
    const int next = (thread + 1) % 3;
    auto request = pool->lock(key(thread), key(next));
    if (thread == 0)
      submit<form::callback>(std::move(request), writer(thread, next));
    else if (thread == 1)
      submit<form::coroutine>(std::move(request), writer(thread, next));
    else
      submit<form::thread>(std::move(request), writer(thread, next));
  }
  void check() {
    check_that(3);
    RL_ASSERT(grants == 3);
  }
};

// Neither reader leaves before the other has come, so they must share. The writer asks only once both have asked.
struct readers_share : async_scenario<3> {
  void run(int thread) {
    if (thread == 2) {
      guard_type guard = hold(0);
      take_turn(2);
      follow(0);
      return write_and_unlock(guard, 0);
    }
    take_turn(1);
    const guard_type guard = pool->lock(shared(key(0)), key(thread + 1)).wait();
    data[0].read();
    ++answers;
    wait_until([this] { return answers == 2; });
  }
  void check() { check_that(2); }
};

// Each thread writes one key and reads the next.
struct shared_keys : async_scenario<3> {
  void run(int thread) {
    const int read = thread == 0 ? 1 : 0;
    pool->lock(shared(key(read)), key(thread)).then([this, thread, read](guard_type /*guard*/) {
      data[thread].write();
      data[read].read();
      ++answers;
    });
  }
  void check() { check_that(3); }
};

// Guards.

struct guard_moves : async_scenario<3> {
  void run(int thread) {
    guard_type guard = thread == 0 ? hold(0) : guard_type{};
    meet();
    if (thread == 0) {
      guard_type moved = std::move(guard);
      guard = std::move(moved);
      write_and_unlock(guard, 0);
    } else {
      pool->lock(key(0)).then(writer(0));
    }
  }
  void check() { check_that(2); }
};

// Thread 0 extends to the key that thread 1 releases, while thread 2 asks for the key that it had.
template <form Form>
struct extend_against_release : async_scenario<3> {
  void run(int thread) {
    if (thread == 0) {
      extended = hold(0);
      meet();
      submit<Form>(extended.extend(key(1)), [this, before = data[0].read()](bool held_throughout) {
        RL_ASSERT(!held_throughout || data[0].read() == before);
        data[1].write();
        write_and_unlock(extended, 0);
        ++answers;
      });
    } else if (thread == 1) {
      guard_type guard = hold(1);
      meet();
      write_and_unlock(guard, 1);
    } else {
      meet();
      follow(0);
    }
  }
  void check() { check_that(1); }

  guard_type extended;
};

// Two requests name keys of two buckets in opposite orders, and a third has only the higher. Their queues must agree.
struct joining_several_queues : async_scenario<3> {
  void run(int thread) {
    int other = 1;
    while (holdfast::detail::mix(static_cast<std::uint64_t>(other)) >> 63U == 0) ++other;
    if (thread == 2) return pool->lock(key(other), key(other), key(other)).then(writer(0));
    submit<form::thread>(pool->lock(key(thread == 0 ? 0 : other), key(thread == 0 ? other : 0)), writer(0));
  }
  void check() { check_that(3); }
};

// Each thread releases one of the request's keys, in a bucket of its own.
struct releases_in_two_buckets : async_scenario<2> {
  void run(int thread) {
    int other = 1;
    while (holdfast::detail::mix(static_cast<std::uint64_t>(other)) >> 63U == 0) ++other;
    guard_type guard = hold(thread == 0 ? 0 : other);
    take_turn(1 + thread);
    // On the heap, its keys pass to the guard with no lock that would order the data.
    if (thread == 0)
      pool->lock(holdfast::each(std::array{key(0), key(other), key(0), key(0), key(0)})).then(writer(0, 1));
    meet();
    write_and_unlock(guard, thread);
  }
  void check() { check_that(1); }
};

// Waiting on a key, and downgrading.

enum class ending { stop, withdrawal, time_out };

// The older waiter never takes what the notification is about, and gives up at any moment. The younger must get it.
template <ending How>
struct notification_against_ending : async_scenario<3> {
  enum { notifier, quitter, stopper };

  void run(int thread) {
    if (thread == stopper) {
      take_turn(2);
      return How == ending::stop ? stops.request_stop() : void();
    }
    if (thread == quitter) return quit();
    take_turn(1);
    guards[1] = pool->lock(key(0)).wait();
    guards[1].wait([this] { return data[0].read() == 1; }).then([this](bool came_true) {
      RL_ASSERT(came_true);
      guards[1].unlock();
      ++answers;
    });
    take_turn(2);
    guard_type guard = pool->lock(key(0)).wait();
    write_and_unlock(guard, 0);
    pool->notify_one(key(0));
  }

  void quit() {
    guards[0] = hold(0);
    auto request = guards[0].wait([this, state = watched{}] { return state.use(), data[0].read() == 2; });
    if (How == ending::stop)
      return request.until(token()).then([this](bool came_true) { answers += came_true ? 0 : 1; });
    ++answers;
    if (How == ending::time_out) {
      RL_ASSERT(!request.wait_for(time_limit()));
      return;
    }
    const coroutine waiting = await_then(std::move(request), [](bool /*came_true*/) { RL_ASSERT(false); });
    take_turn(2);
    waiting.handle.destroy();
  }
  void check() { check_that(2); }

  guard_type guards[2];
};

// The older waiter's predicate is false, so the younger must get the notification.
struct notification_is_passed_on : async_scenario<2> {
  void run(int thread) {
    take_turn(thread);
    guards[thread] = pool->lock(key(0)).wait();
    guards[thread]
        .wait([this, thread] { return data[0].read() == 2 - thread; })
        .then([this, thread](bool /*came_true*/) {
          ++answers;
          write_and_unlock(guards[thread], 0);
          pool->notify_one(key(0));
        });
    if (thread == 0) return;
    guard_type guard = pool->lock(key(0)).wait();
    write_and_unlock(guard, 0);
    pool->notify_one(key(0));
  }
  void check() { check_that(2); }

  guard_type guards[2];
};

// The notifier may take the key at the very moment that the waiter releases it.
template <form Form>
struct notification_against_release : async_scenario<2> {
  void run(int thread) {
    guard_type guard = pool->lock(key(0)).wait();
    if (thread == 0) {
      write_and_unlock(guard, 0);
      return pool->notify_one(key(0));
    }
    kept = std::move(guard);
    submit<Form>(kept.wait([this] { return data[0].read() == 1; }), [this](bool came_true) {
      RL_ASSERT(came_true);
      write_and_unlock(kept, 0);
      ++answers;
    });
  }
  void check() { check_that(1); }

  guard_type kept;
};

struct downgrade_against_a_writer : async_scenario<2> {
  void run(int thread) {
    guard_type guard = thread == 0 ? hold(0) : guard_type{};
    meet();
    if (thread == 1) {
      pool->lock_shared(key(0)).then([this](guard_type /*guard*/) { answers += data[0].read(); });
      return follow(0);
    }
    data[0].write();
    guard.downgrade();
    wait_until([this] { return answers == 1; });
    RL_ASSERT(data[0].read() == 1);
  }
  void check() { check_that(1); }
};

// The end of the pool.

// Thread 1 ends the pool as soon as it has had the key. Thread 0 may still be inside its release.
template <form Form>
struct last_holder_ends_pool : async_scenario<2> {
  void run(int thread) {
    if (thread == 0) {
      guard_type guard = hold(0);
      meet();
      return write_and_unlock(guard, 0);
    }
    meet();
    submit<Form>(pool->lock(key(0)).on(executor{mail[0]}), writer(0));
    if (answers == 0) mail[0].take()();
    pool.reset();
  }
  void check() { check_that(1); }
};

// Here it is the stopping thread that may still be returning.
struct stopped_waiter_ends_pool : async_scenario<2> {
  void run(int thread) {
    if (thread == 0) return stops.request_stop();
    guard_type guard = hold(0);
    submit<form::thread>(pool->lock(key(0)).until(token()), writer(0));
    guard.unlock();
    pool.reset();
  }
  void check() { check_that(1); }
};

// Once the coroutine is destroyed its keys must be out of the queues, although another thread is stopping it.
struct withdrawal_during_a_stop : async_scenario<2> {
  void run(int thread) {
    if (thread == 0) {
      meet();
      return stops.request_stop();
    }
    guard_type guard = hold(0);
    const coroutine waiting = await_then(pool->lock(key(0)).on(executor{mail[0]}).until(token()), writer(0));
    meet();
    waiting.handle.destroy();
    guard.unlock();
    pool.reset();
  }
};

void check_async(runner& models) {
  models.check<grant_against_stop<form::callback>>("grant against stop: a callback", {1, 3'000});
  models.check<grant_against_stop<form::thread>>("grant against stop: a thread", {1, 3'000});
  models.check<stop_against_joining<form::callback, false>>("stop against joining: a callback", {1, 3'000});
  models.check<stop_against_joining<form::thread, false>>("stop against joining: a thread", {1, 3'000});
  models.check<stop_against_joining<form::coroutine, true>>("stop against joining and a release", {1, 3'000});
  models.check<grant_against_withdrawal<false>>("withdrawal against a grant", {2, 3'000});
  models.check<grant_against_withdrawal<true>>("withdrawal against a grant and a stop", {1, 3'000});
  models.check<drop_against_withdrawal>("withdrawal against a dropped task", {2, 3'000});
  models.check<copies_of_a_task<0>>("copies of a task: both are dropped", {1, 3'000});
  models.check<copies_of_a_task<1>>("copies of a task: one is run", {1, 3'000});
  models.check<copies_of_a_task<2>>("copies of a task: both are run", {1, 3'000});
  models.check<last_copy_ends_the_waiter>("copies of a task: the last one ends the waiter", {1, 3'000});
  models.check<coroutine_is_never_resumed>("copies of a task: a coroutine is never resumed", {2, 3'000});
  models.check<two_releases<form::coroutine>>("two releases: a coroutine", {1, 3'000});
  models.check<two_releases<form::thread>>("two releases: a thread", {1, 3'000});
  models.check<many_keys_for_a_thread>("many keys for a thread", {1, 3'000});
  models.check<crossed_pairs>("crossed pairs", {1, 3'000});
  models.check<readers_share>("readers share", {1, 3'000});
  models.check<shared_keys>("shared keys", {1, 3'000});
  models.check<guard_moves>("a guard moves", {1, 3'000});
  models.check<extend_against_release<form::callback>>("extend against a release: a callback", {1, 3'000});
  models.check<extend_against_release<form::thread>>("extend against a release: a thread", {1, 3'000});
  models.check<joining_several_queues>("joining several queues", {1, 5'000});
  models.check<releases_in_two_buckets>("releases in two buckets", {1, 3'000});
  models.check<notification_against_ending<ending::stop>>("a notification against a stop", {0, 10'000});
  models.check<notification_against_ending<ending::withdrawal>>("a notification against a withdrawal", {0, 10'000});
  models.check<notification_against_ending<ending::time_out>>("a notification against a time-out", {0, 10'000});
  models.check<notification_is_passed_on>("a notification is passed on", {0, 1'000});
  models.check<notification_against_release<form::coroutine>>("a notification against a release: a coroutine",
                                                              {1, 5'000});
  models.check<notification_against_release<form::thread>>("a notification against a release: a thread", {1, 5'000});
  models.check<downgrade_against_a_writer>("a downgrade against a writer", {2, 3'000});
  models.check<last_holder_ends_pool<form::coroutine>>("the pool ends: after a coroutine", {2, 3'000});
  models.check<last_holder_ends_pool<form::thread>>("the pool ends: after a thread", {2, 3'000});
  models.check<stopped_waiter_ends_pool>("the pool ends: after a stop", {2, 3'000});
  models.check<withdrawal_during_a_stop>("the pool ends: after a withdrawal during a stop", {2, 3'000});
}

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  model::token();
  model::runner models{argc, argv};
  model::check_async(models);
  return models.exit_status();
}
