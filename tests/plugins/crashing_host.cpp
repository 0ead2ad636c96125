// crashing_host <version 1> <version 2> <path to deploy them at> <the version to call>, for debugging.sh.
#include <filesystem>
#include <fstream>
#include <holdfast/plugin_loader.hpp>

#include "libraries/probe.hpp"

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  holdfast::registry<plugin_test::probe> probes;
  holdfast::plugin_loader<plugin_test::probe> loader{probes, plugin_test::probe_interface};
  const auto deploy = [&](const char* version) {
    std::filesystem::copy_file(version, argv[3], std::filesystem::copy_options::overwrite_existing);
    loader.reload(argv[3]);
    return probes.find("crash");
  };
  const auto first = deploy(argv[1]);
  const auto second = deploy(argv[2]);
  loader.collect();
  std::ofstream{argv[3]} << "overwritten";
  return (argv[4][0] == '1' ? first : second)->answer();
}
