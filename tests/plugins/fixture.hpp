// A registry, its loader and a folder of their own for each test.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <holdfast/plugin_loader.hpp>
#include <support/errors.hpp>
#include <support/scratch_folder.hpp>
#include <support/threads.hpp>
#include <support/unloading.hpp>

#include "libraries/codec.hpp"

namespace plugin_test {

namespace fs = std::filesystem;

using codec_factory = holdfast::factory<codec, int>;
using codec_loader = holdfast::plugin_loader<codec_factory>;
using holdfast::errc;
using reason = holdfast::collect_report::reason;
using support::can_unload_libraries;
using support::raises;
using support::read_file;
using support::scratch_folder;
using support::write_file;

#if defined(_WIN32)
constexpr bool on_windows = true;
#else
constexpr bool on_windows = false;
#endif

constexpr bool on_musl = !can_unload_libraries;

// The bytes of one of the libraries in CMakeLists.txt.
inline std::string built(const std::string& name) {
  return read_file(fs::path{LIBRARY_FOLDER} / (name + LIBRARY_EXTENSION));
}

// While one lives, the codec plugin calls `work` at each of its moments of that kind.
class when final : observer {
 public:
  when(moment wanted, std::function<void()> work) : wanted_(wanted), work_(std::move(work)) {
    publish(std::to_string(reinterpret_cast<std::uintptr_t>(static_cast<observer*>(this))));
  }
  when(const when&) = delete;
  when& operator=(const when&) = delete;
  ~when() { publish(""); }

 private:
  void at(moment now) override {
    if (now == wanted_) work_();
  }

  static void publish(const std::string& address) {
#if defined(_WIN32)
    ::_putenv_s(observer_variable, address.c_str());
#else
    address.empty() ? ::unsetenv(observer_variable) : ::setenv(observer_variable, address.c_str(), 1);
#endif
  }

  moment wanted_;
  std::function<void()> work_;
};

class Plugins : public testing::Test {
 protected:
  // Every test also checks that all can be closed afterwards, and that nothing is left.
  void TearDown() override {
    for (const auto& plugin : loader.loaded()) loader.unload(plugin.path);
    const auto report = loader.collect();
    EXPECT_EQ(host_data.live_factories, 0);
    if (!can_unload_libraries) return;
    EXPECT_EQ(report.kept.size(), expected_to_stay);
    if (expected_to_stay != 0 || stays_mapped) return;
    EXPECT_EQ(folder.mappings(), 0);
    EXPECT_EQ(private_copies(), 0);
  }

  [[nodiscard]] fs::path path_of(const std::string& stem) const { return folder.path() / (stem + LIBRARY_EXTENSION); }

  // Writes a built library over the file with that stem.
  fs::path deploy(const std::string& library, const std::string& stem = "codec") {
    write_file(path_of(stem), built(library));
    return path_of(stem);
  }

  [[nodiscard]] int private_copies() const {
    int count = 0;
    for (const auto& entry : fs::recursive_directory_iterator{folder.path()}) {
      count += entry.path().extension() == ".copy" ? 1 : 0;
    }
    return count;
  }

  [[nodiscard]] int serving_build() const { return codecs.create("h264", 0)->build(); }

  scratch_folder folder;
  const fs::path file = path_of("codec");
  controls host_data;
  holdfast::registry<codec_factory> codecs;
  codec_loader loader{codecs, "test.codec/1", &host_data};
  std::atomic<int> events{0};
  holdfast::subscription counting = codecs.subscribe([this](const auto&, const auto&) { ++events; });
  std::size_t expected_to_stay = 0;
  bool stays_mapped = false;  // Something that `loader` cannot close.
};

}  // namespace plugin_test
