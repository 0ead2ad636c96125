// Choosing the simulated driver, and what tests can do to it that they cannot do to a real one.
#pragma once

#include <holdfast/testing/simulated_cuda_controls.hpp>

namespace simulator {

using holdfast::detail::simulated_cuda::controls;
using holdfast::simulated_cuda::fault;

// Makes the simulator this process's driver. It has the real one's name, so from here on the system's loader gives it
// to whoever asks for that. Ends the program if another driver came first.
const controls& load();

// Whether the process's driver, however it was chosen, is the simulator.
bool is_in_use();

}  // namespace simulator
