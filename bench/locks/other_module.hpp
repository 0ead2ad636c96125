// A call on a pool from a module that did not build it.
#pragma once

#include <holdfast/striped_mutex.hpp>

namespace bench {

void lock_pair_in_other_module(holdfast::striped_mutex<>& pool, const void* a, const void* b);

}  // namespace bench
