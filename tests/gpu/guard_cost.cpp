// What a guard costs on 1 to 16 threads, beside a bare push and pop, on whichever driver the process finds.
#include <holdfast/cuda.hpp>
#include <simulated_driver/driver_calls.hpp>
#include <simulated_driver/simulator.hpp>
#include <string>

#include "throughput.hpp"

namespace bench {
namespace {

namespace cuda = holdfast::cuda;

// `make_step` is given the context.
template <class MakeStep>
void add(const char* contender, int threads, MakeStep make_step) {
  const std::string workload = simulator::is_in_use() ? "enter a context (simulated driver)" : "enter a context";
  add_self_timed(with_threads(workload, threads), contender, [=](benchmark::State& state) {
    holdfast::status outcome;
    const cuda::context context = cuda::context::primary(outcome, 0);
    if (!outcome.ok()) return state.SkipWithError(outcome.message().c_str());
    measure_throughput(state, threads, [&](int /*thread*/) { return make_step(context); });
  });
}

const bool registered = [] {
  for (const int threads : {1, 2, 4, 8, 16}) {
    add("holdfast", threads, [](const cuda::context& context) {
      return [&context](std::size_t /*step*/) { const cuda::context_guard guard{context}; };
    });
    add("holdfast device_guard", threads, [](const cuda::context& /*context*/) {
      return [](std::size_t /*step*/) { const cuda::device_guard guard{0}; };
    });
    add("push and pop", threads, [](const cuda::context& context) {
      return
          [handle = context.get(), push = driver::push.address(), pop = driver::pop.address()](std::size_t /*step*/) {
            CUcontext popped = nullptr;
            if (push(handle) == 0) pop(&popped);
          };
    });
  }
  return true;
}();

}  // namespace
}  // namespace bench
