// A user's test. It names no symbol of the driver, so it shows that linking the simulator's target is enough.
#include <holdfast/cuda.hpp>
#include <holdfast/testing/simulated_cuda_controls.hpp>

int main() {
  namespace simulated = holdfast::simulated_cuda;
  if (!simulated::is_in_use()) return 3;
  bool ended_inside = false;
  holdfast::cuda::owned<int> handle{holdfast::cuda::context::create(0), 1,
                                    [&](int) { ended_inside = simulated::stack_depth() == 1; }};
  if (simulated::leaks().size() != 1) return 1;
  handle.reset();
  return ended_inside && simulated::leaks().empty() ? 0 : 1;
}
