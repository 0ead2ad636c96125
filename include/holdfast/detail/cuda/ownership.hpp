// What keeps a context alive: a count that the copies of a cuda::context share, or a retain that is never released.
#pragma once

#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/cuda/driver.hpp>
#include <holdfast/detail/cuda/resets.hpp>

namespace holdfast::inline v0_3::detail::cu {

inline void release_primary(const driver_api& api, CUdevice device) noexcept {
  api.print_if_failed("cuDevicePrimaryCtxRelease", api.release_primary(device));
}

// Made before the driver is asked, so that running out of memory leaks no context. It owns nothing at first.
class ownership : public counted<ownership> {
 public:
  explicit ownership(const driver& source) noexcept : source_(source) {}

  // One of these at most, before it is shared.
  void claim_created(CUcontext context) const noexcept { created_ = context; }
  void claim_primary(CUdevice device) const noexcept { retained_ = device; }

  [[nodiscard]] bool is_created() const noexcept { return created_ != nullptr; }

  HOLDFAST_DETAIL_SLOW_PATH static void destroy(const ownership* ended) noexcept {
    if (!ended->source_.is_forked()) {
      const driver_api& api = ended->source_.api;
      if (ended->created_ != nullptr) api.print_if_failed("cuCtxDestroy", api.destroy(ended->created_));
      if (ended->retained_ >= 0) release_primary(api, ended->retained_);
    }
    delete ended;
  }

 private:
  const driver& source_;
  mutable CUcontext created_ = nullptr;
  mutable CUdevice retained_ = -1;
};

using ownership_ref = counted_ref<ownership>;

// Serves the first use of a device, and the first after a reset. A reset leaves the kept retain in place, so the retain
// that revives the context is given back, and retains do not pile up. It is also given back if `use` fails or throws.
template <class Result, class Use>
HOLDFAST_DETAIL_SLOW_PATH Result retain_and_use(status& outcome, driver& source, int ordinal, Use use) {
  CUdevice device = -1;
  if (!find_device(outcome, source.api, ordinal, device)) return {};
  if (ordinal < 0 || ordinal >= most_devices) {
    refuse(outcome, invalid_device,
           "context::primary and device_guard serve devices 0 to 255. Use cuda::context::retain for this one");
    return {};
  }
  CUcontext handle = nullptr;
  if (!retain_primary(outcome, source, device, handle)) return {};
  scope_exit give_back{[&] { release_primary(source.api, device); }};
  Result used = use(handle, device);
  if (outcome.ok()) {
    kept_primary& kept = source.kept_primaries[ordinal];
    kept.device.store(device);
    if (kept.handle.exchange(handle) == nullptr) give_back.cancel();
  }
  return used;
}

// Gives `use(handle, device)` for a device's primary context, or `Result{}` on a failure. A module's first use retains
// the context for good. Otherwise a scope that happened to be its only user would build the context and then destroy
// it, with all that was allocated inside.
template <class Result, class Use>
Result use_primary(status& outcome, driver& source, int ordinal, Use use) {
  if (ordinal >= 0 && ordinal < most_devices) [[likely]] {
    // Pairs with the exchange in retain_and_use.
    const kept_primary& kept = source.kept_primaries[ordinal];
    CUcontext handle = kept.handle.load(std::memory_order_acquire);
    const CUdevice device = kept.device.load(std::memory_order_relaxed);
    if (handle != nullptr && state_of(source.api, device) == success) [[likely]]
      return use(handle, device);
  }
  return retain_and_use<Result>(outcome, source, ordinal, use);
}

}  // namespace holdfast::inline v0_3::detail::cu
