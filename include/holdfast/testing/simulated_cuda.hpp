// A simulated CUDA driver, for testing how a program handles contexts on a machine that has no GPU. It runs no kernels.
//
//   holdfast_add_simulated_cuda(my_driver)              # In CMake: builds this header into a libcuda.so.1.
//   target_link_libraries(my_test PRIVATE my_driver)    # In place of CUDA::cuda_driver.
//
// This header defines the driver's C functions, such as cuInit, and has no other names for a program to use. It must be
// compiled in exactly one source file of a shared library of its own. Do not include it in the program under test: that
// program calls the driver as usual. To inject failures and list leaks, include simulated_cuda_controls.hpp there.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/simulated_cuda/contexts.hpp>
#include <holdfast/detail/simulated_cuda/control_table.hpp>
#include <holdfast/detail/simulated_cuda/copies.hpp>
#include <holdfast/detail/simulated_cuda/devices.hpp>
#include <holdfast/detail/simulated_cuda/memory.hpp>
#include <holdfast/detail/simulated_cuda/other_names.hpp>
#include <holdfast/detail/simulated_cuda/streams.hpp>
