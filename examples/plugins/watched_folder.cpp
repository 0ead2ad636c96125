// A host that polls a folder, and keeps serving while its plugin is added, broken, rebuilt and deleted.
//
//   example_watched_folder <first release> <second release> <path to deploy them at>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <holdfast/plugin_loader.hpp>
#include <iostream>
#include <string>
#include <thread>

#include "greeter.hpp"

namespace fs = std::filesystem;

namespace {

// The whole of a host's plugin management. A file watcher may call it in place of a timer.
std::size_t follow(holdfast::plugin_loader<greeter_factory>& loader, const fs::path& folder) {
  const holdfast::sync_report report = loader.sync_directory(folder);
  for (const fs::path& each : report.loaded) std::cout << "loaded " << each.filename() << '\n';
  for (const fs::path& each : report.reloaded) std::cout << "reloaded " << each.filename() << '\n';
  for (const fs::path& each : report.unloaded) std::cout << "unloaded " << each.filename() << '\n';
  for (const auto& each : report.failed) std::cout << each.status.message() << '\n';
  loader.collect();
  return report.failed.size();
}

std::string serve(const holdfast::registry<greeter_factory>& greeters) {
  const auto make = greeters.find("polite");
  return make ? (*make)("Ada")->greet() : "Nobody is in";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: example_watched_folder <first release> <second release> <path to deploy them at>\n";
    return 2;
  }
  const fs::path plugin = argv[3];
  fs::create_directories(plugin.parent_path());
  fs::remove(plugin);

  holdfast::registry<greeter_factory> greeters;
  holdfast::plugin_loader<greeter_factory> loader{greeters, greeter_interface};
  std::atomic<bool> finished{false};
  std::atomic<std::size_t> failures{0};
  std::thread watcher{[&] {
    for (; !finished; std::this_thread::sleep_for(std::chrono::milliseconds{5}))
      failures += follow(loader, plugin.parent_path());
  }};

  // This thread plays both the operator and the clients. After each change it serves until the change shows, and every
  // answer meanwhile must be the old one.
  std::string answer = serve(greeters);
  bool never_faltered = true;
  const auto serve_until = [&](const std::string& next) {
    for (std::string now; (now = serve(greeters)) != next; std::this_thread::yield())
      never_faltered = never_faltered && now == answer;
    answer = next;
  };

  fs::copy_file(argv[1], plugin);
  serve_until("Hello, Ada");

  const std::size_t earlier_failures = failures;
  std::ofstream{plugin} << "a build that went wrong";
  while (failures == earlier_failures) never_faltered = serve(greeters) == answer && never_faltered;

  std::ofstream{plugin, std::ios::binary} << std::ifstream{argv[2], std::ios::binary}.rdbuf();
  serve_until("Good morning, Ada");

  // Windows refuses while the watcher is reading the file.
  for (std::error_code busy; !fs::remove(plugin, busy);) std::this_thread::yield();
  serve_until("Nobody is in");

  finished = true;
  watcher.join();
  // A library that the system keeps, as musl keeps every one, is reported as resident.
  const auto is_in_use = [](const auto& kept) { return kept.why == holdfast::collect_report::reason::in_use; };
  return never_faltered && std::ranges::none_of(loader.collect().kept, is_in_use) ? 0 : 1;
}
