// Scenarios that need a process in which the driver has never been opened. It is built without exceptions, so a call
// that raised would abort. Usage: whole_process <scenario>; 77 means that it cannot be run here.
#include <cstdio>
#include <cstdlib>
#include <holdfast/cuda.hpp>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <simulated_driver/simulator.hpp>
#include <string_view>
#include <support/fork.hpp>
#include <support/threads.hpp>

namespace {

namespace cuda = holdfast::cuda;
using holdfast::errc;

bool says(const holdfast::status& outcome, std::initializer_list<std::string_view> phrases) {
  std::printf("%s\n", outcome.message().c_str());
  for (const std::string_view phrase : phrases) {
    if (outcome.message().find(phrase) == std::string::npos) return false;
  }
  return true;
}

template <class Guard>
bool entered(const Guard& guard) {
  return static_cast<bool>(guard);
}

// Asks twice and in two ways, since the answer must not change once the library is loaded.
holdfast::status failure_to_start() {
  holdfast::status first;
  holdfast::status second;
  const bool works = cuda::available(first) || entered(cuda::device_guard{second, 0});
  return !works && first.message() == second.message() ? first : holdfast::status{};
}

bool a_child_is_refused() {
#if defined(_WIN32)
  return true;  // There is no fork.
#else
  return support::holds_in_forked_child([] { return says(failure_to_start(), {"after fork"}); });
#endif
}

[[noreturn]] void skip(const char* why) {
  std::printf("skipped: %s\n", why);
  std::exit(77);
}

bool no_driver_is_reported_and_never_simulated() {
  const auto library = holdfast::detail::os::cuda_library();
  if (std::string why; holdfast::detail::os::open_library(library.file, why) != nullptr) skip("a driver is installed");
  const holdfast::status outcome = failure_to_start();
  if (simulator::is_in_use()) return false;
  return outcome.code() == errc::driver_unavailable && says(outcome, {"cannot open", library.text, "install"});
}

bool a_library_without_a_function_is_reported() {
  const holdfast::status outcome = failure_to_start();
  return outcome.code() == errc::driver_unavailable && says(outcome, {"libcuda.so.1 has no cuInit"});
}

bool a_driver_on_the_search_path_is_used_and_nvcuvid_is_separate() {
  holdfast::status outcome;
  const cuda::video_mutex video{outcome, cuda::context::primary(0)};
  if (video) skip("a driver is installed");
  return simulator::is_in_use() && outcome.code() == errc::driver_unavailable && says(outcome, {"libnvcuvid.so.1"});
}

bool the_stub_is_reported() {
  const holdfast::status outcome = failure_to_start();
  return !simulator::is_in_use() && outcome.code().value() == 34 &&
         says(outcome, {"cuInit", "CUDA_ERROR_STUB_LIBRARY", "only for linking"});
}

// That it gets as far as cuInit shows that NVIDIA's library has every symbol that holdfast asks for.
bool nvidias_library_reports_no_device() {
  if (cuda::available()) skip("this machine has a GPU");
  const holdfast::status outcome = failure_to_start();
  if (outcome.code().value() == 803) skip("this machine has another version of the driver installed");
  return outcome.code().value() == 100 && says(outcome, {"cuInit", "CUDA_ERROR_NO_DEVICE", "nvidia-smi"}) &&
         a_child_is_refused();
}

bool a_failed_start_bars_a_child_but_may_be_retried() {
  simulator::load();
  holdfast::simulated_cuda::fail_next("cuInit", 100);
  return !cuda::available() && a_child_is_refused() && cuda::available();
}

bool a_child_forked_before_the_first_use_works() {
#if defined(_WIN32)
  skip("Windows has no fork");
#else
  simulator::load();
  return support::holds_in_forked_child([] { return entered(cuda::device_guard{0}); });
#endif
}

bool racing_first_uses_all_work_and_touch_only_their_device() {
  const simulator::controls& controls = simulator::load();
  support::run_threads(8, [](int) { const cuda::device_guard guard{1}; });
  return controls.retains(0) == 0 && controls.retains(1) == 1;
}

// Built before cuInit, and so destroyed after the driver has shut down.
struct static_holder {
  std::optional<cuda::context_mutex> mutex;
  std::optional<cuda::video_mutex> video;
  cuda::context primary;
  cuda::owned<int> resource;

  ~static_holder() {
    if (!mutex || !video) return;
    const std::lock_guard decoder{*video};
    if (entered(cuda::context_guard{primary}) || entered(cuda::device_guard{1}) ||
        entered(cuda::context_lock{*mutex})) {
      std::puts("the driver had not shut down");
    }
  }
} holder;

bool a_static_holder_outlives_the_driver_silently() {
  simulator::load();
#if defined(_WIN32)
  // A DLL's own exit handlers run after the program's.
  std::atexit([] { simulator::load().set_shut_down(true); });
#endif
  holder.primary = cuda::context::retain(0);
  holder.resource = {holder.primary, 1, [](int) { std::puts("a deleter was called after shutdown"); }};
  holder.mutex.emplace(cuda::context::create(1));
  return static_cast<bool>(holder.video.emplace(holder.primary));
}

constexpr struct {
  std::string_view name;
  bool (*run)();
} scenarios[] = {
    {"NoDriverIsReportedAndNeverSimulated", no_driver_is_reported_and_never_simulated},
    {"ALibraryWithoutAFunctionIsReported", a_library_without_a_function_is_reported},
    {"ADriverOnTheSearchPathIsUsedAndNvcuvidIsSeparate", a_driver_on_the_search_path_is_used_and_nvcuvid_is_separate},
    {"TheStubIsReported", the_stub_is_reported},
    {"NvidiasLibraryReportsNoDevice", nvidias_library_reports_no_device},
    {"AFailedStartBarsAChildButMayBeRetried", a_failed_start_bars_a_child_but_may_be_retried},
    {"AChildForkedBeforeTheFirstUseWorks", a_child_forked_before_the_first_use_works},
    {"RacingFirstUsesAllWorkAndTouchOnlyTheirDevice", racing_first_uses_all_work_and_touch_only_their_device},
    {"AStaticHolderOutlivesTheDriverSilently", a_static_holder_outlives_the_driver_silently},
};

}  // namespace

int main(int argc, char** argv) {
  for (const auto& scenario : scenarios) {
    if (argc == 2 && scenario.name == argv[1]) return scenario.run() ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  std::puts("no such scenario");
  return EXIT_FAILURE;
}
