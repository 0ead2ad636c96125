// A monitored async_keyed_mutex, and blocking pools on a thread that runs many tasks.
#include <async/tasks.hpp>

#include "monitored.hpp"

struct Tasks : with_monitor {
  async_pool pool{named("accounts")};
};

TEST_F(Tasks, WaitingRequestIsNoHolderOfTheKeysThatAreFree) {
  auto held = pool.try_lock(1);
  async_pool::guard granted;
  const task waiting = await_into(pool.lock(shared(2), 1), granted);
  const auto during = only_pool();
  ASSERT_EQ(std::tuple(during.holders.size(), during.waiters.size()), std::tuple(1U, 1U));
  EXPECT_EQ(keys_of(during.holders[0]), "1");
  EXPECT_EQ(keys_of(during.waiters[0]), "1 2s");
  EXPECT_TRUE(contains(to_string(monitor.report()), "a task with request 1 holds 1, "));

  held.unlock();
  const auto after = only_pool();
  EXPECT_EQ(std::tuple(after.calls, after.waits, after.holders.size(), after.waiters.size()),
            std::tuple(2U, 1U, 2U, 0U));
  EXPECT_GE(after.total_wait, during.waiters[0].waited);
  EXPECT_EQ(after.hottest.at(0).text, "1");
}

TEST_F(Tasks, WaitEndsWhenItsCoroutineIsDestroyed) {
  const auto held = pool.try_lock(1);
  async_pool::guard granted;
  task waiting = await_into(pool.lock(1), granted);
  waiting.destroy();
  EXPECT_TRUE(only_pool().waiters.empty());
  EXPECT_EQ(only_pool().hottest.at(0).waits, 1U);
}

#if HOLDFAST_DETAIL_STOP_TOKEN
TEST_F(Tasks, WaitEndsOnceWhenAStopRacesWithTheGrant) {
  for (unsigned round = 1; round <= 200; ++round) {
    auto held = pool.try_lock(1);
    std::stop_source stop;
    pool.lock(1).until(stop.get_token()).then([](async_pool::guard /*guard*/) {});
    run_threads(2, [&](int self) { self == 0 ? held.unlock() : static_cast<void>(stop.request_stop()); });
    ASSERT_EQ(only_pool().hottest.at(0).waits, round);
    ASSERT_TRUE(only_pool().waiters.empty());
  }
}
#endif

TEST_F(Tasks, FailedTryAndExtendCountOnceEach) {
  auto held = pool.try_lock(1);
  EXPECT_FALSE(pool.try_lock(2, 1).owns_lock());
  auto guard = pool.try_lock(2);
  bool held_throughout = true;
  const task extending = await_into(guard.extend(1), held_throughout);
  held.unlock();
  EXPECT_FALSE(held_throughout);
  const auto seen = only_pool();
  EXPECT_EQ(std::tuple(seen.calls, seen.waits, seen.hottest.size()), std::tuple(4U, 2U, 1U));
}

struct next_turn {
  [[nodiscard]] static bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> suspended) const { executor.tasks.emplace_back(suspended); }
  static void await_resume() {}
  manual_executor& executor;
};

template <class Pool>
task increment(Pool& pool, manual_executor& executor, int& total) {
  const auto guard = pool.lock(1);
  const int read = total;
  co_await next_turn{executor};
  total = read + 1;
}

template <class Pool>
struct ManyTasksOnAThread : testing::Test {};
TYPED_TEST_SUITE(ManyTasksOnAThread, blocking_pools, );

TYPED_TEST(ManyTasksOnAThread, AreRefusedWhereReentryWouldLoseTheirUpdates) {
  TypeParam pool;
  manual_executor executor;
  int total = 0;
  std::vector<task> tasks;
  tasks.reserve(100);
  while (tasks.size() < 100) tasks.push_back(increment(pool, executor, total));
  executor.run();
  EXPECT_EQ(total, 1);
  EXPECT_EQ(std::count_if(tasks.begin(), tasks.end(), [](const task& each) { return each.failed(); }), 99);
}

TEST_F(Tasks, ReportNamesEachRequestsLineAndTheCycleOfATaskThatLocksTwice) {
  const int first_line = __LINE__ + 2;
  const auto locks_twice = [](async_pool& keys, manual_executor& executor) -> task {
    const auto first = co_await keys.lock(1);
    co_await next_turn{executor};
    const auto second = co_await keys.lock(2);
  };
  manual_executor executor;
  task stuck = locks_twice(pool, executor);
  const int thread_line = __LINE__ + 1;
  const joining_thread both = waiting_thread([&] { EXPECT_TRUE(pool.lock(1, 2).wait().owns_lock()); });
  executor.run();
  std::this_thread::sleep_for(100ms);

  const auto seen = only_pool();
  ASSERT_EQ(std::tuple(seen.holders.size(), seen.waiters.size()), std::tuple(1U, 2U));
  EXPECT_EQ(std::tuple(seen.holders[0].request, seen.holders[0].line), std::tuple(1U, first_line));
  EXPECT_GE(seen.holders[0].age, 100ms);
  EXPECT_EQ(std::tuple(seen.waiters[0].id, seen.waiters[0].line), std::tuple(both.get_id(), thread_line));
  EXPECT_EQ(std::tuple(seen.waiters[1].id, seen.waiters[1].line), std::tuple(std::thread::id{}, first_line + 2));
  EXPECT_EQ(std::tuple(seen.waiters[0].behind.at(0), seen.waiters[1].behind.at(0)), std::tuple(1U, 2U));
  const std::string text = to_string(monitor.report());
  const auto place = [](int line) { return "tasks_test.cpp:" + std::to_string(line) + ')'; };
  EXPECT_TRUE(contains(text, place(first_line + 2) + " waits behind request 2 ("));
  EXPECT_TRUE(contains(text, place(thread_line) + ", which waits for request 1 ("));
  EXPECT_TRUE(contains(text, "with extend"));
  stuck.destroy();
}

TEST_F(Tasks, NotifiedWaiterShowsTheLineOfItsWait) {
  auto guard = pool.lock(1).wait();
  bool is_set = false;
  const int line = __LINE__ + 1;
  guard.wait([&] { return is_set; }).then([](bool /*came_true*/) {});
  auto held = pool.try_lock(1);
  is_set = true;
  pool.notify_one(1);
  const auto waiter = only_pool().waiters.at(0);
  EXPECT_EQ(std::tuple(waiter.line, waiter.id, waiter.request), std::tuple(line, std::thread::id{}, 2U));
}

TEST_F(Tasks, CountersHaveTheTimeOutsOfEveryKindOfPool) {
  striped stripes{named("stripes")};
  keyed keys{named("keys")};
  const auto held = pool.try_lock(1);
  const other_holder holder{[&] { return std::pair{stripes.lock(1), keys.lock(1)}; }};
  EXPECT_FALSE(pool.lock(1).wait_for(1ms).owns_lock() || pool.try_lock(1).owns_lock());
  EXPECT_FALSE(stripes.try_lock_for(1ms, 1).owns_lock() || stripes.try_lock(1).owns_lock());
  EXPECT_FALSE(keys.try_lock_for(1ms, 1).owns_lock() || keys.try_lock(1).owns_lock());
  const std::vector<holdfast::lock_counters> all = monitor.counters();
  ASSERT_EQ(all.size(), 3U);
  for (const holdfast::lock_counters& each : all) {
    EXPECT_EQ(std::tuple(each.calls, each.waits, each.timeouts), std::tuple(3U, 2U, 1U)) << each.name;
    EXPECT_GT(each.total_wait, 0ns);
  }
  EXPECT_EQ(std::tuple(all[1].name, all[1].type, all[1].stripes), std::tuple("stripes", "striped_mutex", 256U));
}

TEST_F(Tasks, DowngradedKeysAreReportedAsShared) {
  striped stripes{named("stripes")};
  auto guard = stripes.lock(1);
  guard.downgrade();
  EXPECT_EQ(keys_of(only_pool().holders.at(0)), "1s");
  guard.unlock();
  EXPECT_TRUE(only_pool().holders.empty());
}
