// folly's cancellation, through the bridge that the manual shows.
#include <folly/coro/BlockingWait.h>
#include <folly/coro/Task.h>
#include <folly/coro/WithCancellation.h>

#include <support/blocked.hpp>

#include "folly_token.hpp"
#include "tasks.hpp"

namespace {
folly::coro::Task<bool> gets_key(async_pool& pool) {
  const folly_token token{co_await folly::coro::co_current_cancellation_token};
  const auto guard = co_await pool.lock(1).until(token);
  co_return guard.owns_lock();
}
}  // namespace

using Folly = with_async_pool;

TEST_F(Folly, CancellationOrAGrantEndsTheWaitOfATask) {
  for (const bool is_cancelled : {true, false}) {
    auto held = pool.try_lock(1);
    const folly::CancellationSource source;
    const support::blocked_thread waiter{[&] {
      EXPECT_EQ(folly::coro::blockingWait(folly::coro::co_withCancellation(source.getToken(), gets_key(pool))),
                !is_cancelled);
    }};
    EXPECT_FALSE(waiter.finished());
    is_cancelled ? static_cast<void>(source.requestCancellation()) : held.unlock();
  }
}
