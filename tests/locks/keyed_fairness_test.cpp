// Who gets a contended key of a keyed pool, and that giving way to others never becomes a hang.
#include <atomic>
#include <functional>
#include <list>
#include <vector>

#include "pools.hpp"

// A key whose move can be made to stall, and whose first two values have one hash.
struct stalling_key {
  stalling_key(int number) : value(number) {}
  stalling_key(const stalling_key&) = default;
  stalling_key(stalling_key&& other) noexcept : value(other.value) {
    if (value == 2 && during_move) std::exchange(during_move, nullptr)();
  }
  bool operator==(const stalling_key&) const = default;

  struct hash {
    std::size_t operator()(const stalling_key& key) const {
      return key.value <= 2 ? 0 : static_cast<std::size_t>(key.value);
    }
  };
  static inline std::function<void()> during_move;
  int value;
};

// At least one of the two keys is always held, unless the call is given preference.
TEST(KeyedFairness, CallForTwoKeysEntersThoughOthersKeepEachBusy) {
  keyed pool;
  std::atomic<bool> entered{false};
  latch busy{2};
  const auto keep_busy = [&](int key) {
    auto guard = pool.lock(key);
    busy.count_down();
    while (!entered) {
      std::this_thread::sleep_for(1ms);
      guard.unlock();
      guard.lock();
    }
  };
  const joining_thread first{keep_busy, 1};
  const joining_thread second{keep_busy, 2};
  busy.wait();
  for (int round = 0; round < 20; ++round) EXPECT_TRUE(pool.lock(1, 2));
  entered = true;
}

TEST(KeyedFairness, ReservedKeyIsNeverDeniedForGood) {
  keyed pool;
  auto first = pool.lock(1);
  auto second = pool.lock(2);
  std::list<blocked_thread> reservers;
  for (int count = 0; count < 3; ++count) reservers.emplace_back([&] { EXPECT_TRUE(pool.lock(1, 2)); });
  std::this_thread::sleep_for(2ms);  // They are now old enough to reserve key 1 when they fail on key 2.
  first.unlock();
  support::wait_until([&] { return others_can_write(pool, 1); });
  EXPECT_TRUE(on_another_thread([&] { return pool.lock(1).owns_lock(); }));
  EXPECT_TRUE(pool.lock(1)) << "they wait for this thread, so this must not be a cycle";
  second.unlock();
}

TEST(KeyedFairness, SleepingReadersAllEnterThoughOneOfThemUpgrades) {
  keyed pool{with_reentry};
  for (int round = 0; round < 10; ++round) {
    auto writing = pool.lock(1);
    latch inside{4};
    std::list<blocked_thread> threads;
    for (int place = 0; place < 5; ++place) {
      threads.emplace_back([&, place] {
        const auto reading = pool.lock_shared(1);
        place == 1 ? static_cast<void>(pool.lock(1)) : inside.arrive_and_wait();
      });
    }
    EXPECT_FALSE(inside.try_wait());
    writing.unlock();
  }
}

TEST(KeyedFairness, ReentryDoesNotWaitForAMovingKeyWithTheSameHash) {
  holdfast::keyed_mutex<stalling_key, stalling_key::hash> pool{with_reentry};
  latch holds;
  latch is_moving;
  latch has_tried;
  const joining_thread holder{[&] {
    const auto guard = pool.lock(1);
    holds.count_down();
    is_moving.wait();
    EXPECT_TRUE(pool.try_lock(1));
    has_tried.count_down();
  }};
  holds.wait();
  auto guard = pool.lock(2);
  stalling_key::during_move = [&] {
    is_moving.count_down();
    has_tried.wait();
  };
  const auto moved = std::move(guard);
}

// Each hold outlasts a first reservation, and they end at different times. `lock(key, rank)` is one thread's call.
template <class Lock>
void expect_entry_beside_long_holds(keyed& pool, int threads, Lock lock) {
  std::atomic<bool> entered{false};
  std::list<joining_thread> holders;
  for (int thread = 0; thread < threads; ++thread) {
    holders.emplace_back([&, thread] {
      std::this_thread::sleep_for(100ms * thread / threads);
      while (!entered) {
        const auto guard = lock(thread % 4, thread / 4);
        if (!entered) std::this_thread::sleep_for(100ms);
      }
    });
  }
  std::this_thread::sleep_for(100ms);
  EXPECT_TRUE(pool.lock(0, 1, 2, 3));
  entered = true;
}

TEST(KeyedFairness, CallForFourKeysEntersThoughOthersHoldEachForLong) {
  keyed pool;
  expect_entry_beside_long_holds(pool, 4, [&](int key, int /*rank*/) { return pool.lock(key); });
  expect_entry_beside_long_holds(pool, 16, [&](int key, int /*rank*/) { return pool.lock_shared(key); });
  expect_entry_beside_long_holds(pool, 16, [&](int key, int rank) { return pool.lock(key, (key + rank % 2) % 4); });
}
