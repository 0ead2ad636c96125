// A simulated CUDA driver, for running CUDA code on a machine that has no GPU. It runs no kernels.
//
//   holdfast_add_simulated_cuda(my_driver)   # In CMake: builds this header into a libcuda.so.1.
//
// This header defines the driver's C functions, such as cuInit, and has no other names for a program to use. It must be
// compiled in exactly one source file of a shared library of its own. Do not include it in the program under test: that
// program calls the driver as usual, and gets the simulated one when the library's folder is on its search path.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/simulated_cuda/contexts.hpp>
#include <holdfast/detail/simulated_cuda/instrumentation.hpp>
#include <holdfast/detail/simulated_cuda/resources.hpp>
