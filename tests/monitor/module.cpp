#include "module.hpp"

namespace monitor_module {

holdfast::lock_monitor& own_monitor() {
  static constinit holdfast::lock_monitor monitor;
  return monitor;
}

std::unique_ptr<holdfast::striped_mutex<>> make_pool(const holdfast::pool_options& options) {
  return std::make_unique<holdfast::striped_mutex<>>(options);
}

holdfast::striped_mutex<>::guard lock(holdfast::striped_mutex<>& pool, std::string_view key) { return pool.lock(key); }
holdfast::keyed_mutex<int>::guard lock(holdfast::keyed_mutex<int>& pool, int key) { return pool.lock(key); }

}  // namespace monitor_module
