#include <chrono>
#include <holdfast/detail/platform/stop_token.hpp>
#include <support/blocked.hpp>

#include "fixtures.hpp"

namespace registry_tests {
namespace {

using std::chrono::milliseconds;

TEST(Waiting, EndsWithTheFirstWriteOfANewRegistryForEveryWaiter) {
  numbers registry;
  const auto empty = registry.snapshot();
  const auto wait = [&] { EXPECT_EQ(listing(registry.wait_for_change(empty)), "a=1"); };
  const support::blocked_thread first{wait};
  const support::blocked_thread second{wait};
  registry.remove("a");
  registry.update([](auto& tx) { return tx.add("b", 1), false; });
  EXPECT_FALSE(first.finished() || second.finished());
  registry.add("a", 1);
}

TEST(Waiting, ReturnsAtOnceForAnOldSnapshotOrOneOfAnotherRegistry) {
  numbers registry;
  numbers other;
  registry.add("a", 1);
  other.add("b", 1);
  const auto old = registry.snapshot();
  EXPECT_EQ(listing(other.wait_for_change(old)), "b=1");
  EXPECT_EQ(listing(registry.overlay().wait_for_change(old)), "a=1");
  registry.replace("a", 2);
  EXPECT_EQ(listing(registry.wait_for_change(old)), "a=2");
  EXPECT_TRUE(registry.wait_for_change(old, milliseconds{-1}));
}

TEST(Waiting, SeesEveryAncestorButNoOtherOverlay) {
  numbers root;
  numbers middle = root.overlay();
  numbers mine = middle.overlay();
  numbers sibling = middle.overlay();
  int value = 0;
  for (numbers* written : {&root, &middle, &mine}) {
    const auto seen = mine.snapshot();
    ++value;
    const support::blocked_thread waiter{
        [&] { EXPECT_EQ(listing(mine.wait_for_change(seen)), "a=" + std::to_string(value)); }};
    sibling.replace("b", value);
    EXPECT_FALSE(waiter.finished());
    written->add("a", value);
  }
}

TEST(Waiting, GivesUpAfterItsTimeAndNoSooner) {
  numbers registry;
  const auto seen = registry.snapshot();
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(registry.wait_for_change(seen, milliseconds{20}));
  EXPECT_GE(std::chrono::steady_clock::now() - start, milliseconds{20});
  const support::blocked_thread waiter{[&] { EXPECT_TRUE(registry.wait_for_change(seen, std::chrono::hours::max())); }};
  registry.add("a", 1);
}

TEST(Waiting, GivesUpOnceStopped) {
#if HOLDFAST_DETAIL_STOP_TOKEN
  numbers registry;
  const auto seen = registry.snapshot();
  std::stop_source stop;
  const support::blocked_thread unstopped{[&] { EXPECT_TRUE(registry.wait_for_change(seen, std::stop_token{})); }};
  support::blocked_thread stopped{[&] { EXPECT_FALSE(registry.wait_for_change(seen, stop.get_token())); }};
  stop.request_stop();
  stopped.join();
  EXPECT_FALSE(unstopped.finished());
  registry.add("a", 1);
  EXPECT_FALSE(registry.wait_for_change(seen, stop.get_token()));
#else
  GTEST_SKIP() << "this standard library has no std::stop_token";
#endif
}

TEST(Waiting, IsRefusedInsideAnUpdate) {
  numbers registry;
  const auto wait = [&] { return registry.wait_for_change(registry.snapshot()); };
  registry.update([&](auto& /*tx*/) { EXPECT_TRUE(raises(errc::nested_update, wait, {"wait_for_change"})); });
}

// Each write waits for the one before, so one lost wake-up hangs both threads.
TEST(Waiting, LosesNoChangeWhenTwoThreadsTakeTurns) {
  numbers parent;
  numbers mine = parent.overlay();
  parent.add("ping", 0);
  mine.add("pong", 0);
  support::run_threads(2, [&](int thread) {
    auto seen = mine.snapshot();
    for (int round = 1; round <= 300; ++round) {
      if (thread == 0) parent.replace("ping", round);
      while (seen.at(thread == 0 ? "pong" : "ping") != round) seen = mine.wait_for_change(seen);
      if (thread == 1) mine.replace("pong", round);
    }
  });
  EXPECT_EQ(listing(mine), "ping=300 pong=300");
}

}  // namespace
}  // namespace registry_tests
