#include <holdfast/snapshot_cell.hpp>
#include <string>

struct config {
  int port = 0;
};

struct longer_config : config {
  int timeout = 0;
};

int misuse(holdfast::snapshot_cell<config>& cell, [[maybe_unused]] holdfast::snapshot_cell<std::string>& text) {
#if defined(WRITE_THROUGH_VIEW)
  *cell.read() = config{1};
#elif defined(DISCARDED_VIEW)
  cell.read();
#elif defined(UPDATE_BY_VALUE)
  cell.update([](config copy) { return ++copy.port > 0; });
#elif defined(UPDATE_BY_AUTO)
  cell.update([](auto copy) { return ++copy.port > 0; });
#elif defined(UPDATE_WITH_ANOTHER_RESULT)
  cell.update([](config& copy) { return ++copy.port; });
#elif defined(REFERENCE_FROM_A_TEMPORARY)
  [[maybe_unused]] const std::string& value = *text.read();
#elif defined(POINTER_FROM_A_TEMPORARY)
  [[maybe_unused]] const config* value = cell.read().get();
#elif defined(SLICING_UPDATE)
  holdfast::snapshot_cell<std::exception>{}.update([](std::exception&) {});
#elif defined(SLICING_STORE)
  cell.store(longer_config{});
#elif defined(SLICING_CONSTRUCTION)
  const holdfast::snapshot_cell<config> sliced{longer_config{}};
#endif
  return (*cell.read()).port;
}
