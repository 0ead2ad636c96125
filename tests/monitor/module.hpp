// Calls made by a shared library that has its own copy of every holdfast global.
#pragma once

#include <holdfast/keyed_mutex.hpp>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/striped_mutex.hpp>
#include <memory>
#include <support/module_export.hpp>

namespace monitor_module {

SUPPORT_EXPORT holdfast::lock_monitor& own_monitor();
SUPPORT_EXPORT std::unique_ptr<holdfast::striped_mutex<>> make_pool(const holdfast::pool_options& options);
SUPPORT_EXPORT holdfast::striped_mutex<>::guard lock(holdfast::striped_mutex<>& pool, std::string_view key);
SUPPORT_EXPORT holdfast::keyed_mutex<int>::guard lock(holdfast::keyed_mutex<int>& pool, int key);

}  // namespace monitor_module
