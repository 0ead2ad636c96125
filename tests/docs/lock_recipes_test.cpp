// Runs the code of docs/lock-recipes.md, as CMake has cut it out.
#include <atomic>
#include <locks/pools.hpp>
#include <stdexcept>

#include "lock-recipes.cpp"  // NOLINT(bugprone-suspicious-include)

TEST(Recipe, ValueIsComputedOnceAndThenSharedByAll) {
  std::optional<int> slot;
  const auto read = [](int value) { return value; };
  EXPECT_THROW(with_value(slot, []() -> int { throw std::range_error{"no value"}; }, read), std::range_error);
  for (int round = 0; round < 20; ++round) {
    slot.reset();
    std::atomic<int> computed{0};
    run_threads(8, [&](int /*self*/) {
      const auto compute = [&] { return std::this_thread::sleep_for(1ms), 41 + ++computed; };
      EXPECT_EQ(with_value(slot, compute, read), 42);
    });
    EXPECT_EQ(computed, 1);
  }
  slot.reset();
  with_value(slot, [] { return 1; }, [&](int /*value*/) { EXPECT_TRUE(others_can_read(slots, &slot)); });
}

TEST(Recipe, NoMoreThreadsAreInsideThanThereArePermits) {
  server target;
  std::atomic<int> inside{0};
  run_threads(12, [&](int /*self*/) {
    for (int round = 0; round < 50; ++round) {
      take_permit(target);
      EXPECT_LE(++inside, 4);
      std::this_thread::yield();
      --inside;
      give_permit_back(target);
    }
  });
  EXPECT_EQ(target.permits, 4);
}

TEST(Recipe, FolderExcludesItsFilesAndFilesDoNotExcludeEachOther) {
  auto folder = lock_path("/srv/./images/");
  EXPECT_TRUE(on_another_thread([] { return lock_path("/srv/sounds/a").owns_lock(); }));
  blocked_thread below{[] { EXPECT_TRUE(lock_path("/srv/images/2026/a.png")); }};
  EXPECT_FALSE(below.finished());
  folder.unlock();
  below.join();
  const auto file = lock_path("/srv/images/a.png");
  EXPECT_TRUE(on_another_thread([] { return lock_path("/srv/images/b.png").owns_lock(); }));
  EXPECT_FALSE(others_can_write(paths, "/srv"));
}

TEST(Recipe, MetricsHaveOneSeriesForEachName) {
  holdfast::lock_monitor monitor;
  keyed first{holdfast::pool_options{.name = "files", .monitor = &monitor}};
  keyed second{holdfast::pool_options{.name = "files", .monitor = &monitor}};
  EXPECT_TRUE(first.lock(1).owns_lock() && second.lock(1).owns_lock());
  EXPECT_TRUE(metrics(monitor).starts_with("# TYPE lock_calls_total counter\nlock_calls_total{pool=\"files\"} 2.0"));
}
