#include <filesystem>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <support/fork.hpp>

#include "fixture.hpp"
#include "other_module.hpp"

class Modules : public on_simulator {
 protected:
  void SetUp() override {
    std::string why;
    library = holdfast::detail::os::open_library(std::filesystem::absolute(OTHER_MODULE).make_preferred().c_str(), why);
    ASSERT_NE(library, nullptr) << why;
    using getter = const other_module* (*)();
    other = reinterpret_cast<getter>(holdfast::detail::os::find_symbol(library, "other_module_functions"))();
  }
  void TearDown() override { unload(); }

  void unload() {
    if (library != nullptr) holdfast::detail::os::close_library(std::exchange(library, nullptr));
  }

  void* library = nullptr;
  const other_module* other = nullptr;
};

TEST_F(Modules, GuardsOfTwoModulesNest) {
  const cuda::device_guard outer{1};
  CUcontext primary = cuda::current_context();
  EXPECT_EQ(other->current_inside_guard(a), a.get());
  EXPECT_EQ(other->current_inside_device_guard(1), primary);
  EXPECT_EQ(cuda::current_context(), primary);
}

TEST_F(Modules, AMutexIsRecursiveAndExcludesAcrossThem) {
  cuda::context_mutex mutex{a};
  const cuda::context_lock lock{mutex};
  EXPECT_EQ(other->current_inside_lock(mutex), a.get());
  EXPECT_FALSE(support::on_another_thread([&] { return other->try_lock(mutex); }));
  ASSERT_TRUE(other->try_lock(mutex));
  mutex.unlock();
}

TEST_F(Modules, AContextEndsInAModuleThatNeverOpenedTheDriver) {
  const int device = sim().add_device();
  cuda::context context = cuda::context::retain(device);
  other->drop(context);
  EXPECT_EQ(sim().retains(device), 0);
}

TEST_F(Modules, AResetIsSeenAfterAnotherModuleHasRevivedTheContext) {
  const int device = sim().add_device();
  const cuda::owned<int> before{cuda::context::primary(device), 1, [](int) { ADD_FAILURE(); }};
  simulated::reset_device(device);
  EXPECT_EQ(other->current_inside_device_guard(device), before.context().get());
}

TEST_F(Modules, AModuleThatMissedTheForkIsRefusedToo) {
  SKIP_WITHOUT_FORK();
  EXPECT_TRUE(support::holds_in_forked_child([&] { return other->is_refused(a); }));
  EXPECT_TRUE(support::holds_in_forked_child(other->start_fails_naming_fork));
}

TEST_F(Modules, AModuleThatUsedTheDriverUnloadsAndLeavesNoForkHandler) {
  SKIP_WITHOUT_UNLOADING();
#if defined(_WIN32)
  GTEST_SKIP() << "Windows has no fork";
#else
  EXPECT_NE(other->current_inside_device_guard(0), nullptr);
  unload();
  EXPECT_EQ(::dlopen(std::filesystem::path{OTHER_MODULE}.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
  EXPECT_TRUE(support::holds_in_forked_child([] { return !cuda::available(); }));
#endif
}
