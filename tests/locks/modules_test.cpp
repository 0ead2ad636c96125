#include <optional>

#include "module.hpp"
#include "pools.hpp"

TEST(TwoModules, ReentryRefusalAndWakeUpCrossTheBoundary) {
  holdfast::striped_mutex<> ours{with_reentry};
  for (holdfast::striped_mutex<>* pool : {&ours, &other_module::own_pool()}) {
    auto guard = pool->lock(1);
    EXPECT_FALSE(other_module::lock_and_unlock(*pool, 1));
    const std::error_code refusal = other_module::lock_and_unlock(*pool, 2);
    EXPECT_TRUE(refusal == errc::nested_lock);
    EXPECT_NE(&refusal.category(), &make_error_code(errc::nested_lock).category()) << "the module shares our globals";
    const blocked_thread waiter{[&] { EXPECT_FALSE(other_module::lock_and_unlock(*pool, 1)); }};
    EXPECT_FALSE(waiter.finished());
    guard.unlock();
  }
}

TEST(TwoModules, GuardMayEndInAnotherModule) {
  holdfast::striped_mutex<>& pool = other_module::own_pool();
  other_module::lock(pool, 1).unlock();
  EXPECT_TRUE(others_can_write(pool, 1));
}

TEST(TwoModules, WorkWhenOnlySomeInlineFunctionsAreShared) {
  holdfast::striped_mutex<9> ours;
  for (holdfast::striped_mutex<9>* pool : {&ours, &other_module::pool_of_visible_module()}) {
    EXPECT_TRUE(pool->lock(1));
    EXPECT_TRUE(other_module::try_lock_and_check(*pool, 1));
  }
}

TEST(TwoModules, CycleAcrossThemIsReported) {
  keyed pool;
  latch both_hold{2};
  std::atomic<int> refused{0};
  run_threads(2, [&](int self) {
    const auto own = pool.lock(self);
    both_hold.arrive_and_wait();
    if (self == 0 ? other_module::lock_and_unlock(pool, 1) == errc::deadlock
                  : static_cast<bool>(raises(errc::deadlock, [&] { return pool.lock(0); }))) {
      ++refused;
    }
  });
  EXPECT_EQ(refused, 1);
}

TEST(TwoModules, RefuseReentryAcrossTheBoundary) {
  holdfast::striped_mutex<> stripes;
  keyed keys;
  const auto first = stripes.lock(1);
  const auto second = keys.lock(1);
  EXPECT_TRUE(other_module::lock_and_unlock(stripes, 1) == errc::nested_lock);
  EXPECT_TRUE(other_module::lock_and_unlock(keys, 1) == errc::nested_lock);
}

TEST(TwoModules, ExcludeEachOtherFromAGuardedValueThoughEachHasACopyOfItsPool) {
  ASSERT_NE(other_module::address_of_inline_pool(), &other_module::inline_pool) << "the module shares our globals";
  other_module::counter ours;
  for (other_module::counter* counter : {&ours, &other_module::own_counter()}) {
    std::optional<blocked_thread> library;
    counter->value.with([&](int& value) {
      value = 0;
      library.emplace([&] { other_module::increment(*counter); });
      EXPECT_EQ(value, 0);
    });
    library.reset();
    EXPECT_EQ(counter->value.with([](int value) { return value; }), 1);
  }
}

TEST(TwoModules, GuardedValuesOfTwoCopiesOfAPoolAreRefusedInOneCall) {
  other_module::counter ours;
  auto& theirs = other_module::own_counter().value;
  EXPECT_TRUE(raises(std::errc::invalid_argument, [&] { return holdfast::locked(ours.value, ours.value, theirs); },
                     {"different pools", "export"}));
  EXPECT_TRUE(others_can_write(other_module::inline_pool, &ours.value));
}
