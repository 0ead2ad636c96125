#include <chrono>
#include <cstring>
#include <holdfast/detail/platform/stop_token.hpp>
#include <memory>
#include <support/blocked.hpp>
#include <support/errors.hpp>
#include <support/fork.hpp>

#if defined(__linux__)
#include <sys/resource.h>
#endif

#include "tracked.hpp"

TEST(Wait, EndsWhenTheCellHoldsAnotherObject) {
  snapshot_cell cell{1};
  const auto kept = cell.load();
  EXPECT_EQ(cell.wait_for_change(nullptr), kept);
  support::blocked_thread waiter{[&] { EXPECT_EQ(*cell.wait_for_change(kept), 2); }};
  cell.store(kept);
  cell.update([](int& /*copy*/) { return false; });
  EXPECT_FALSE(waiter.finished());
  cell.store(2);
  waiter.join();
  EXPECT_EQ(*cell.wait_for_change(kept), 2);
}

TEST(Wait, TakesAValueThatWasStoredAgainForNoChange) {
  snapshot_cell cell{1};
  const auto kept = cell.load();
  cell.store(2);
  cell.store(kept);
  EXPECT_EQ(cell.wait_for_change(kept, std::chrono::seconds{0}), nullptr);
  cell.store(1);
  EXPECT_NE(cell.wait_for_change(kept, std::chrono::seconds{0}), nullptr);
}

TEST(Wait, LetsTheWaiterDestroyTheCellAtOnce) {
  using cell_type = snapshot_cell<int>;
  alignas(cell_type) unsigned char memory[sizeof(cell_type)];
  for (int round = 0; round < 100; ++round) {
    auto* const cell = new (memory) cell_type{1};
    const auto kept = cell->load();
    const joining_thread writer{
        [&] { round % 2 == 0 ? cell->store(2) : static_cast<void>(cell->update([](int& copy) { ++copy; })); }};
    EXPECT_EQ(*cell->wait_for_change(kept), 2);
    std::destroy_at(cell);
    std::memset(memory, 0xFF, sizeof memory);  // A writer that still used the cell would call through this.
  }
}

TEST(Wait, ACellEndsWithoutWaitingForTheDestructorOfAReplacedValue) {
  std::unique_ptr<snapshot_cell<int>> cell;
  const int first = 1;
  cell = std::make_unique<snapshot_cell<int>>(std::shared_ptr<const int>{&first, [&](const int*) { cell.reset(); }});
  cell->store(2);
  EXPECT_EQ(cell, nullptr);
}

TEST(Wait, AForkedChildDoesNotWaitForItsParentsWrites) {
  SKIP_WITHOUT_FORK();
  using holdfast::detail::finishing_writes;
  auto writes = std::make_unique<finishing_writes>();
  finishing_writes::ticket unfinished;
  unfinished.take(*writes, nullptr);
  EXPECT_TRUE(support::holds_in_forked_child([&] { return std::exchange(writes, nullptr) != nullptr; }));
}

TEST(Wait, GivesNullAfterItsTimeAndNoSooner) {
  snapshot_cell cell{1};
  const auto kept = cell.load();
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(cell.wait_for_change(kept, std::chrono::milliseconds{20}), nullptr);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds{20});
  const support::blocked_thread waiter{[&] { EXPECT_EQ(*cell.wait_for_change(kept, std::chrono::hours::max()), 2); }};
  cell.store(2);
}

TEST(Wait, SleepsOnceHoweverLongItLasts) {
#if HOLDFAST_DETAIL_LINUX
  const snapshot_cell cell{1};
  const auto kept = cell.load();
  const auto sleeps = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  };
  EXPECT_EQ(cell.wait_for_change(kept, std::chrono::milliseconds{1}), nullptr);
  const long before = sleeps();
  EXPECT_EQ(cell.wait_for_change(kept, std::chrono::milliseconds{200}), nullptr);
  // A waiter that spun would show none, and one that polled dozens. A page fault can add one.
  EXPECT_GE(sleeps() - before, 1);
  EXPECT_LE(sleeps() - before, 5);
#else
  GTEST_SKIP() << "only Linux counts a thread's sleeps, and the portable wait polls";
#endif
}

TEST(Wait, GivesNullOnceStopped) {
#if HOLDFAST_DETAIL_STOP_TOKEN
  snapshot_cell cell{1};
  const auto kept = cell.load();
  std::stop_source stop;
  const support::blocked_thread unstopped{[&] { EXPECT_EQ(*cell.wait_for_change(kept, std::stop_token{}), 2); }};
  support::blocked_thread stopped{[&] { EXPECT_EQ(cell.wait_for_change(kept, stop.get_token()), nullptr); }};
  stop.request_stop();
  stopped.join();
  cell.store(2);
  EXPECT_EQ(cell.wait_for_change(kept, stop.get_token()), nullptr);
#else
  GTEST_SKIP() << "this standard library has no std::stop_token";
#endif
}

TEST(Wait, IsRefusedInsideAnUpdate) {
  snapshot_cell cell{1};
  const auto wait = [&] { return cell.wait_for_change(cell.load()); };
  cell.update([&](int& /*copy*/) { EXPECT_TRUE(support::raises(holdfast::errc::nested_update, wait)); });
}

TEST(Wait, LeavesAForkedChildFreeToWrite) {
  SKIP_WITHOUT_FORK();
  snapshot_cell cell{1};
  const auto kept = cell.load();
  const support::blocked_thread absent_in_child{[&] { EXPECT_EQ(*cell.wait_for_change(kept), 2); }};
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    cell.store(3);
    return *cell.wait_for_change(kept) == 3;
  }));
  cell.store(2);
}
