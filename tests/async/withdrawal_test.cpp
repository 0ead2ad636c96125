// Executors, stop requests and destroyed coroutines: the ways in which a request goes on elsewhere, or not at all.
#include <memory>
#include <stdexcept>
#include <support/blocked.hpp>

#include "tasks.hpp"

struct Withdrawal : with_async_pool {
  async_pool::guard held = pool.try_lock(1);
  async_pool::guard got;
  async_pool::guard behind;
  manual_executor executor;
};

TEST_F(Withdrawal, RequestThatWaitedGoesOnThroughItsExecutorOnce) {
  const task waiter = await_into(pool.lock(1).on(executor.poster()), got);
  held.unlock();
  EXPECT_FALSE(waiter.done() || pool.try_lock(1).owns_lock());
  ASSERT_EQ(executor.tasks.size(), 1U);
  executor.tasks.push_back(executor.tasks.front());
  executor.run();
  EXPECT_TRUE(waiter.done() && got);
}

TEST_F(Withdrawal, TaskThatIsDroppedReleasesItsKeysAndItsCallback) {
  const auto captured = std::make_shared<int>();
  pool.lock(1).on(executor.poster()).then([captured](auto) { ADD_FAILURE(); });
  pool.lock(1).then(keep_in(behind));
  held.unlock();
  std::function<void()> copy = executor.tasks.front();
  executor.tasks.clear();
  EXPECT_FALSE(behind);
  copy = nullptr;
  EXPECT_TRUE(behind);
  EXPECT_EQ(captured.use_count(), 1);
}

TEST_F(Withdrawal, ExecutorThatOwnsItsQueueDropsTheTaskWithIt) {
  auto owned = std::make_shared<manual_executor>();
  pool.lock(1).on([owned](const auto& posted) { owned->poster()(posted); }).then(keep_in(got));
  held.unlock();
  owned.reset();
  EXPECT_TRUE(!got && pool.try_lock(1).owns_lock());
}

TEST_F(Withdrawal, PostThatThrowsReleasesTheKeysTellsACoroutineAndRunsNoCallback) {
  const auto refuse = [](const auto& /*task*/) { throw std::runtime_error{"planted"}; };
  const task waiter = await_into(pool.lock(1).on(refuse), got);
  const auto captured = std::make_shared<int>();
  pool.lock(1).on(refuse).then([captured](auto /*guard*/) { ADD_FAILURE(); });
  pool.lock(1).then(keep_in(behind));
  held.unlock();
  EXPECT_TRUE(waiter.done() && waiter.failed() && !got && captured.use_count() == 1 && behind);
}

TEST_F(Withdrawal, DestroyedCoroutineLeavesItsQueues) {
  task waiter = await_into(pool.lock(1, 2), got);
  pool.lock(2).then(keep_in(behind));
  EXPECT_FALSE(behind);
  waiter.destroy();
  EXPECT_TRUE(behind);
  held.unlock();
  EXPECT_TRUE(!got && pool.try_lock(1).owns_lock());
}

TEST_F(Withdrawal, TaskOfADestroyedCoroutineDoesNothing) {
  task waiter = await_into(pool.lock(1).on(executor.poster()), got);
  held.unlock();
  waiter.destroy();
  EXPECT_TRUE(pool.try_lock(1));
  executor.run();
  EXPECT_FALSE(got);
}

TEST_F(Withdrawal, ContinuationMayDestroyACoroutineThatWasLetInWithIt) {
  std::unique_ptr<task> second;
  pool.lock_shared(1).then([&](auto) { second.reset(); });
  second = std::make_unique<task>(await_into(pool.lock_shared(1), got));
  held.unlock();
  EXPECT_TRUE(!got && pool.try_lock(1).owns_lock());
}

#if HOLDFAST_DETAIL_STOP_TOKEN
TEST_F(Withdrawal, StopGivesAnEmptyGuardAndLetsInThoseBehind) {
  std::stop_source source;
  const task waiter = await_into(pool.lock(1, 2).until(source.get_token()).on(executor.poster()), got);
  support::blocked_thread thread{[&] { EXPECT_FALSE(pool.lock(1).until(source.get_token()).wait().owns_lock()); }};
  pool.lock(2).then(keep_in(behind));
  source.request_stop();
  thread.join();
  EXPECT_TRUE(behind && !waiter.done());
  executor.run();
  EXPECT_TRUE(waiter.done() && !got);
}

TEST_F(Withdrawal, WhicheverOfStopAndGrantComesFirstDecides) {
  std::stop_source source;
  const task waiter = await_into(pool.lock(1).on(executor.poster()).until(source.get_token()), got);
  held.unlock();
  source.request_stop();
  executor.run();
  EXPECT_TRUE(got);
  EXPECT_FALSE(pool.lock(2).until(source.get_token()).wait().owns_lock());
}

TEST_F(Withdrawal, StopThatRacesWithTheGrantLosesNoKey) {
  if (!holdfast::detail::os::has_sound_stop_callback) GTEST_SKIP() << "this standard library's stop_callback can hang";
  for (int round = 0; round < 500; ++round) {
    std::stop_source source;
    int calls = 0;
    pool.lock(1, 2).until(source.get_token()).then([&](auto) { ++calls; });
    pool.lock(1, 2).then(keep_in(behind));
    support::run_threads(
        2, [&](int thread) { thread == round % 2 ? held.unlock() : static_cast<void>(source.request_stop()); });
    ASSERT_TRUE(calls == 1 && behind);
    behind.unlock();
    held = pool.try_lock(1);
  }
}
#else
TEST_F(Withdrawal, StopNeedsStopToken) { GTEST_SKIP() << "this standard library has no std::stop_token"; }
#endif
