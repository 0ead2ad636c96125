// A plugin that names its entry in its metadata.
#include <holdfast/plugin.hpp>

HOLDFAST_PLUGIN(int, "test.number/1", plugin) { plugin.add("seven", 7); }
HOLDFAST_PLUGIN_METADATA("offers", "seven");
