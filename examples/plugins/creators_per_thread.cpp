// Loads a library in TensorRT's shape: getCreators gives creators whose methods are not const, and not thread-safe.
//
// Each worker has a registry and a loader of its own. A foreign library is mapped anew for each load, so each worker
// gets its own creators and needs no lock. To share one set among threads, register
// holdfast::serialized<layer_creator*>.
//
//   example_creators_per_thread <library>
#include <atomic>
#include <holdfast/plugin_loader.hpp>
#include <iostream>
#include <thread>
#include <vector>

#include "layer_api.hpp"

namespace {

// A registry gives its values as const, so it holds pointers to what must stay mutable.
using creator_registry = holdfast::registry<layer_creator*>;

void add_creators(get_creators_function* get_creators, holdfast::foreign_registrar<layer_creator*>& plugin) {
  if (auto* const shut_down = plugin.symbol<shut_down_function>("shutDown")) plugin.on_close(shut_down);
  std::int32_t count = 0;
  layer_creator* const* const creators = get_creators(count);
  if (count == 0) return plugin.fail("it has no creators");
  for (std::int32_t at = 0; at < count; ++at) plugin.add({creators[at]->name(), creators[at]->version()}, creators[at]);
}

// The instance keeps the library open, even once that is unloaded.
holdfast::instance<layer> create(const creator_registry& creators, holdfast::id_view id, int field) {
  const auto found = creators.find(id);
  if (!found) return nullptr;
  (*found)->set_field(field);
  return holdfast::adopt(found, (*found)->create_layer(), [](layer* made) { made->destroy(); });
}

bool is_in_use(const holdfast::collect_report& report) {
  return !report.kept.empty() && report.kept.front().why == holdfast::collect_report::reason::in_use;
}

bool work(const char* library, int worker) {
  creator_registry creators;
  holdfast::plugin_loader loader{creators, holdfast::entry_point<get_creators_function>("getCreators", &add_creators)};
  loader.load(library);

  bool right = true;
  for (int round = 0; round < 1000; ++round) {
    right = right && create(creators, "Scale", worker)->run(round) == 10 * worker * round;
  }
  holdfast::instance<layer> last = create(creators, {"Scale", "1"}, worker);
  loader.unload(library);
  right = right && is_in_use(loader.collect()) && last->run(7) == 7 * worker;
  last.reset();
  return right && !is_in_use(loader.collect());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: example_creators_per_thread <library>\n";
    return 2;
  }
  std::atomic<int> right{0};
  std::vector<std::thread> workers(3);
  int next = 0;
  for (std::thread& each : workers)
    each = std::thread{[&, worker = ++next] { right += work(argv[1], worker) ? 1 : 0; }};
  for (std::thread& each : workers) each.join();
  std::cout << right << " of 3 workers got the layers that they configured\n";
  return right == 3 ? 0 : 1;
}
