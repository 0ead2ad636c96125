#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <support/fork.hpp>
#include <vector>

#include "pools.hpp"

namespace {

// A stripe that only records what is done to it.
struct recording_mutex {
  void lock() { locked.push_back(this); }
  void unlock() { ++unlocks; }
  bool try_lock() { return lock(), true; }
  bool try_lock_until(std::chrono::steady_clock::time_point deadline) {
    deadlines.push_back(deadline);
    return try_lock();
  }
  static inline std::vector<const void*> locked;
  static inline std::vector<std::chrono::steady_clock::time_point> deadlines;
  static inline std::size_t unlocks = 0;
};

struct basic_lockable {
  void lock() {}
  void unlock() {}
};

template <class Mutex>
constexpr int forms_offered() {
  holdfast::striped_mutex<4, Mutex>* const pool = nullptr;
  static_cast<void>(pool);
  return (requires { pool->try_lock(1); } ? 1 : 0) + (requires { pool->try_lock_for(1s, 1); } ? 2 : 0) +
         (requires { pool->lock(shared(1)); } ? 4 : 0) + (requires { pool->try_lock_shared_for(1s, 1); } ? 8 : 0);
}

static_assert(forms_offered<basic_lockable>() == 0 && forms_offered<std::mutex>() == 1);
static_assert(forms_offered<std::timed_mutex>() == 3 && forms_offered<holdfast::mutex>() == 3);
static_assert(forms_offered<std::shared_mutex>() == 5);
static_assert(forms_offered<std::shared_timed_mutex>() == 15 && forms_offered<holdfast::shared_mutex>() == 15);
static_assert(sizeof(holdfast::striped_mutex<256>) == (256 + 17) * std::size_t{64},
              "a cache line a stripe, and 17 more");

}  // namespace

TEST(Striped, TakesEachStripeOnceInAddressOrder) {
  holdfast::striped_mutex<5, recording_mutex> pool;
  const auto expect_ordered = [](auto guard, std::size_t stripes) {
    const auto locked = std::exchange(recording_mutex::locked, {});
    EXPECT_EQ(locked.size(), stripes);
    EXPECT_TRUE(std::ranges::adjacent_find(locked, std::greater_equal<>{}) == locked.end());
    recording_mutex::unlocks = 0;
    guard.unlock();
    EXPECT_EQ(recording_mutex::unlocks, stripes);
  };
  const int low = key_on_stripe(pool, 0);
  const int middle = key_on_stripe(pool, 2);
  const int high = key_on_stripe(pool, 4);
  expect_ordered(pool.lock(low, high), 2);
  expect_ordered(pool.lock(high, low), 2);
  expect_ordered(pool.lock(low, key_on_stripe(pool, 0, 1)), 1);
  expect_ordered(pool.lock(high, low, key_on_stripe(pool, 4, 1), middle, low), 3);
  expect_ordered(pool.lock_all(), 5);
  expect_ordered(pool.try_lock_for(1s, high, middle, low), 3);
  EXPECT_EQ(std::ranges::count(recording_mutex::deadlines, recording_mutex::deadlines.at(0)), 3) << "one deadline";
}

TEST(Striped, CrossedPairsBothFinishWhereArgumentOrderStalls) {
  holdfast::striped_mutex<> pool;
  const int keys[2][2] = {{key_on_stripe(pool, 1), key_on_stripe(pool, 2)},
                          {key_on_stripe(pool, 2, 1), key_on_stripe(pool, 1, 1)}};
  int copies = 0;
  run_threads(2, [&](int thread) {
    for (int round = 0; round < 20'000; ++round) {
      const auto guard = pool.lock(keys[thread][0], keys[thread][1]);
      ++copies;
    }
  });
  EXPECT_EQ(copies, 40'000);

  holdfast::mutex naive[3];
  latch have_first{2};
  latch gave_up{2};
  run_threads(2, [&](int thread) {
    const std::lock_guard first{naive[pool.stripe_of(keys[thread][0])]};
    have_first.arrive_and_wait();
    EXPECT_FALSE(naive[pool.stripe_of(keys[thread][1])].try_lock_for(20ms));
    gave_up.arrive_and_wait();
  });
}

TEST(Striped, NestingIsRefusedByKeyNotByStripe) {
  striped pool{with_reentry};
  const int held = key_on_stripe(pool, 9);
  const auto guard = pool.lock(held);
  for (const int other : {key_on_stripe(pool, 9, 1), key_on_stripe(pool, 8), key_on_stripe(pool, 10)}) {
    EXPECT_TRUE(raises(errc::nested_lock, [&] { return pool.lock(other); }, {"one call", "try_lock", "keyed_mutex"}));
    EXPECT_TRUE(raises(errc::nested_lock, [&] { return pool.try_lock_for(0s, held, other); }));
    EXPECT_FALSE(pool.holds(other));
    EXPECT_TRUE(pool.try_lock(other));
  }
  EXPECT_TRUE(raises(errc::nested_lock, [&] { return pool.lock_all(); }));
  EXPECT_FALSE(others_can_read(pool, held));
}

TEST(Striped, ReaderCannotBecomeAWriter) {
  striped pool{with_reentry};
  const int key = key_on_stripe(pool, 9);
  const auto guard = pool.lock_shared(key);
  EXPECT_TRUE(raises(errc::nested_lock, [&] { return pool.lock(key); }));
  EXPECT_FALSE(pool.try_lock(key_on_stripe(pool, 9, 1)).owns_lock());
}

TEST(Striped, PoolsDoNotCountAsNestedInEachOther) {
  striped outer;
  striped inner;
  auto first = outer.lock(1);
  const auto second = inner.lock(1, 2);
  first.unlock();
  EXPECT_TRUE(others_can_write(outer, 1));
  EXPECT_FALSE(others_can_write(inner, 1));
}

TEST(Striped, LockAllHoldsEveryKeyAndMayEndFirst) {
  striped pool{with_reentry};
  auto all = pool.lock_all();
  EXPECT_TRUE(pool.holds("anything", 5));
  EXPECT_TRUE(pool.lock_all());
  const auto one = pool.lock_shared(key_on_stripe(pool, 255));
  all.unlock();
  EXPECT_FALSE(others_can_write(pool, key_on_stripe(pool, 255)));
  EXPECT_TRUE(others_can_write(pool, key_on_stripe(pool, 254)));
}

TEST(Striped, OneStripeOfAStandardMutexWorks) {
  holdfast::striped_mutex<1, std::shared_mutex> pool;
  auto guard = pool.lock_shared(1, "two", 3.0);
  EXPECT_TRUE(pool.lock_shared(1));
  EXPECT_TRUE(others_can_read(pool, 4) && !others_can_write(pool, 4));
  guard.unlock();
  EXPECT_TRUE(others_can_write(pool, 4));
}

TEST(Striped, ChildForkedUnderLockAllCanLockEveryStripe) {
  SKIP_WITHOUT_FORK();
  striped pool;
  auto reading = pool.lock_shared(1);
  blocked_thread preferred{[&] { EXPECT_TRUE(pool.lock(1)); }};
  support::wait_until([&] { return !others_can_read(pool, 1); });
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    reading.unlock();
    return pool.try_lock(1).owns_lock();
  })) << "the parent's preference means nothing in the child";
  reading.unlock();
  preferred.join();  // An exiting thread may hold a lock that the next child would need.

  auto all = pool.lock_all();
  const blocked_thread writer{[&] { EXPECT_TRUE(pool.lock(2)); }};
  const blocked_thread reader{[&] { EXPECT_TRUE(pool.lock_shared(3)); }};
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    all.unlock();
    return pool.lock_all().owns_lock();
  }));
  all.unlock();
}

TEST(Striped, CountedReadersKeepAWriterOutAfterTheSoleReaderHasLeft) {
  striped pool;
  auto sole = pool.lock_shared(1);
  {
    const other_holder counted{[&] { return pool.lock_shared(1); }};
    sole.unlock();
    EXPECT_FALSE(others_can_write(pool, 1));
    EXPECT_TRUE(others_can_read(pool, 1));
    sole.lock();
  }
  EXPECT_FALSE(others_can_write(pool, 1));
  sole.unlock();
  EXPECT_TRUE(others_can_write(pool, 1));
}

TEST(Striped, CallIsNeverInItsOwnWay) {
  holdfast::striped_shared_mutex<2> pool;
  const int a = key_on_stripe(pool, 0);
  const int b = key_on_stripe(pool, 1);
  const int beside_a = key_on_stripe(pool, 0, 1);
  const int beside_b = key_on_stripe(pool, 1, 1);
  const auto expect_written = [&](auto guard) {
    ASSERT_TRUE(guard);
    EXPECT_FALSE(others_can_read(pool, a) || others_can_read(pool, b));
    guard.unlock();
    EXPECT_TRUE(others_can_write(pool, each(std::vector{a, b})));
  };
  expect_written(pool.lock(shared(a), shared(b), beside_a, beside_b));
  expect_written(pool.try_lock(shared(a), shared(b), beside_a, beside_b));
  expect_written(pool.try_lock_for(0s, shared(a), shared(b), beside_a, beside_b));
}

TEST(Striped, StripeThatOneCallReadsTwicePassesToAnotherGuard) {
  holdfast::striped_shared_mutex<1> pool;
  auto twice = pool.lock_shared(1, 2);
  auto once = pool.lock_shared(1);
  twice.unlock();
  EXPECT_FALSE(others_can_write(pool, 3));
  once.unlock();
  EXPECT_TRUE(others_can_write(pool, 3));
}

TEST(Striped, GuardPastTheLimitIsRefusedAndTheOthersStay) {
  striped pool;
  std::vector<striped::guard> guards(4096);
  for (std::size_t key = 0; key < guards.size(); ++key) guards[key] = pool.try_lock(key);
  EXPECT_TRUE(raises(std::errc::no_lock_available, [&] { return pool.try_lock(-1); }, {"4,096", "one guard"}));
  EXPECT_TRUE(pool.holds(0, 4095));
  guards.pop_back();
  EXPECT_TRUE(pool.try_lock(-1).owns_lock());
  guards.clear();
  EXPECT_TRUE(on_another_thread([&] { return pool.lock_all().owns_lock(); }));
}

TEST(Striped, FailingTriesOfAWriterKeepNoReaderOut) {
  striped pool;
  auto sole = pool.lock_shared(1);
  const other_holder counted{[&] { return pool.lock_shared(1); }};
  sole.unlock();
  run_threads(2, [&](int thread) {
    for (int step = 0; step < 20'000; ++step) {
      ASSERT_EQ((thread == 0 ? pool.try_lock_shared(1) : pool.try_lock(1)).owns_lock(), thread == 0);
    }
  });
}
