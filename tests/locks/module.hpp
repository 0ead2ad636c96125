// Calls made by a shared library that has its own copy of every holdfast global.
#pragma once

#include <holdfast/guarded.hpp>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/striped_mutex.hpp>
#include <support/module_export.hpp>
#include <system_error>

namespace other_module {

SUPPORT_EXPORT holdfast::striped_mutex<>& own_pool();
SUPPORT_EXPORT holdfast::striped_mutex<>::guard lock(holdfast::striped_mutex<>& pool, int key);
SUPPORT_EXPORT std::error_code lock_and_unlock(holdfast::striped_mutex<>& pool, int key);
SUPPORT_EXPORT std::error_code lock_and_unlock(holdfast::keyed_mutex<int>& pool, int key);

// The library makes the value, with its own copy of the pool, and keeps it.
inline constinit holdfast::striped_mutex<> inline_pool;
struct counter {
  holdfast::guarded<int, inline_pool> value;
};
SUPPORT_EXPORT const void* address_of_inline_pool();
SUPPORT_EXPORT counter& own_counter();
SUPPORT_EXPORT void increment(counter& incremented);

// In a second library, with default visibility: the dynamic linker mixes its inline functions with the program's.
SUPPORT_EXPORT bool try_lock_and_check(holdfast::striped_mutex<9>& pool, int key);
SUPPORT_EXPORT holdfast::striped_mutex<9>& pool_of_visible_module();

}  // namespace other_module
