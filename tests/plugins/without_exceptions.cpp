// A host built with -fno-exceptions -fno-rtti, where anything that raises aborts. Its arguments are two codec plugins.
#include <cstdio>
#include <holdfast/plugin_loader.hpp>
#include <utility>

#include "libraries/codec.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  using holdfast::errc;
  using plugin_test::behaviour;
  using codec_factory = holdfast::factory<plugin_test::codec, int>;

  plugin_test::controls controls;
  holdfast::registry<codec_factory> codecs;
  holdfast::plugin_loader<codec_factory> loader{codecs, "test.codec/1", &controls};
  holdfast::status status;
  int mistakes = 0;
  const auto expect_refusal = [&](const char* path, behaviour what, errc expected) {
    controls.what = what;
    loader.load(status, path);
    std::puts(status.message().c_str());
    if (status.code() != expected) ++mistakes;
  };

  expect_refusal("no such file", behaviour::normal, errc::load_failed);
  expect_refusal(argv[1], behaviour::throws_after_two, errc::load_failed);
  expect_refusal(argv[1], behaviour::offers_null, errc::load_failed);
  expect_refusal(argv[1], behaviour::offers_no_name, errc::invalid_id);
  expect_refusal(argv[1], behaviour::repeats_an_id, errc::already_registered);
  controls.what = behaviour::normal;
  if (!loader.load(status, argv[1]) || codecs.create("h264", 1)->build() != 1) ++mistakes;
  expect_refusal(argv[2], behaviour::normal, errc::already_registered);
  codecs.update([&](auto& /*tx*/) {
    const auto expect_nested = [&] { mistakes += std::exchange(status, {}).code() == errc::nested_update ? 0 : 1; };
    expect_refusal(argv[2], behaviour::normal, errc::nested_update);
    loader.reload(status, argv[1]);
    expect_nested();
    loader.unload(status, argv[1]);
    expect_nested();
    loader.load_directory(status, ".");
    expect_nested();
    loader.sync_directory(status, ".");
    expect_nested();
  });
  holdfast::inspect_plugin(status, "no such file");
  if (status.code() != errc::load_failed) ++mistakes;
  const std::size_t to_close = holdfast::detail::os::can_unload_libraries ? 1 : 0;
  if (!loader.unload(status, argv[1]) || loader.collect(status).closed.size() != to_close) ++mistakes;
  return mistakes;
}
