// Uses every family, with or without exceptions. Its argument is the plugin.
#include <cstdio>
#include <holdfast/holdfast.hpp>
#include <string>

namespace {

bool locks_work() {
  static constinit holdfast::striped_shared_mutex<> striped;
  holdfast::keyed_mutex<std::string> keyed;
  const auto first = striped.lock(holdfast::shared(1), "two");
  auto second = keyed.try_lock_until(std::chrono::system_clock::now() + std::chrono::seconds{1}, "three");
#if defined(__cpp_lib_jthread)
  if (!keyed.try_lock_until(std::stop_token{}, "four").owns_lock()) return false;
#endif
  holdfast::async_keyed_mutex<int> async;
  auto third = async.lock(1).wait();
  bool called_back = false;
  async.lock(1, 2).on([](const auto& task) { task(); }).then([&](auto /*guard*/) { called_back = true; });
  if (third.extend(2).wait() || !called_back) return false;
  return striped.holds(1) && second && second.extend("five") && !striped.try_lock(1).owns_lock();
}

bool monitor_works() {
  static constinit holdfast::lock_monitor monitor;
  static constinit holdfast::striped_mutex<> watched{holdfast::pool_options{.name = "watched", .monitor = &monitor}};
  const auto guard = watched.lock(1);
  const holdfast::lock_report report = monitor.report();
  return report.pools.size() == 1 && report.pools[0].calls == 1;
}

bool registry_works(const char* plugin) {
  holdfast::snapshot_cell input{20};
  input.update([](int& copy) { ++copy; });
  auto view = input.read();
  const auto moved = std::move(view);
  holdfast::registry<holdfast::factory<int, int>> numbers;
  holdfast::plugin_loader loader{numbers, "consumer.number/1"};
  loader.load(plugin);
  const bool created = *numbers.create("double", *moved) == 42;
  loader.unload(plugin);
  const holdfast::collect_report report = loader.collect();
  return created && numbers.empty() && report.closed.size() + report.kept.size() == 1;
}

// With a GPU the context must become current, and without one the failure must have a reason.
bool contexts_work() {
  holdfast::status outcome;
  const holdfast::cuda::device_guard guard{outcome, 0};
  return outcome.ok() ? holdfast::cuda::current_context() != nullptr : !guard && !outcome.message().empty();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || !locks_work() || !monitor_works() || !registry_works(argv[1]) || !contexts_work()) return 1;
  std::printf("holdfast %d.%d.%d works\n", HOLDFAST_VERSION_MAJOR, HOLDFAST_VERSION_MINOR, HOLDFAST_VERSION_PATCH);
}
