#include <functional>
#include <mutex>
#include <optional>
#include <support/fork.hpp>

#include "fixture.hpp"

class Failure : public on_simulator {
 protected:
  // Fails `symbol` during `attempt`, with no context current and with one. The last attempt, unharmed, must work.
  void expect_all_or_nothing(std::string_view symbol, const std::function<void()>& attempt,
                             simulator::fault when = simulator::fault::instead_of_the_call) {
    SCOPED_TRACE(std::string{symbol});
    const int live = sim().live_contexts();
    for (const int depth : {0, 1}) {
      std::optional<cuda::context_guard> outer;
      if (depth == 1) outer.emplace(b);
      fail_next(std::string{symbol}.c_str(), 700, when);
      EXPECT_TRUE(raises_result(700, attempt, {symbol.substr(0, symbol.find('_')), "CUDA_ERROR_ILLEGAL_ADDRESS"}));
      EXPECT_EQ(sim().stack_depth(), depth);
      EXPECT_EQ(sim().live_contexts(), live);
      EXPECT_TRUE(is_free(first) && is_free(second));
    }
    attempt();
  }

  cuda::context_mutex first{a};
  cuda::context_mutex second{b};
};

TEST_F(Failure, AFailedRetainOrCreateChangesNothing) {
  const int device = sim().add_device();
  for (const char* symbol : {"cuDeviceGet", "cuDevicePrimaryCtxRetain"}) {
    expect_all_or_nothing(symbol, [&] { static_cast<void>(cuda::context::retain(device)); });
    const int unused = sim().add_device();
    expect_all_or_nothing(symbol, [&] { static_cast<void>(cuda::context::primary(unused)); });
  }
  for (const char* symbol : {"cuDeviceGet", "cuCtxGetCurrent", "cuCtxCreate_v2"}) {
    expect_all_or_nothing(symbol, [&] { static_cast<void>(cuda::context::create(device)); });
  }
  expect_all_or_nothing("cuCtxGetDevice", [&] { static_cast<void>(cuda::context::borrow(a.get()).device()); });
}

TEST_F(Failure, AFailedFirstDeviceGuardKeepsNoRetain) {
  for (const char* symbol : {"cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuCtxGetCurrent", "cuCtxPushCurrent_v2"}) {
    const int device = sim().add_device();
    expect_all_or_nothing(symbol, [&] { const cuda::device_guard guard{device}; });
    EXPECT_EQ(sim().retains(device), 1);
  }
}

TEST_F(Failure, AFailedEntryLeavesTheStackAndTheLocksAsTheyWere) {
  const int device = sim().add_device();
  for (const auto when : {simulator::fault::instead_of_the_call, simulator::fault::after_the_call}) {
    for (const char* symbol : {"cuCtxGetCurrent", "cuCtxPushCurrent_v2"}) {
      expect_all_or_nothing(symbol, [&] { const cuda::context_guard guard{cuda::context::retain(device)}; }, when);
      expect_all_or_nothing(symbol, [&] { const cuda::context_lock lock{first, second}; }, when);
    }
  }
}

TEST_F(Failure, ALockWithAStatusIsEmptyAndHoldsNothing) {
  fail_next("cuCtxPushCurrent_v2", 709);
  const cuda::context_lock failed{outcome, first, second};
  EXPECT_FALSE(failed);
  EXPECT_EQ(outcome.code().value(), 709);
  EXPECT_TRUE(is_free(first) && is_free(second));
  const cuda::context_lock retried{outcome, first};
  EXPECT_TRUE(retried && outcome.ok());
}

TEST_F(Failure, APopThatReportsAnErrorStillRestoresWhetherOrNotItPopped) {
  const cuda::context_guard outer{a};
  for (const auto when : {simulator::fault::instead_of_the_call, simulator::fault::after_the_call}) {
    fail_next("cuCtxPopCurrent_v2", 700, when);
    EXPECT_TRUE(prints_one_line([&] { const cuda::context_guard guard{b}; }, {"cuCtxPopCurrent", "ILLEGAL_ADDRESS"}));
    fail_next("cuCtxPopCurrent_v2", 700, when);
    EXPECT_TRUE(prints_one_line([] { static_cast<void>(cuda::context::create(0)); }, {"cuCtxPopCurrent"}));
    EXPECT_EQ(cuda::current_context(), a.get());
    EXPECT_EQ(sim().stack_depth(), 1);
  }
}

TEST_F(Failure, AGuardThatCannotRestoreSaysSoAndOneThatCanIsSilent) {
  const auto pop_too_many = [&](bool can_restore) {
    const cuda::context_guard outer{a};
    const cuda::context_guard guard{b};
    CUcontext popped = nullptr;
    driver::pop(&popped);
    driver::pop(&popped);
    if (!can_restore) fail_next("cuCtxPushCurrent", 700);
  };
  EXPECT_EQ(printed_by([&] { pop_too_many(true); }), "");
  EXPECT_TRUE(prints_one_line([&] { pop_too_many(false); }, {"restoring the context", "CUDA_ERROR_ILLEGAL_ADDRESS"}));
}

TEST_F(Failure, OneWhileAContextEndsIsPrinted) {
  const auto expect_printed = [](const char* symbol, cuda::context last) {
    fail_next(symbol, 700, simulator::fault::after_the_call);
    EXPECT_TRUE(prints_one_line([&] { last = {}; }, {symbol, "CUDA_ERROR_ILLEGAL_ADDRESS"}));
  };
  expect_printed("cuCtxDestroy", cuda::context::create(0));
  expect_printed("cuDevicePrimaryCtxRelease", cuda::context::retain(0));
}

TEST_F(Failure, OneWhileAVideoMutexUnlocksIsPrinted) {
  cuda::video_mutex mutex{a};
  mutex.lock();
  fail_next("cuCtxPopCurrent", 700, simulator::fault::after_the_call);
  EXPECT_TRUE(prints_one_line([&] { mutex.unlock(); }, {"cuvidCtxUnlock", "CUDA_ERROR_ILLEGAL_ADDRESS"}));
}

class Shutdown : public on_simulator {
 protected:
  Shutdown() { sim().set_shut_down(true); }
  ~Shutdown() override { sim().set_shut_down(false); }
};

TEST_F(Shutdown, EveryCallGivesAnEmptyResultAndRaisesNothing) {
  EXPECT_FALSE(cuda::available());
  EXPECT_EQ(cuda::device_count(), 0);
  EXPECT_EQ(cuda::current_context(), nullptr);
  EXPECT_FALSE(entered(cuda::context_guard{a}));
  EXPECT_FALSE(entered(cuda::device_guard{0}));
  EXPECT_FALSE(entered(cuda::context_guard{cuda::context::primary(0)}));
  EXPECT_FALSE(entered(cuda::context_guard{cuda::context_of(nullptr)}));
  EXPECT_FALSE(cuda::context_of_pointer(this));
  cuda::expect_current(nullptr);
  cuda::video_mutex video{cuda::context::create(0)};
  const std::lock_guard lock{video};
  EXPECT_FALSE(video);
}

TEST_F(Shutdown, AStatusIsToldWhy) {
  EXPECT_FALSE(entered(cuda::context_guard{outcome, a}));
  EXPECT_EQ(outcome.code().value(), 4);
  EXPECT_NE(outcome.message().find("CUDA_ERROR_DEINITIALIZED"), std::string::npos);
}

TEST_F(Shutdown, ALockIsEmptyButStillExcludes) {
  cuda::context_mutex mutex{a};
  {
    const cuda::context_lock lock{mutex};
    EXPECT_FALSE(lock);
    EXPECT_FALSE(is_free(mutex));
  }
  EXPECT_TRUE(is_free(mutex));
}

using Fork = on_simulator;

TEST_F(Fork, AChildIsRefusedBeforeAnyDriverCallOrWait) {
  SKIP_WITHOUT_FORK();
  cuda::context_mutex mutex{a};
  cuda::video_mutex video{a};
  cuda::context last_owner = cuda::context::create(0);
  std::optional<cuda::context_guard> inherited{std::in_place, b};
  support::latch held;
  support::latch forked;
  const support::joining_thread holder{[&] {
    const std::scoped_lock lock{mutex};
    held.count_down();
    forked.wait();
  }};
  held.wait();

  EXPECT_TRUE(support::holds_in_forked_child([&] {
    const auto expect_refused = [](const std::function<void()>& use) {
      EXPECT_TRUE(support::raises(holdfast::errc::driver_unavailable, use, {"fork", "exec"}));
    };
    const long calls = driver_calls_in([&] {
      EXPECT_FALSE(cuda::available());
      expect_refused([&] { const cuda::context_guard guard{a}; });
      expect_refused([&] { const cuda::context_guard guard{a.get()}; });
      expect_refused([&] { const cuda::device_guard guard{0}; });
      expect_refused([&] { const cuda::context_lock lock{mutex}; });
      expect_refused([&] { video.lock(); });
      expect_refused([&] { static_cast<void>(cuda::context::primary(0)); });
      expect_refused([&] { cuda::expect_current(nullptr); });
      inherited.reset();
      last_owner = {};
    });
    EXPECT_EQ(calls, 0);
    return !HasFailure();
  }));
  forked.count_down();
  EXPECT_TRUE(entered(cuda::context_guard{a}));
}
