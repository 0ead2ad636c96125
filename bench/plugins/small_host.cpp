// What a first plugin host looks like. compile_time.py times compiling it.
#include <cstdio>
#include <holdfast/factory.hpp>
#include <holdfast/plugin_loader.hpp>
#include <holdfast/registry.hpp>
#include <memory>

struct codec {
  virtual ~codec() = default;
  [[nodiscard]] virtual int width() const = 0;
};
using codec_factory = holdfast::factory<codec, int>;

struct raw final : codec {
  explicit raw(int width) : pixels(width) {}
  [[nodiscard]] int width() const override { return pixels; }
  int pixels;
};

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  holdfast::registry<codec_factory> codecs;
  codecs.add("raw", [](int width) { return std::make_unique<raw>(width); });

  holdfast::plugin_loader<codec_factory> loader{codecs, "acme.codec/1"};
  for (const auto& failure : loader.load_directory(argv[1]).failed) std::puts(failure.status.message().c_str());

  holdfast::instance<codec> old_codec = codecs.create("h264", 1920);
  loader.reload(argv[2]);
  const holdfast::instance<codec> new_codec = codecs.create("h264", 1280);
  std::printf("%d and %d pixels\n", old_codec->width(), new_codec->width());

  old_codec.reset();
  for (const auto& kept : loader.collect().kept) std::puts(kept.message.c_str());
  loader.unload(argv[2]);
}
