// All of holdfast but the adapters for Asio and the simulated CUDA driver. Each header below also works alone, and none
// pulls in another family.
#pragma once

#include <holdfast/async_keyed_mutex.hpp>
#include <holdfast/context.hpp>
#include <holdfast/cuda.hpp>
#include <holdfast/entry_point.hpp>
#include <holdfast/error.hpp>
#include <holdfast/guarded.hpp>
#include <holdfast/inspect_plugin.hpp>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/mutex.hpp>
#include <holdfast/owned.hpp>
#include <holdfast/plugin.hpp>
#include <holdfast/plugin_loader.hpp>
#include <holdfast/registry.hpp>
#include <holdfast/shared_mutex.hpp>
#include <holdfast/snapshot_cell.hpp>
#include <holdfast/striped_mutex.hpp>
#include <holdfast/version.hpp>
