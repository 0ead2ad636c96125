#include "probe.hpp"

#include <holdfast/plugin.hpp>

#include "codec.hpp"

extern "C" int probe_answer();

// The tests write a list over the marker and its spaces.
HOLDFAST_PLUGIN_METADATA("requires", "\t\r\n\t\r\n                                                            ");
HOLDFAST_PLUGIN_METADATA("vendor", "Acme");

plugin_test::probe make_probe(const std::filesystem::path& path) {
  static std::atomic<int> registrations{0};
  ++registrations;
  return {&registrations, path, &probe_answer};
}

namespace {

const struct lifetime {
  lifetime() { report(plugin_test::moment::constructor); }
  ~lifetime() { report(plugin_test::moment::destructor); }
} reported;

}  // namespace

HOLDFAST_PLUGIN(plugin_test::probe, plugin_test::probe_interface, plugin) {
  report(plugin_test::moment::registration);
  plugin.add(plugin.path().stem().string(), make_probe(plugin.path()));
}

HOLDFAST_PLUGIN(int, "test.number/1", plugin) { plugin.add("from the first file", 1); }
