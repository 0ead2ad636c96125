// The driver as one module sees it: opened on first use, and refused after a fork.
//
// Every module has its own `driver`, and they need not agree: the contexts and their stacks live in NVIDIA's library,
// of which the process has one.
#pragma once

#include <cstdint>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/cuda/api.hpp>
#include <holdfast/detail/mutex/annotated_lock.hpp>
#include <holdfast/detail/platform/fork.hpp>
#include <holdfast/detail/platform/sync.hpp>
#include <string>
#include <system_error>

namespace holdfast::inline v0_3::detail::cu {

constexpr int most_devices = 256;

// The retain that is kept until the process ends; see ownership.hpp.
struct kept_primary {
  sync::atomic<CUcontext> handle{nullptr};  // Null until it is held. Setting it publishes `device`.
  sync::atomic<CUdevice> device{0};
};

// What this module has seen of a device's primary context; see resets.hpp.
struct primary_history {
  sync::atomic<CUcontext> handle{nullptr};  // Null until this module first retains it.
  annotated_mutex retaining;
  std::uint32_t revivals = 0;  // Guarded by `retaining`.
};

struct driver {
  driver_api api{};                           // Written once, before `ready`.
  sync::atomic<bool> ready{false};            // cuInit has succeeded. Its release publishes `api`.
  sync::atomic<bool> forked{false};           // Set in a child, while that has one thread.
  sync::atomic<std::uint32_t> started_in{0};  // The process that called cuInit, whether or not that succeeded.
  annotated_mutex publishing;
  kept_primary kept_primaries[most_devices]{};  // By ordinal.
  primary_history histories[most_devices]{};    // By CUdevice.

  [[nodiscard]] bool is_forked() const noexcept { return forked.load(std::memory_order_relaxed); }
};

HOLDFAST_DETAIL_MODULE_LOCAL inline void note_fork() { sync::per_module<driver>().forked.store(true); }

HOLDFAST_DETAIL_SLOW_PATH inline void refuse_forked(status& outcome, const driver& parents) {
  outcome = status{make_error_code(errc::driver_unavailable),
                   "CUDA cannot be used after fork: process " + decimal(parents.started_in.load()) +
                       " had already initialised the driver. Fork before the first use, or exec in the child"};
}

// Racing threads each open the library and call cuInit, which both allow, so no lock is held around either. A failure
// is not remembered: the next call tries again.
HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL inline bool start_driver(status& outcome) {
  driver& own = sync::per_module<driver>();
  driver_api api{};
  if (!open_api(outcome, api)) return false;
  // Before cuInit, because even one that fails makes it crash in a child.
  if (own.started_in.load() == 0) {
    if (!os::call_in_forked_children(&note_fork)) {
      outcome = status{std::make_error_code(std::errc::not_enough_memory), "no memory to register a fork handler"};
      return false;
    }
    own.started_in.store(sync::process_id());
  }
  if (!api.succeeded(outcome, "cuInit", api.init(0))) return false;
  own.publishing.lock();
  if (!own.ready.load()) {
    own.api = api;
    own.ready.store(true);
  }
  own.publishing.unlock();
  return true;
}

// This module's driver if it has been started, else null.
HOLDFAST_DETAIL_MODULE_LOCAL inline driver* started_driver() noexcept {
  driver& own = sync::per_module<driver>();
  return own.ready.load(std::memory_order_acquire) ? &own : nullptr;
}

// The first step of every call, so it overwrites `outcome`. Gives the driver that an object `carried`, else this
// module's, or null on failure.
HOLDFAST_DETAIL_MODULE_LOCAL inline driver* usable_driver(status& outcome, driver* carried = nullptr) {
  start_afresh(outcome);
  driver& chosen = carried != nullptr ? *carried : sync::per_module<driver>();
  if (chosen.is_forked()) [[unlikely]] {
    refuse_forked(outcome, chosen);
    return nullptr;
  }
  return chosen.ready.load(std::memory_order_acquire) || start_driver(outcome) ? &chosen : nullptr;
}

// The driver names its codes without cuInit, which may be the very call that has failed.
HOLDFAST_DETAIL_SLOW_PATH inline void report_callers_failure(status& outcome, const std::string& call, result code) {
  const driver* const started = started_driver();
  driver_api api = started != nullptr ? started->api : driver_api{};
  if (started == nullptr && text_of(code).name == nullptr && !open_api(outcome, api)) api = {};
  api.report(outcome, call.c_str(), code);
}

inline bool find_device(status& outcome, const driver_api& api, int ordinal, CUdevice& device) {
  const result code = api.device(&device, ordinal);
  if (code != success) api.report(outcome, ("cuDeviceGet for device " + decimal(ordinal)).c_str(), code);
  return code == success;
}

}  // namespace holdfast::inline v0_3::detail::cu
