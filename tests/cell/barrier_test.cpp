// Each test changes the whole process, so it runs in one of its own.
#include <cerrno>
#include <cstdlib>

#include "tracked.hpp"

#if defined(__linux__)
#include "sandbox.hpp"

namespace {

template <class Check>
void expect_in_own_process(Check check) {
  if (prctl(PR_GET_SECCOMP) < 0) GTEST_SKIP() << "this system has no seccomp";
  EXPECT_EXIT(std::_Exit(check() ? 0 : 1), testing::ExitedWithCode(0), "");
}

bool works_with_fences() {
  snapshot_cell cell{tracked{0}};
  return survives_racing_readers_and_writers(cell) && !holdfast::process_barrier_enabled();
}

}  // namespace

TEST(Barrier, CellWorksWhereItIsRefused) {
  expect_in_own_process([] {
    filter_membarrier(SECCOMP_RET_ERRNO | ENOSYS);
    return works_with_fences();
  });
}

TEST(Barrier, IsNeverCalledOnceDisabled) {
  expect_in_own_process([] {
    filter_membarrier(SECCOMP_RET_KILL_PROCESS);
    holdfast::disable_process_barrier();
    return works_with_fences();
  });
}

TEST(Barrier, IsNeverCalledWhenTheEnvironmentForbidsIt) {
  expect_in_own_process([] {
    filter_membarrier(SECCOMP_RET_KILL_PROCESS);
    setenv("HOLDFAST_NO_PROCESS_BARRIER", "1", 1);
    return works_with_fences();
  });
}

TEST(Barrier, FailingLaterKeepsBackOnlyEarlierValues) {
  if (!holdfast::process_barrier_enabled()) GTEST_SKIP() << "this build or system never uses the barrier";
  expect_in_own_process([] {
    auto cell = std::make_unique<snapshot_cell<tracked>>(tracked{0});
    filter_membarrier(SECCOMP_RET_ERRNO | EPERM);
    for (int value = 1; value < 10; ++value) cell->store(tracked{value});
    const bool kept_two = tracked::alive == 3 && survives_racing_readers_and_writers(*cell);
    cell.reset();
    return kept_two && tracked::alive == 0;
  });
}
#else
TEST(Barrier, IsNotUsedOutsideLinux) { EXPECT_FALSE(holdfast::process_barrier_enabled()); }
#endif
