// The interface of the plugins that show what the loader did with their library. Each registers under its file's stem.
#pragma once

#include <atomic>
#include <filesystem>

namespace plugin_test {

struct probe {
  std::atomic<int>* statics;  // Counts the registrations in this mapping.
  std::filesystem::path path;
  int (*answer)();
};

constexpr const char* probe_interface = "test.probe/1";

}  // namespace plugin_test
