// The adapters, on real io_contexts. This file is compiled once for standalone Asio and once for Boost.Asio.
// clang-format off
#if defined(WITH_BOOST_ASIO)
#include <holdfast/boost_asio.hpp>
#include <boost/asio.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
namespace asio = boost::asio;
using error_code = boost::system::error_code;
#define ASIO_LOCK holdfast::boost_asio_lock
#define ASIO_RELEASE BOOST_ASIO_VERSION
#else
#include <holdfast/asio.hpp>
#include <asio.hpp>
#include <asio/experimental/awaitable_operators.hpp>
using asio::error_code;
#define ASIO_LOCK holdfast::asio_lock
#define ASIO_RELEASE ASIO_VERSION
#endif
// clang-format on

#include <filesystem>
#include <memory>
#include <numeric>
#include <vector>

#include "tasks.hpp"

using namespace std::chrono_literals;
using namespace asio::experimental::awaitable_operators;
using guard = async_pool::guard;

struct Asio : with_async_pool {
  void spawn(asio::awaitable<void> work) {
    asio::co_spawn(asio::make_strand(*io), std::move(work),
                   [](const std::exception_ptr& failure) { EXPECT_EQ(failure, nullptr); });
  }

  asio::awaitable<void> increment_slowly(int from, int to) {
    const guard locked = co_await ASIO_LOCK(pool.lock(from, to), asio::use_awaitable);
    const int before = counts[to];
    asio::steady_timer pause{*io, 50us};
    co_await pause.async_wait(asio::use_awaitable);
    counts[to] = before + 1;
  }

  // The timer wins exactly when the key is busy.
  asio::awaitable<void> race_with_timer(int key, std::chrono::milliseconds time, bool& got_key) {
    asio::steady_timer timer{*io, time};
    const auto first =
        co_await (ASIO_LOCK(pool.lock(key, 9), asio::use_awaitable) || timer.async_wait(asio::use_awaitable));
    got_key = first.index() == 0 && std::get<0>(first).owns_lock();
  }

  std::unique_ptr<asio::io_context> io = std::make_unique<asio::io_context>();
  std::vector<int> counts = std::vector<int>(4, 0);
};

TEST_F(Asio, GuardExcludesAcrossCoAwaitOnOneThread) {
  for (int count = 0; count < 100; ++count) spawn(increment_slowly(0, 0));
  io->run();
  EXPECT_EQ(counts[0], 100);
}

TEST_F(Asio, GuardExcludesOnSeveralThreads) {
  for (int count = 0; count < 400; ++count) spawn(increment_slowly(count % 3, count % 4));
  support::run_threads(4, [&](int) { io->run(); });
  EXPECT_EQ(counts, std::vector<int>(4, 100));
}

TEST_F(Asio, HandlerRunsOnItsStrandAndNeverInsideTheCall) {
  const auto strand = asio::make_strand(*io);
  int calls = 0;
  auto handler = asio::bind_executor(strand, [&](error_code error, guard locked) {
    EXPECT_TRUE(!error && locked && strand.running_in_this_thread());
    ++calls;
  });
  asio::post(strand, [&] {
    ASIO_LOCK(pool.lock(1), handler);
    ASIO_LOCK(pool.lock(1), handler);
    EXPECT_EQ(calls, 0);
  });
  io->run();
  EXPECT_EQ(calls, 2);
}

TEST_F(Asio, WaitingRequestCountsAsWork) {
  auto held = pool.try_lock(1);
  bool called = false;
  ASIO_LOCK(pool.lock(1), asio::bind_executor(*io, [&](error_code, guard) { called = true; }));
  io->poll();
  EXPECT_FALSE(io->stopped());
  const support::joining_thread releaser{[&] { held.unlock(); }};
  io->run();
  EXPECT_TRUE(called);
}

TEST_F(Asio, RequestOfAnOperationThatIsNeverStartedIsSilent) {
  EXPECT_EQ(printed_by([&] { const auto operation = ASIO_LOCK(pool.lock(1), asio::use_awaitable); }), "");
  EXPECT_TRUE(pool.try_lock(1).owns_lock());
}

TEST_F(Asio, FutureAndHandlerWithNoExecutorWork) {
  auto held = ASIO_LOCK(pool.lock(1), asio::use_future).get();
  support::latch called;
  ASIO_LOCK(pool.lock(1), [&](error_code, guard locked) {
    locked.unlock();
    called.count_down();
  });
  auto later = ASIO_LOCK(pool.lock(1), asio::use_future);
  EXPECT_EQ(later.wait_for(0s), std::future_status::timeout);
  held.unlock();
  EXPECT_TRUE(later.get());
  called.wait();
}

TEST_F(Asio, LockOrTimerGivesWhicheverComesFirst) {
  const auto held = pool.try_lock(1);
  bool got_busy = true;
  bool got_free = false;
  spawn(race_with_timer(1, 1ms, got_busy));
  spawn(race_with_timer(2, 100s, got_free));
  io->run();
  EXPECT_TRUE(!got_busy && got_free && pool.try_lock(2, 9).owns_lock());
}

TEST_F(Asio, CancellationAndStopGiveOperationAborted) {
  const auto held = pool.try_lock(1);
  int aborted = 0;
  auto handler = asio::bind_executor(*io, [&](error_code error, guard locked) {
    aborted += error == asio::error::operation_aborted && !locked ? 1 : 0;
  });
  asio::cancellation_signal signal;
  ASIO_LOCK(pool.lock(1), asio::bind_cancellation_slot(signal.slot(), handler));
  signal.emit(asio::cancellation_type::total);
  EXPECT_EQ(aborted, 0);
  int expected = 1;
#if HOLDFAST_DETAIL_STOP_TOKEN
  std::stop_source source;
  ASIO_LOCK(pool.lock(1).until(source.get_token()), handler);
  source.request_stop();
  ASIO_LOCK(pool.lock(2).until(source.get_token()), handler);
  expected += 2;
#endif
  io->run();
  EXPECT_EQ(aborted, expected);
  signal.emit(asio::cancellation_type::terminal);  // A late cancellation does nothing.
}

TEST_F(Asio, ExtendSaysWhetherItHeldThroughout) {
  auto locked = pool.try_lock(1);
  auto other = pool.try_lock(3);
  std::vector<bool> results;
  auto handler = asio::bind_executor(*io, [&](error_code error, bool result) {
    EXPECT_TRUE(!error && locked);
    results.push_back(result);
  });
  ASIO_LOCK(locked.extend(2), handler);
  io->run();
  ASIO_LOCK(locked.extend(3), handler);
  other.unlock();
  io->restart();
  io->run();
  EXPECT_EQ(results, (std::vector{true, false}));
  EXPECT_FALSE(pool.try_lock(1).owns_lock() || pool.try_lock(2).owns_lock() || pool.try_lock(3).owns_lock());
}

TEST_F(Asio, DestroyedContextWithdrawsItsRequestsAndDestroysTheirHandlers) {
  auto held = pool.try_lock(1);
  const auto captured = std::make_shared<int>();
  for (const int key : {0, 0, 1, 1}) spawn(increment_slowly(key, key));
  io->poll_one();
  io->poll_one();
  for (const int key : {1, 2, 2}) {
    ASIO_LOCK(pool.lock(key), asio::bind_executor(asio::make_strand(*io), [captured](error_code, guard) {}));
  }
  io.reset();
  EXPECT_EQ(captured.use_count(), 1);
  held.unlock();
  EXPECT_TRUE(pool.try_lock(0, 1, 2));
}

TEST_F(Asio, ContextMayBeDestroyedWhileAnotherThreadReleases) {
  for (int round = 0; round < 200; ++round) {
    io = std::make_unique<asio::io_context>();
    auto held = pool.try_lock(1);
    for (int count = 0; count < 3; ++count) spawn(increment_slowly(1, 1));
    io->poll();
    support::run_threads(2, [&](int thread) { thread == round % 2 ? held.unlock() : io.reset(); });
    ASSERT_TRUE(pool.try_lock(1));
  }
}

TEST_F(Asio, TimeOutGivesTimedOutAndAGrantOrAStopDoesNotWaitForIt) {
  auto held = pool.try_lock(1);
  std::vector<error_code> errors;
  auto handler = asio::bind_executor(*io, [&](error_code error, guard locked) {
    EXPECT_EQ(!error, locked.owns_lock());
    errors.push_back(error);
    if (held) held.unlock();
  });
  ASIO_LOCK(pool.lock(1, 2), 1ms, handler);
  ASIO_LOCK(pool.lock(1), std::chrono::hours::max(), handler);
  io->run();
  EXPECT_EQ(errors, (std::vector<error_code>{asio::error::timed_out, {}}));
#if HOLDFAST_DETAIL_STOP_TOKEN
  held = pool.try_lock(1);
  std::stop_source source;
  ASIO_LOCK(pool.lock(1).until(source.get_token()), 1h, handler);
  source.request_stop();
  io->restart();
  io->run();
  EXPECT_EQ(errors.back(), asio::error::operation_aborted);
#endif
}

TEST_F(Asio, TimeOutNeedsNoExecutorAndEndsWithItsContext) {
  const auto held = pool.try_lock(1);
  EXPECT_THROW(static_cast<void>(ASIO_LOCK(pool.lock(1), 1ms, asio::use_future).get()), std::exception);
  const auto captured = std::make_shared<int>();
  ASIO_LOCK(pool.lock(1), 1h, asio::bind_executor(*io, [captured](error_code, guard) {}));
  io.reset();
  EXPECT_EQ(captured.use_count(), 1);
}

TEST_F(Asio, WaitOnAKeyGivesTrueOrTimesOut) {
  auto locked = pool.try_lock(1);
  bool is_ready = false;
  std::vector<std::pair<error_code, bool>> results;
  auto handler = asio::bind_executor(*io, [&](error_code error, bool result) { results.emplace_back(error, result); });
  ASIO_LOCK(locked.wait([&] { return is_ready; }), handler);
  is_ready = true;
  pool.notify_one(1);
  io->run();
  ASIO_LOCK(locked.wait([] { return false; }), 1ms, handler);
  io->restart();
  io->run();
  EXPECT_EQ(results, (decltype(results){{{}, true}, {asio::error::timed_out, false}}));
  EXPECT_FALSE(locked);
}

TEST_F(Asio, CancellationSlotKeepsNoPredicateAfterTheWait) {
  auto locked = pool.try_lock(1);
  const auto is_ready = std::make_shared<bool>(false);
  asio::cancellation_signal signal;
  ASIO_LOCK(locked.wait([is_ready] { return *is_ready; }),
            asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(*io, [](error_code, bool) {})));
  *is_ready = true;
  pool.notify_one(1);
  io->run();
  EXPECT_TRUE(locked && is_ready.use_count() == 1);
}

TEST_F(Asio, DetachedRequestTakesAndReleasesItsKeys) {
  auto held = pool.try_lock(1);
  ASIO_LOCK(pool.lock(1, 2), asio::detached);
  EXPECT_FALSE(pool.try_lock(2).owns_lock());
  held.unlock();
  EXPECT_TRUE(pool.lock(1, 2).wait().owns_lock());
}

// It keeps its counts in an object that the handler owns, as a session's own memory would be.
struct memory_counts {
  int made = 0;
  int live = 0;
  ~memory_counts() { EXPECT_EQ(live, 0); }
};

template <class T>
struct counting_allocator {
  using value_type = T;
  explicit counting_allocator(memory_counts& its_counts) : counts(&its_counts) {}
  template <class Other>
  counting_allocator(const counting_allocator<Other>& other) : counts(other.counts) {}
  T* allocate(std::size_t count) { return ++counts->made, ++counts->live, std::allocator<T>{}.allocate(count); }
  void deallocate(T* memory, std::size_t count) { --counts->live, std::allocator<T>{}.deallocate(memory, count); }
  bool operator==(const counting_allocator&) const = default;
  memory_counts* counts;
};

TEST_F(Asio, HandlersAllocatorIsUsedAndIsFreeBeforeTheHandlerRunsOrEnds) {
  int calls = 0;
  const auto request_with_own_memory = [&] {
    const auto own = std::make_shared<memory_counts>();
    auto handler = asio::bind_executor(*io, [&calls, own](error_code, guard) {
      EXPECT_TRUE(own->made > 0 && own->live == 0);
      ++calls;
    });
    ASIO_LOCK(pool.lock(1), asio::bind_allocator(counting_allocator<char>{*own}, std::move(handler)));
  };
  request_with_own_memory();
  request_with_own_memory();
  io->run();
  EXPECT_EQ(calls, 2);
  auto held = pool.try_lock(1);
  request_with_own_memory();
  held.unlock();
  io.reset();
}

TEST_F(Asio, HandlerMayHaveItsTypeErased) {
#if ASIO_RELEASE >= 102400
  auto held = pool.try_lock(1);
  int calls = 0;
  for (const int key : {1, 2}) {
    ASIO_LOCK(pool.lock(key), asio::any_completion_handler<void(error_code, guard)>{
                                  asio::bind_executor(*io, [&](error_code error, guard locked) {
                                    calls += !error && locked && io->get_executor().running_in_this_thread() ? 1 : 0;
                                  })});
  }
  held.unlock();
  io->run();
  EXPECT_EQ(calls, 2);
#else
  GTEST_SKIP() << "this Asio has no any_completion_handler";
#endif
}

TEST_F(Asio, CancelAfterEndsARequest) {
#if ASIO_RELEASE >= 103100
  const auto held = pool.try_lock(1);
  error_code outcome;
  ASIO_LOCK(pool.lock(1),
            asio::cancel_after(10ms, asio::bind_executor(*io, [&](error_code error, guard) { outcome = error; })));
  io->run();
  EXPECT_EQ(outcome, asio::error::operation_aborted);
#else
  GTEST_SKIP() << "this Asio has no cancel_after";
#endif
}

#if defined(ASIO_PLUGIN)
TEST_F(Asio, ContextMayEndAfterAPluginThatWaitedOnItIsUnloaded) {
  namespace os = holdfast::detail::os;
  std::string why;
  void* const plugin = os::open_library(std::filesystem::path{ASIO_PLUGIN}.c_str(), why);
  ASSERT_NE(plugin, nullptr) << why;
  auto held = pool.try_lock(1);
  bool got_it = false;
  using wait_for_key = void (*)(async_pool&, asio::io_context&, bool&);
  reinterpret_cast<wait_for_key>(os::find_symbol(plugin, "wait_for_key"))(pool, *io, got_it);
  held.unlock();
  io->run();
  os::close_library(plugin);
  io.reset();
  EXPECT_TRUE(got_it);
}
#endif
