// What the GPU examples share: choosing a driver, and making streams and device memory.
#pragma once

#include <cstddef>
#include <holdfast/cuda.hpp>
#include <simulated_driver/driver_calls.hpp>
#include <string>

namespace gpu {

// Uses a GPU if there is one, else the simulated driver; the argument --gpu or --simulated insists on either. Call it
// before starting threads. Gives a description of the choice, or ends the program with the reason.
std::string choose_driver(int argc, char** argv);

// Each enters the context to make the resource, and gives an owner that any thread may drop.
holdfast::cuda::owned<CUstream> make_stream(const holdfast::cuda::context& context);
holdfast::cuda::owned<CUdeviceptr> allocate(const holdfast::cuda::context& context, std::size_t size);

}  // namespace gpu
