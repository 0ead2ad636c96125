// Threads that work on different keys write no common cache line. This is a program of its own, built on
// recording_sync.hpp, so it sees the writes to atomics. Any other write to shared memory would need a lock, or be a
// race.
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <holdfast/async_keyed_mutex.hpp>
#include <holdfast/factory.hpp>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/registry.hpp>
#include <holdfast/snapshot_cell.hpp>
#include <holdfast/striped_mutex.hpp>
#include <memory>
#include <support/threads.hpp>

namespace {

// Two threads that are alive together each call `work(thread)`. Their first calls, which may register them, do not
// count.
template <class Work>
std::ptrdiff_t lines_that_both_write(Work work) {
  std::set<std::uintptr_t> lines[2];
  support::latch registered{2};
  support::latch finished{2};
  support::run_threads(2, [&](int thread) {
    work(thread);
    registered.arrive_and_wait();
    recorded::lines = &lines[thread];
    for (int step = 0; step < 100; ++step) work(thread);
    recorded::lines = nullptr;
    finished.arrive_and_wait();
  });
  EXPECT_FALSE(lines[0].empty() || lines[1].empty()) << "nothing was recorded";
  return std::ranges::count_if(lines[0], [&](std::uintptr_t line) { return lines[1].contains(line); });
}

// Both pools have 256 places and pick one by the same bits, so a stripe's number is also that of a bucket.
int key_in_place(int place) {
  int key = 0;
  while (holdfast::striped_mutex<>::stripe_of(key) != static_cast<std::size_t>(place)) ++key;
  return key;
}

struct same_number {
  std::size_t operator()(int key) const { return static_cast<std::size_t>(key); }
};

template <class Pool>
using SharedLines = testing::Test;
using pools_with_modes = testing::Types<holdfast::striped_shared_mutex<>, holdfast::keyed_mutex<int, same_number>>;
TYPED_TEST_SUITE(SharedLines, pools_with_modes, );

}  // namespace

TYPED_TEST(SharedLines, AreNoneForCallsInNeighbouringPlacesWithOrWithoutAMonitor) {
  holdfast::lock_monitor monitor;
  for (holdfast::lock_monitor* const watcher : {static_cast<holdfast::lock_monitor*>(nullptr), &monitor}) {
    TypeParam outer{holdfast::pool_options{.monitor = watcher}};
    TypeParam pool{holdfast::pool_options{.monitor = watcher}};
    const auto calls = [&](int thread) {
      const int a = key_in_place(thread);
      const int b = key_in_place(thread + 2);
      const int c = key_in_place(thread + 4);
      const auto under = outer.lock(a);
      EXPECT_TRUE(pool.lock(a, holdfast::shared(b), c, a).owns_lock());
      auto timed = pool.try_lock_for(std::chrono::seconds{1}, a, b);
      auto moved = std::move(timed);
      EXPECT_TRUE(moved.extend(c));
    };
    EXPECT_EQ(lines_that_both_write(calls), 0);
  }
}

TYPED_TEST(SharedLines, AreOneForReadersOfOneKey) {
  TypeParam pool;
  EXPECT_EQ(lines_that_both_write([&](int /*thread*/) { EXPECT_TRUE(pool.lock_shared(7).owns_lock()); }), 1);
}

TEST(SharedLinesOfTasks, AreNoneForRequestsInNeighbouringBucketsWithOrWithoutAMonitor) {
  holdfast::lock_monitor monitor;
  for (holdfast::lock_monitor* const watcher : {static_cast<holdfast::lock_monitor*>(nullptr), &monitor}) {
    holdfast::async_keyed_mutex<int, same_number> pool{holdfast::pool_options{.monitor = watcher}};
    const auto requests = [&](int thread) {
      auto guard = pool.lock(key_in_place(thread), key_in_place(thread + 2)).wait();
      EXPECT_TRUE(guard.extend(key_in_place(thread + 4)).wait());
      pool.notify_one(key_in_place(thread));
    };
    EXPECT_EQ(lines_that_both_write(requests), 0);
  }
}

TEST(SharedLinesOfReads, AreNoneForACell) {
  const holdfast::snapshot_cell<int> cell{7};
  EXPECT_EQ(lines_that_both_write([&](int /*thread*/) { EXPECT_EQ(*cell.read(), 7); }), 0);
}

TEST(SharedLinesOfReads, AreNoneForCreateOnOneEntry) {
  struct codec {
    int width;
  };
  holdfast::registry<holdfast::factory<codec, int>> codecs;
  codecs.add("h264", [](int width) { return std::make_unique<codec>(codec{width}); });
  EXPECT_EQ(lines_that_both_write([&](int /*thread*/) { EXPECT_EQ(codecs.create("h264", 1920)->width, 1920); }), 0);
}
