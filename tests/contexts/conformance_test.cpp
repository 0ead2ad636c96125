// The driver's rules that holdfast rests on, and holdfast on top of them. Nothing here uses the simulator's controls,
// so it runs unchanged on a real driver: set HOLDFAST_TEST_GPU=1, and it fails unless there is a GPU.
#include <cstdlib>
#include <thread>
#include <vector>

#include "fixture.hpp"

class Conformance : public testing::Test {
 protected:
  void SetUp() override {
    const bool wants_gpu = std::getenv("HOLDFAST_TEST_GPU") != nullptr;
    if (!wants_gpu) simulator::load();
    holdfast::status why;
    ASSERT_TRUE(cuda::available(why)) << why.message();
    ASSERT_NE(simulator::is_in_use(), wants_gpu) << "the simulated driver is on the library search path";
    primary = cuda::context::retain(0);
    created = cuda::context::create(0);
  }
  void TearDown() override {
    if (created) {
      EXPECT_EQ(cuda::current_context(), nullptr);
    }
  }

  static CUcontext pop() {
    CUcontext popped = nullptr;
    EXPECT_EQ(driver::pop(&popped), 0);
    return popped;
  }

  cuda::context primary;
  cuda::context created;
};

TEST_F(Conformance, AnEmptyStackHasNoContextNoDeviceAndNothingToPop) {
  CUcontext popped = nullptr;
  CUdevice device = 0;
  EXPECT_EQ(cuda::current_context(), nullptr);
  EXPECT_EQ(driver::current_device(&device), 201);
  EXPECT_EQ(driver::pop(&popped), 201);
  EXPECT_EQ(driver::set_current(nullptr), 0);
}

TEST_F(Conformance, PushesNestRepeatAndStayOnTheirThread) {
  for (CUcontext context : {primary.get(), primary.get(), created.get()}) ASSERT_EQ(driver::push(context), 0);
  EXPECT_EQ(support::on_another_thread([] { return cuda::current_context(); }), nullptr);
  for (CUcontext context : {created.get(), primary.get(), primary.get()}) EXPECT_EQ(pop(), context);
}

TEST_F(Conformance, SettingReplacesTheTopAndSettingNullPopsOne) {
  for (int count = 0; count < 3; ++count) ASSERT_EQ(driver::push(primary.get()), 0);
  EXPECT_EQ(driver::set_current(created.get()), 0);
  EXPECT_EQ(pop(), created.get());
  EXPECT_EQ(driver::set_current(nullptr), 0);
  EXPECT_EQ(pop(), primary.get());
}

TEST_F(Conformance, CreatingPushesAndDestroyingPops) {
  const cuda::context_guard guard{primary};
  CUcontext made = nullptr;
  ASSERT_EQ(driver::create_context(&made, 0, 0), 0);
  EXPECT_EQ(cuda::current_context(), made);
  EXPECT_EQ(driver::destroy_context(made), 0);
  EXPECT_EQ(cuda::current_context(), primary.get());
}

TEST_F(Conformance, AContextDestroyedByAnotherThreadFailsCallsAndIsStillLeft) {
  cuda::context doomed = cuda::context::create(0);
  const cuda::context_guard guard{doomed.get()};
  support::joining_thread{[&] { doomed = {}; }}.join();
  CUdeviceptr memory = 0;
  EXPECT_EQ(driver::allocate(&memory, 64), 709);
}

TEST_F(Conformance, ThePrimaryContextIsOneAndActiveWhileRetained) {
  EXPECT_EQ(cuda::context::primary(0), primary);
  unsigned flags = 0;
  int active = 0;
  EXPECT_EQ(driver::primary_state(0, &flags, &active), 0);
  EXPECT_EQ(active, 1);
  EXPECT_TRUE(raises_result(101, [] { return cuda::context::primary(cuda::device_count()); }));
}

TEST_F(Conformance, AResetKeepsTheHandleAndTheRetainsAndFailsWorkUntilTheNextRetain) {
  ASSERT_EQ(driver::reset_primary(0), 0);
  unsigned flags = 0;
  int active = 1;
  EXPECT_EQ(driver::primary_state(0, &flags, &active), 0);
  EXPECT_EQ(active, 0);
  const cuda::context_guard guard{primary};
  CUdeviceptr memory = 0;
  EXPECT_EQ(driver::allocate(&memory, 64), 709);
  EXPECT_EQ(cuda::context::retain(0), primary);  // This retain is released at once, and the fixture's is left.
  EXPECT_EQ(driver::allocate(&memory, 64), 0);
  EXPECT_EQ(driver::deallocate(memory), 0);
}

TEST_F(Conformance, ADeviceGuardWorksAfterEachReset) {
  for (int round = 0; round < 3; ++round) {
    ASSERT_EQ(driver::reset_primary(0), 0);
    const cuda::device_guard guard{0};
    EXPECT_EQ(driver::synchronize(nullptr), 0);
  }
}

TEST_F(Conformance, OwnedSkipsWhatAResetFreedAndNotWhatACreatedContextHolds) {
  const auto never = [](CUstream) { ADD_FAILURE() << "a stream from before the reset was destroyed"; };
  owned_stream ended_while_inactive{primary, stream_in(primary), never};
  owned_stream ended_after_revival{primary, stream_in(primary), never};
  owned_stream untouched = own_a_stream(created);
  ASSERT_EQ(driver::reset_primary(0), 0);
  ended_while_inactive.reset();
  EXPECT_TRUE(entered(cuda::device_guard{0}));
  ended_after_revival.reset();
  holdfast::status outcome;
  untouched.reset(outcome);
  EXPECT_TRUE(outcome.ok()) << outcome.message();
}

TEST_F(Conformance, ARevivedContextHasANewId) {
  const auto context_id = holdfast::detail::cu::started_driver()->api.context_id;
  if (context_id == nullptr) GTEST_SKIP() << "cuCtxGetId needs a driver for CUDA 12 or later";
  unsigned long long before = 0;
  unsigned long long after = 0;
  const cuda::context_guard guard{primary};
  ASSERT_EQ(context_id(primary.get(), &before), 0);
  ASSERT_EQ(driver::reset_primary(0), 0);
  EXPECT_EQ(context_id(nullptr, &after), 709);
  const cuda::context revived = cuda::context::primary(0);
  EXPECT_EQ(context_id(nullptr, &after), 0);
  EXPECT_NE(after, before);
}

TEST_F(Conformance, EightNewThreadsAreInsideOneDevicesContextAtOnce) {
  support::latch all_inside{8};
  support::run_threads(8, [&](int) {
    const cuda::device_guard guard{0};
    all_inside.arrive_and_wait();
    EXPECT_EQ(cuda::current_context(), primary.get());
  });
}

TEST_F(Conformance, AnotherLibrarysContextComesBackAfterADeviceGuard) {
  ASSERT_EQ(driver::push(created.get()), 0);
  {
    const cuda::device_guard guard{0};
    EXPECT_EQ(cuda::current_context(), primary.get());
  }
  EXPECT_EQ(pop(), created.get());
}

TEST_F(Conformance, AGuardRestoresAfterASetAPushOrAPopInside) {
  const cuda::context_guard outer{created};
  for (int mischief = 0; mischief < 3; ++mischief) {
    {
      const cuda::context_guard guard{primary};
      if (mischief == 0) driver::set_current(created.get());
      if (mischief == 1) driver::push(primary.get());
      if (mischief == 2) pop();
    }
    EXPECT_EQ(cuda::current_context(), created.get());
  }
}

TEST_F(Conformance, DefaultStreamsBelongToTheCurrentContext) {
  for (const std::uintptr_t handle : {0U, 1U, 2U}) {
    auto* const stream = reinterpret_cast<CUstream>(handle);
    EXPECT_TRUE(raises_result(201, [&] { return cuda::context_of(stream); }, {"cuStreamGetCtx"}));
    const cuda::context_guard guard{created};
    EXPECT_EQ(cuda::context_of(stream), created);
  }
}

TEST_F(Conformance, AnEventIsRefusedOnAnotherContextsStream) {
  CUstream stream = stream_in(created);
  const auto record_a_new_event = [&] {
    CUevent event = nullptr;
    EXPECT_EQ(driver::create_event(&event, 0), 0);
    const int result = driver::record_event(event, stream);
    EXPECT_EQ(driver::destroy_event(event), 0);
    return result;
  };
  const cuda::context_guard wrong{primary};
  EXPECT_EQ(record_a_new_event(), 400);
  EXPECT_TRUE(raises_result(400, [&] { cuda::expect_current(stream); }));
  const cuda::context_guard right{cuda::context_of(stream)};
  EXPECT_EQ(record_a_new_event(), 0);
}

TEST_F(Conformance, APointerLeadsToItsContextOnAnyThread) {
  const std::vector<unsigned char> sent(256, 42);
  std::vector<unsigned char> received(sent.size());
  CUdeviceptr memory = 0;
  const cuda::context_guard guard{created};
  ASSERT_EQ(driver::allocate(&memory, sent.size()), 0);
  ASSERT_EQ(driver::upload(memory, sent.data(), sent.size()), 0);
  support::joining_thread{[&] {
    const cuda::context_guard found{cuda::context_of_pointer(reinterpret_cast<const void*>(memory + 100))};
    EXPECT_EQ(cuda::current_context(), created.get());
    EXPECT_EQ(driver::download(received.data(), memory, received.size()), 0);
  }}.join();
  EXPECT_EQ(received, sent);
  EXPECT_TRUE(raises_result(1, [&] { return cuda::context_of_pointer(sent.data()); }));
}

TEST_F(Conformance, PoolMemoryLeadsToAContextOfItsDevice) {
  const cuda::context_guard guard{primary};
  CUdeviceptr memory = 0;
  ASSERT_EQ(driver::allocate_from_pool(&memory, 256, nullptr), 0);
  ASSERT_EQ(driver::synchronize(nullptr), 0);
  EXPECT_EQ(cuda::context_of_pointer(memory), primary);
  EXPECT_EQ(driver::deallocate(memory), 0);
}

TEST_F(Conformance, PoolMemorySurvivesAResetWithItsIdAndOwnedFreesIt) {
  using holdfast::detail::cu::life_of_buffer;
  const auto& api = holdfast::detail::cu::started_driver()->api;
  const cuda::context_guard guard{primary};
  CUdeviceptr address = 0;
  ASSERT_EQ(driver::allocate_from_pool(&address, 256, nullptr), 0);
  ASSERT_EQ(driver::synchronize(nullptr), 0);
  const unsigned long long id = life_of_buffer(api, address).number;
  int frees = 0;
  cuda::owned<CUdeviceptr> memory{primary, address,
                                  [&](CUdeviceptr freed) { return ++frees, driver::deallocate(freed); }};
  ASSERT_EQ(driver::reset_primary(0), 0);
  holdfast::status outcome;
  memory.reset(outcome);
  EXPECT_TRUE(outcome.ok() && frees == 1) << outcome.message();
  ASSERT_EQ(driver::allocate_from_pool(&address, 256, nullptr), 0);
  EXPECT_NE(life_of_buffer(api, address).number, id);
  EXPECT_EQ(driver::deallocate(address), 0);
}

TEST_F(Conformance, PoolMemoryComesFromACreatedStreamWithNoContextCurrent) {
  const owned_stream stream = own_a_stream(primary);
  CUdeviceptr address = 0;
  ASSERT_EQ(driver::allocate_from_pool(&address, 256, stream.get()), 0);
  const cuda::context_guard guard{primary};
  EXPECT_EQ(driver::synchronize(stream.get()), 0);
  EXPECT_EQ(driver::deallocate(address), 0);
}

TEST_F(Conformance, CallbacksRunInOrderOnAnotherThreadAndMayNotCallTheDriver) {
  struct seen {
    std::thread::id thread;
    int status = -1;
    int allocation = -1;
  } inside;
  const cuda::context_guard guard{primary};
  const owned_stream stream = own_a_stream(primary);
  const auto first = [](void* data) { static_cast<seen*>(data)->thread = std::this_thread::get_id(); };
  const auto second = [](CUstream, int status, void* data) {
    seen& own = *static_cast<seen*>(data);
    CUdeviceptr address = 0;
    own.status = own.thread != std::thread::id{} ? status : -1;
    own.allocation = driver::allocate(&address, 64);
  };
  ASSERT_EQ(driver::launch_host_function(stream.get(), first, &inside), 0);
  ASSERT_EQ(driver::add_callback(stream.get(), second, &inside, 0), 0);
  ASSERT_EQ(driver::synchronize(stream.get()), 0);
  EXPECT_NE(inside.thread, std::this_thread::get_id());
  EXPECT_EQ(inside.status, 0);
  EXPECT_EQ(inside.allocation, 800);
}

TEST_F(Conformance, TheDefaultStreamWaitsForTheHostFunctionOfABlockingOne) {
  const cuda::context_guard guard{primary};
  const owned_stream stream = own_a_stream(primary);
  bool has_run = false;
  const auto slowly = [](void* data) {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    *static_cast<bool*>(data) = true;
  };
  const cuda::owned<CUdeviceptr> memory = own_memory(primary);
  ASSERT_EQ(driver::launch_host_function(stream.get(), slowly, &has_run), 0);
  char byte = 0;
  EXPECT_EQ(driver::download(&byte, memory.get(), 1), 0);
  EXPECT_TRUE(has_run);
}

TEST_F(Conformance, PinnedMemoryIsADeviceAddressAndARangeIsRegisteredOnce) {
  const cuda::context_guard guard{primary};
  void* pinned = nullptr;
  ASSERT_EQ(driver::allocate_pinned(&pinned, 64), 0);
  EXPECT_EQ(driver::fill_async(reinterpret_cast<CUdeviceptr>(pinned), 7, 64, nullptr), 0);
  EXPECT_EQ(driver::synchronize(nullptr), 0);
  EXPECT_EQ(static_cast<char*>(pinned)[63], 7);
  EXPECT_EQ(driver::deallocate_pinned(pinned), 0);
  std::vector<char> own(1U << 16U);
  ASSERT_EQ(driver::register_host_memory(own.data(), own.size(), 0), 0);
  EXPECT_EQ(driver::register_host_memory(own.data(), own.size(), 0), 712);
  EXPECT_EQ(cuda::context_of_pointer(own.data()), primary);
  EXPECT_EQ(driver::unregister_host_memory(own.data()), 0);
  EXPECT_EQ(driver::unregister_host_memory(own.data()), 713);
}

TEST_F(Conformance, TwoSchedulingFlagsAreRefusedAndEveryUsualCodeHasAName) {
  EXPECT_TRUE(raises_result(1, [] { return cuda::context::create(0, 1U | 2U); }));
  EXPECT_TRUE(raises_result(218, [] { cuda::check(218, "a call"); }, {"CUDA_ERROR_INVALID_PTX"}));
}

TEST_F(Conformance, AContextThatIsNotCurrentNamesItsDevice) {
  const auto context_device = holdfast::detail::cu::started_driver()->api.context_device;
  if (context_device == nullptr) GTEST_SKIP() << "cuCtxGetDevice_v2 needs a driver for CUDA 13 or later";
  CUdevice device = -1;
  EXPECT_EQ(context_device(&device, created.get()), 0);
  EXPECT_EQ(device, 0);
}

TEST_F(Conformance, TheVideoMutexMakesItsContextCurrent) {
  holdfast::status outcome;
  cuda::video_mutex mutex{outcome, created};
  if (outcome.code() == holdfast::errc::driver_unavailable && !simulator::is_in_use())
    GTEST_SKIP() << outcome.message();
  ASSERT_TRUE(outcome.ok()) << outcome.message();
  mutex.lock();
  EXPECT_EQ(cuda::current_context(), created.get());
  mutex.unlock();
}
