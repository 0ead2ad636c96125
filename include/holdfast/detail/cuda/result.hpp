// CUresult codes, and how they become errors.
#pragma once

#include <holdfast/detail/common/named_category.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <string_view>
#include <system_error>

namespace holdfast::inline v0_3::detail::cu {

using result = int;

constexpr result success = 0;
constexpr result invalid_value = 1;
constexpr result deinitialized = 4;
constexpr result no_device = 100;
constexpr result invalid_device = 101;
constexpr result invalid_context = 201;
constexpr result invalid_handle = 400;
constexpr result context_is_destroyed = 709;
constexpr result not_supported = 801;

struct result_text {
  const char* name;
  const char* advice;
};

// The driver's own cuGetErrorName fails on a stub and during exit. Null for the codes that are left to it.
constexpr result_text text_of(result code) noexcept {
  switch (code) {
    case 0: return {"CUDA_SUCCESS", nullptr};
    case 1: return {"CUDA_ERROR_INVALID_VALUE", "an argument is out of range"};
    case 2: return {"CUDA_ERROR_OUT_OF_MEMORY", "free device memory, or share one context: each takes a great deal"};
    case 3:
      return {"CUDA_ERROR_NOT_INITIALIZED",
              "the driver could not start. It cannot in the child of a fork if the parent used it: exec first"};
    case 4: return {"CUDA_ERROR_DEINITIALIZED", "the driver has shut down, because the process is exiting"};
    case 34:
      return {"CUDA_ERROR_STUB_LIBRARY",
              "the library found is the toolkit's stub, which is only for linking. Take its folder off the library "
              "search path, and install NVIDIA's driver"};
    case 100:
      return {"CUDA_ERROR_NO_DEVICE",
              "the driver's library is installed but sees no GPU. Check nvidia-smi, CUDA_VISIBLE_DEVICES and, in a "
              "container, that it was given a GPU"};
    case 101: return {"CUDA_ERROR_INVALID_DEVICE", "devices are numbered from 0 to device_count() - 1"};
    case 201:
      return {"CUDA_ERROR_INVALID_CONTEXT",
              "no context is current, or the one given is not alive. Keep a cuda::context, and use it in a guard"};
    case 400:
      return {"CUDA_ERROR_INVALID_HANDLE",
              "the resource belongs to another context, or was destroyed. Use it under a guard for its own context, "
              "and keep a cuda::context for as long as the resource"};
    case 700:
      return {"CUDA_ERROR_ILLEGAL_ADDRESS", "earlier work on the device faulted, and the process must be restarted"};
    case 709:
      return {"CUDA_ERROR_CONTEXT_IS_DESTROYED",
              "keep a cuda::context alive for as long as any thread uses it. If the device was reset, a device_guard "
              "or cuda::context::primary makes its primary context work again"};
    case 800:
      return {"CUDA_ERROR_NOT_PERMITTED",
              "a stream's callback or host function must make no CUDA call. Hand the work, or the owned handle, to "
              "another thread"};
    case 803:
      return {"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
              "the driver's library and its kernel module are of different versions. Reboot after an upgrade"};
    default: return {nullptr, nullptr};
  }
}

struct result_names {
  static constexpr const char* category() noexcept { return "cuda"; }
  static constexpr const char* describe(int code) noexcept {
    const char* const name = text_of(code).name;
    return name != nullptr ? name : "CUDA error";
  }
};

inline std::error_code code_of(result code) noexcept { return {code, category_of<result_names>()}; }

// A failure that holdfast finds itself, with the code that the driver has for it.
HOLDFAST_DETAIL_SLOW_PATH inline void refuse(status& outcome, result code, const std::string& why) {
  outcome = status{code_of(code), why + " (" + result_names::describe(code) + ")"};
}

// The category is compared by name, because each module has its own.
inline bool is_result(const status& outcome, result code) noexcept {
  return outcome.code().value() == code &&
         std::string_view{outcome.code().category().name()} == result_names::category();
}

// Tells or_raise and the guards which failure is not raised.
struct driver_errors {
  static bool has_shut_down(const status& outcome) noexcept { return is_result(outcome, deinitialized); }
};

template <class Call>
auto or_raise(Call call) {
  return detail::or_raise<driver_errors>(call);
}

}  // namespace holdfast::inline v0_3::detail::cu
