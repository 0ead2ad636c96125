// The functions that holdfast calls in NVIDIA's libraries. Tests compare these declarations with NVIDIA's headers.
//
// The symbols are exact: the same name with another suffix, or none, is another interface. All but the optional
// ones are in CUDA 11.0. Members are not named after them, because cuda.h makes macros of those names.
#pragma once

#include <cstdio>
#include <holdfast/cuda/handles.hpp>
#include <holdfast/detail/cuda/result.hpp>
#include <holdfast/detail/platform/cuda_driver.hpp>
#include <holdfast/detail/platform/dynamic_library.hpp>
#include <holdfast/error.hpp>
#include <string>

namespace holdfast::inline v0_3::detail::cu {

template <class... Arguments>
using function = result(HOLDFAST_DETAIL_CUDA_CALL*)(Arguments...);

constexpr int pointer_context_attribute = 1;
constexpr int pointer_buffer_attribute = 7;
constexpr int pointer_device_attribute = 9;

enum class presence { required, optional };

struct driver_api {
  function<unsigned> init;
  function<result, const char**> error_name;
  function<int*> device_count;
  function<CUdevice*, int> device;
  function<CUcontext*, unsigned, CUdevice> create;
  function<CUcontext> destroy;
  function<CUcontext> push;
  function<CUcontext*> pop;
  function<CUcontext> set_current;
  function<CUcontext*> get_current;
  function<CUdevice*> current_device;
  function<CUdevice*, CUcontext> context_device;  // Null before CUDA 13.
  function<CUcontext*, CUdevice> retain_primary;
  function<CUdevice> release_primary;
  function<CUdevice, unsigned*, int*> primary_state;
  function<CUcontext, unsigned long long*> context_id;  // Null before CUDA 12.
  function<CUstream, CUcontext*> stream_context;
  function<void*, int, CUdeviceptr> pointer_attribute;

  static constexpr os::library_name library() noexcept { return os::cuda_library(); }

  template <class Bind>
  void bind_each(Bind bind) {
    bind(init, "cuInit");
    bind(error_name, "cuGetErrorName");
    bind(device_count, "cuDeviceGetCount");
    bind(device, "cuDeviceGet");
    bind(create, "cuCtxCreate_v2");
    bind(destroy, "cuCtxDestroy_v2");
    bind(push, "cuCtxPushCurrent_v2");
    bind(pop, "cuCtxPopCurrent_v2");
    bind(set_current, "cuCtxSetCurrent");
    bind(get_current, "cuCtxGetCurrent");
    bind(current_device, "cuCtxGetDevice");
    bind(context_device, "cuCtxGetDevice_v2", presence::optional);
    bind(retain_primary, "cuDevicePrimaryCtxRetain");
    bind(release_primary, "cuDevicePrimaryCtxRelease_v2");
    bind(primary_state, "cuDevicePrimaryCtxGetState");
    bind(context_id, "cuCtxGetId", presence::optional);
    bind(stream_context, "cuStreamGetCtx");
    bind(pointer_attribute, "cuPointerGetAttribute");
  }

  // Whether `call` gave success. If not, `outcome` says what it gave.
  bool succeeded(status& outcome, const char* call, result code) const {
    if (code != success) [[unlikely]]
      report(outcome, call, code);
    return code == success;
  }

  HOLDFAST_DETAIL_SLOW_PATH void report(status& outcome, const char* call, result code) const {
    outcome = status{code_of(code), describe(call, code).text};
  }

  // For a call whose failure cannot be raised. After shutdown the driver has freed everything, so nothing is lost.
  HOLDFAST_DETAIL_SLOW_PATH void print_if_failed(const char* call, result code) const noexcept {
    if (code != success && code != deinitialized) print_failure(describe(call, code).text);
  }

 private:
  // It needs no allocation, so that a destructor can make one.
  struct message {
    char text[512];
  };

  [[nodiscard]] message describe(const char* call, result code) const noexcept {
    auto [name, advice] = text_of(code);
    if (name == nullptr && error_name != nullptr) error_name(code, &name);
    message made{};
    std::snprintf(made.text, sizeof made.text, "%s failed with %s (%d)%s%s", call,
                  name != nullptr ? name : "an unknown error", code, advice != nullptr ? ": " : "",
                  advice != nullptr ? advice : "");
    return made;
  }
};

struct video_api {
  function<CUvideoctxlock*, CUcontext> create;
  function<CUvideoctxlock> destroy;
  function<CUvideoctxlock, unsigned> lock;
  function<CUvideoctxlock, unsigned> unlock;

  static constexpr os::library_name library() noexcept { return os::video_library(); }

  template <class Bind>
  void bind_each(Bind bind) {
    bind(create, "cuvidCtxLockCreate");
    bind(destroy, "cuvidCtxLockDestroy");
    bind(lock, "cuvidCtxLock");
    bind(unlock, "cuvidCtxUnlock");
  }
};

// Asks for the bare file name, so the system's search decides, and a library of that name that is already loaded
// wins. One that binds is never closed: the driver runs threads of its own.
template <class Api>
bool open_api(status& outcome, Api& api) {
  const std::string name = Api::library().text;
  std::string why;
  void* const library = os::open_library(Api::library().file, why);
  if (library == nullptr) {
    outcome =
        status{make_error_code(errc::driver_unavailable),
               "cannot open " + name + " (" + why +
                   "). It comes with NVIDIA's driver: install that, or put its folder on the library search path"};
    return false;
  }
  const char* missing = nullptr;
  api.bind_each([&]<class Function>(Function& slot, const char* symbol, presence need = presence::required) {
    slot = reinterpret_cast<Function>(os::find_symbol(library, symbol));
    if (slot == nullptr && need == presence::required && missing == nullptr) missing = symbol;
  });
  if (missing == nullptr) return true;
  os::close_library(library);
  outcome = status{make_error_code(errc::driver_unavailable),
                   name + " has no " + missing + ". Install an NVIDIA driver for CUDA 11.0 or later"};
  return false;
}

}  // namespace holdfast::inline v0_3::detail::cu
