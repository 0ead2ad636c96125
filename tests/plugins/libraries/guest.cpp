#include "guest.hpp"

#include <holdfast/plugin.hpp>
#include <string>

#include "probe.hpp"

namespace {

class guest final : public plugin_test::guest {
 public:
  int visit(plugin_test::host_objects& host, int key, plugin_test::errand& meanwhile) const override {
    const auto view = host.cell.read();
    const auto stripe = host.pool.lock(key);
    const auto exact = host.keys.lock(key);
    meanwhile.run();
    return *view;
  }

  [[nodiscard]] int sum(const holdfast::registry<int>& numbers) const override {
    int total = 0;
    for (const auto& entry : numbers.snapshot()) total += *numbers.find(entry.id());
    return total;
  }

  void load(holdfast::plugin_loader<holdfast::factory<plugin_test::codec, int>>& loader,
            const std::filesystem::path& file) const override {
    loader.load(file);
  }

  const void* load_with_own_loader(const std::filesystem::path& file, plugin_test::errand& meanwhile) const override {
    holdfast::registry<plugin_test::probe> probes;
    holdfast::plugin_loader<plugin_test::probe> loader{probes, plugin_test::probe_interface};
    loader.load(file);
    const void* const statics = probes.find(file.stem().string())->statics;
    meanwhile.run();
    loader.unload(file);
    loader.collect();
    return statics;
  }

  void raise() const override { throw holdfast::error{holdfast::errc::not_found, "the guest found nothing"}; }

  [[nodiscard]] int through_own_cell(int value) const override {
    static holdfast::snapshot_cell<int> own{0};
    own.store(value);
    return *own.read();
  }

  void leave_thread_local() const override {
    thread_local struct noted {
      ~noted() { text.clear(); }
      std::string text;
    } note;
    note.text = "here";
  }
};

}  // namespace

HOLDFAST_PLUGIN(plugin_test::guest, "test.guest/1", plugin) {
  plugin.add("by value", guest{});
  plugin.add("unique", std::make_unique<guest>());
  plugin.add("shared", std::make_shared<guest>());
}
