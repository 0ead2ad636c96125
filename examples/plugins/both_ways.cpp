// One plugin's source, linked into the host and built as a file. The file overrides the built-in one while it is
// loaded.
//
//   example_both_ways <the plugin's file>
#include <holdfast/plugin_loader.hpp>
#include <iostream>
#include <string>

#include "greeter.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: example_both_ways <the plugin's file>\n";
    return 2;
  }
  holdfast::registry<greeter_factory> defaults;
  holdfast::plugin_loader<greeter_factory>{defaults, greeter_interface}.load_builtin();

  auto greeters = defaults.overlay();
  holdfast::plugin_loader<greeter_factory> loader{greeters, greeter_interface};
  loader.load(argv[1]);
  const std::string from_file = greeters.create("polite", "Ada")->greet();
  std::cout << from_file << ", says " << loader.loaded()[0].mapped_path.filename() << '\n';

  loader.unload(argv[1]);
  loader.collect();
  const std::string built_in = greeters.create("polite", "Ada")->greet();
  std::cout << built_in << ", says the program itself\n";
  return from_file == "Hello, Ada" && built_in == "Welcome, Ada" ? 0 : 1;
}
