// Telling a collision on a stripe from a wait for the same key, and the advice that follows.
#include <mutex>

#include "monitored.hpp"

struct Collision : with_monitor {
  // Gives how many collisions a failed try adds.
  template <class... Keys>
  std::uint64_t collisions_of(Keys... keys) {
    const std::uint64_t before = only_pool().collisions;
    EXPECT_FALSE(pool.try_lock(keys...).owns_lock());
    return only_pool().collisions - before;
  }

  holdfast::striped_shared_mutex<4> pool{named("small")};
  const int a = key_on_stripe(pool, 0);
  const int beside_a = key_on_stripe(pool, 0, 1);
  const int also_beside_a = key_on_stripe(pool, 0, 2);
  const int b = key_on_stripe(pool, 3);
};

TEST_F(Collision, IsAWaitBehindAHolderThatSharesAStripeAndNoKey) {
  const other_holder holder{[&] { return pool.lock(a, b); }};
  EXPECT_EQ(collisions_of(beside_a), 1U);
  EXPECT_EQ(collisions_of(a), 0U);
  EXPECT_EQ(collisions_of(beside_a, a), 0U);
  EXPECT_EQ(collisions_of(beside_a, b), 0U) << "it would wait for b with any number of stripes";
}

TEST_F(Collision, LooksAtEveryReaderOfTheStripe) {
  const other_holder first{[&] { return pool.lock_shared(a); }};
  const other_holder second{[&] { return pool.lock_shared(beside_a); }};
  EXPECT_EQ(collisions_of(a), 0U);
  EXPECT_EQ(collisions_of(beside_a), 0U);
  EXPECT_EQ(collisions_of(also_beside_a), 1U);
}

TEST_F(Collision, IsNotAWaitForOrBehindTheWholePool) {
  {
    const other_holder holder{[&] { return pool.lock_all(); }};
    EXPECT_EQ(collisions_of(a), 0U);
  }
  auto guard = pool.lock(a);
  joining_thread waiter = waiting_thread([&] { EXPECT_TRUE(pool.lock_all()); });
  EXPECT_EQ(keys_of(only_pool().waiters.at(0)), "every key");
  guard.unlock();
  waiter.join();
  EXPECT_EQ(only_pool().collisions, 0U);
}

// The holder's key is then beyond those that it publishes, as it is when the holder has already gone.
TEST_F(Collision, IsFoundFromTheStripeWhenTheHolderDoesNotShow) {
  std::vector<int> keys{b};
  for (int skip = 0; skip < 16; ++skip) keys.push_back(key_on_stripe(pool, 1, skip));
  const other_holder holder{[&] { return pool.lock(each(keys)); }};
  EXPECT_EQ(collisions_of(b), 0U);
  EXPECT_EQ(collisions_of(key_on_stripe(pool, 3, 1)), 1U);
}

TEST_F(Collision, IsNotAWaitForAnyKeyOfALargeCall) {
  std::vector<int> keys;
  for (int key = 1; key <= 200; ++key) keys.push_back(key);
  const other_holder holder{[&] { return pool.lock(each(keys)); }};
  for (const int key : keys) ASSERT_EQ(collisions_of(key), 0U);
}

TEST_F(Collision, IsNotAWaitForAKeyOfACallThatWaitsItself) {
  // On stripes of the user's type, a call waits for the higher while it holds the lower.
  holdfast::striped_mutex<4, users_mutex> ordered{named("ordered")};
  EXPECT_TRUE(ordered.lock(beside_a));
  auto guard = ordered.lock(b);
  const blocked_thread waiter{[&] { EXPECT_TRUE(ordered.lock(a, b)); }};
  support::wait_until([&] { return !others_can_write(ordered, a); });
  const std::uint64_t before = only_pool().collisions;
  EXPECT_FALSE(others_can_write(ordered, a));
  EXPECT_EQ(only_pool().collisions, before);
  guard.unlock();
}

TEST_F(Collision, NeverHappensOnOneHotKey) {
  run_threads(4, [&](int /*self*/) {
    for (int step = 0; step < 5000; ++step) {
      const auto guard = pool.lock(a);
      if (step % 64 == 0) std::this_thread::yield();
    }
  });
  const other_holder holder{[&] { return pool.lock(a); }};
  for (int step = 0; step < 50; ++step) EXPECT_FALSE(pool.try_lock(a).owns_lock());
  EXPECT_EQ(only_pool().collisions, 0U);
  EXPECT_EQ(only_pool().advised_stripes, 0U);
  EXPECT_TRUE(contains(to_string(monitor.report()), "No stripe count helps"));
}

TEST_F(Collision, AdvisedCountSeparatesTheKeys) {
  const other_holder holder{[&] { return pool.lock(a); }};
  EXPECT_EQ(collisions_of(beside_a) + collisions_of(also_beside_a), 2U);
  const auto seen = only_pool();
  ASSERT_GT(seen.advised_stripes, 4U);
  EXPECT_EQ(seen.avoidable_collisions, 2U);
  // A power of two divides the largest count, so it groups that pool's stripes.
  const auto stripe_of = [&](int key) {
    return holdfast::striped_mutex<65536>::stripe_of(key) / (65536 / seen.advised_stripes);
  };
  EXPECT_NE(stripe_of(a), stripe_of(beside_a));
  EXPECT_NE(stripe_of(a), stripe_of(also_beside_a));
  const std::string text = to_string(monitor.report());
  EXPECT_TRUE(contains(text.substr(text.find("Advice")), "more stripes: " + std::to_string(seen.advised_stripes)));
}

TEST_F(Collision, KeysThatNoCountSeparatesGetOtherAdvice) {
  const std::uint64_t first = holdfast::detail::unmix(0x1234'5678'0000'0001);
  const std::uint64_t second = holdfast::detail::unmix(0x1234'5678'0000'0002);
  const other_holder holder{[&] { return pool.lock(first); }};
  EXPECT_EQ(collisions_of(second), 1U);
  EXPECT_EQ(only_pool().advised_stripes, 0U);
  EXPECT_TRUE(contains(to_string(monitor.report()), "use a keyed_mutex"));
}

using UsersStripes = with_monitor;

TEST_F(UsersStripes, AreMonitoredToo) {
  holdfast::striped_mutex<1, std::mutex> pool{named("standard")};
  auto guard = pool.lock(1);
  joining_thread waiter = waiting_thread([&] { EXPECT_TRUE(pool.lock(2)); });
  EXPECT_EQ(only_pool().collisions, 1U);
  guard.unlock();
}

TEST_F(UsersStripes, WithoutATryFormShowCallsAndHolders) {
  struct basic_mutex : private std::mutex {
    using std::mutex::lock;
    using std::mutex::unlock;
  };
  holdfast::striped_mutex<2, basic_mutex> pool{named("basic")};
  EXPECT_TRUE(pool.lock(1));
  const auto guard = pool.lock(2);
  EXPECT_EQ(only_pool().calls, 2U);
  EXPECT_EQ(keys_of(only_pool().holders.at(0)), "2");
}
