// What it costs to make a context current, beside the ways that people write by hand.
//
// All on the simulated driver, whose calls do almost nothing: the times show what holdfast adds, and what a lock
// does to threads, but not what a GPU's driver costs. The counters hold for any driver.
#include <benchmark/benchmark.h>

#include <holdfast/cuda.hpp>
#include <mutex>
#include <simulated_driver/driver_calls.hpp>
#include <simulated_driver/simulator.hpp>
#include <string>
#include <support/allocations.hpp>

namespace {

namespace cuda = holdfast::cuda;

struct shared_state {
  const simulator::controls& controls = simulator::load();
  cuda::context context = cuda::context::primary(0);
  cuda::context_mutex context_mutex{context};
  std::mutex plain_mutex;
  // Looked up once, as a program that links the driver has them.
  decltype(driver::push)::pointer push = driver::push.address();
  decltype(driver::pop)::pointer pop = driver::pop.address();
  decltype(driver::synchronize)::pointer synchronize = driver::synchronize.address();
};

shared_state& shared() {
  static shared_state state;
  return state;
}

// Each way runs `work` with the context current.
constexpr auto with_guard = [](shared_state& with, auto work) {
  const cuda::context_guard guard{with.context};
  work();
};
constexpr auto with_device_guard = [](shared_state&, auto work) {
  const cuda::device_guard guard{0};
  work();
};
constexpr auto with_lock = [](shared_state& with, auto work) {
  const cuda::context_lock lock{with.context_mutex};
  work();
};
// Adopts a handle and ends it, with `work` as the deleter.
constexpr auto with_owned = [](shared_state& with, auto work) {
  const cuda::owned<int> handle{with.context, 1, [work](int) { work(); }};
};
// Restores nothing if the code inside throws or is unbalanced, and so needs only two calls.
constexpr auto with_push_and_pop = [](shared_state& with, auto work) {
  CUcontext popped = nullptr;
  if (with.push(with.context.get()) != 0) return;
  work();
  with.pop(&popped);
};
constexpr auto with_std_mutex = [](shared_state& with, auto work) {
  const std::lock_guard lock{with.plain_mutex};
  with_push_and_pop(with, work);
};

template <class Way>
void enter_and_leave(benchmark::State& state, Way way, long most_calls) {
  shared_state& with = shared();
  way(with, [] {});  // The first use of a device retains its context.
  const long calls_before = with.controls.calls(nullptr);
  const std::size_t allocations = support::allocations_in([&] {
    for ([[maybe_unused]] auto iteration : state) way(with, [] { benchmark::ClobberMemory(); });
  });
  const long calls = with.controls.calls(nullptr) - calls_before;
  state.counters["driver calls"] = {static_cast<double>(calls), benchmark::Counter::kAvgIterations};
  state.counters["allocations"] = {static_cast<double>(allocations), benchmark::Counter::kAvgIterations};
  if (calls > most_calls * state.iterations()) state.SkipWithError("too many driver calls");
  if (allocations != 0) state.SkipWithError("it allocated");
}

template <class Way>
void wait_for_the_device(benchmark::State& state, Way way) {
  shared_state& with = shared();
  for ([[maybe_unused]] auto iteration : state) {
    int result = -1;
    way(with, [&] { result = with.synchronize(nullptr); });
    if (result != 0) {
      state.SkipWithError("the context was not current");
      break;
    }
  }
}

template <class Way>
void add_entry(const std::string& name, Way way, long most_calls = 4) {
  benchmark::RegisterBenchmark(name.c_str(), enter_and_leave<Way>, way, most_calls);
}

template <class Way>
void add_decoding(const std::string& contender, Way way) {
  const std::string name = "8 threads wait 200 us in one context (simulated driver)/" + contender;
  benchmark::RegisterBenchmark(name.c_str(), wait_for_the_device<Way>, way)->Threads(8)->UseRealTime();
}

[[maybe_unused]] const bool registered = [] {
  add_entry("context guard (simulated driver)/holdfast", with_guard);
  add_entry("context guard (simulated driver)/push and pop", with_push_and_pop);
  add_entry("context guard (simulated driver)/std::mutex, push and pop", with_std_mutex);
  add_entry("device guard (simulated driver)/holdfast", with_device_guard, 5);
  add_entry("device guard (simulated driver)/push and pop", with_push_and_pop);
  add_entry("context lock (simulated driver)/holdfast", with_lock);
  add_entry("context lock (simulated driver)/std::mutex, push and pop", with_std_mutex);
  add_entry("adopt and end an owned handle (simulated driver)/holdfast", with_owned, 7);
  add_entry("adopt and end an owned handle (simulated driver)/push and pop", with_push_and_pop);
  add_decoding("holdfast", with_guard);
  add_decoding("push and pop", with_push_and_pop);
  add_decoding("std::mutex, push and pop", with_std_mutex);
  return true;
}();

}  // namespace
