// CUDA as back ends for <holdfast/context.hpp>.
#pragma once

#include <holdfast/cuda/context.hpp>
#include <holdfast/detail/cuda/stack.hpp>

namespace holdfast::detail::cu {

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
};

// A device's primary context is retained by its first guard and never released. Otherwise a guard that happened to
// be its only user would build the context and then destroy it, with all that was allocated inside.
struct device_backend : stack_backend {
  using context_type = int;

  static stack_mark enter(status& outcome, int ordinal) {
    driver* const source = usable_driver(outcome);
    if (source == nullptr) return {};
    if (ordinal >= 0 && ordinal < most_devices) [[likely]] {
      // Pairs with the exchange in enter_first.
      if (CUcontext kept = source->kept_primaries[ordinal].load(std::memory_order_acquire)) [[likely]]
        return push(outcome, *source, kept);
    }
    return enter_first(outcome, *source, ordinal);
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

  HOLDFAST_DETAIL_SLOW_PATH static stack_mark enter_first(status& outcome, driver& source, int ordinal) {
    const driver_api& api = source.api;
    CUdevice device = -1;
    if (!find_device(outcome, api, ordinal, device)) return {};
    if (ordinal < 0 || ordinal >= most_devices) {
      refuse(outcome, invalid_device, "device_guard serves devices 0 to 255. Keep a cuda::context for this one");
      return {};
    }
    CUcontext primary = nullptr;
    if (!api.succeeded(outcome, "cuDevicePrimaryCtxRetain", api.retain_primary(&primary, device))) return {};
    pending_retain retain{api, device};
    const stack_mark mark = push(outcome, source, primary);
    CUcontext none = nullptr;
    retain.kept = outcome.ok() && source.kept_primaries[ordinal].compare_exchange_strong(none, primary);
    return mark;
  }
};

}  // namespace holdfast::detail::cu
