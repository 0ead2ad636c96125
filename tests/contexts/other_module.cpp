#include "other_module.hpp"

#include <support/module_export.hpp>

namespace cuda = holdfast::cuda;

extern "C" SUPPORT_EXPORT const other_module* other_module_functions() {
  static constexpr other_module functions{
      .current_inside_guard =
          [](const cuda::context& context) {
            const cuda::context_guard guard{context};
            return cuda::current_context();
          },
      .current_inside_device_guard =
          [](int device) {
            const cuda::device_guard guard{device};
            return cuda::current_context();
          },
      .current_inside_lock =
          [](cuda::context_mutex& mutex) {
            const cuda::context_lock lock{mutex};
            return cuda::current_context();
          },
      .try_lock = [](cuda::context_mutex& mutex) { return mutex.try_lock(); },
      .is_refused =
          [](const cuda::context& context) {
            holdfast::status outcome;
            const cuda::context_guard guard{outcome, context};
            return outcome.code() == holdfast::errc::driver_unavailable;
          },
      .start_fails_naming_fork =
          [] {
            holdfast::status outcome;
            return !cuda::available(outcome) && outcome.message().find("fork") != std::string::npos;
          },
      .drop = [](cuda::context& context) { context = {}; },
  };
  return &functions;
}
