#include <array>
#include <functional>
#include <memory>
#include <stdexcept>
#include <support/fork.hpp>
#include <vector>

#include "fixture.hpp"

static_assert(std::is_nothrow_move_constructible_v<owned_stream> && std::is_nothrow_move_assignable_v<owned_stream>);
static_assert(std::is_nothrow_destructible_v<owned_stream> && !std::is_copy_constructible_v<owned_stream>);
static_assert(!std::is_constructible_v<owned_stream, cuda::context, CUstream, int (*)(CUdeviceptr)>);

class Owned : public on_simulator {
 protected:
  ~Owned() override { EXPECT_EQ(leaked_resources(), ""); }

  // The handle is only a number, and its deleter notes which context was current.
  cuda::owned<int> noted(const cuda::context& context) {
    return {context, 1, [this](int) { ended_in.push_back(cuda::current_context()); }};
  }

  std::vector<CUcontext> ended_in;
};

TEST_F(Owned, EndsInItsOwnContextOnAnyThreadAndRestoresWhatWasCurrent) {
  owned_stream stream = own_a_stream(a);
  cuda::owned<CUdeviceptr> memory = own_memory(a);
  EXPECT_EQ(stream.context(), a);
  EXPECT_EQ(cuda::context_of(stream.get()), a);
  support::joining_thread{[&] {
    stream.reset();
    EXPECT_EQ(cuda::current_context(), nullptr);
    const cuda::context_guard wrong{b};
    EXPECT_EQ(driver::deallocate(memory.get()), 400);
    static_cast<void>(cuda::owned<CUdeviceptr>{std::move(memory)});
    EXPECT_EQ(cuda::current_context(), b.get());
  }}.join();
  EXPECT_FALSE(stream || memory);
}

TEST_F(Owned, KeepsATemporaryContextAliveWhereAGuardAloneLosesTheMemory) {
  const int device = sim().add_device();
  const CUdeviceptr lost = memory_in(cuda::context::retain(device));
  EXPECT_FALSE(cuda::context_of_pointer(outcome, lost));
  simulated::forget_leaks();

  cuda::owned<CUdeviceptr> kept = own_memory(cuda::context::retain(device));
  EXPECT_EQ(cuda::context_of_pointer(kept.get()), kept.context());
  EXPECT_EQ(sim().retains(device), 1);
  kept.reset();
  EXPECT_EQ(sim().retains(device), 0);
}

TEST_F(Owned, EndingCostsAGuardAndTheDeleterAndAllocatesNothing) {
  const auto expect_cost = [](long calls, owned_stream stream) {
    const auto end = [&] { EXPECT_EQ(support::allocations_in([&] { stream.reset(); }), 0U); };
    EXPECT_EQ(driver_calls_in(end), calls);
  };
  const cuda::context primary = cuda::context::primary(0);
  expect_cost(4 + 1, own_a_stream(a));
  expect_cost(5 + 1, own_a_stream(primary));  // The fifth looks for a reset, as in a device_guard.
  expect_cost(0, {});
  EXPECT_EQ(support::allocations_in([&] { const cuda::owned<int> adopted{primary, 1, [](int) {}}; }), 0U);
}

TEST_F(Owned, ANullHandleIsEmptyAndCallsNothing) {
  const auto never = [](auto) { ADD_FAILURE(); };
  const long calls = driver_calls_in([&] {
    owned_stream none;
    EXPECT_FALSE(none || none.context());
    EXPECT_EQ(none.release(), nullptr);
    none.reset(outcome);
    EXPECT_FALSE((owned_stream{a, nullptr, never}));
    EXPECT_FALSE((cuda::owned<CUdeviceptr>{a, 0, never}));
  });
  EXPECT_EQ(calls, 0);
  EXPECT_TRUE(outcome.ok());
}

TEST_F(Owned, MovingHandsOverAndAssigningEndsTheOldHandleInTheOldContext) {
  cuda::owned<int> first = noted(a);
  cuda::owned<int> second = std::move(first);
  EXPECT_FALSE(first || first.context() || first.get() != 0);  // NOLINT(bugprone-use-after-move)
  cuda::owned<int>& same = second;
  second = std::move(same);
  EXPECT_TRUE(second && ended_in.empty());
  second = noted(b);
  EXPECT_EQ(ended_in, std::vector{a.get()});
  second = {};
  EXPECT_EQ(ended_in, (std::vector{a.get(), b.get()}));
}

TEST_F(Owned, AReleasedHandleStaysValidWhileItsOldOwnerLives) {
  owned_stream stream = own_a_stream(cuda::context::create(0));
  CUstream raw = stream.release();
  EXPECT_FALSE(stream || stream.get() != nullptr);
  const cuda::context_guard guard{stream.context()};
  EXPECT_EQ(driver::destroy_stream(raw), 0);
}

TEST_F(Owned, TakesMoveOnlyLargeAndOverAlignedDeletersAndEndsEachOnce) {
  struct alignas(64) aligned {
    std::shared_ptr<int> total;
    void operator()(int handle) const { *total += reinterpret_cast<std::uintptr_t>(this) % 64 == 0 ? handle : 0; }
  };
  const auto total = std::make_shared<int>(0);
  std::vector<cuda::owned<int>> all;
  all.emplace_back(a, 1, [total, own = std::make_unique<int>(1)](int handle) mutable { *total += handle * *own; });
  all.emplace_back(a, 10, [total, large = std::array<int, 64>{1}](int handle) { *total += handle * large[0]; });
  all.emplace_back(a, 100, aligned{total});
  all.emplace_back(a, 1000, std::function<void(int)>{[total](int handle) { *total += handle; }});
  EXPECT_EQ(support::allocations_in([&] { all.clear(); }), 0U);
  EXPECT_EQ(*total, 1111);
  EXPECT_EQ(total.use_count(), 1);
}

TEST_F(Owned, RunningOutOfMemoryForTheDeleterDestroysTheHandle) {
  CUstream raw = stream_in(a);
  const auto large = [padding = std::array<int, 64>{}](CUstream old) {
    return driver::destroy_stream(old) + padding[0];
  };
  const support::failing_allocation failure{0};
  EXPECT_THROW(static_cast<void>(owned_stream(a, raw, large)), std::bad_alloc);
}

TEST_F(Owned, ANullContextOrDeleterIsRefusedAndTheHandleStaysTheCallers) {
  CUstream raw = stream_in(a);
  EXPECT_TRUE(raises_result(201, [&] { return owned_stream{cuda::context{}, raw, driver::destroy_stream}; }, {"null"}));
  const auto no_function = [&] { return owned_stream{a, raw, static_cast<int (*)(CUstream)>(nullptr)}; };
  EXPECT_TRUE(support::raises(std::errc::invalid_argument, no_function, {"deleter", "null"}));
  EXPECT_FALSE((owned_stream{outcome, a, raw, std::function<void(CUstream)>{}}));
  EXPECT_EQ(outcome.code(), std::errc::invalid_argument);
  EXPECT_TRUE((owned_stream{outcome, a, raw, driver::destroy_stream}) && outcome.ok());
}

TEST_F(Owned, ADeletersFailureGoesToAStatusOrElseToStderr) {
  const auto expect_reported = [&](auto deleter, std::error_code code, std::string_view phrase) {
    const cuda::context_guard outer{b};
    const std::function<void(cuda::owned<int>&)> endings[] = {
        [](cuda::owned<int>& ended) { const cuda::owned<int> local = std::move(ended); },
        [](cuda::owned<int>& ended) { ended.reset(); }, [](cuda::owned<int>& ended) { ended = {}; }};
    for (const auto& ending : endings) {
      cuda::owned<int> ended{a, 1, deleter};
      const auto end = [&] { ending(ended); };
      EXPECT_TRUE(code ? prints_one_line(end, {"owned handle", phrase})
                       : testing::AssertionResult{printed_by(end).empty()});
    }
    cuda::owned<int> handle{a, 1, deleter};
    EXPECT_EQ(printed_by([&] { handle.reset(outcome); }), "");
    EXPECT_EQ(outcome.code(), code);
    EXPECT_NE(outcome.message().find(phrase), std::string::npos) << outcome.message();
    EXPECT_FALSE(handle);
    EXPECT_EQ(cuda::current_context(), b.get());
  };
  enum result { illegal_address = 700 };
  const std::error_code busy = std::make_error_code(std::errc::device_or_resource_busy);
  const std::error_code other = std::make_error_code(std::errc::state_not_recoverable);
  using holdfast::detail::cu::code_of;
  expect_reported([](int) { return 400; }, code_of(400), "the deleter failed with CUDA_ERROR_INVALID_HANDLE");
  expect_reported([](int) { return illegal_address; }, code_of(700), "CUDA_ERROR_ILLEGAL_ADDRESS");
  expect_reported([](int) { return false; }, other, "returned false");
  expect_reported([&](int) { return busy; }, busy, "the deleter failed");
  expect_reported([&](int) { return holdfast::status{busy, "in use"}; }, busy, "in use");
  expect_reported([&](int) { throw holdfast::error{busy, "in use"}; }, busy, "in use");
  expect_reported([](int) { throw std::runtime_error{"broken"}; }, other, "broken");
  expect_reported([](int) { throw 1; }, other, "threw");
  expect_reported([](int) { return true; }, {}, "");
}

TEST_F(Owned, AWrongContextAWrongDeleterAndAFailureToEnterAreEachPrinted) {
  CUstream raw = stream_in(a);
  EXPECT_TRUE(prints_one_line([&] { const owned_stream wrong{b, raw, driver::destroy_stream}; }, {"another context"}));
  const auto free_as_memory = [](CUstream old) { return driver::deallocate(reinterpret_cast<std::uintptr_t>(old)); };
  EXPECT_TRUE(prints_one_line([&] { const owned_stream wrong{a, raw, free_as_memory}; }, {"CUDA_ERROR_INVALID_VALUE"}));
  fail_next("cuCtxPushCurrent", 700);
  EXPECT_TRUE(prints_one_line([&] { const owned_stream right{a, raw, driver::destroy_stream}; }, {"cuCtxPushCurrent"}));
  EXPECT_EQ(printed_by([&] { const owned_stream right{a, raw, driver::destroy_stream}; }), "");
}

TEST_F(Owned, AFailureToEnterKeepsTheHandleForAnotherTry) {
  owned_stream stream = own_a_stream(cuda::context::primary(0));
  CUstream raw = stream.get();
  fail_next("cuCtxPushCurrent", 700);
  stream.reset(outcome);
  EXPECT_EQ(outcome.code().value(), 700);
  EXPECT_EQ(stream.get(), raw);
  stream.reset(outcome);
  EXPECT_TRUE(outcome.ok() && !stream);
}

TEST_F(Owned, ADeleterMayEndOtherHandlesReachItsOwnerAndLeaveTheStackUnbalanced) {
  cuda::owned<int> outer;
  outer = {a, 1, [&, inner = noted(b)](int) mutable {
             outer.reset();
             inner.reset();
             ended_in.push_back(cuda::current_context());
             driver::push(b.get());
           }};
  outer.reset(outcome);
  EXPECT_EQ(ended_in, (std::vector{b.get(), a.get()}));
}

TEST_F(Owned, ADeleterThatResetsItsDyingOwnerRunsOnce) {
  int calls = 0;
  {
    cuda::owned<int> handle;
    handle = {a, 1, [&](int) { ++calls, handle.reset(); }};
  }
  EXPECT_EQ(calls, 1);
}

TEST_F(Owned, AGuardOnItsContextOutlivesIt) {
  cuda::owned<CUdeviceptr> memory = own_memory(cuda::context::create(0));
  const cuda::context_guard guard{memory.context()};
  memory.reset();
  EXPECT_EQ(driver::synchronize(nullptr), 0);
}

TEST_F(Owned, OneMadeWithAMutexEndsUnderIt) {
  cuda::context_mutex mutex{a};
  bool was_held = false;
  cuda::owned<int> handle{mutex, 1, [&](int) { was_held = !is_free(mutex) && a == cuda::current_context(); }};
  EXPECT_EQ(handle.context(), a);
  handle.reset();
  EXPECT_TRUE(was_held && is_free(mutex));
}

TEST_F(Owned, AfterShutdownNothingIsCalledOrRaised) {
  cuda::owned<int> silent = noted(cuda::context::primary(0));
  cuda::owned<int> told = noted(a);
  simulated::set_shut_down(true);
  EXPECT_EQ(printed_by([&] { silent.reset(); }), "");
  told.reset(outcome);
  EXPECT_FALSE(noted(cuda::context::primary(0)));
  simulated::set_shut_down(false);
  EXPECT_EQ(outcome.code().value(), 4);
  EXPECT_TRUE(!told && ended_in.empty());
}

TEST_F(Owned, AForkedChildCallsAndPrintsNothing) {
  SKIP_WITHOUT_FORK();
  owned_stream stream = own_a_stream(cuda::context::primary(0));
  EXPECT_TRUE(support::holds_in_forked_child(
      [&] { return driver_calls_in([&] { stream.reset(outcome); }) == 0 && outcome.ok() && !stream; }));
}

TEST_F(Owned, ThreadsEndEachOthersHandlesAndTheLastEndsTheContext) {
  const int live = sim().live_contexts();
  std::vector<std::shared_ptr<owned_stream>> lists[4];
  for (cuda::context context = cuda::context::create(0); lists[0].size() < 200;) {
    const auto stream = std::make_shared<owned_stream>(own_a_stream(context));
    for (auto& list : lists) list.push_back(stream);
  }
  support::run_threads(4, [&](int index) {
    const cuda::context_guard wrong{b};
    lists[index].clear();
  });
  EXPECT_EQ(sim().live_contexts(), live);
}
