#include <mutex>
#include <optional>
#include <random>
#include <stdexcept>

#include "fixture.hpp"

using Guard = on_simulator;

TEST_F(Guard, MakesFourDriverCallsAndAllocatesNothing) {
  CUstream stream = stream_in(a);
  const auto expect_cost = [](long calls, auto enter_and_leave) {
    enter_and_leave();  // The first device_guard retains.
    EXPECT_EQ(driver_calls_in(enter_and_leave), calls);
    EXPECT_EQ(support::allocations_in(enter_and_leave), 0U);
  };
  cuda::context_mutex mutex{a};
  expect_cost(4, [&] { const cuda::context_guard guard{a}; });
  expect_cost(4, [&] { const cuda::context_guard guard{outcome, a.get()}; });
  expect_cost(5, [&] { const cuda::device_guard guard{1}; });  // The fifth looks for a reset.
  expect_cost(4, [&] { const cuda::context_lock lock{mutex}; });
  expect_cost(5, [&] { const cuda::context_guard guard{cuda::context_of(stream)}; });
}

TEST_F(Guard, DoesNotWaitForHoldfastsOnlyInternalLock) {
  auto& internal = holdfast::detail::cu::started_driver()->publishing;
  const int device = sim().add_device();
  const std::lock_guard held{internal};
  EXPECT_TRUE(support::on_another_thread([&] {
    const cuda::context_guard guard{a.get()};
    const cuda::device_guard inner{device};
    return guard && inner;
  }));
}

TEST_F(Guard, KeepsATemporaryAliveUntilItHasLeft) {
  const int live = sim().live_contexts();
  const cuda::context_guard outer{a};
  {
    const cuda::context_guard guard{cuda::context::create(1)};
    const cuda::context_guard of_const{static_cast<const cuda::context&&>(cuda::context::create(1))};
    EXPECT_EQ(sim().live_contexts(), live + 2);
  }
  EXPECT_EQ(sim().live_contexts(), live);
  EXPECT_EQ(sim().stack_depth(), 1);
}

TEST_F(Guard, RestoresWhenAnExceptionPassesThrough) {
  const cuda::context_guard outer{a};
  const auto work = [&] {
    const cuda::context_guard guard{b};
    throw std::runtime_error{"decoding failed"};
  };
  EXPECT_THROW(work(), std::runtime_error);
  EXPECT_EQ(cuda::current_context(), a.get());
}

TEST_F(Guard, ANullContextIsRefused) {
  EXPECT_TRUE(raises_result(201, [] { const cuda::context_guard guard{cuda::context{}}; }, {"null", "primary"}));
  const cuda::context_guard guard{outcome, CUcontext{}};
  EXPECT_FALSE(guard);
  EXPECT_EQ(outcome.code().value(), 201);
}

TEST_F(Guard, AContextDestroyedInsideItsOwnGuardLeavesTheOuterOnesIntact) {
  const cuda::context_guard outermost{b};
  const cuda::context_guard outer{a};
  {
    cuda::context doomed = cuda::context::create(0);
    const cuda::context_guard guard{doomed};
    doomed = {};
  }
  EXPECT_EQ(cuda::current_context(), a.get());
  EXPECT_EQ(sim().stack_depth(), 2);
}

TEST_F(Guard, WorksAfterAHandleIsDestroyedAndReused) {
  cuda::context context = cuda::context::create(0);
  CUcontext first_handle = context.get();
  support::latch left;
  support::latch replaced;
  const support::joining_thread worker{[&] {
    {
      const cuda::context_guard guard{context};
    }
    left.count_down();
    replaced.wait();
    const cuda::context_guard guard{context};
    CUdevice device = -1;
    EXPECT_EQ(driver::current_device(&device), 0);
    EXPECT_EQ(device, 1);
  }};
  left.wait();
  context = {};
  context = cuda::context::create(1);
  EXPECT_EQ(context.get(), first_handle);
  replaced.count_down();
}

TEST_F(Guard, EntriesLeftOnTopAreAllRemoved) {
  const cuda::context_guard outer{a};
  {
    const cuda::context_guard guard{b};
    for (int count = 0; count < 100; ++count) driver::push(b.get());
  }
  EXPECT_EQ(sim().stack_depth(), 1);
}

// Guards nest at random, and the code inside each pushes, pops and sets at random.
TEST_F(Guard, RestoresThePreviousContextWhateverTheCodeInsideDid) {
  const cuda::context c = cuda::context::create(0);
  CUcontext handles[] = {a.get(), b.get(), c.get(), nullptr};
  std::minstd_rand random{2024};
  const auto visit = [&](const auto& self, int depth) -> void {
    CUcontext before = cuda::current_context();
    {
      const cuda::context_guard guard{handles[random() % 3]};
      for (auto steps = random() % 5; steps > 0; --steps) {
        CUcontext popped = nullptr;
        switch (random() % 4) {
          case 0: driver::push(handles[random() % 3]); break;
          case 1: driver::pop(&popped); break;
          case 2: driver::set_current(handles[random() % 4]); break;
          default:
            if (depth < 4) self(self, depth + 1);
        }
      }
    }
    ASSERT_EQ(cuda::current_context(), before);
  };
  for (int round = 0; round < 3000 && !HasFailure(); ++round) visit(visit, 0);
}

using DeviceGuard = on_simulator;

TEST_F(DeviceGuard, TouchesOnlyItsDeviceAndLeavesTheStackEmpty) {
  const int device = sim().add_device();
  const long retains = sim().calls("cuDevicePrimaryCtxRetain");
  const int depth_afterwards = support::on_another_thread([&] {
    {
      const cuda::device_guard guard{device};
    }
    {
      const cuda::device_guard again{device};
    }
    return sim().stack_depth();
  });
  EXPECT_EQ(depth_afterwards, 0);
  EXPECT_EQ(sim().calls("cuDevicePrimaryCtxRetain") - retains, 1);
  EXPECT_EQ(sim().retains(device), 1);
}

TEST_F(DeviceGuard, ThreadsRacingForANewDeviceKeepOneRetain) {
  const int device = sim().add_device();
  support::latch all_inside{8};
  support::run_threads(8, [&](int) {
    const cuda::device_guard guard{device};
    all_inside.arrive_and_wait();
    EXPECT_EQ(cuda::context::borrow(cuda::current_context()).device(), device);
  });
  EXPECT_EQ(sim().retains(device), 1);
}

TEST_F(DeviceGuard, BadOrdinalsAreRefused) {
  for (const int ordinal : {-1, 255, 256, 1 << 30}) {
    EXPECT_TRUE(raises_result(101, [&] { const cuda::device_guard guard{ordinal}; }, {"device_count()"}));
  }
}

using GuardDeathTest = on_simulator;

TEST_F(GuardDeathTest, EndingOnAnotherThreadAborts) {
  const auto hand_over = [&] {
    std::optional<cuda::context_guard> guard{std::in_place, a};
    support::joining_thread{[&] { guard.reset(); }}.join();
  };
  EXPECT_DEATH(hand_over(), "ended on another thread");
}

TEST_F(GuardDeathTest, EndingOutOfOrderAborts) {
  const auto end_the_outer_first = [&] {
    std::optional<cuda::device_guard> outer{std::in_place, 0};
    cuda::context_mutex mutex{a};
    const cuda::context_lock inner{mutex};
    outer.reset();
  };
  EXPECT_DEATH(end_the_outer_first(), "out of order");
}
