// Waits that end on a stop request.
#include "pools.hpp"

#if HOLDFAST_DETAIL_STOP_TOKEN
template <class Pool>
using Stop = with_pool<Pool>;
using stoppable_pools = testing::Types<striped, keyed, users_stripes>;
TYPED_TEST_SUITE(Stop, stoppable_pools, );

TYPED_TEST(Stop, RequestEndsTheWaitAndLeavesNothingHeld) {
  for (const int busy : {1, 2}) {
    const other_holder holder{[&] { return this->pool.lock(busy); }};
    std::stop_source source;
    blocked_thread writer{[&] { EXPECT_FALSE(this->pool.try_lock_until(source.get_token(), 1, 2).owns_lock()); }};
    blocked_thread reader{
        [&] { EXPECT_FALSE(this->pool.try_lock_shared_until(source.get_token(), 1, 2).owns_lock()); }};
    EXPECT_FALSE(writer.finished() || reader.finished());
    source.request_stop();
    writer.join();
    reader.join();
    EXPECT_TRUE(this->pool.try_lock(3 - busy));
  }
}

TYPED_TEST(Stop, WithoutARequestTheCallGetsItsKeys) {
  auto held = this->pool.lock(1);
  const std::stop_source source;
  const blocked_thread stoppable{[&] { EXPECT_TRUE(this->pool.try_lock_until(source.get_token(), 1, shared(2))); }};
  const blocked_thread unstoppable{[&] { EXPECT_TRUE(this->pool.try_lock_shared_until(std::stop_token{}, 1)); }};
  held.unlock();
}

TYPED_TEST(Stop, EarlierRequestWinsOverFreeKeys) {
  std::stop_source source;
  auto held = this->pool.lock(1);
  blocked_thread waiter{[&] { EXPECT_FALSE(this->pool.try_lock_until(source.get_token(), 1).owns_lock()); }};
  source.request_stop();
  held.unlock();
  waiter.join();
  EXPECT_FALSE(this->pool.try_lock_until(source.get_token(), 1).owns_lock());
  EXPECT_TRUE(others_can_write(this->pool, 1));
}

TYPED_TEST(Stop, WaitersBehindAStoppedOneStillEnter) {
  std::stop_source source;
  auto held = this->pool.lock(1);
  blocked_thread stopped{[&] { EXPECT_FALSE(this->pool.try_lock_until(source.get_token(), 1).owns_lock()); }};
  const blocked_thread writer{[&] { EXPECT_TRUE(this->pool.lock(1)); }};
  const blocked_thread reader{[&] { EXPECT_TRUE(this->pool.lock_shared(1)); }};
  source.request_stop();
  stopped.join();
  held.unlock();
}

TYPED_TEST(Stop, RequestThatRacesWithTheSleepIsNeverLost) {
  const other_holder holder{[&] { return this->pool.lock(1); }};
  for (int round = 0; round < 40; ++round) {
    std::stop_source source;
    run_threads(2, [&](int thread) {
      if (thread == 0) {
        EXPECT_FALSE(this->pool.try_lock_until(source.get_token(), 1).owns_lock());
        return;
      }
      const auto time = std::chrono::steady_clock::now() + round * 1us;
      while (std::chrono::steady_clock::now() < time) {
      }
      source.request_stop();
    });
  }
}
#else
TEST(Stop, NeedsStopToken) { GTEST_SKIP() << "this standard library has no std::stop_token"; }
#endif
