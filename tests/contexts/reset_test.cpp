// Other code resets a device. Each test runs with cuCtxGetId and without it, as on a driver from before CUDA 12.
#include <atomic>
#include <utility>
#include <vector>

#include "fixture.hpp"

class Reset : public on_simulator, public testing::WithParamInterface<bool> {
 protected:
  Reset() {
    if (!has_ids()) api_.context_id = nullptr;
  }
  ~Reset() override {
    api_.context_id = context_id_;
    EXPECT_EQ(leaked_resources(), "");
  }

  static bool has_ids() { return GetParam(); }
  void reset() const { EXPECT_EQ(driver::reset_primary(device), 0); }
  cuda::owned<int> counted(const cuda::context& context) {
    return {context, 1, [this](int) { ++deleted; }};
  }
  static bool current_context_works() {
    CUdeviceptr memory = 0;
    return driver::allocate(&memory, 64) == 0 && driver::deallocate(memory) == 0;
  }

  const int device = sim().add_device();
  std::atomic<int> deleted{0};

 private:
  holdfast::detail::cu::driver_api& api_ = holdfast::detail::cu::started_driver()->api;
  decltype(api_.context_id) context_id_ = api_.context_id;
};

INSTANTIATE_TEST_SUITE_P(Drivers, Reset, testing::Bool(),
                         [](const auto& each) { return each.param ? "WithIds" : "WithoutIds"; });

TEST_P(Reset, TheNextDeviceGuardWorksAndRetainsDoNotPileUp) {
  for (int round = 0; round < 10; ++round, reset()) {
    const cuda::device_guard guard{device};
    EXPECT_TRUE(current_context_works());
    EXPECT_EQ(sim().retains(device), 1);
  }
}

TEST_P(Reset, TheNextPrimaryWorksAndRevivesOlderCopies) {
  const cuda::context older = cuda::context::primary(device);
  const cuda::context_guard guard{older};
  reset();
  EXPECT_TRUE(raises_result(709, [&] { return cuda::context::borrow(older.get()).device(); }, {"reset"}));
  EXPECT_EQ(cuda::context::primary(device), older);
  EXPECT_TRUE(current_context_works());
  EXPECT_EQ(sim().retains(device), 1);
}

TEST_P(Reset, OneInsideAGuardLeavesTheStackInOrder) {
  const cuda::context_guard outermost{b};
  {
    const cuda::device_guard outer{device};
    {
      const cuda::device_guard inner{device};
      reset();
    }
    EXPECT_EQ(sim().stack_depth(), 2);
  }
  EXPECT_EQ(cuda::current_context(), b.get());
}

TEST_P(Reset, AFailedRecoveryChangesNothingAndCanBeRepeated) {
  EXPECT_TRUE(entered(cuda::device_guard{device}));
  for (const char* symbol : {"cuDevicePrimaryCtxRetain", "cuCtxPushCurrent"}) {
    reset();
    fail_next(symbol, 2);
    EXPECT_TRUE(raises_result(2, [&] { const cuda::device_guard guard{device}; }, {symbol}));
    EXPECT_EQ(sim().retains(device), 1);
    const cuda::device_guard guard{device};
    EXPECT_TRUE(current_context_works());
  }
}

TEST_P(Reset, ThreadsThatRecoverTogetherKeepOneRetainAndAllThatTheyMake) {
  for (int round = 0; round < 50; ++round, reset()) {
    support::latch all_made{4};
    support::run_threads(4, [&](int) {
      const cuda::device_guard guard{device};
      cuda::owned<CUdeviceptr> memory = own_memory(cuda::context::primary(device));
      all_made.arrive_and_wait();
    });
    ASSERT_EQ(leaked_resources(), "");
    ASSERT_EQ(sim().retains(device), 1);
  }
}

TEST_P(Reset, AnOwnedHandleFromBeforeIsNotDestroyedAndOneFromAfterIs) {
  const cuda::context primary = cuda::context::primary(device);
  for (const cuda::context& context : {primary, cuda::context::borrow(primary.get())}) {
    for (const int revival : {0, 1, 2, 3}) {
      SCOPED_TRACE(revival);
      cuda::owned<int> before = counted(context);
      reset();
      if (revival == 1) static_cast<void>(cuda::device_guard{device});
      if (revival == 2) static_cast<void>(cuda::context::primary(device));
      if (revival == 3) static_cast<void>(cuda::context::retain(device));
      before.reset(outcome);
      EXPECT_TRUE(outcome.ok() && !before) << outcome.message();
      EXPECT_EQ(deleted, 0);
      counted(cuda::context::primary(device)).reset();
      EXPECT_EQ(deleted.exchange(0), 1);
    }
  }
}

TEST_P(Reset, ItIsSeenInAContextThatOnlyOtherCodeHadRetained) {
  CUcontext theirs = nullptr;
  ASSERT_EQ(driver::retain_primary(&theirs, device), 0);
  cuda::owned<int> before = counted(cuda::context::borrow(theirs));
  reset();
  EXPECT_TRUE(entered(cuda::device_guard{device}));
  before.reset();
  EXPECT_EQ(deleted, 0);
  EXPECT_EQ(driver::release_primary(device), 0);
}

TEST_P(Reset, AFirstRetainOfABorrowedContextIsNotTakenForOne) {
  CUcontext theirs = nullptr;
  ASSERT_EQ(driver::retain_primary(&theirs, device), 0);
  cuda::owned<int> before = counted(cuda::context::borrow(theirs));
  EXPECT_TRUE(entered(cuda::device_guard{device}));
  before.reset();
  EXPECT_EQ(deleted, 1);
  EXPECT_EQ(driver::release_primary(device), 0);
}

TEST_P(Reset, LastReleasesThatRaceWithRetainsAreNotTakenForOne) {
  support::run_threads(4, [&](int) {
    for (int round = 0; round < 500; ++round) counted(cuda::context::retain(device)).reset();
  });
  EXPECT_EQ(deleted, 4 * 500);
}

TEST_P(Reset, ADeviceGuardRecoversEvenIfTheQuestionFails) {
  EXPECT_TRUE(entered(cuda::device_guard{device}));
  reset();
  fail_next("cuDevicePrimaryCtxGetState", 700);
  const cuda::device_guard guard{device};
  EXPECT_TRUE(current_context_works());
}

TEST_P(Reset, AHandleThatIsAdoptedAfterItIsNotDestroyed) {
  const cuda::context primary = cuda::context::primary(device);
  reset();
  const long questions = sim().calls("cuCtxGetId");
  cuda::owned<int> stale = counted(primary);
  EXPECT_EQ(sim().calls("cuCtxGetId"), questions);
  EXPECT_TRUE(entered(cuda::device_guard{device}));
  stale.reset();
  EXPECT_EQ(deleted, 0);
}

TEST_P(Reset, ARevivalByOtherCodeIsSeenOnlyWithIds) {
  cuda::owned<int> before = counted(cuda::context::primary(device));
  reset();
  CUcontext revived = nullptr;
  ASSERT_EQ(driver::retain_primary(&revived, device), 0);
  before.reset();
  EXPECT_EQ(deleted, has_ids() ? 0 : 1);
  EXPECT_EQ(driver::release_primary(device), 0);
}

TEST_P(Reset, ItIsSeenEvenIfTheDriverRefusesToPushTheContext) {
  for (const int refusal : {201, 709}) {
    cuda::owned<int> before = counted(cuda::context::primary(device));
    reset();
    fail_next("cuCtxPushCurrent", refusal);
    before.reset(outcome);
    EXPECT_TRUE(outcome.ok() && !before && deleted == 0);
  }
}

TEST_P(Reset, AQuestionThatFailsDestroysNothingAndIsReported) {
  const char* const question = has_ids() ? "cuCtxGetId" : "cuDevicePrimaryCtxGetState";
  const cuda::context primary = cuda::context::primary(device);
  for (const bool at_adoption : {true, false}) {
    if (at_adoption) fail_next(question, 999);
    cuda::owned<int> before = counted(primary);
    reset();
    EXPECT_TRUE(entered(cuda::device_guard{device}));
    if (!at_adoption) fail_next(question, 999);
    EXPECT_TRUE(prints_one_line([&] { before.reset(); }, {"may have leaked", "a reset of the device", "999"}));
    EXPECT_EQ(deleted, 0);
  }
  cuda::owned<int> intact = counted(primary);
  fail_next(question, 999);
  intact.reset(outcome);
  EXPECT_TRUE(!outcome.ok() && intact);
  intact.reset(outcome);
  EXPECT_TRUE(outcome.ok() && deleted == 1);
}

TEST_P(Reset, ARetainThatCouldHideOneFailsIfItsQuestionDoes) {
  cuda::owned<int> before = counted(cuda::context::primary(device));
  reset();
  if (!has_ids()) fail_next("cuDevicePrimaryCtxGetState", 999);
  EXPECT_EQ(bool{cuda::context::retain(outcome, device)}, has_ids());
  before.reset();
  EXPECT_EQ(deleted, 0);
}

TEST_P(Reset, PoolMemoryIsFreedAfterItUnlessItIsAnotherAllocation) {
  const auto from_pool = [&] {
    const cuda::device_guard guard{device};
    CUdeviceptr address = 0;
    EXPECT_EQ(driver::allocate_from_pool(&address, 64, nullptr), 0);
    return address;
  };
  const cuda::context primary = cuda::context::primary(device);
  for (const int answer : {1, 0}) {
    sim().set_pool_context_result(answer);
    cuda::owned<CUdeviceptr> pooled{primary, from_pool(), driver::deallocate};
    cuda::owned<void*> pointer{
        cuda::context::borrow(primary.get()), reinterpret_cast<void*>(from_pool()),
        [](void* address) { return driver::deallocate(reinterpret_cast<CUdeviceptr>(address)); }};
    reset();
    pooled.reset();
    reset();
    pointer.reset();
    EXPECT_EQ(leaked_resources(), "");
    EXPECT_EQ(sim().retains(device), 1);
  }

  // The simulator does not give an address out again soon, so this stands for an earlier allocation there.
  namespace cu = holdfast::detail::cu;
  const CUdeviceptr address = from_pool();
  cu::context_generation earlier = cu::generation_now(*cu::started_driver(), primary.get(), device, address);
  --earlier.of_buffer.number;
  const cuda::context_guard guard{primary};
  EXPECT_FALSE(cu::has_been_reset(outcome, primary.get(), earlier)) << "without a reset, the id is not asked for";
  cuda::owned<CUdeviceptr> pooled{primary, address, driver::deallocate};
  reset();
  fail_next("cuDevicePrimaryCtxRetain", 2);
  pooled.reset(outcome);
  EXPECT_TRUE(outcome.code().value() == 2 && pooled);
  outcome = {};
  EXPECT_TRUE(cu::has_been_reset(outcome, primary.get(), earlier));
}

TEST_P(Reset, OtherDevicesAndCreatedContextsAreUntouched) {
  {
    const cuda::context created = cuda::context::create(device);
    const owned_stream streams[] = {own_a_stream(created), own_a_stream(cuda::context::borrow(created.get())),
                                    own_a_stream(cuda::context::primary(0))};
    reset();
    EXPECT_TRUE(entered(cuda::device_guard{device}));
  }
  EXPECT_EQ(leaked_resources(), "");
}
