// A loader of the probe plugins for each test, and edits that make one built library stand for many.
#pragma once

#include <optional>

#include "fixture.hpp"
#include "libraries/probe.hpp"

namespace plugin_test {

using probe_loader = holdfast::plugin_loader<probe>;
using paths = std::vector<fs::path>;

// Writes `text` over the bytes that start `offset` after each `marker`.
inline std::string patched(std::string bytes, std::string_view marker, std::string_view text,
                           std::ptrdiff_t offset = 0) {
  EXPECT_NE(bytes.find(marker), std::string::npos) << marker;
  for (std::size_t at = bytes.find(marker); at != std::string::npos; at = bytes.find(marker, at + marker.size())) {
    text.copy(bytes.data() + at + offset, text.size());
  }
  return bytes;
}

inline std::string as_build(const std::string& bytes, int build) {
  return patched(bytes, "@build@", std::to_string(build), 7);
}

inline std::string helper_bytes(int build) { return as_build(read_file(LIBRARY_FOLDER "/" HELPER_FILE), build); }

inline std::string requiring(const std::string& bytes, std::string_view list) {
  return patched(bytes, "\t\r\n\t\r\n", list);
}

inline std::string file_name(const std::string& stem) { return stem + LIBRARY_EXTENSION; }

// A registry with a loader, which closes what it can when it ends.
template <class T>
struct host_of {
  template <class... Arguments>
  explicit host_of(Arguments... arguments) : loader(entries, std::move(arguments)...) {}
  ~host_of() { clear(); }

  void clear() {
    for (const auto& plugin : loader.loaded()) loader.unload(plugin.path);
    EXPECT_TRUE(loader.collect().kept.empty() || !can_unload_libraries);
  }

  T operator[](const std::string& name) const {
    const auto view = entries.read();
    return view.at(name);
  }

  holdfast::registry<T> entries;
  holdfast::plugin_loader<T> loader;
};

class Probes : public Plugins {
 protected:
  void TearDown() override {
    host.clear();
    Plugins::TearDown();
  }

  fs::path put(const std::string& stem, const std::string& bytes) {
    write_file(path_of(stem), bytes);
    return path_of(stem);
  }

  fs::path put_probe(const std::string& stem, int build = 1, std::string_view requirements = "") {
    return put(stem, requiring(as_build(probe_bytes, build), requirements));
  }

  const std::string probe_bytes = built("probe");
  host_of<probe> host{probe_interface};
  std::atomic<int> constructed{0};
  const when constructing{moment::constructor, [this] { ++constructed; }};
};

#define SKIP_WITHOUT_LIBRARY(name, why) \
  if (built(name).empty()) GTEST_SKIP() << (why)
#define SKIP_WITHOUT_SONAMES() SKIP_WITHOUT_LIBRARY("base", "only ELF has sonames and global symbols")
#define SKIP_WITHOUT_LINKS() \
  if (on_windows) GTEST_SKIP() << "symbolic links need a privilege on Windows"

}  // namespace plugin_test
