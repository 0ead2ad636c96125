// Registers one factory under its file's name, so that any number of copies can be loaded together.
#include <holdfast/plugin.hpp>
#include <memory>

// The benchmark of a chain writes a name over the marker.
HOLDFAST_PLUGIN_METADATA("requires", "\t\r\n\t\r\n              ");

HOLDFAST_PLUGIN(holdfast::factory<int>, "bench.named/1", plugin) {
  plugin.add(plugin.path().filename().string(), [] { return std::make_unique<int>(1); });
}
