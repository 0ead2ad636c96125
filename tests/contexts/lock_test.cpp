#include <chrono>
#include <mutex>

#include "fixture.hpp"

using Lock = on_simulator;

TEST_F(Lock, TheMutexOnlyExcludes) {
  cuda::context_mutex mutex{a};
  EXPECT_EQ(driver_calls_in([&] { const std::lock_guard held{mutex}; }), 0);
  const std::lock_guard held{mutex};
  EXPECT_FALSE(is_free(mutex));
  EXPECT_EQ(mutex.context(), a);
}

TEST_F(Lock, EveryFormIsRecursiveAndNeedsItsOwnUnlock) {
  cuda::context_mutex mutex{a};
  mutex.lock();
  mutex.lock();
  ASSERT_TRUE(mutex.try_lock());
  ASSERT_TRUE(mutex.try_lock_for(std::chrono::hours::max()));
  ASSERT_TRUE(mutex.try_lock_until(std::chrono::system_clock::time_point{}));
  for (int level = 0; level < 5; ++level) {
    EXPECT_FALSE(is_free(mutex));
    mutex.unlock();
  }
  EXPECT_TRUE(is_free(mutex));
}

TEST_F(Lock, TimedFormsGiveUpWhileAnotherThreadHoldsIt) {
  using std::chrono::milliseconds;
  cuda::context_mutex mutex{a};
  {
    const cuda::context_lock lock{mutex};
    EXPECT_FALSE(support::on_another_thread([&] {
      return mutex.try_lock_for(milliseconds{2}) ||
             mutex.try_lock_until(std::chrono::steady_clock::now() + milliseconds{2});
    }));
  }
  const std::unique_lock timed{mutex, milliseconds{2}};
  EXPECT_TRUE(timed.owns_lock());
  EXPECT_FALSE(is_free(mutex));
}

TEST_F(Lock, TwoMutexesAndAGuardOnOneContextDoNotExcludeEachOther) {
  cuda::context_mutex one{a};
  cuda::context_mutex other{a};
  const cuda::context_lock lock{one};
  EXPECT_TRUE(support::on_another_thread(
      [&] { return entered(cuda::context_lock{other}) && entered(cuda::context_guard{a}); }));
}

TEST_F(Lock, SeveralAreAllHeldAndTheFirstNamedIsCurrent) {
  cuda::context_mutex mutexes[] = {cuda::context_mutex{a}, cuda::context_mutex{b}};
  for (const int first : {0, 1}) {
    {
      const cuda::context_lock lock{mutexes[first], mutexes[1 - first], mutexes[first]};
      EXPECT_EQ(cuda::current_context(), mutexes[first].context().get());
      EXPECT_EQ(sim().stack_depth(), 1);
      EXPECT_FALSE(is_free(mutexes[0]) || is_free(mutexes[1]));
    }
    EXPECT_TRUE(is_free(mutexes[0]) && is_free(mutexes[1]));
  }
}

// The lower mutex is taken while the higher one is awaited, which argument order would not do.
TEST_F(Lock, MutexesAreTakenInAddressOrder) {
  cuda::context_mutex mutexes[] = {cuda::context_mutex{a}, cuda::context_mutex{b}};
  std::unique_lock higher{mutexes[1]};
  bool has_entered = false;
  support::joining_thread locker{[&] { has_entered = entered(cuda::context_lock{mutexes[1], mutexes[0]}); }};
  support::wait_until([&] { return !is_free(mutexes[0]); });
  higher.unlock();
  locker.join();
  EXPECT_TRUE(has_entered);
}

TEST_F(Lock, CopiesInOppositeDirectionsAllFinish) {
  cuda::context_mutex left{a};
  cuda::context_mutex right{b};
  int copies = 0;
  support::run_threads(4, [&](int index) {
    for (int round = 0; round < 2000; ++round) {
      const cuda::context_lock lock{index % 2 == 0 ? left : right, index % 2 == 0 ? right : left};
      ++copies;
    }
  });
  EXPECT_EQ(copies, 8000);
}

using VideoMutex = on_simulator;

TEST_F(VideoMutex, PushesOnceThroughNvcuvidAndKeepsItsContext) {
  cuda::video_mutex mutex{cuda::context::create(1)};
  {
    const std::lock_guard lock{mutex};
    EXPECT_EQ(cuda::current_context(), mutex.context().get());
    EXPECT_EQ(sim().stack_depth(), 1);
    const std::lock_guard again{mutex};
  }
  EXPECT_EQ(cuda::current_context(), nullptr);
}

TEST_F(VideoMutex, ExcludesADecoderThatWasGivenItsHandle) {
  cuda::video_mutex mutex{a};
  holdfast::detail::cu::video_api nvcuvid{};
  ASSERT_TRUE(open_api(outcome, nvcuvid));
  int turns = 0;
  const auto take_turn = [&] {
    const int seen = turns;
    std::this_thread::yield();
    turns = seen + 1;
  };
  support::run_threads(2, [&](int index) {
    for (int round = 0; round < 100; ++round) {
      if (index == 0) {
        const std::lock_guard lock{mutex};
        take_turn();
      } else {
        nvcuvid.lock(mutex.get(), 0);
        take_turn();
        nvcuvid.unlock(mutex.get(), 0);
      }
    }
  });
  EXPECT_EQ(turns, 200);
}

TEST_F(VideoMutex, FailuresNameTheCallAndLeaveItEmptyOrFree) {
  EXPECT_TRUE(raises_result(201, [] { const cuda::video_mutex mutex{cuda::context{}}; }, {"null"}));
  fail_next("cuCtxPushCurrent_v2", 2);
  cuda::video_mutex empty{outcome, a};
  EXPECT_FALSE(empty);
  EXPECT_NE(outcome.message().find("cuvidCtxLockCreate"), std::string::npos);
  EXPECT_TRUE(raises_result(201, [&] { empty.lock(); }, {"empty"}));

  cuda::video_mutex mutex{a};
  fail_next("cuCtxPushCurrent_v2", 700);
  EXPECT_TRUE(raises_result(700, [&] { mutex.lock(); }, {"cuvidCtxLock"}));
  support::joining_thread{[&] { const std::lock_guard lock{mutex}; }}.join();
}

using LockDeathTest = on_simulator;

TEST_F(LockDeathTest, UnlockingWhatTheThreadDoesNotHoldAborts) {
  EXPECT_DEATH(cuda::context_mutex{a}.unlock(), "does not hold it");
  EXPECT_DEATH(cuda::video_mutex{a}.unlock(), "does not hold it");
}
