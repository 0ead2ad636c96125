#include <atomic>
#include <memory>
#include <string>
#include <support/allocations.hpp>

#include "pools.hpp"

template <class Pool>
using Keyed = with_pool<Pool>;
using keyed_pools = testing::Types<keyed, colliding>;
TYPED_TEST_SUITE(Keyed, keyed_pools, );

// Gives 1 if `call` is refused for a cycle of this many threads, and 0 if it succeeds.
template <class Call>
int refusals(int threads, Call call) {
  try {
    EXPECT_TRUE(call());
    return 0;
  } catch (const holdfast::error& error) {
    const std::string count = "cycle of " + std::to_string(threads) + " threads";
    EXPECT_TRUE(error.code() == errc::deadlock && std::string{error.what()}.find(count) != std::string::npos)
        << error.what();
    return 1;
  }
}

TYPED_TEST(Keyed, HeldAndAwaitedKeyDoesNotDelayAnother) {
  auto held = this->pool.lock(1);
  const blocked_thread waiter{[&] { EXPECT_TRUE(this->pool.lock(1)); }};
  EXPECT_TRUE(others_can_write(this->pool, 2));
  EXPECT_TRUE(this->pool.lock(2)) << "calls nest";
  held.unlock();
}

TYPED_TEST(Keyed, WaitersForDifferentKeysAreEachWoken) {
  auto one = this->pool.lock(1);
  auto two = this->pool.lock(2);
  const blocked_thread first{[&] { EXPECT_TRUE(this->pool.lock(1)); }};
  blocked_thread second{[&] { EXPECT_TRUE(this->pool.lock(2)); }};
  two.unlock();
  second.join();
  one.unlock();
}

TYPED_TEST(Keyed, WaitingCallGivesBackWhatItTook) {
  auto held = this->pool.lock(2);
  const blocked_thread waiter{[&] { EXPECT_TRUE(this->pool.lock(1, 2)); }};
  EXPECT_TRUE(this->pool.lock(1));
  held.unlock();
}

TYPED_TEST(Keyed, ChildThenParentNestsOnBothThreads) {
  latch have_child{2};
  run_threads(2, [&](int thread) {
    const auto child = this->pool.lock(thread);
    have_child.arrive_and_wait();
    EXPECT_TRUE(this->pool.lock(10 + thread));
    EXPECT_TRUE(this->pool.lock(100));
  });
}

TYPED_TEST(Keyed, OneThreadOfACycleIsToldItsLength) {
  for (const int threads : {2, 3, 7}) {
    latch all_hold{threads};
    std::atomic<int> refused{0};
    run_threads(threads, [&](int self) {
      const auto own = this->pool.lock(self);
      all_hold.arrive_and_wait();
      refused += refusals(threads, [&] { return this->pool.lock(100 + self, (self + 1) % threads); });
      EXPECT_TRUE(this->pool.holds(self) && !this->pool.holds(100 + self));
    });
    EXPECT_EQ(refused, 1);
  }
}

TYPED_TEST(Keyed, CycleThroughANewOwnerIsReported) {
  auto held = this->pool.lock(0);
  std::atomic<int> refused{0};
  std::atomic<bool> is_first{true};
  latch both_hold{2};
  const auto contend = [&](int own, int other) {
    return [&, own, other] {
      const auto own_guard = this->pool.lock(own);
      both_hold.count_down();
      refused += refusals(2, [&] {
        const auto passed = this->pool.lock(0);
        return !is_first.exchange(false) || this->pool.lock(other).owns_lock();
      });
    };
  };
  blocked_thread first{contend(1, 2)};
  blocked_thread second{contend(2, 1)};
  both_hold.wait();
  held.unlock();
  first.join();
  second.join();
  EXPECT_EQ(refused, 1);
}

TYPED_TEST(Keyed, OfTwoReadersThatUpgradeOneIsRefused) {
  TypeParam reentrant{with_reentry};
  latch both_read{2};
  std::atomic<int> refused{0};
  run_threads(2, [&](int) {
    const auto reading = reentrant.lock_shared(1);
    both_read.arrive_and_wait();
    refused += refusals(2, [&] { return reentrant.lock(1); });
  });
  EXPECT_EQ(refused, 1);
}

TYPED_TEST(Keyed, ReaderUpgradesPastAQueuedWriter) {
  TypeParam reentrant{with_reentry};
  auto other = std::make_unique<other_holder>([&] { return reentrant.lock_shared(1); });
  latch reading;
  latch writer_queued;
  const joining_thread upgrader{[&] {
    const auto guard = reentrant.lock_shared(1);
    reading.count_down();
    writer_queued.wait();
    EXPECT_TRUE(reentrant.lock(1));
  }};
  reading.wait();
  const blocked_thread writer{[&] { EXPECT_TRUE(reentrant.lock(1)); }};
  writer_queued.count_down();
  other.reset();
}

// The reader stands back for the writer, who waits for a reader that waits for the first. It is no deadlock.
TYPED_TEST(Keyed, StandingBackForAWaiterClosesNoCycle) {
  auto mine = this->pool.lock(1);
  latch reading;
  const blocked_thread reader{[&] {
    const auto guard = this->pool.lock_shared(2, 3);
    reading.count_down();
    EXPECT_TRUE(this->pool.lock(1));
  }};
  reading.wait();
  const blocked_thread writer{[&] { EXPECT_TRUE(this->pool.lock(2)); }};
  const blocked_thread other_writer{[&] { EXPECT_TRUE(this->pool.lock(3)); }};
  support::wait_until([&] { return !others_can_read(this->pool, 2) && !others_can_read(this->pool, 3); });
  EXPECT_TRUE(this->pool.lock_shared(2));
  EXPECT_TRUE(this->pool.lock_shared(2, 3));
  mine.unlock();
}

TYPED_TEST(Keyed, ReaderThatNobodyAwaitsStandsBackHoweverLongTheHold) {
  auto reading = this->pool.lock_shared(1);
  const joining_thread writer{[&] { EXPECT_TRUE(this->pool.lock(1)); }};
  support::wait_until([&] { return !others_can_read(this->pool, 1); });
  EXPECT_FALSE(on_another_thread([&] { return this->pool.try_lock_shared_for(40ms, 1).owns_lock(); }));
  reading.unlock();
}

TYPED_TEST(Keyed, KeyPassedBackAndForthIsNeverReported) {
  int passes = 0;
  run_threads(2, [&](int self) {
    const auto own = this->pool.lock(10 + self);
    for (int mine = 0; mine < 5000; std::this_thread::yield()) {
      const auto guard = this->pool.lock(1);
      if (passes % 2 != self) continue;
      ++passes;
      ++mine;
    }
  });
  EXPECT_EQ(passes, 10'000);
}

TEST(KeyedKeys, GuardOwnsItsCopiesAndShortOnesAllocateNothing) {
  holdfast::keyed_mutex<std::string> files;
  std::string name(100, 'a');
  auto first = files.lock(name);
  name[0] = 'b';
  const auto moved = std::move(first);
  EXPECT_TRUE(files.holds(std::string(100, 'a')) && !files.holds(name));
  EXPECT_EQ(support::allocations_in([&] { EXPECT_TRUE(files.lock("a", std::string_view{"b"})); }), 0U);
}

TEST(KeyedKeys, PointersAndTheirOwnersAreOneKey) {
  holdfast::keyed_mutex<> objects;
  const auto owner = std::make_unique<int>();
  const auto guard = objects.lock(owner, nullptr);
  EXPECT_FALSE(others_can_write(objects, owner.get()));
  EXPECT_FALSE(others_can_write(objects, static_cast<int*>(nullptr)));
}

TEST(KeyedKeys, HashAndEqualityMayHaveState) {
  const int modulus = 10;
  const auto hash = [&](int key) { return static_cast<std::size_t>(key % modulus); };
  const auto equal = [&](int a, int b) { return a % modulus == b % modulus; };
  holdfast::keyed_mutex<int, decltype(hash), decltype(equal)> pool{hash, equal};
  const auto guard = pool.lock(3);
  EXPECT_TRUE(pool.holds(13) && !pool.holds(14));
}

TEST(Keyed, KeyThatThousandsOfGuardsShareIsHeldUntilTheLast) {
  for (const bool is_written : {false, true}) {
    keyed pool{with_reentry};
    std::vector<keyed::guard> guards(3000);
    for (int key = 0; key < 3000; ++key) {
      guards[static_cast<std::size_t>(key)] = is_written ? pool.lock(-1, key) : pool.lock(shared(-1), key);
    }
    for (std::size_t step = 1; step < guards.size(); ++step) guards[step * 7 % guards.size()].unlock();
    EXPECT_FALSE(others_can_write(pool, -1));
    EXPECT_EQ(others_can_read(pool, -1), !is_written);
    guards[0].unlock();
    EXPECT_TRUE(others_can_write(pool, -1));
  }
}
