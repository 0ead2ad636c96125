// Pools, monitors and threads that come and go, also in other modules.
#include <holdfast/async_keyed_mutex.hpp>
#include <memory>
#include <support/allocations.hpp>

#include "module.hpp"
#include "monitored.hpp"

using Lifetime = with_monitor;

TEST_F(Lifetime, PoolIsListedFromItsFirstCallToItsEndAndLeavesNoMemory) {
  const auto use_a_pool = [&] {
    keyed pool{named("brief")};
    EXPECT_TRUE(monitor.report().pools.empty());
    EXPECT_TRUE(pool.lock(1));
    EXPECT_EQ(only_pool().calls, 1U);
  };
  use_a_pool();
  const auto before = support::allocations_so_far();
  for (int round = 0; round < 200; ++round) use_a_pool();
  const auto after = support::allocations_so_far();
  EXPECT_EQ(after.calls - before.calls, after.frees - before.frees);
}

TEST_F(Lifetime, ThreadsThatHaveEndedCostNoMemory) {
  striped pool{named("pool")};
  const auto allocations_of_a_new_thread = [&] {
    return on_another_thread([&] { return support::allocations_in([&] { EXPECT_TRUE(pool.lock(1)); }); });
  };
  EXPECT_GT(allocations_of_a_new_thread(), 0U);
  for (int round = 0; round < 200; ++round) ASSERT_EQ(allocations_of_a_new_thread(), 0U);
  EXPECT_EQ(only_pool().calls, 201U);
}

#if !defined(_WIN32)
TEST_F(Lifetime, ThreadThatReleasesInItsLastDestructorCostsNoMemory) {
  keyed pool{named("pool")};
  EXPECT_TRUE(pool.lock(1));  // The monitor's key for thread exit now exists, and comes before the one below.
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void* guard) { *static_cast<keyed::guard*>(guard) = {}; }), 0);
  keyed::guard kept;
  for (int round = 0; round < 20; ++round) {
    const std::size_t allocations = on_another_thread([&] {
      pthread_setspecific(key, &kept);
      return support::allocations_in([&] { kept = pool.lock(1); });
    });
    EXPECT_EQ(allocations > 0, round == 0);
  }
  pthread_key_delete(key);
}
#endif

TEST_F(Lifetime, MonitorThatEndsBeforeItsPoolHarmsNothing) {
  auto brief = std::make_unique<holdfast::lock_monitor>();
  keyed pool{pool_options{.monitor = brief.get()}};
  EXPECT_TRUE(pool.lock(1));
  brief.reset();
  const auto guard = pool.lock(1);
  EXPECT_FALSE(others_can_write(pool, 1));
}

TEST_F(Lifetime, ReportsAreSoundWhilePoolsAndThreadsComeAndGo) {
  std::atomic<bool> done{false};
  const joining_thread reporter{[&] {
    while (!done) {
      for (const auto& pool : monitor.report().pools) {
        EXPECT_LE(pool.collisions, pool.waits);
        EXPECT_LE(pool.waits, pool.calls);
        for (const auto& holder : pool.holders) EXPECT_EQ(holder.system_id == 0, pool.name == "tasks");
      }
      std::this_thread::yield();
    }
  }};
  for (int round = 0; round < 30; ++round) {
    holdfast::striped_shared_mutex<2> stripes{named("stripes")};
    holdfast::keyed_mutex<std::string> keys{named("keys")};
    holdfast::async_keyed_mutex<std::string> tasks{named("tasks")};
    run_threads(3, [&](int self) {
      for (int step = 0; step < 60; ++step) {
        const std::string key(30, static_cast<char>('a' + (step + self) % 4));
        auto first = stripes.lock(key, shared(step));
        auto second = keys.lock(key);
        static_cast<void>(second.extend("more"));
        const auto moved = std::move(second);
        first.unlock();
        const auto third = tasks.lock(key, "all").wait();
      }
    });
  }
  done = true;
  EXPECT_TRUE(monitor.report().inversions.empty());
}

TEST_F(Lifetime, MonitorPoolsAndCallsMayEachBeInAnotherModule) {
  for (holdfast::lock_monitor* each : {&monitor, &monitor_module::own_monitor()}) {
    const auto theirs = monitor_module::make_pool({.name = "theirs", .monitor = each});
    keyed ours{pool_options{.name = "ours", .monitor = each}};
    {
      const auto first = theirs->lock("from the program");
      const auto second = monitor_module::lock(ours, 5);
      const lock_report report = each->report();
      EXPECT_EQ(keys_of(report.pools.at(0).holders.at(0)), "\"from the program\"");
      EXPECT_EQ(report.pools.at(1).holders.at(0).id, std::this_thread::get_id());
    }
    const auto first = ours.lock(5);
    const auto second = monitor_module::lock(*theirs, "from the library");
    const lock_report report = each->report();
    EXPECT_EQ(keys_of(report.pools.at(0).holders.at(0)), "\"from the library\"");
    EXPECT_EQ(std::tuple(report.pools.at(0).calls, report.pools.at(1).calls), std::tuple(2U, 2U));
    EXPECT_EQ(report.inversions.size(), 1U);
  }
}
