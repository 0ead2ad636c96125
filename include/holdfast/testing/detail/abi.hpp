// What the two simulated libraries share.
//
// Each rule in them is marked with its source:
//   documented  cuda.h or cuviddec.h says so
//   observed    NVIDIA's library does so on a machine with no GPU
//   assumed     neither: other projects report it, or it is the strictest reading
#pragma once

#include <holdfast/cuda/handles.hpp>
#include <holdfast/detail/platform/cuda_driver.hpp>
#include <holdfast/detail/platform/plugin_abi.hpp>

// Begins the definition of a function that the library exports. These functions are not inline, because a compiler
// need not emit an inline function that nothing in the library calls.
#define HOLDFAST_DETAIL_DRIVER_FUNCTION extern "C" HOLDFAST_DETAIL_EXPORT int HOLDFAST_DETAIL_CUDA_CALL

namespace holdfast::inline v0_3::detail::simulated_cuda {

enum code : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  deinitialized = 4,
  invalid_device = 101,
  invalid_context = 201,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600,
  context_is_destroyed = 709,
  already_registered = 712,
  not_registered = 713,
  not_permitted = 800,
  not_supported = 801,
};

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
