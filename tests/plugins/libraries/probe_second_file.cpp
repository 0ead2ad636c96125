#include <holdfast/plugin.hpp>

#include "probe.hpp"

plugin_test::probe make_probe(const std::filesystem::path& path);

HOLDFAST_PLUGIN_METADATA("vendor", "Acme");
HOLDFAST_PLUGIN_METADATA("summary", "");

namespace acme {

HOLDFAST_PLUGIN(plugin_test::probe, "test.second/1", plugin) {
  plugin.add(plugin.path().stem().string(), make_probe(plugin.path()));
}

HOLDFAST_PLUGIN(int, "test.number/1", plugin) { plugin.add("from the second file", 2); }

}  // namespace acme
