// host <plugin>: uses the plugin, and prints what it finds for check.py to compare.
#include <cstdio>
#include <holdfast/plugin_loader.hpp>
#include <holdfast/registry.hpp>

#include "codec.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  counts counted;
  holdfast::registry<codec_factory> codecs;
  holdfast::plugin_loader<codec_factory> loader{codecs, "release.codec/1", &counted};
  holdfast::status outcome;
  if (!loader.load(outcome, argv[1])) {
    std::printf("refused: %s\n", outcome.message().c_str());
    return 0;
  }

  holdfast::instance<codec> made = codecs.create({"h264", "1.2"}, 1920);
  holdfast::instance<codec> wrapped = codecs.create("wrapped", 1280);
  std::printf("widths %d %d, live %d\n", made->width(), wrapped->width(), counted.live_codecs);
  try {
    made->jam();
  } catch (const holdfast::error& thrown) {
    std::puts(thrown.code() == holdfast::errc::not_found ? "caught not_found" : thrown.what());
  }

  loader.unload(argv[1]);
  std::printf("entries %zu, closed while in use %zu\n", codecs.size(), loader.collect().closed.size());
  made.reset();
  wrapped.reset();
  std::printf("live %d, closed %zu\n", counted.live_codecs, loader.collect().closed.size());

#if __has_include(<holdfast/inspect_plugin.hpp>)
  const holdfast::plugin_info info = holdfast::inspect_plugin(argv[1]);
  for (const auto& name : info.interfaces) std::printf("offers %s\n", name.c_str());
  for (const auto& [key, value] : info.metadata) std::printf("%s: %s\n", key.c_str(), value.c_str());
#endif
}
