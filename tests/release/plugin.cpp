// It uses a registry and instances of its own, so that it has symbols which a host of another release could displace.
#include <holdfast/plugin.hpp>
#include <holdfast/registry.hpp>
#include <memory>

#include "codec.hpp"

namespace {

class h264 final : public codec {
 public:
  h264(counts& counted, int width) : counts_(counted), width_(width) { ++counts_.live_codecs; }
  ~h264() override { --counts_.live_codecs; }
  [[nodiscard]] int width() const override { return width_; }
  void jam() const override { static_cast<void>(holdfast::registry<codec_factory>{}.create("absent", 0)); }

 private:
  counts& counts_;
  int width_;
};

}  // namespace

HOLDFAST_PLUGIN(codec_factory, "release.codec/1", plugin) {
#if defined(HOLDFAST_PLUGIN_METADATA)
  if (plugin.path().extension() != ".so") return plugin.fail("its path is wrong");
#endif
  const auto make = [&counted = *static_cast<counts*>(plugin.host_data())](int width) {
    return std::make_unique<h264>(counted, width);
  };
  plugin.add({"h264", "1.2"}, make);
  plugin.add("wrapped", [make](int width) {
    holdfast::registry<codec_factory> inner;
    inner.add("h264", make);
    return inner.create("h264", width);
  });
}

#if defined(HOLDFAST_PLUGIN_METADATA)
HOLDFAST_PLUGIN_METADATA("author", "Acme");
#endif
