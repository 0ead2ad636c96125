// What it costs to load a folder of plugins, and to find that nothing in it has changed.
#include <benchmark/benchmark.h>
#include <dirent.h>
#include <dlfcn.h>
#include <sys/stat.h>

#include <chrono>
#include <holdfast/plugin_loader.hpp>
#include <string>
#include <support/scratch_folder.hpp>
#include <thread>
#include <vector>

#include "rounds.hpp"

namespace {

namespace fs = std::filesystem;

struct deployed_plugins {
  explicit deployed_plugins(std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
      fs::copy_file(NAMED_PLUGIN, files.emplace_back(folder.path() / ("lib" + std::to_string(index) + ".so")));
    }
  }

  support::scratch_folder folder;
  std::vector<fs::path> files;
};

struct folder_host {
  ~folder_host() {
    for (const auto& plugin : loader.loaded()) loader.unload(plugin.path);
    loader.collect();
  }

  holdfast::registry<holdfast::factory<int>> entries;
  holdfast::plugin_loader<holdfast::factory<int>> loader{entries, "bench.named/1"};
};

void load_folder(benchmark::State& state, std::size_t count) {
  const deployed_plugins plugins{count};
  for ([[maybe_unused]] const auto step : state) {
    {
      folder_host host;
      host.loader.load_directory(plugins.folder.path());
      state.PauseTiming();
      if (host.entries.size() != count) state.SkipWithError("a plugin did not load");
    }
    state.ResumeTiming();
  }
}

// It checks nothing, registers nothing, and is given the list of files.
void load_folder_bare(benchmark::State& state, std::size_t count) {
  const deployed_plugins plugins{count};
  for ([[maybe_unused]] const auto step : state) {
    std::vector<void*> handles;
    for (const fs::path& file : plugins.files) {
      const std::string copy = file.native() + ".copy";
      fs::copy_file(file, copy);
      handles.push_back(::dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL));
    }
    state.PauseTiming();
    for (void* const handle : handles)
      handle != nullptr ? static_cast<void>(::dlclose(handle)) : state.SkipWithError("dlopen failed");
    for (const fs::path& file : plugins.files) fs::remove(file.native() + ".copy");
    state.ResumeTiming();
  }
}

void sync_unchanged(benchmark::State& state, std::size_t count) {
  const deployed_plugins plugins{count};
  folder_host host;
  host.loader.sync_directory(plugins.folder.path());
  // Files that were written a moment ago are read again, until their stamps can be trusted.
  std::this_thread::sleep_for(std::chrono::milliseconds{25});
  host.loader.sync_directory(plugins.folder.path());
  for ([[maybe_unused]] const auto step : state) host.loader.sync_directory(plugins.folder.path());
  if (host.entries.generation() != count) state.SkipWithError("a plugin did not load, or loaded twice");
}

// The folder has only the plugins, so it is half the size of the one with their private copies.
void list_with_stat(benchmark::State& state, std::size_t count) {
  const deployed_plugins plugins{count};
  for ([[maybe_unused]] const auto step : state) {
    DIR* const stream = ::opendir(plugins.folder.path().c_str());
    if (stream == nullptr) return state.SkipWithError("opendir failed");
    struct stat found{};
    while (const dirent* const entry = ::readdir(stream)) ::fstatat(::dirfd(stream), entry->d_name, &found, 0);
    ::closedir(stream);
  }
}

// Each plugin requires the next.
void sync_chain(benchmark::State& state, std::size_t count) {
  const support::scratch_folder folder;
  const auto name = [](std::size_t index) { return "lib" + std::to_string(100'000 + index) + ".so"; };
  const std::string bytes = support::read_file(NAMED_PLUGIN);
  for (std::size_t index = 0; index < count; ++index) {
    std::string own = bytes;
    if (index + 1 < count) name(index + 1).copy(own.data() + own.find("\t\r\n\t\r\n"), 20);
    support::write_file(folder.path() / name(index), own);
  }
  while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(count))) {
    {
      folder_host host;
      host.loader.sync_directory(folder.path());
      state.PauseTiming();
      const auto loaded = host.loader.loaded();
      if (loaded.size() != count || loaded.back().path.filename() != name(0))
        state.SkipWithError("the chain did not load from its end");
    }
    state.ResumeTiming();
  }
}

const bool registered = [] {
  for (const int count : {100, 1000}) {
    const auto with_count = [count](auto run) { return [=](benchmark::State& state) { run(state, count); }; };
    const std::string load = "load " + std::to_string(count) + " plugins";
    bench::add_timed(load, "holdfast", with_count(load_folder));
    bench::add_timed(load, "copying and opening them bare", with_count(load_folder_bare));
    const std::string sync = "sync " + std::to_string(count) + " unchanged plugins";
    bench::add_timed(sync, "holdfast", with_count(sync_unchanged), 20'000 / count);
    bench::add_timed(sync, "listing with a stat of each", with_count(list_with_stat), 20'000 / count);
  }
  for (const int count : {150, 1500}) {
    bench::add_timed(
        "sync a chain of requirements, per plugin", std::to_string(count) + " of them",
        [count](benchmark::State& state) { sync_chain(state, count); }, count);
  }
  return true;
}();

}  // namespace
