// Waiting on a key and downgrading, in the blocking pools.
#include <atomic>
#include <list>
#include <span>
#include <stdexcept>
#include <support/fork.hpp>
#include <vector>

#include "pools.hpp"

template <class Pool>
struct Wait : with_pool<Pool> {
  // Gives once the thread has tested its predicate and released its keys.
  template <class Predicate, class... Keys>
  void start_waiter(int name, Predicate predicate, Keys... keys) {
    const int before = tests;
    waiters.emplace_back([=, this] {
      auto guard = this->pool.lock(keys...);
      guard.wait([&] { return ++tests, predicate(); });
      served.push_back(name);
      ++finished;
    });
    support::wait_until([&] { return tests > before; });
    EXPECT_TRUE(this->pool.lock(keys...));
  }

  void expect_finished(int count) {
    support::wait_until([&] { return finished == count; });
  }

  std::atomic<int> tests{0};
  std::atomic<int> finished{0};
  std::atomic<int> state{0};
  std::vector<int> served;
  std::list<joining_thread> waiters;
};
using waiting_pools = testing::Types<holdfast::striped_shared_mutex<1>, keyed, colliding>;
TYPED_TEST_SUITE(Wait, waiting_pools, );

TYPED_TEST(Wait, NotifyOneGoesByKeyAndOldestFirst) {
  const auto is_set = [&] { return this->state != 0; };
  this->start_waiter(9, is_set, 2);
  for (int name = 0; name < 3; ++name) this->start_waiter(name, is_set, 1);
  this->state = 1;
  for (int count = 1; count <= 3; ++count) {
    this->pool.notify_one(1);
    this->expect_finished(count);
  }
  EXPECT_EQ(this->served, (std::vector{0, 1, 2}));
  EXPECT_EQ(this->tests, 7) << "nobody else was woken";
  this->pool.notify_all(2);
  this->expect_finished(4);
}

TYPED_TEST(Wait, NotificationPassesWaitersWhosePredicateIsFalseAndThenEnds) {
  for (int name = 1; name <= 3; ++name) this->start_waiter(name, [&, name] { return this->state >= 4 - name; }, 1);
  this->pool.notify_one(1);
  support::wait_until([&] { return this->tests == 6; });
  std::this_thread::sleep_for(5ms);
  EXPECT_EQ(this->tests, 6);
  for (int count = 1; count <= 3; ++count) {
    {
      const auto guard = this->pool.lock(1);
      this->state = count;
      this->pool.notify_one(1);
    }
    this->expect_finished(count);
  }
  EXPECT_EQ(this->served, (std::vector{3, 2, 1}));
}

TYPED_TEST(Wait, WaiterOfTwoKeysTakesOnlyOneNotification) {
  const auto is_set = [&] { return this->state != 0; };
  this->start_waiter(0, is_set, 1, 2, 1);
  this->start_waiter(1, is_set, 2);
  const auto guard = this->pool.lock(1, 2);
  this->state = 1;
  this->pool.notify_one(1);
  this->pool.notify_one(2);
}

TYPED_TEST(Wait, PredicateThatThrowsKeepsTheKeysAndPassesItsNotificationOn) {
  std::atomic<bool> has_tested{false};
  this->waiters.emplace_back([&] {
    auto guard = this->pool.lock(1);
    const auto throw_later = [&]() -> bool {
      return has_tested.exchange(true) ? throw std::range_error{"late"} : false;
    };
    EXPECT_THROW(guard.wait(throw_later), std::range_error);
    EXPECT_TRUE(this->pool.holds(1));
  });
  support::wait_until([&] { return has_tested.load(); });
  this->start_waiter(1, [&] { return this->state != 0; }, 1);
  this->state = 1;
  this->pool.notify_one(1);
  this->waiters.clear();
}

TYPED_TEST(Wait, TimeOutAndStopGiveThePredicateWithTheKeysHeld) {
  auto guard = this->pool.lock(1, shared(2));
  const auto never = [&] { return !this->pool.holds(1, 2); };
  EXPECT_FALSE(guard.wait_for(2ms, never));
  EXPECT_FALSE(guard.wait_for(-1s, never));
  EXPECT_FALSE(guard.wait_until(std::chrono::system_clock::now() + 2ms, never));
  EXPECT_TRUE(guard.wait_for(20ms, [&] { return ++this->tests > 1; })) << "it came true with no notification";
#if HOLDFAST_DETAIL_STOP_TOKEN
  std::stop_source stop;
  const joining_thread stopper{[&] {
    const auto meanwhile = this->pool.lock(1);
    stop.request_stop();
  }};
  EXPECT_FALSE(guard.wait_until(stop.get_token(), never));
#endif
  EXPECT_FALSE(others_can_read(this->pool, 1));
}

TYPED_TEST(Wait, IsRefusedBesideAnotherGuardAndWithNoKeyEvenIfItNeedNotSleep) {
  const auto always = [] { return true; };
  auto guard = this->pool.lock(1);
  auto other = this->pool.try_lock(2);
  EXPECT_TRUE(raises(errc::nested_lock, [&] { guard.wait(always); }, {"only guard"}));
  other.unlock();
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { other.wait(always); }, {"holds no key"}));
  guard.unlock();
  auto empty = this->pool.lock(each(std::vector<int>{}));
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { empty.wait(always); }));
}

TEST(WaitOnStripes, GuardOfLockAllNeitherWaitsNorDowngrades) {
  striped pool;
  auto all = pool.lock_all();
  EXPECT_TRUE(raises(errc::nested_lock, [&] { all.wait([] { return true; }); }));
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { all.downgrade(); }, {"lock_all"}));
  EXPECT_FALSE(others_can_read(pool, 1));
}

// It has the name that Boost and folly use, and is not atomic, which one thread cannot see.
struct downgrading_mutex : holdfast::shared_mutex {
  void unlock_and_lock_shared() {
    unlock();
    EXPECT_TRUE(try_lock_shared());  // A downgrade never waits, so it has no place in the order of locks.
  }
};

template <class Pool>
constexpr bool can_downgrade = requires(typename Pool::guard guard) { guard.downgrade(); };
static_assert(can_downgrade<striped> && can_downgrade<keyed>);
static_assert(!can_downgrade<holdfast::striped_mutex<>> && !can_downgrade<users_stripes>);

template <class Pool>
using Downgrade = with_pool<Pool>;
using downgrading_pools = testing::Types<holdfast::striped_shared_mutex<1>, striped,
                                         holdfast::striped_mutex<2, downgrading_mutex>, keyed, colliding>;
TYPED_TEST_SUITE(Downgrade, downgrading_pools, );

TYPED_TEST(Downgrade, MakesEveryKeySharedAlsoForALaterLock) {
  auto guard = this->pool.lock(1, shared(2), 3, 1);
  guard.downgrade();
  guard.downgrade();
  for (int round = 0; round < 2; ++round) {
    for (int key = 1; key <= 3; ++key)
      EXPECT_TRUE(others_can_read(this->pool, key) && !others_can_write(this->pool, key));
    EXPECT_TRUE(this->pool.lock_shared(1).owns_lock());
    guard.unlock();
    EXPECT_TRUE(others_can_write(this->pool, each(std::vector{1, 2, 3})));
    guard.lock();
  }
  guard.unlock();
  EXPECT_TRUE(raises(std::errc::operation_not_permitted, [&] { guard.downgrade(); }));
}

TEST(DowngradeOnStripes, StripeStaysExclusiveOnlyWhileAnotherGuardNeedsThat) {
  holdfast::striped_shared_mutex<2> pool;
  const int a = key_on_stripe(pool, 0);
  const int b = key_on_stripe(pool, 1);
  for (const bool writer_comes_first : {false, true}) {
    auto first = pool.try_lock(a, b);
    auto second = pool.try_lock(key_on_stripe(pool, 0, 1));
    (writer_comes_first ? second : first).downgrade();
    EXPECT_FALSE(others_can_read(pool, a));
    EXPECT_EQ(others_can_read(pool, b), !writer_comes_first);
    (writer_comes_first ? first : second).unlock();
    EXPECT_TRUE(others_can_read(pool, a) && !others_can_write(pool, a));
  }
  EXPECT_TRUE(others_can_write(pool, each(std::vector{a, b})));
}

TEST(DowngradeWakes, SleepingReadersEnterWhileTheGuardIsHeld) {
  const auto check = [](auto&& pool) {
    auto guard = pool.lock(1);
    latch inside{8};
    std::list<blocked_thread> readers;
    for (int count = 0; count < 8; ++count) {
      readers.emplace_back([&] {
        const auto reading = pool.lock_shared(1);
        inside.arrive_and_wait();
      });
    }
    EXPECT_FALSE(inside.try_wait());
    guard.downgrade();
    inside.wait();
  };
  check(striped{});
  check(keyed{});
}

TEST(RunTimeStripes, ActAsAFixedCountDoes) {
  holdfast::striped_shared_mutex<std::dynamic_extent> pool{1000, with_reentry};
  EXPECT_EQ(pool.stripe_count(), 1000U);
  for (int key = 0; key < 100; ++key) EXPECT_EQ(pool.stripe_of(key), holdfast::striped_mutex<1000>::stripe_of(key));
  const int last = key_on_stripe(pool, 999);
  auto all = pool.lock_all();
  const auto one = pool.lock(last);
  all.unlock();
  EXPECT_TRUE(others_can_write(pool, key_on_stripe(pool, 998)) && !others_can_read(pool, key_on_stripe(pool, 999, 1)));
}

TEST(RunTimeStripes, CountOutOfRangeIsRefused) {
  using pool = holdfast::striped_mutex<std::dynamic_extent>;
  static_assert(!std::is_default_constructible_v<pool> && !std::is_constructible_v<striped, int>);
  for (const long long count : {0LL, -1LL, 16'777'217LL, 1LL << 40}) {
    EXPECT_TRUE(
        raises(std::errc::invalid_argument, [&] { const pool refused{count}; }, {std::to_string(count), "16,777,216"}));
  }
}

TEST(WaitOnStripes, ChildForkedUnderLockAllHasNoneOfItsParentsWaiters) {
  SKIP_WITHOUT_FORK();
  if (HOLDFAST_DETAIL_TSAN) GTEST_SKIP() << "ThreadSanitizer lets no forked child start a thread";
  SKIP_UNDER_QEMU("it aborts when the forked child of several threads starts one");
  holdfast::striped_mutex<> pool;
  bool is_set = false;
  const blocked_thread waiter{[&] { pool.lock(1).wait([&] { return is_set; }); }};
  auto all = pool.lock_all();
  EXPECT_TRUE(support::holds_in_forked_child([&] {
    all.unlock();
    // An inherited waiter would be the oldest, and would take the notification.
    auto guard = pool.lock(1);
    const auto start = std::chrono::steady_clock::now();
    const joining_thread notifier{[&] {
      const auto meanwhile = pool.lock(1);
      is_set = true;
      pool.notify_one(1);
    }};
    return guard.wait_for(60s, [&] { return is_set; }) && std::chrono::steady_clock::now() - start < 60s;
  }));
  is_set = true;
  all.unlock();
  pool.notify_one(1);
}
