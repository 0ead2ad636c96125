// A plugin that is linked into the test program, once for each NUMBER.
#include <holdfast/plugin.hpp>
#include <string>

#include "codec.hpp"

using width_factory = holdfast::factory<int, int>;

HOLDFAST_PLUGIN(int, "test.builtin/1", plugin) {
  report(plugin_test::moment::registration);
  if (plugin.host_data() != nullptr) return plugin.fail("it takes no host data");
  plugin.add("number " + std::to_string(NUMBER), NUMBER);
}

HOLDFAST_PLUGIN(width_factory, "test.width/1", plugin) {
  plugin.add("width " + std::to_string(NUMBER), width_factory{});
}
HOLDFAST_PLUGIN_METADATA("author", "Acme");
