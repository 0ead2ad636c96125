// The controls that users' tests have. with_cuda_h.cpp tests the driver's own functions.
#include <atomic>

#include "fixture.hpp"

using Simulator = on_simulator;

TEST_F(Simulator, AnInjectedFailureStrikesOnceAfterItsSuccesses) {
  const cuda::context_guard guard{a};
  const long before = simulated::calls("cuMemAlloc_v2");
  simulated::fail_after("cuMemAlloc", 2, 2);
  for (const int expected : {0, 0, 2, 0}) {
    CUdeviceptr memory = 0;
    EXPECT_EQ(driver::allocate(&memory, 64), expected);
    EXPECT_EQ(memory == 0, expected != 0);
  }
  EXPECT_EQ(simulated::calls("cuMemAlloc") - before, 4);
  simulated::fail_next("cuStreamSynchronize", 700);
  simulated::cancel_failures();
  EXPECT_EQ(driver::synchronize(nullptr), 0);
}

TEST_F(Simulator, AFailureStrikesOneOfManyThreads) {
  std::atomic<int> failures{0};
  simulated::fail_after("cuCtxGetCurrent", 200, 999);
  support::run_threads(4, [&](int) {
    CUcontext current = nullptr;
    for (int call = 0; call < 100; ++call) failures += driver::get_current(&current) != 0 ? 1 : 0;
  });
  EXPECT_EQ(failures, 1);
}

TEST_F(Simulator, LeaksNameTheCallTheContextAndTheSize) {
  EXPECT_TRUE(simulated::leaks().empty());
  const CUdeviceptr memory = memory_in(b);
  const auto leaks = simulated::leaks();
  ASSERT_EQ(leaks.size(), 1U);
  EXPECT_STREQ(leaks[0].made_by, "cuMemAlloc");
  EXPECT_EQ(leaks[0].handle, memory);
  EXPECT_EQ(leaks[0].context, b.get());
  EXPECT_NE(to_string(leaks).find("on device 1 (64 bytes), which still exists\n"), std::string::npos);
  const cuda::context_guard guard{b};
  EXPECT_EQ(driver::deallocate(memory), 0);
  EXPECT_EQ(to_string(simulated::leaks()), "");
}

TEST_F(Simulator, WhatIsLeftToTheEndOfAContextIsALeakButWhatAResetFreesIsNot) {
  const int device = simulated::add_device();
  cuda::context created = cuda::context::create(device);
  EXPECT_EQ(to_string(simulated::leaks()).find("cuCtxCreate made"), 0U);
  static_cast<void>(stream_in(created));
  created = {};
  const cuda::context primary = cuda::context::primary(device);
  static_cast<void>(memory_in(primary));
  simulated::reset_device(device);
  EXPECT_EQ(simulated::retains(device), 1);

  const auto leaks = simulated::leaks();
  ASSERT_EQ(leaks.size(), 1U);
  EXPECT_STREQ(leaks[0].made_by, "cuStreamCreate");
  EXPECT_TRUE(leaks[0].freed_with_context);
  simulated::forget_leaks();
  EXPECT_TRUE(simulated::leaks().empty());
}

TEST_F(Simulator, WrongUseOfAControlNamesTheCause) {
  constexpr auto invalid = std::errc::invalid_argument;
  EXPECT_TRUE(support::raises(invalid, [] { simulated::fail_next("cuMemAloc", 2); }, {"no function named cuMemAloc"}));
  EXPECT_TRUE(support::raises(invalid, [] { return simulated::calls(nullptr); }, {"null"}));
  EXPECT_TRUE(support::raises(invalid, [] { simulated::fail_next("cuMemAlloc", 0); }, {"above 0"}));
  EXPECT_TRUE(support::raises(invalid, [] { simulated::fail_after("cuMemAlloc", -1, 2); }, {"negative"}));
  EXPECT_TRUE(support::raises(invalid, [] { simulated::reset_device(-1); }, {"no device -1"}));
  EXPECT_TRUE(support::raises(invalid, [] { return simulated::retains(9999); }, {"no device 9999"}));
}

TEST_F(Simulator, AUnifiedCopyCrossesContextsAndRefusesFreedMemory) {
  constexpr driver::function<CUdeviceptr, CUdeviceptr, std::size_t> unified_copy{"cuMemcpy"};
  const cuda::owned<CUdeviceptr> here = own_memory(a);
  cuda::owned<CUdeviceptr> there = own_memory(b);
  const CUdeviceptr address = there.get();
  const cuda::context_guard guard{a};
  EXPECT_EQ(unified_copy(address, here.get(), 1), 0);
  there.reset();
  EXPECT_EQ(unified_copy(address, here.get(), 1), 1);
  EXPECT_EQ(unified_copy(here.get(), address, 1), 1);
  for (int round = 0; round < 600; ++round) {
    const CUdeviceptr freed = own_memory(b).get();
    ASSERT_EQ(unified_copy(freed, here.get(), 1), 1);
  }
}

TEST_F(Simulator, NewMemoryHoldsAPattern) {
  const cuda::owned<CUdeviceptr> memory = own_memory(a);
  const cuda::context_guard guard{a};
  unsigned char last = 0;
  EXPECT_EQ(driver::download(&last, memory.get() + 63, 1), 0);
  EXPECT_EQ(last, 0xA5);
}

TEST_F(Simulator, AnOwnedHandleThatEndsInAHostFunctionIsReported) {
  const cuda::context_guard guard{a};
  cuda::owned<CUdeviceptr> memory = own_memory(a);
  const auto end_it = [&] {
    EXPECT_EQ(driver::launch_host_function(
                  nullptr, [](void* data) { static_cast<cuda::owned<CUdeviceptr>*>(data)->reset(); }, &memory),
              0);
    EXPECT_EQ(driver::synchronize(nullptr), 0);
  };
  EXPECT_TRUE(prints_one_line(end_it, {"may have leaked", "CUDA_ERROR_NOT_PERMITTED", "another thread"}));
}

// A thread of the driver's that ended would make ThreadSanitizer report races in the program.
TEST_F(Simulator, OneThreadRunsEveryHostFunction) {
  const cuda::context_guard guard{a};
  const auto count_on_this_thread = [](void* data) {
    static thread_local int calls = 0;
    *static_cast<int*>(data) = ++calls;
  };
  int seen[3] = {};
  for (int& each : seen) {
    ASSERT_EQ(driver::launch_host_function(nullptr, count_on_this_thread, &each), 0);
    ASSERT_EQ(driver::synchronize(nullptr), 0);
  }
  EXPECT_EQ(seen[2], seen[0] + 2);
}

TEST_F(Simulator, CheckRaisesAsHoldfastsOwnCallsDo) {
  cuda::check(0, "cuMemAlloc");
  cuda::check(4, "cuMemFree");
  EXPECT_TRUE(raises_result(2, [] { cuda::check(2, "cuMemAlloc"); },
                            {"cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY (2)", "free device memory"}));
  EXPECT_FALSE(cuda::check(outcome, 218, "cuModuleLoad"));
  EXPECT_EQ(outcome.message(), "cuModuleLoad failed with CUDA_ERROR_INVALID_PTX (218)");
  EXPECT_TRUE(cuda::check(outcome, 0, "") && outcome.ok());
}

TEST_F(Simulator, NamingAContextsDevicePushesOnlyWhereItMustAndNeverForAMessage) {
  CUstream stream = stream_in(b);
  auto& context_device = holdfast::detail::cu::started_driver()->api.context_device;
  const long pushes = simulated::calls("cuCtxPushCurrent");
  EXPECT_EQ(cuda::context::borrow(b.get()).device(), 1);
  EXPECT_FALSE(cuda::expect_current(outcome, stream));
  const auto newer = std::exchange(context_device, nullptr);
  EXPECT_FALSE(cuda::expect_current(outcome, stream));
  EXPECT_EQ(simulated::calls("cuCtxPushCurrent"), pushes);
  EXPECT_EQ(cuda::context::borrow(b.get()).device(), 1);
  context_device = newer;
}

TEST_F(Simulator, AResetDuringWorkFailsTheWorkAndNotTheProcess) {
  constexpr std::size_t size = std::size_t{40} << 20U;  // It is so large that freeing it would unmap it.
  const int device = simulated::add_device();
  const cuda::device_guard guard{device};
  CUdeviceptr memory = 0;
  ASSERT_EQ(driver::allocate(&memory, size), 0);
  const long fills = simulated::calls("cuMemsetD8Async");
  const support::joining_thread resetter{[&] {
    while (simulated::calls("cuMemsetD8Async") < fills + 2) std::this_thread::yield();
    simulated::reset_device(device);
  }};
  int result = 0;
  while (result == 0) result = driver::fill_async(memory, 1, size, nullptr);
  EXPECT_TRUE(result == 709 || result == 1) << result;
}
