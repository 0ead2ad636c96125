// CUDA as back ends for <holdfast/context.hpp>.
#pragma once

#include <holdfast/cuda/context.hpp>
#include <holdfast/detail/cuda/resets.hpp>
#include <holdfast/detail/cuda/stack.hpp>
#include <type_traits>

namespace holdfast::inline v0_3::detail::cu {

struct stack_backend : driver_errors {
  using saved_type = stack_mark;
  static void leave(const stack_mark& mark) noexcept { restore(mark); }
};

struct context_backend : stack_backend {
  using context_type = cuda::context;

  static driver* driver_of(status& outcome, const cuda::context& context) {
    return usable_driver(outcome, context.id_.driver);
  }

  static stack_mark enter(status& outcome, const cuda::context& context) {
    const driver* const source = driver_of(outcome, context);
    return source != nullptr ? push(outcome, *source, context.get()) : stack_mark{};
  }

  static stack_mark enter(status& outcome, CUcontext handle) { return enter(outcome, cuda::context::borrow(handle)); }

  // In a forked child the mutex may belong to a thread that no longer exists, so refuse before waiting for it.
  static void check(status& outcome, const cuda::context& context) { driver_of(outcome, context); }

  static context_generation generation(status& outcome, const cuda::context& context) {
    driver* const source = driver_of(outcome, context);
    if (source == nullptr) return {};
    if (!context) {
      static_cast<void>(push(outcome, *source, nullptr));  // It refuses, and tells shutdown from the caller's mistake.
      return {};
    }
    if (context.ownership_.get() != nullptr && context.ownership_->is_created()) return {};
    return generation_now(*source, context.get(), context.id_.device);
  }

  static bool was_reset(const status& entry, const cuda::context& context, const context_generation& then) {
    return has_been_reset(entry, context.get(), then);
  }

  // The runtime API's cudaError_t has the same numbers as CUresult for the errors that they share.
  template <class Result>
    requires std::is_integral_v<Result> || std::is_enum_v<Result>
  static void check_result(status& outcome, Result returned) {
    const auto code = static_cast<result>(returned);
    if (code == success) return;
    if (const driver* const source = usable_driver(outcome)) source->api.report(outcome, "the deleter", code);
  }
};

// A device's primary context is retained by its first guard and never released. Otherwise a guard that happened to
// be its only user would build the context and then destroy it, with all that was allocated inside.
struct device_backend : stack_backend {
  using context_type = int;

  static stack_mark enter(status& outcome, int ordinal) {
    driver* const source = usable_driver(outcome);
    if (source == nullptr) return {};
    if (ordinal >= 0 && ordinal < most_devices) [[likely]] {
      // Pairs with the exchange in retain_and_enter.
      const kept_primary& kept = source->kept_primaries[ordinal];
      CUcontext handle = kept.handle.load(std::memory_order_acquire);
      const CUdevice device = kept.device.load(std::memory_order_relaxed);
      if (handle != nullptr && state_of(source->api, device) == primary_state::active) [[likely]]
        return push(outcome, *source, handle);
    }
    return retain_and_enter(outcome, *source, ordinal);
  }

 private:
  // Gives the retain back unless it is the one that gets kept, also if building an error's text throws.
  struct pending_retain {
    const driver_api& api;
    CUdevice device;
    bool kept = false;
    ~pending_retain() {
      if (!kept) api.release_primary(device);
    }
  };

  // Serves the first guard for a device, and the first after a reset. A reset leaves the kept retain in place, so the
  // retain that revives the context is given back, and retains do not pile up.
  HOLDFAST_DETAIL_SLOW_PATH static stack_mark retain_and_enter(status& outcome, driver& source, int ordinal) {
    const driver_api& api = source.api;
    CUdevice device = -1;
    if (!find_device(outcome, api, ordinal, device)) return {};
    if (ordinal < 0 || ordinal >= most_devices) {
      refuse(outcome, invalid_device, "device_guard serves devices 0 to 255. Keep a cuda::context for this one");
      return {};
    }
    CUcontext primary = nullptr;
    if (!retain_primary(outcome, source, device, primary)) return {};
    pending_retain retain{api, device};
    const stack_mark mark = push(outcome, source, primary);
    if (!outcome.ok()) return mark;
    kept_primary& kept = source.kept_primaries[ordinal];
    kept.device.store(device);
    retain.kept = kept.handle.exchange(primary) == nullptr;
    return mark;
  }
};

}  // namespace holdfast::inline v0_3::detail::cu
