// A host that keeps serving while its plugin is replaced, first by a broken file and then by the next release.
//
//   example_hot_reload <first release> <second release> <path to deploy them at>
#include <atomic>
#include <filesystem>
#include <holdfast/plugin_loader.hpp>
#include <iostream>
#include <thread>

#include "greeter.hpp"

namespace fs = std::filesystem;

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: example_hot_reload <first release> <second release> <path to deploy them at>\n";
    return 2;
  }
  const fs::path plugin = argv[3];
  const auto deploy = [&](const fs::path& release) {
    fs::remove(plugin);
    fs::copy_file(release, plugin);
  };

  holdfast::registry<greeter_factory> greeters;
  holdfast::plugin_loader<greeter_factory> loader{greeters, greeter_interface};
  deploy(argv[1]);
  loader.load(plugin);
  holdfast::instance<greeter> session = greeters.create("polite", "Ada");

  // The server knows nothing of reloads. It runs until the second release answers.
  std::atomic<long> served{0};
  std::thread server{[&] {
    while (greeters.create("polite", "Bob")->greet() == "Hello, Bob") ++served;
  }};
  while (served == 0) std::this_thread::yield();

  // An upload that stopped halfway is refused, and the first release goes on serving.
  deploy(argv[2]);
  fs::resize_file(plugin, fs::file_size(plugin) / 2);
  holdfast::status status;
  loader.reload(status, plugin);
  std::cout << status.message() << '\n';

  deploy(argv[2]);
  loader.reload(plugin);
  server.join();
  const std::string old_answer = session->greet();
  const std::string new_answer = greeters.create("polite", "Ada")->greet();
  std::cout << "The first release served " << served << " requests.\n"
            << "The old session says: " << old_answer << "\nA new one says: " << new_answer << '\n';

  // The first release stays open for as long as its session.
  const holdfast::collect_report early = loader.collect();
  for (const auto& kept : early.kept) std::cout << kept.message << '\n';
  session.reset();
  loader.unload(plugin);
  const holdfast::collect_report late = loader.collect();
  std::cout << "Closed " << late.closed.size() << " libraries.\n";
  std::size_t ended = late.closed.size();
  for (const auto& kept : late.kept) {  // Some systems, such as musl, keep every library.
    std::cout << kept.message << '\n';
    ended += kept.why == holdfast::collect_report::reason::resident ? 1 : 0;
  }
  fs::remove(plugin);

  const bool as_expected = status.code() == holdfast::errc::load_failed && old_answer == "Hello, Ada" &&
                           new_answer == "Good morning, Ada" && early.kept.size() == 1 && ended == 2;
  return as_expected ? 0 : 1;
}
