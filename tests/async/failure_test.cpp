// Misuse is refused, and a request that fails holds nothing and blocks nobody.
#include <stdexcept>
#include <string>
#include <support/allocations.hpp>
#include <vector>

#include "tasks.hpp"

// Its copy, hash and equality throw at the nth step.
struct fragile_key {
  fragile_key(int number) : value(number) {}
  fragile_key(const fragile_key& other) : value(other.value) { step(); }
  bool operator==(const fragile_key& other) const { return step(), value == other.value; }

  struct hash {
    std::size_t operator()(const fragile_key& key) const { return step(), static_cast<std::size_t>(key.value / 2); }
  };

  static void step() {
    if (steps_until_throw-- == 0) throw std::runtime_error{"planted"};
  }
  static inline int steps_until_throw = -1;
  int value;
};

using fragile_pool = holdfast::async_keyed_mutex<fragile_key, fragile_key::hash>;

// Gives the number of steps at which `call` threw.
template <class Call, class Check>
int throw_at_every_step(Call call, Check is_unchanged) {
  for (int steps = 0;; ++steps) {
    fragile_key::steps_until_throw = steps;
    try {
      call();
      fragile_key::steps_until_throw = -1;
      return steps;
    } catch (const std::runtime_error&) {
      EXPECT_TRUE(is_unchanged()) << "after a throw at step " << steps;
    }
  }
}

TEST(AsyncFailure, ThrowingKeyLeavesNothingHeldAndTheQueueMoving) {
  fragile_pool pool;
  const std::vector<fragile_key> keys{0, 1, 2, 3};
  auto held = pool.try_lock(3);
  int entered = 0;
  const auto count = [&](auto guard) { entered += guard ? 1 : 0; };
  pool.lock(3).then(count);
  EXPECT_GE(throw_at_every_step([&] { pool.lock(each(keys)).then(count); },
                                [&] { return pool.try_lock(0, 1, 2).owns_lock(); }),
            12);
  held.unlock();
  EXPECT_EQ(entered, 2);
}

TEST(AsyncFailure, ThrowingKeyLeavesAnExtendedGuardAsItWas) {
  fragile_pool pool;
  auto guard = pool.try_lock_shared(0);
  const auto is_unchanged = [&] {
    return guard && !pool.try_lock(0).owns_lock() && pool.try_lock(shared(0), 1, 2, 3).owns_lock();
  };
  EXPECT_GE(throw_at_every_step([&] { EXPECT_TRUE(guard.extend(0, 1, 2, 3).wait()); }, is_unchanged), 8);
  EXPECT_FALSE(pool.try_lock_shared(0).owns_lock());
}

TEST(AsyncFailure, LackOfMemoryLeavesNothingHeld) {
  async_pool pool;
  auto held = pool.try_lock(1);
  const std::vector keys{1, 2, 3, 4, 5, 6};
  bool entered = false;
  std::size_t failures = 0;
  for (;; ++failures) {
    try {
      const support::failing_allocation failing{failures};
      pool.lock(each(keys)).then([&](auto) { entered = true; });
      break;
    } catch (const std::bad_alloc&) {
      EXPECT_TRUE(pool.try_lock(2, 3, 4, 5, 6));
    }
  }
  held.unlock();
  EXPECT_TRUE(entered && failures >= 2);
}

// NOLINTBEGIN(bugprone-use-after-move): that is the misuse
TEST(AsyncFailure, RequestThatIsUsedTwiceIsRefused) {
  async_pool pool;
  const auto is_refused = [](auto use) { return raises(std::errc::operation_not_permitted, use, {"used twice"}); };
  auto request = pool.lock(1);
  auto moved = std::move(request);
  EXPECT_TRUE(is_refused([&] { return request.wait(); }));
  const auto guard = moved.wait();
  EXPECT_TRUE(is_refused([&] { return moved.wait(); }));
  auto discarded = pool.lock(2);
  discarded.discard();
  EXPECT_TRUE(is_refused([&] { return discarded.wait(); }));
  EXPECT_TRUE(is_refused([&] { moved.then([](auto) { ADD_FAILURE(); }); }));
  EXPECT_TRUE(is_refused([&] { return moved.on([](const auto&) {}); }));
  async_pool::guard second;
  EXPECT_TRUE(await_into(std::move(moved), second).failed());
  EXPECT_FALSE(second || pool.try_lock(1).owns_lock());
}
// NOLINTEND(bugprone-use-after-move)

TEST(AsyncFailure, CallbackThatThrowsTerminates) {
  async_pool pool;
  EXPECT_DEATH(pool.lock(1).then([](auto) { throw std::runtime_error{"planted"}; }), "");
}

static_assert(std::is_constructible_v<bool, async_pool::guard&> && !std::is_constructible_v<bool, async_pool::guard>);

TEST(AsyncFailure, RequestThatIsDestroyedUnusedSaysSoOnce) {
  async_pool pool;
  auto guard = pool.try_lock(1);
  const auto expect_one_line = [](auto make_request) {
    const std::string text = printed_by([&] { [[maybe_unused]] const auto request = make_request(); });
    EXPECT_TRUE(text.starts_with("holdfast: a request of an async_keyed_mutex was destroyed unused")) << text;
    EXPECT_EQ(text.find('\n'), text.size() - 1);
  };
  expect_one_line([&] { return pool.lock(2); });
  expect_one_line([&] { return pool.lock_shared(2); });
  expect_one_line([&] { return guard.extend(2); });
  expect_one_line([&] { return pool.lock(2).on([](const auto& /*task*/) {}); });
#if HOLDFAST_DETAIL_STOP_TOKEN
  expect_one_line([&] { return pool.lock(2).until(std::stop_token{}); });
#endif
  EXPECT_TRUE(pool.try_lock(2).owns_lock());
}

TEST(AsyncFailure, RequestIsSilentOnceUsedMovedOrDiscardedAndDuringUnwinding) {
  async_pool pool;
  const auto throw_past_one = [&] {
    [[maybe_unused]] const auto request = pool.lock(1);
    throw std::runtime_error{"planted"};
  };
  const auto end_in_every_way = [&] {
    auto moved = pool.lock(1);
    auto used = std::move(moved);
    const auto guard = used.wait();
    async_pool::guard never;
    await_into(pool.lock(1), never).destroy();
    pool.lock(2).then([](auto /*guard*/) {});
    pool.lock(2).discard();
    EXPECT_THROW(throw_past_one(), std::runtime_error);
  };
  EXPECT_EQ(printed_by(end_in_every_way), "");
}

TEST(AsyncFailure, ExceptionOfAnExecutorIsPrintedUnlessACoroutineGetsIt) {
  async_pool pool;
  const auto refuse = [](const auto& /*task*/) { throw std::runtime_error{"the queue is full"}; };
  auto held = pool.try_lock(1);
  async_pool::guard never;
  const task waiter = await_into(pool.lock(1).on(refuse), never);
  pool.lock(1).on(refuse).then(keep_in(never));
  const std::string text = printed_by([&] { held.unlock(); });
  EXPECT_TRUE(text.starts_with("holdfast: the executor of a request of an async_keyed_mutex threw: the queue is full"));
  EXPECT_EQ(text.find('\n'), text.size() - 1);
  EXPECT_TRUE(waiter.failed() && !never);
}
