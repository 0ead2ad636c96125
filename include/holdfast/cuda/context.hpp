// cuda::context: keeps a CUDA context alive. Copies share it, on any threads.
//
//   class decoder {
//     holdfast::cuda::context gpu_ = holdfast::cuda::context::primary(0);
//     void decode() { holdfast::cuda::context_guard guard{gpu_}; ... }
//   };
//
// Having one makes nothing current: a guard does. Prefer primary() to create(), since the runtime API and most
// libraries use the primary context, and a resource works only in the context that made it.
#pragma once

#include <holdfast/cuda/handles.hpp>
#include <holdfast/detail/cuda/ownership.hpp>
#include <holdfast/detail/cuda/resets.hpp>
#include <holdfast/detail/cuda/stack.hpp>
#include <holdfast/error.hpp>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail::cu {
struct context_backend;
}

namespace holdfast::inline v0_3::cuda {

/// Keeps a CUDA context alive, or is null. Copies share it, on any threads. No call changes what is current, except
/// that ending a created context pops it if it is current on that thread. The forms with a status give null, or -1, on
/// failure; the others raise it, except that once the driver has shut down they too give null or -1.
class context {
 public:
  /// Makes a null context. A guard for it raises.
  context() noexcept = default;

  /// Shares the context, and makes no call to the driver.
  context(const context&) noexcept = default;
  /// Takes over the context of `other`, which is left null.
  context(context&& other) noexcept : id_(std::exchange(other.id_, {})), ownership_(std::move(other.ownership_)) {}
  /// Takes the context of `other`, and lets go of its own. The last copy from `retain` or `create` ends that.
  context& operator=(context other) noexcept {
    id_ = other.id_;
    ownership_ = std::move(other.ownership_);
    return *this;
  }

  /// Gives the device's primary context, which stays retained until the process ends, as the runtime API keeps it. So
  /// what is made in it outlives every copy. The first call is slow. After a reset of the device, it makes the context
  /// work again, for those who already held it too. Raises if there is no driver, no such device or one above 255, or
  /// the driver fails.
  [[nodiscard]] static context primary(int device) {
    return detail::cu::or_raise([&](status& outcome) { return primary(outcome, device); });
  }
  /// Gives the device's primary context, which stays retained until the process ends. A failure goes to `outcome`, and
  /// gives null.
  [[nodiscard]] static context primary(status& outcome, int device) {
    detail::cu::driver* const driver = detail::cu::usable_driver(outcome);
    if (driver == nullptr) return {};
    return detail::cu::use_primary<context>(outcome, *driver, device, [driver](CUcontext handle, CUdevice found) {
      context kept;
      kept.id_ = {driver, handle, found};
      return kept;
    });
  }

  /// Retains the device's primary context only until the last copy ends, for a program that wants it freed. The
  /// process's last release frees everything in the context, and never comes once `primary` or a device_guard has been
  /// used for the device. It makes a reset context work again. Raises if there is no driver or no such device, or the
  /// driver fails.
  [[nodiscard]] static context retain(int device) {
    return detail::cu::or_raise([&](status& outcome) { return retain(outcome, device); });
  }
  /// Retains the device's primary context, until the last copy ends. A failure goes to `outcome`, and gives null.
  [[nodiscard]] static context retain(status& outcome, int device) {
    context made = prepare(outcome, device);
    if (!outcome.ok()) return {};
    if (!detail::cu::retain_primary(outcome, *made.id_.driver, made.id_.device, made.id_.handle)) return {};
    made.ownership_->claim_primary(made.id_.device);
    return made;
  }

  /// Creates a context with cuCtxCreate's `flags`. The last copy destroys it; no thread may be using it then. Raises if
  /// there is no driver or no such device, or the driver fails.
  [[nodiscard]] static context create(int device, unsigned flags = 0) {
    return detail::cu::or_raise([&](status& outcome) { return create(outcome, device, flags); });
  }
  /// Creates a context with cuCtxCreate's `flags`, which the last copy destroys. A failure goes to `outcome`, and gives
  /// null.
  [[nodiscard]] static context create(status& outcome, int device, unsigned flags = 0) {
    context made = prepare(outcome, device);
    if (!outcome.ok()) return {};
    const detail::cu::driver_api& api = made.id_.driver->api;
    CUcontext previous = nullptr;
    if (!api.succeeded(outcome, "cuCtxGetCurrent", api.get_current(&previous)) ||
        !api.succeeded(outcome, "cuCtxCreate", api.create(&made.id_.handle, flags, made.id_.device))) {
      return {};
    }
    made.ownership_->claim_created(made.id_.handle);
    detail::cu::restore({made.id_.driver, previous, made.id_.handle});  // cuCtxCreate also pushes.
    return made;
  }

  /// Refers to a context that someone else keeps alive, or to none if `handle` is null. Calls nothing and cannot fail.
  [[nodiscard]] static context borrow(CUcontext handle) noexcept {
    context borrowed;
    borrowed.id_ = {detail::cu::started_driver(), handle};
    return borrowed;
  }
  /// Refers to a context that someone else keeps alive. It cannot fail, so `outcome` is always success.
  [[nodiscard]] static context borrow(status& outcome, CUcontext handle) noexcept {
    detail::start_afresh(outcome);
    return borrow(handle);
  }

  /// Gives the driver's handle, or null, and keeps the ownership.
  [[nodiscard]] CUcontext get() const noexcept { return id_.handle; }
  /// Whether it is not null.
  explicit operator bool() const noexcept { return id_.handle != nullptr; }

  /// Gives the context's device. A borrowed context asks the driver each time, and before CUDA 13 is made current for
  /// that. Raises if the context is null, or the
  /// driver fails.
  [[nodiscard]] int device() const {
    return detail::cu::or_raise([this](status& outcome) { return device(outcome); });
  }
  /// Gives the context's device. A failure, as for a null context, goes to `outcome` and gives -1.
  [[nodiscard]] int device(status& outcome) const {
    detail::start_afresh(outcome);
    if (id_.device >= 0) return id_.device;
    const detail::cu::driver* const driver = detail::cu::usable_driver(outcome, id_.driver);
    if (driver == nullptr) return -1;
    CUdevice found = -1;
    // A green context that another thread has current must not be pushed.
    if (driver->api.context_device != nullptr && id_.handle != nullptr) {
      return driver->api.succeeded(outcome, "cuCtxGetDevice", driver->api.context_device(&found, id_.handle)) ? found
                                                                                                              : -1;
    }
    const detail::cu::stack_mark mark = detail::cu::push(outcome, *driver, id_.handle);
    if (!outcome.ok()) return -1;
    const detail::cu::result code = driver->api.current_device(&found);
    detail::cu::restore(mark);
    return driver->api.succeeded(outcome, "cuCtxGetDevice", code) ? found : -1;
  }

  /// Whether both have the same handle, whoever owns it.
  friend bool operator==(const context& left, const context& right) noexcept { return left.get() == right.get(); }
  /// Whether `right` is the handle of `left`.
  friend bool operator==(const context& left, CUcontext right) noexcept { return left.get() == right; }

 private:
  friend struct detail::cu::context_backend;

  struct identity {
    detail::cu::driver* driver = nullptr;  // Of the module that made it; null if that had not started one.
    CUcontext handle = nullptr;
    CUdevice device = -1;  // -1 if not known.
  };

  // All of an owning context but its handle.
  static context prepare(status& outcome, int device) {
    context made;
    made.id_.driver = detail::cu::usable_driver(outcome);
    if (made.id_.driver != nullptr && detail::cu::find_device(outcome, made.id_.driver->api, device, made.id_.device)) {
      made.ownership_ = detail::cu::ownership_ref::adopt(new detail::cu::ownership{*made.id_.driver});
    }
    return made;
  }

  identity id_;
  detail::cu::ownership_ref ownership_;
};

}  // namespace holdfast::inline v0_3::cuda

namespace holdfast::inline v0_3::detail::cu {

// cuda::context as a back end for <holdfast/context.hpp>.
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

  template <class Handle>
  static context_generation generation(status& outcome, const cuda::context& context, const Handle& handle) {
    driver* const source = driver_of(outcome, context);
    if (source == nullptr) return {};
    if (!context) {
      static_cast<void>(push(outcome, *source, nullptr));  // It refuses, and tells shutdown from the caller's mistake.
      return {};
    }
    if (context.ownership_.get() != nullptr && context.ownership_->is_created()) return {};
    return generation_now(*source, context.get(), context.id_.device, address_in(handle));
  }

  static bool was_reset(status& entry, const cuda::context& context, const context_generation& then) {
    // The driver was usable at adoption, so this is a forked child. The resource is the parent's, and nothing leaks.
    if (!entry.ok() && entry.code() == errc::driver_unavailable) return true;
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

}  // namespace holdfast::inline v0_3::detail::cu
