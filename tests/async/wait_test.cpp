// Waiting on a key, downgrading, time-outs and other libraries' stop tokens, in the async pool.
#include <chrono>
#include <optional>
#include <stdexcept>
#include <vector>

#include "tasks.hpp"

using namespace std::chrono_literals;

struct TaskWait : with_async_pool {
  // Holds its keys only until the predicate is true.
  template <class Predicate, class... Keys>
  task serve_when(int name, Predicate predicate, Keys... keys) {
    auto guard = co_await pool.lock(keys...);
    auto request = guard.wait(predicate);
    const bool came_true = co_await request;
    EXPECT_TRUE(came_true && guard && !pool.try_lock(keys...).owns_lock());
    served.push_back(name);
  }

  auto state_is_at_least(int least) {
    return [this, least] { return ++tests, state >= least; };
  }

  int state = 0;
  int tests = 0;
  std::vector<int> served;
};

TEST_F(TaskWait, TruePredicateSuspendsNothingAndReleasesNothing) {
  const task done = serve_when(1, state_is_at_least(0), 1);
  EXPECT_TRUE(done.done());
  EXPECT_EQ(tests, 1);
}

TEST_F(TaskWait, NotifyOneGoesByKeyPassesFalsePredicatesAndEnds) {
  const task other = serve_when(9, state_is_at_least(1), 2);
  const task first = serve_when(1, state_is_at_least(2), 1);
  const task second = serve_when(2, state_is_at_least(1), 1, 3);
  const task third = serve_when(3, state_is_at_least(1), 1);
  pool.notify_one(1);
  EXPECT_EQ(tests, 7);
  auto guard = pool.try_lock(1);
  ASSERT_TRUE(guard);
  state = 1;
  pool.notify_one(1);
  EXPECT_TRUE(served.empty());
  guard.unlock();
  EXPECT_EQ(served, std::vector{2});
  state = 2;
  pool.notify_all(1);
  EXPECT_EQ(served, (std::vector{2, 3, 1}));
}

TEST_F(TaskWait, DestroyedCoroutinePassesItsNotificationOn) {
  task first = serve_when(1, state_is_at_least(1), 1);
  const task second = serve_when(2, state_is_at_least(1), 1);
  auto guard = pool.try_lock(1);
  state = 1;
  pool.notify_one(1);
  first.destroy();
  guard.unlock();
  EXPECT_EQ(served, std::vector{2});
}

TEST_F(TaskWait, ExecutorIsUsedOnceAndADroppedTaskPassesItsNotificationOn) {
  manual_executor executor;
  auto guard = pool.try_lock(1);
  guard.wait(state_is_at_least(1)).on(executor.poster()).then([](bool /*came_true*/) { FAIL(); });
  const task second = serve_when(2, state_is_at_least(1), 1);
  pool.notify_one(1);
  EXPECT_TRUE(executor.tasks.empty());
  state = 1;
  pool.notify_one(1);
  EXPECT_EQ(executor.tasks.size(), 1U);
  executor.tasks.clear();
  EXPECT_EQ(served, std::vector{2});
}

TEST_F(TaskWait, PredicateThatThrowsFailsItsCoroutineAndPassesItsNotificationOn) {
  const task first = serve_when(1, [this]() -> bool { return state != 0 ? throw std::range_error{"late"} : false; }, 1);
  const task second = serve_when(2, state_is_at_least(1), 1);
  state = 1;
  pool.notify_one(1);
  EXPECT_TRUE(first.failed());
  EXPECT_EQ(served, std::vector{2});
}

TEST_F(TaskWait, ManyWaitersGoRoundWithoutGrowingTheStack) {
  std::vector<task> waiting;
  waiting.reserve(50'000);
  while (waiting.size() < 50'000) waiting.push_back(serve_when(1, state_is_at_least(1), 1));
  pool.notify_one(1);
  EXPECT_EQ(tests, 100'000);
  state = 1;
  pool.notify_all(1);
  EXPECT_EQ(served.size(), 50'000U);
}

TEST_F(TaskWait, ThreadsHandATurnBackAndForth) {
  support::run_threads(2, [&](int self) {
    for (int round = 0; round < 2000; ++round) {
      auto guard = pool.lock(1).wait();
      ASSERT_TRUE(guard.wait([&] { return state % 2 == self; }).wait());
      ++state;
      pool.notify_one(1);
    }
  });
  EXPECT_EQ(state, 4000);
}

TEST_F(TaskWait, TimeOutLeavesTheGuardEmptyAndTheQueuesAsTheyWere) {
  auto guard = pool.lock(1).wait_for(0s);
  ASSERT_TRUE(guard);
  EXPECT_FALSE(pool.lock(1, 2).wait_for(2ms).owns_lock());
  EXPECT_FALSE(pool.lock(1, 2).wait_until(std::chrono::system_clock::now() - 1h).owns_lock());
  auto other = pool.try_lock(2);
  EXPECT_FALSE(other.extend(1).wait_for(1ms) || other);
  EXPECT_FALSE(guard.wait(state_is_at_least(1)).wait_for(2ms) || guard);
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { guard.wait(state_is_at_least(0)).discard(); }));

  guard = pool.try_lock(1);
  const support::joining_thread releaser{[&] { guard.unlock(); }};
  EXPECT_TRUE(pool.lock(1).wait_for(std::chrono::hours::max()).owns_lock());
}

TEST_F(TaskWait, DowngradeLetsInTheReadersAheadOfTheFirstWriter) {
  auto guard = pool.try_lock(1, 2, 1);
  async_pool::guard granted[3];
  pool.lock_shared(1, 2).then(keep_in(granted[0]));
  pool.lock(1).then(keep_in(granted[1]));
  pool.lock_shared(1).then(keep_in(granted[2]));
  guard.downgrade();
  EXPECT_TRUE(granted[0] && !granted[1] && !granted[2]);
  granted[0].unlock();
  EXPECT_FALSE(granted[1]);
  guard.unlock();
  granted[1].unlock();
  EXPECT_TRUE(granted[2]);
}

// A source for one callback, which it keeps by address, as an inplace_stop_source does.
struct inplace_source {
  struct token {
    template <class Callback>
    struct callback_type {
      callback_type(token from, Callback callback) : source(from.source) { source->callback = callback; }
      callback_type(const callback_type&) = delete;
      ~callback_type() { source->callback = nullptr; }
      inplace_source* source;
    };
    [[nodiscard]] bool stop_requested() const noexcept { return source->is_stopped; }
    inplace_source* source;
  };

  void request_stop() {
    is_stopped = true;
    std::function{callback}();
  }

  bool is_stopped = false;
  std::function<void()> callback;
};

TEST_F(TaskWait, AnyStoppableTokenStopsARequestAndIsLeftBeforeItGoesOn) {
  for (const bool is_stopped : {false, true}) {
    auto held = pool.try_lock(1);
    inplace_source source;
    std::optional<bool> was_granted;
    pool.lock(1).until(inplace_source::token{&source}).then([&](async_pool::guard guard) {
      EXPECT_EQ(source.callback, nullptr);
      was_granted = guard.owns_lock();
    });
    is_stopped ? source.request_stop() : held.unlock();
    EXPECT_EQ(was_granted, !is_stopped);
  }
}

TEST_F(TaskWait, StopFromInsideThePredicateEndsTheWait) {
  inplace_source source;
  auto guard = pool.try_lock(1);
  std::optional<bool> came_true;
  const auto stop_at_second_test = [&] { return ++tests == 2 ? source.request_stop() : void(), false; };
  guard.wait(stop_at_second_test).until(inplace_source::token{&source}).then([&](bool result) { came_true = result; });
  pool.notify_one(1);
  EXPECT_TRUE(came_true == false && !guard && pool.try_lock(1).owns_lock());
}
