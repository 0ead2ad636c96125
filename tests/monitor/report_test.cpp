// What a report says about the blocking pools.
#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <random>
#include <sstream>
#include <support/allocations.hpp>

#include "monitored.hpp"

template <class Pool>
struct Report : with_monitor {
  Pool tested{named("pool")};
};
TYPED_TEST_SUITE(Report, blocking_pools, );

TYPED_TEST(Report, CountsEveryCallOnceOnThreadsThatHaveEndedToo) {
  auto& pool = this->tested;
  EXPECT_TRUE(this->monitor.report().pools.empty());
  for (int round = 0; round < 3; ++round) {
    joining_thread{[&] {
      EXPECT_TRUE(pool.lock(1));
      EXPECT_TRUE(pool.lock(1, 2));
      EXPECT_TRUE(pool.try_lock_shared(1, 2, 3));
      EXPECT_TRUE(pool.try_lock_for(1s, 1));
      EXPECT_TRUE(pool.lock(each(std::vector<int>{})));
      auto guard = pool.lock(1);
      EXPECT_TRUE(guard.extend(2));
      guard.unlock();
      guard.lock();
    }}.join();
  }
  const auto seen = this->only_pool();
  EXPECT_EQ(seen.calls, 24U);
  EXPECT_EQ(seen.waits, 0U);
  EXPECT_TRUE(seen.holders.empty() && seen.waiters.empty() && seen.hottest.empty());
  EXPECT_TRUE(to_string(this->monitor.report()).ends_with("Nothing needs to change.\n"));
}

TYPED_TEST(Report, ShowsHoldersAndWaitersAndThenTheTimeWaited) {
  auto& pool = this->tested;
  auto guard = pool.lock(1, shared(2));
  joining_thread waiter = this->waiting_thread([&] { EXPECT_TRUE(pool.lock(shared(1), 3)); });
  const auto during = this->only_pool();
  ASSERT_EQ(during.holders.size(), 1U);
  ASSERT_EQ(during.waiters.size(), 1U);
  EXPECT_EQ(during.holders[0].id, std::this_thread::get_id());
  EXPECT_EQ(keys_of(during.holders[0]), "1 2s");
  EXPECT_EQ(during.waiters[0].id, waiter.get_id());
  EXPECT_EQ(keys_of(during.waiters[0]), "1s 3");
  std::ostringstream text;
  text << this->monitor.report();
  EXPECT_TRUE(contains(text.str(), this_thread_text() + " holds 1, 2 (shared)\n"));
  EXPECT_TRUE(contains(text.str(), " for 1 (shared), 3\n"));

  guard.unlock();
  waiter.join();
  const auto after = this->only_pool();
  EXPECT_TRUE(after.holders.empty() && after.waiters.empty());
  EXPECT_EQ(std::tuple(after.calls, after.waits, after.collisions), std::tuple(2U, 1U, 0U));
  EXPECT_GE(after.total_wait, during.waiters[0].waited);
  EXPECT_EQ(after.longest_wait, after.total_wait);
  ASSERT_EQ(after.hottest.size(), 1U);
  EXPECT_EQ(after.hottest[0].text, "1");
  EXPECT_TRUE(contains(to_string(this->monitor.report()), "1 is a hot key"));
}

TYPED_TEST(Report, FailedTryTimeOutAndExtendEachCountAsOneWait) {
  auto& pool = this->tested;
  std::optional<other_holder> holder{std::in_place, [&] { return pool.lock(1); }};
  EXPECT_FALSE(pool.try_lock(1).owns_lock());
  EXPECT_FALSE(pool.try_lock_for(2ms, 1).owns_lock());
  joining_thread extender = this->waiting_thread([&] {
    auto guard = pool.lock(2);
    EXPECT_FALSE(guard.extend(1));
  });
  holder.reset();
  extender.join();
  const auto seen = this->only_pool();
  EXPECT_EQ(std::tuple(seen.calls, seen.waits), std::tuple(5U, 3U));
  EXPECT_TRUE(seen.holders.empty());
}

TYPED_TEST(Report, RefusedReentryNamesThePoolAndTheThreadAndIsNeitherACallNorAWait) {
  auto& pool = this->tested;
  const auto guard = pool.lock(1);
  EXPECT_TRUE(raises(errc::nested_lock, [&] { return pool.lock(1); }, {"\"pool\"", this_thread_text()}));
  EXPECT_FALSE(pool.try_lock(2, 1).owns_lock());
  const auto seen = this->only_pool();
  EXPECT_EQ(std::tuple(seen.calls, seen.waits), std::tuple(1U, 0U));
  EXPECT_EQ(keys_of(seen.holders.at(0)), "1");
}

TYPED_TEST(Report, FollowsGuardsThatMoveGrowAndEndInAnyOrder) {
  TypeParam pool{pool_options{.monitor = &this->monitor, .reentrant = true}};
  std::mt19937 random{15};
  std::array<typename TypeParam::guard, 4> guards;
  std::array<std::vector<int>, 4> expected;
  for (int step = 0; step < 600; ++step) {
    const std::size_t at = random() % 4;
    const std::size_t other = random() % 4;
    const int key = static_cast<int>(random() % 10);
    const bool is_alone =
        std::count_if(guards.begin(), guards.end(), [](auto& guard) { return guard.owns_lock(); }) == 1;
    if (random() % 2 == 0) {
      guards[at] = {};
      expected[at].clear();
    } else if (guards[at] && is_alone && expected[at].size() < 4) {
      EXPECT_TRUE(guards[at].extend(key));
      expected[at].push_back(key);
    } else if (guards[other] && at != other) {
      guards[at] = std::move(guards[other]);
      expected[at] = std::exchange(expected[other], {});
    } else {
      guards[at] = pool.try_lock(key, 9 - key);
      expected[at] = {key, 9 - key};
    }
    std::string keys;
    for (int each = 0; each < 10; ++each) {
      const auto has_it = [&](const std::vector<int>& list) { return std::count(list.begin(), list.end(), each) > 0; };
      if (std::any_of(expected.begin(), expected.end(), has_it))
        keys.append(keys.empty() ? "" : " ").append(std::to_string(each));
    }
    const lock_report report = this->monitor.report();
    const bool shows_none = report.pools.empty() || report.pools[0].holders.empty();
    ASSERT_EQ(shows_none ? "" : keys_of(report.pools[0].holders.at(0)), keys) << "at step " << step;
  }
}

TYPED_TEST(Report, AccountsForEveryKeyOfALargeCall) {
  std::vector<int> keys(1000);
  std::iota(keys.begin(), keys.end(), 0);
  auto guard = this->tested.lock(each(keys));
  const auto holder = this->only_pool().holders.at(0);
  EXPECT_EQ(holder.keys.size() + holder.more_keys, keys.size());
  EXPECT_TRUE(contains(to_string(this->monitor.report()), " and 984 more keys\n"));
  auto later = this->tested.try_lock(-1);
  guard.unlock();
  const auto left = this->only_pool().holders.at(0);
  EXPECT_EQ(left.keys.size() + left.more_keys, 1U);
  later.unlock();
  EXPECT_TRUE(this->only_pool().holders.empty());
}

TYPED_TEST(Report, HotKeyIsNotLostAmongManyAndTheirNumberCostsNoMemory) {
  auto& pool = this->tested;
  std::vector<int> keys(3000);
  std::iota(keys.begin(), keys.end(), 0);
  const other_holder holder{[&] { return pool.lock(each(keys)); }};
  // However slow the machine, the timed wait is longer than all the others together.
  const auto first = std::chrono::steady_clock::now();
  EXPECT_FALSE(pool.try_lock(0).owns_lock());
  EXPECT_EQ(support::allocations_in([&] {
              for (const int key : keys) EXPECT_FALSE(pool.try_lock(key).owns_lock());
            }),
            0U);
  EXPECT_FALSE(pool.try_lock_for(2 * (std::chrono::steady_clock::now() - first) + 20ms, 1234).owns_lock());
  for (int key = 0; key < 200; ++key) EXPECT_FALSE(pool.try_lock(key).owns_lock());
  const auto hottest = this->only_pool().hottest;
  ASSERT_EQ(hottest.size(), 10U);
  EXPECT_TRUE(std::any_of(hottest.begin(), hottest.end(), [](const auto& key) { return key.text == "1234"; }));
  EXPECT_TRUE(
      std::is_sorted(hottest.begin(), hottest.end(), [](auto& a, auto& b) { return a.total_wait > b.total_wait; }));
}

TYPED_TEST(Report, FailedAllocationAtAFirstCallLeavesNothingHeld) {
  for (std::size_t successes = 0;; ++successes) {
    TypeParam fresh{this->named("fresh")};
    bool threw = false;
    {
      const support::failing_allocation failure{successes};
      try {
        const auto guard = fresh.lock(1, 2);
      } catch (const std::bad_alloc&) {
        threw = true;
      }
    }
    EXPECT_TRUE(others_can_write(fresh, 1));
    EXPECT_TRUE(this->only_pool().holders.empty());
    if (threw) continue;
    EXPECT_GT(successes, 0U);
    break;
  }
}

TYPED_TEST(Report, MonitoredPoolStillExcludes) {
  int counts[3] = {};
  run_threads(4, [&](int self) {
    for (int step = 0; step < 3000; ++step) {
      const int key = (step + self) % 3;
      const auto guard = step % 8 == 0 ? this->tested.lock(0, 1, 2) : this->tested.lock(key, (key + 1) % 3);
      ++counts[key];
    }
  });
  EXPECT_EQ(counts[0] + counts[1] + counts[2], 12'000);
  EXPECT_EQ(this->only_pool().calls, 12'000U);
}

using StripedReport = with_monitor;

TEST_F(StripedReport, NamesTextKeysAndTheWholePool) {
  striped pool{named("texts")};
  const std::string long_key = std::string(24, 'h') + "middle" + std::string(24, 't');
  for (int call = 0; call < 2; ++call) {
    const auto guard = pool.lock("a\tb", shared(long_key));
    EXPECT_EQ(keys_of(only_pool().holders.at(0)),
              "\"a\\x09b\" \"" + std::string(24, 'h') + "..." + std::string(24, 't') + "\"s");
  }
  const auto all = pool.lock_all();
  EXPECT_EQ(keys_of(only_pool().holders.at(0)), "every key");
}

TEST_F(StripedReport, NeverMixesTheTextsOfTwoKeys) {
  striped pool{named("busy")};
  const auto text_of = [](int number) { return std::string(40, static_cast<char>('a' + number % 26)); };
  std::atomic<bool> done{false};
  latch holding;
  const joining_thread busy{[&] {
    const auto kept = pool.lock(7);
    holding.count_down();
    for (int step = 0; !done; ++step) EXPECT_TRUE(pool.try_lock(text_of(step)));
  }};
  holding.wait();
  for (int round = 0; round < 2000; ++round) {
    const auto keys = only_pool().holders.at(0).keys;
    EXPECT_EQ(keys.back().text, "7") << "a key that stays held is always shown";
    EXPECT_TRUE(keys.size() == 1 || keys[0].text == '"' + text_of(keys[0].text[1] - 'a') + '"') << keys[0].text;
  }
  done = true;
}

TEST_F(StripedReport, IsMadeWhileTwoPoolsAreDeadlocked) {
  striped first{named("first")};
  keyed second{named("second")};
  std::atomic<bool> give_up{false};
  latch both_hold{2};
  const auto hold_and_ask = [&](auto& held, auto& wanted) {
    const auto guard = held.lock(1);
    both_hold.arrive_and_wait();
    while (!give_up && !wanted.try_lock_for(200ms, 1).owns_lock()) {
    }
  };
  const joining_thread one{[&] { hold_and_ask(first, second); }};
  const joining_thread two{[&] { hold_and_ask(second, first); }};
  lock_report report;
  support::wait_until([&] {
    report = monitor.report();
    return report.pools.size() == 2 && !report.pools[0].waiters.empty() && !report.pools[1].waiters.empty() &&
           !report.inversions.empty();
  });
  give_up = true;
  EXPECT_EQ(report.pools[0].holders.at(0).id, report.pools[1].waiters[0].id);
  EXPECT_EQ(report.pools[1].holders.at(0).id, report.pools[0].waiters[0].id);
  EXPECT_EQ(report.inversions.size(), 1U);
}
