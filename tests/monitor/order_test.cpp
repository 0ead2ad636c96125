// The order check. It uses keyed pools wherever ThreadSanitizer would also report the inversion.
#include <deque>

#include "monitored.hpp"

namespace {
template <class First, class Second>
void lock_in_order(First& first, Second& second) {
  const auto outer = first.lock(1);
  const auto inner = second.lock(2);
}
}  // namespace

using Order = with_monitor;
using names = std::vector<std::string>;

TEST_F(Order, InversionIsListedOnceThoughNothingHangs) {
  striped images{named("images")};
  keyed files{named("files")};
  joining_thread{[&] { lock_in_order(images, files); }}.join();
  lock_in_order(images, files);
  EXPECT_TRUE(monitor.report().inversions.empty());
  for (int again = 0; again < 3; ++again) {
    joining_thread{[&] { lock_in_order(files, images); }}.join();
    lock_in_order(images, files);
  }
  const lock_report report = monitor.report();
  ASSERT_EQ(report.inversions.size(), 1U);
  EXPECT_EQ(report.inversions[0].pools, (names{"images", "files"}));
  EXPECT_TRUE(contains(to_string(report), "asked for \"images\" while it held \"files\""));
}

TEST_F(Order, CycleMayHaveAnyLength) {
  std::deque<keyed> pools;
  names expected;
  for (int index = 0; index < 100; ++index) pools.emplace_back(named(expected.emplace_back(std::to_string(index))));
  for (std::size_t index = 1; index < pools.size(); ++index) lock_in_order(pools[index - 1], pools[index]);
  lock_in_order(pools.front(), pools[2]);
  expected.erase(expected.begin() + 1);
  EXPECT_TRUE(monitor.report().inversions.empty());
  lock_in_order(pools.back(), pools.front());
  EXPECT_EQ(monitor.report().inversions.at(0).pools, expected);
}

TEST_F(Order, CallsThatCannotWaitCloseNoCycle) {
  striped images{pool_options{.name = "images", .monitor = &monitor, .reentrant = true}};
  keyed files{pool_options{.name = "files", .monitor = &monitor, .reentrant = true}};
  keyed users{named("users")};
  const auto image = images.lock(1);
  const auto file = files.lock(1);
  const auto user = users.lock(1);
  EXPECT_TRUE(images.lock(1).owns_lock() && files.lock_shared(1).owns_lock());
  EXPECT_TRUE(images.try_lock(2).owns_lock() && files.try_lock(2).owns_lock());
  EXPECT_TRUE(monitor.report().inversions.empty());
  EXPECT_TRUE(files.try_lock_for(1s, 2));
  EXPECT_EQ(monitor.report().inversions.at(0).pools, (names{"files", "users"}));
}

TEST_F(Order, PoolThatWasTakenByATryCountsAsHeld) {
  striped images{named("images")};
  keyed files{named("files")};
  lock_in_order(files, images);
  const auto image = images.try_lock(1);
  EXPECT_TRUE(files.lock(1));
  EXPECT_EQ(monitor.report().inversions.size(), 1U);
}

TEST_F(Order, PoolThatEndsLeavesTheOrder) {
  keyed first{named("first")};
  keyed last{named("last")};
  for (int round = 0; round < 2; ++round) {
    keyed middle{named("middle")};
    lock_in_order(round == 0 ? first : last, middle);
    lock_in_order(middle, round == 0 ? last : first);
  }
  EXPECT_TRUE(monitor.report().inversions.empty());
}

TEST_F(Order, PoolsOfAnotherMonitorAreLeftOut) {
  holdfast::lock_monitor other{holdfast::order_check::raise};
  keyed ours{named("ours")};
  keyed theirs{pool_options{.monitor = &other}};
  lock_in_order(ours, theirs);
  lock_in_order(theirs, ours);
  EXPECT_TRUE(monitor.report().inversions.empty() && other.report().inversions.empty());
}

template <class Pool>
struct RaisingOrder : testing::Test {};
TYPED_TEST_SUITE(RaisingOrder, blocking_pools, );

TYPED_TEST(RaisingOrder, RaisesEveryTimeTakesNothingAndKeepsTheFirstOrder) {
  holdfast::lock_monitor monitor{holdfast::order_check::raise};
  TypeParam images{pool_options{.name = "images", .monitor = &monitor}};
  keyed files{pool_options{.name = "files", .monitor = &monitor}};
  for (int again = 0; again < 2; ++again) {
    lock_in_order(images, files);
    const auto file = files.lock(1);
    EXPECT_TRUE(
        raises(errc::lock_order, [&] { return images.lock(2); }, {"\"images\"", "\"files\"", this_thread_text()}));
    EXPECT_TRUE(raises(errc::lock_order, [&] { return images.lock(2, 3, 4); }));
    EXPECT_TRUE(others_can_write(images, 2));
    EXPECT_TRUE(files.holds(1));
  }
  auto image = images.lock(1);
  const auto file = files.lock(1);
  EXPECT_TRUE(raises(errc::lock_order, [&] { return image.extend(2); }));
  EXPECT_TRUE(images.holds(1) && !images.holds(2));
  EXPECT_EQ(monitor.report().inversions.size(), 1U);
}

TEST(OrderDeathTest, TerminateHandlerCanMakeAReport) {
  const auto leave_uncaught = [] {
    static holdfast::lock_monitor monitor{holdfast::order_check::raise};
    std::set_terminate([] {
      std::fputs(to_string(monitor.report()).c_str(), stderr);
      std::fflush(stderr);
      std::abort();
    });
    keyed first{pool_options{.monitor = &monitor}};
    keyed second{pool_options{.monitor = &monitor}};
    lock_in_order(first, second);
    [&]() noexcept { lock_in_order(second, first); }();
  };
  EXPECT_DEATH(leave_uncaught(), "Lock order inversion");
}

TEST_F(Order, CycleIsFoundThroughPoolsWithManyNeighboursOnEitherSide) {
  keyed first{named("first")};
  keyed hub{named("hub")};
  keyed last{named("last")};
  std::deque<keyed> others;
  lock_in_order(first, hub);
  lock_in_order(hub, last);
  for (int index = 0; index < 100; ++index) {
    lock_in_order(first, others.emplace_back(named("after first")));
    lock_in_order(others.emplace_back(named("before last")), last);
  }
  EXPECT_TRUE(monitor.report().inversions.empty());
  lock_in_order(last, first);
  EXPECT_EQ(monitor.report().inversions.at(0).pools, (names{"first", "hub", "last"}));
}
