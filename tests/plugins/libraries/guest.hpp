// The interface of a plugin that uses holdfast itself. It is an abstract class, and no factory.
#pragma once

#include <filesystem>
#include <holdfast/keyed_mutex.hpp>
#include <holdfast/plugin_loader.hpp>
#include <holdfast/registry.hpp>
#include <holdfast/snapshot_cell.hpp>
#include <holdfast/striped_mutex.hpp>
#include <memory>

#include "codec.hpp"

namespace plugin_test {

// What the host owns, and the plugin's code uses.
struct host_objects {
  holdfast::snapshot_cell<int> cell{0};
  holdfast::striped_mutex<> pool;
  holdfast::keyed_mutex<int> keys;
};

struct errand {
  virtual void run() = 0;

 protected:
  ~errand() = default;
};

struct guest {
  virtual ~guest() = default;
  // Runs `meanwhile` with a view of the cell open and `key` locked in both tables. Then gives what the view shows.
  virtual int visit(host_objects& host, int key, errand& meanwhile) const = 0;
  // Enumerates the registry, and adds up its values.
  [[nodiscard]] virtual int sum(const holdfast::registry<int>& numbers) const = 0;
  // Calls the host's loader.
  virtual void load(holdfast::plugin_loader<holdfast::factory<codec, int>>& loader,
                    const std::filesystem::path& file) const = 0;
  // Loads the probe plugin with a loader of its own, and gives the address of its statics. It runs `meanwhile`, and
  // then unloads and collects.
  virtual const void* load_with_own_loader(const std::filesystem::path& file, errand& meanwhile) const = 0;
  // Throws a holdfast::error.
  virtual void raise() const = 0;
  // Writes and reads a cell that the plugin built.
  [[nodiscard]] virtual int through_own_cell(int value) const = 0;
  // Leaves a thread_local with a destructor on this thread.
  virtual void leave_thread_local() const = 0;
};

}  // namespace plugin_test
