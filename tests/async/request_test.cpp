// The three ways to use a request, and the order in which requests are granted.
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <support/allocations.hpp>
#include <support/blocked.hpp>
#include <vector>

#include "tasks.hpp"

using Request = with_async_pool;

TEST_F(Request, DoesNothingUntilItIsUsed) {
  auto request = pool.lock(1);
  EXPECT_TRUE(pool.try_lock(1));
  const auto guard = request.wait();
  EXPECT_TRUE(guard && !pool.try_lock(1).owns_lock());
}

TEST_F(Request, OwnsItsKeys) {
  holdfast::async_keyed_mutex<std::string> files;
  auto request = files.lock(std::string(100, 'a'), each(std::vector<std::string>{"b"}));
  auto first = request.wait();
  const auto moved = std::move(first);
  EXPECT_FALSE(files.try_lock(std::string(100, 'a')).owns_lock() || files.try_lock(std::string_view{"b"}).owns_lock());
}

TEST_F(Request, GrantedAtOnceNeitherSuspendsNorAllocates) {
  manual_executor executor;
  std::size_t allocations = 1;
  const auto body = [&]() -> task {
    const std::size_t before = support::allocations_so_far().calls;
    const auto post = executor.poster();
    const auto pair = co_await pool.lock(1, shared(2)).on(post);
    const auto many = co_await pool.lock(3, 4, 5, 6, 7, 8, 3);
    allocations = support::allocations_so_far().calls - before;
    EXPECT_TRUE(pair && many && pool.try_lock_shared(2).owns_lock() && !pool.try_lock(2).owns_lock() &&
                !pool.try_lock_shared(8).owns_lock());
  };
  EXPECT_TRUE(body().done());
  EXPECT_EQ(allocations, 0U);
  EXPECT_TRUE(executor.tasks.empty());
}

TEST_F(Request, CoroutinesCallbacksAndThreadsShareOneQueue) {
  auto held = pool.try_lock(1);
  std::vector<int> order;
  const auto body = [&]() -> task {
    const auto guard = co_await pool.lock(1);
    order.push_back(1);
  };
  const task first = body();
  pool.lock(1).then([&](auto) { order.push_back(2); });
  support::blocked_thread third{[&] {
    const auto guard = pool.lock(1).wait();
    order.push_back(3);
  }};
  EXPECT_TRUE(order.empty());
  held.unlock();
  third.join();
  EXPECT_EQ(order, (std::vector{1, 2, 3}));
}

TEST_F(Request, NobodyOvertakesAnEarlierOneThatConflicts) {
  auto reading = pool.try_lock_shared(1);
  async_pool::guard writer;
  async_pool::guard behind;
  pool.lock(1, 2).then(keep_in(writer));
  pool.lock_shared(2).then(keep_in(behind));
  EXPECT_FALSE(writer || behind || pool.try_lock_shared(1).owns_lock() || pool.try_lock(2).owns_lock());
  EXPECT_TRUE(pool.try_lock(3));
  reading.unlock();
  EXPECT_TRUE(writer && !behind);
  writer.unlock();
  EXPECT_TRUE(behind);
}

TEST_F(Request, RepeatedKeyIsHeldInTheStrongestModeAsked) {
  auto reading = pool.try_lock_shared(1);
  EXPECT_FALSE(pool.try_lock(shared(1), 1).owns_lock());
  async_pool::guard guard;
  pool.lock(shared(1), 1, shared(1)).then(keep_in(guard));
  EXPECT_FALSE(guard);
  reading.unlock();
  EXPECT_TRUE(guard && !pool.try_lock_shared(1).owns_lock());
}

TEST_F(Request, EmptyRangeIsGrantedAtOnce) { EXPECT_TRUE(pool.lock(each(std::vector<int>{})).wait()); }

TEST_F(Request, GuardMovesAndIsReleasedOnAnyThread) {
  async_pool::guard guard = pool.lock(1, 2, 3, 4, 5, 6).wait();
  std::thread::id resumed_on;
  pool.lock(6).then([&](auto) { resumed_on = std::this_thread::get_id(); });
  const auto releaser = support::on_another_thread([&] {
    const auto mine = std::move(guard);
    return std::this_thread::get_id();
  });
  EXPECT_EQ(resumed_on, releaser);
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { guard.unlock(); }, {"holds nothing"}));
}

TEST_F(Request, LongQueueNeedsNoStackAndKeepsNoMemory) {
  constexpr int count = 50'000;
  std::vector<int> keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  const auto live_blocks = [] { return support::allocations_so_far().calls - support::allocations_so_far().frees; };
  const auto blocks_before = live_blocks();
  int entered = 0;
  auto held = pool.lock(each(keys)).wait();
  for (int index = 0; index < count; ++index) {
    pool.lock(0).then([&entered, index](auto) { entered += entered == index ? 1 : 0; });
  }
  int entered_alone = 0;
  for (int key = 1; key < count; ++key) pool.lock(key).then([&](auto) { ++entered_alone; });
  held.unlock();
  EXPECT_EQ(entered, count);
  EXPECT_EQ(entered_alone, count - 1);
  EXPECT_EQ(live_blocks(), blocks_before);
}

TEST_F(Request, ThoseLetInByAContinuationRunAfterItOrInsideItsWait) {
  auto held = pool.try_lock(1);
  bool second_ran = false;
  pool.lock(1).then([&](auto guard) {
    guard.unlock();
    EXPECT_FALSE(second_ran);
    EXPECT_TRUE(pool.lock(1).wait());
    EXPECT_TRUE(second_ran);
  });
  pool.lock(1).then([&](auto) { second_ran = true; });
  held.unlock();
  EXPECT_TRUE(second_ran);
}

TEST_F(Request, WaitForAFreeKeyRunsNobodyAndSoNeedsNoStack) {
  auto held = pool.try_lock(1);
  int depth = 0;
  for (int count = 0; count < 3; ++count) {
    pool.lock(1).then([&](auto guard) {
      EXPECT_EQ(++depth, 1);
      guard.unlock();
      EXPECT_TRUE(pool.lock(2).wait());
      --depth;
    });
  }
  held.unlock();
}

TEST(RequestLifetime, ContinuationMayReplaceTheGuardThatLetItIn) {
  holdfast::async_keyed_mutex<std::string> files;
  const std::string name(100, 'a');
  std::optional slot{files.try_lock(name)};
  files.lock(name).then([&](auto guard) { slot.emplace(std::move(guard)); });
  slot->unlock();  // NOLINT(bugprone-unchecked-optional-access)
  EXPECT_FALSE(files.try_lock(name).owns_lock());
}

TEST_F(Request, ContinuationMayWaitForAThreadThatItLetsIn) {
  auto held = pool.try_lock(1);
  std::unique_ptr<support::blocked_thread> thread;
  pool.lock(1).then([&](auto guard) {
    guard.unlock();
    thread->join();
  });
  thread = std::make_unique<support::blocked_thread>([&] { EXPECT_TRUE(pool.lock(1).wait()); });
  held.unlock();
  EXPECT_TRUE(thread->finished());
}

TEST(RequestLifetime, ContinuationMayDestroyThePoolAndTheGuardThatLetItIn) {
  auto pool = std::make_unique<async_pool>();
  auto held = std::make_unique<async_pool::guard>(pool->try_lock(1));
  pool->lock(1).then([&](auto guard) {
    guard.unlock();
    held.reset();
    pool.reset();
  });
  held->unlock();
  EXPECT_EQ(pool, nullptr);
}

TEST(RequestLifetime, PoolThatIsInUseAbortsUnlessItIsStatic) {
  const auto destroy_in_use = [] {
    auto pool = std::make_unique<async_pool>();
    const auto guard = pool->try_lock(1);
    pool.reset();
  };
  EXPECT_DEATH(destroy_in_use(), "destroyed while its keys were held");

  // The guard is constructed first, and so is destroyed after the pool.
  const auto exit_in_use = [] {
    static async_pool::guard late;
    static constinit async_pool pool;
    late = pool.try_lock(1);
    std::exit(0);
  };
  EXPECT_EXIT(exit_in_use(), testing::ExitedWithCode(0), "");
}

TEST_F(Request, ThreadsAndCallbacksKeepTheTotal) {
  std::vector<int> balances(5, 0);
  std::atomic<int> done{0};
  support::run_threads(4, [&](int thread) {
    for (int step = 0; step < 2000; ++step) {
      const int from = (step + thread) % 5;
      const int to = step * 7 % 5;
      const auto transfer = [&, from, to](auto /*guard*/) {
        --balances[from];
        ++balances[to];
        ++done;
      };
      step % 3 == 0 ? transfer(pool.lock(from, to).wait()) : pool.lock(to, from).then(transfer);
    }
  });
  EXPECT_EQ(done, 8000);
  EXPECT_EQ(std::accumulate(balances.begin(), balances.end(), 0), 0);
}
