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
#include <holdfast/testing/detail/contexts.hpp>
#include <holdfast/testing/detail/control_table.hpp>
#include <holdfast/testing/detail/copies.hpp>
#include <holdfast/testing/detail/devices.hpp>
#include <holdfast/testing/detail/memory.hpp>
#include <holdfast/testing/detail/other_names.hpp>
#include <holdfast/testing/detail/streams.hpp>
