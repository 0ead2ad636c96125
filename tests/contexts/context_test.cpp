#include <cstdlib>
#include <new>
#include <sstream>
#include <vector>

#include "fixture.hpp"

using Context = on_simulator;

TEST_F(Context, TheDriverIsAvailableAndCountsItsDevices) {
  const int added = sim().add_device();
  EXPECT_TRUE(cuda::available());
  EXPECT_EQ(cuda::device_count(), added + 1);
  EXPECT_EQ(cuda::current_context(), nullptr);
}

TEST_F(Context, WhatIsMadeInThePrimaryContextOutlivesEveryWayToGetIt) {
  const auto expect_kept = [&](auto get_context) {
    const int device = sim().add_device();
    const CUdeviceptr memory = memory_in(get_context(device));
    const cuda::context_guard guard{cuda::context_of_pointer(memory)};
    EXPECT_EQ(driver::deallocate(memory), 0);
    EXPECT_EQ(sim().retains(device), 1);
  };
  expect_kept([](int device) { return cuda::context::primary(device); });
  expect_kept([&](int device) { return cuda::context::primary(outcome, device); });
  expect_kept([](int device) {
    const cuda::context_guard guard{cuda::context::create(device)};
    CUdeviceptr pooled = 0;
    EXPECT_EQ(driver::allocate_from_pool(&pooled, 64, nullptr), 0);
    cuda::context found = cuda::context_of_pointer(pooled);
    EXPECT_EQ(driver::deallocate(pooled), 0);
    return found;
  });
}

TEST_F(Context, PrimaryAndDeviceGuardsKeepOneRetainBetweenThem) {
  const int device = sim().add_device();
  support::run_threads(8, [&](int index) {
    if (index % 2 == 0) return static_cast<void>(cuda::device_guard{device});
    EXPECT_EQ(cuda::context::primary(device).device(), device);
  });
  EXPECT_EQ(sim().retains(device), 1);
  const auto again = [&] { static_cast<void>(cuda::context::primary(device)); };
  EXPECT_EQ(driver_calls_in(again), 1);
  EXPECT_EQ(support::allocations_in(again), 0U);
  EXPECT_EQ(cuda::context::retain(device).get(), cuda::context::primary(device).get());
  EXPECT_EQ(sim().retains(device), 1);
}

TEST_F(Context, CopiesShareOneRetainUntilTheLastEnds) {
  const int device = sim().add_device();
  cuda::context first = cuda::context::retain(device);
  cuda::context second = first;
  EXPECT_EQ(second, first);
  EXPECT_EQ(second.device(), device);
  first = {};
  EXPECT_EQ(sim().retains(device), 1);
  second = a;
  EXPECT_EQ(sim().retains(device), 0);
}

TEST_F(Context, CopiesEndedOnManyThreadsDestroyItOnce) {
  std::vector<cuda::context> copies(8, cuda::context::create(0));
  const long before = sim().calls("cuCtxDestroy_v2");
  support::run_threads(
      8, [&](int index) { const cuda::context_guard guard{std::move(copies[static_cast<std::size_t>(index)])}; });
  EXPECT_EQ(sim().calls("cuCtxDestroy_v2") - before, 1);
}

TEST_F(Context, MovingLeavesNullAndSelfAssignmentChangesNothing) {
  cuda::context source = cuda::context::create(1);
  cuda::context target = std::move(source);
  EXPECT_FALSE(source);  // NOLINT(bugprone-use-after-move)
  cuda::context& same = target;
  target = same;
  target = std::move(same);
  const cuda::context_guard guard{target};
  EXPECT_EQ(target, cuda::current_context());
}

TEST_F(Context, CreatingLeavesTheStackAsItWas) {
  const cuda::context_guard guard{a};
  const cuda::context made = cuda::context::create(1);
  EXPECT_EQ(cuda::current_context(), a.get());
  EXPECT_EQ(sim().stack_depth(), 1);
}

TEST_F(Context, BorrowingOwnsNothingAndFindsTheDeviceWhenAsked) {
  const int live = sim().live_contexts();
  EXPECT_EQ(driver_calls_in([&] { static_cast<void>(cuda::context::borrow(b.get())); }), 0);
  EXPECT_EQ(cuda::context::borrow(b.get()).device(), 1);
  EXPECT_EQ(sim().live_contexts(), live);
  EXPECT_FALSE(cuda::context::borrow(nullptr));
  EXPECT_TRUE(raises_result(201, [] { return cuda::context{}.device(); }, {"null"}));
}

TEST_F(Context, BadOrdinalsAndFlagsNameTheCallAndTheError) {
  EXPECT_TRUE(raises_result(101, [] { return cuda::context::primary(-1); },
                            {"cuDeviceGet", "device -1", "CUDA_ERROR_INVALID_DEVICE"}));
  EXPECT_TRUE(raises_result(101, [] { return cuda::context::create(9999); }, {"device 9999"}));
  EXPECT_TRUE(raises_result(1, [] { return cuda::context::create(0, ~0U); }, {"cuCtxCreate"}));
}

TEST_F(Context, CodesThatHoldfastDoesNotKnowAreNamedByTheDriver) {
  fail_next("cuDeviceGetCount", 801);
  EXPECT_TRUE(raises_result(801, [] { return cuda::device_count(); }, {"CUDA_ERROR_NOT_SUPPORTED"}));
  fail_next("cuDeviceGetCount", 12345);
  EXPECT_TRUE(raises_result(12345, [] { return cuda::device_count(); }, {"unknown error", "12345"}));
}

TEST_F(Context, AStatusGetsTheFailureAndIsOverwrittenByTheNextCall) {
  EXPECT_FALSE(cuda::context::primary(outcome, -1));
  EXPECT_EQ(outcome.code().value(), 101);
  EXPECT_STREQ(outcome.code().category().name(), "cuda");
  EXPECT_EQ(a.device(outcome), 0);
  EXPECT_TRUE(outcome.ok());
  EXPECT_EQ(outcome.message(), "");
}

TEST_F(Context, DriverCodesAreNotMistakenForHoldfastsOwn) {
  EXPECT_FALSE(cuda::context::create(outcome, 0, ~0U));
  EXPECT_EQ(outcome.code().value(), static_cast<int>(holdfast::errc::nested_lock));
  EXPECT_FALSE(outcome.code() == holdfast::errc::nested_lock);
}

TEST_F(Context, RunningOutOfMemoryLeaksNoContext) {
  const int live = sim().live_contexts();
  const support::failing_allocation failure{0};
  EXPECT_THROW(static_cast<void>(cuda::context::create(0)), std::bad_alloc);
  EXPECT_EQ(sim().live_contexts(), live);
}

using ContextOf = on_simulator;

TEST_F(ContextOf, AStreamFailsUnderAnotherContextAndWorksUnderItsOwn) {
  CUstream stream = stream_in(a);
  const cuda::context_guard outer{b};
  EXPECT_EQ(driver::synchronize(stream), 400);
  {
    const cuda::context_guard guard{cuda::context_of(stream)};
    EXPECT_EQ(driver::synchronize(stream), 0);
  }
  EXPECT_EQ(cuda::current_context(), b.get());
}

TEST_F(ContextOf, ExpectCurrentNamesBothContextsAndDevices) {
  CUstream stream = stream_in(a);
  const auto check = [&] { cuda::expect_current(stream); };
  const auto name = [](const cuda::context& context, const char* rest) {
    return (std::ostringstream{} << "context 0x" << std::hex << reinterpret_cast<std::uintptr_t>(context.get()) << rest)
        .str();
  };
  EXPECT_TRUE(raises_result(201, check, {"belongs to " + name(a, " on device 0"), "no context is current"}));
  const cuda::context_guard wrong{b};
  EXPECT_TRUE(raises_result(400, check, {name(a, " on device 0"), name(b, " on device 1 is current"), "context_of"}));
  EXPECT_FALSE(cuda::expect_current(outcome, stream));
  EXPECT_EQ(sim().stack_depth(), 1);
  const cuda::context_guard right{a};
  EXPECT_EQ(driver_calls_in(check), 2);
}

TEST_F(ContextOf, PoolMemoryGivesItsDevicesPrimaryContext) {
  const cuda::context primary = cuda::context::primary(1);
  const cuda::context_guard guard{b};
  CUdeviceptr memory = 0;
  ASSERT_EQ(driver::allocate_from_pool(&memory, 64, nullptr), 0);
  for (const int answer : {1, 0}) {
    sim().set_pool_context_result(answer);
    EXPECT_EQ(cuda::context_of_pointer(memory + 8), primary);
  }
  EXPECT_EQ(driver::deallocate(memory), 0);
}

TEST_F(ContextOf, HostMemoryAndNullGiveAClearError) {
  void* const memory = std::calloc(1, 64);
  EXPECT_TRUE(raises_result(1, [&] { return cuda::context_of_pointer(memory); },
                            {"cuPointerGetAttribute", "host memory", "CUDA_ERROR_INVALID_VALUE"}));
  std::free(memory);
  EXPECT_FALSE(cuda::context_of_pointer(outcome, nullptr));
  EXPECT_EQ(outcome.code().value(), 1);
}

TEST_F(ContextOf, AnotherFailureOfThePointerQueryIsPassedOn) {
  fail_next("cuPointerGetAttribute", 700);
  EXPECT_TRUE(raises_result(700, [&] { return cuda::context_of_pointer(this); }, {"CUDA_ERROR_ILLEGAL_ADDRESS"}));
}
