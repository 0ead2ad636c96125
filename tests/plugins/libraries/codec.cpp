// The plugin that most tests load. BUILD tells its builds apart.
#include "codec.hpp"

#include <holdfast/plugin.hpp>
#include <string>

using codec_factory = holdfast::factory<plugin_test::codec, int>;

// With default visibility GCC makes this static a unique symbol, unless told not to.
inline std::atomic<int>& registrations() {
  static std::atomic<int> count{0};
  return count;
}

namespace {

using plugin_test::behaviour;
using plugin_test::moment;
using plugin_test::report;

const struct lifetime {
  lifetime() { report(moment::constructor); }
  ~lifetime() { report(moment::destructor); }
} reported;

struct jammed : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the codec is jammed"; }
};

class codec final : public plugin_test::codec {
 public:
  explicit codec(int width) : width_(width) {}
  [[nodiscard]] int build() const override { return BUILD; }
  [[nodiscard]] int width() const override { return width_; }
  void jam() const override { throw jammed{}; }
  void let_go(std::shared_ptr<const void> reference) const override { reference.reset(); }

 private:
  int width_;
};

class creator {
 public:
  explicit creator(std::atomic<int>& live) : live_(live) { ++live_; }
  creator(const creator& other) : creator(other.live_) {}
  ~creator() { --live_; }
  std::unique_ptr<codec> operator()(int width) const { return std::make_unique<codec>(width); }

 private:
  std::atomic<int>& live_;
};

}  // namespace

HOLDFAST_PLUGIN(codec_factory, "test.codec/1", plugin) {
  ++registrations();
  report(moment::registration);
  auto& controls = *static_cast<plugin_test::controls*>(plugin.host_data());
  if (controls.what == behaviour::offers_nothing) return;

  const creator make{controls.live_factories};
  plugin.add({"h264", "1.2", controls.ns}, make);
  plugin.add({"vp9", "", controls.ns}, make);
  switch (controls.what) {
    case behaviour::throws_after_two: throw jammed{};
    case behaviour::throws_a_number: throw 7;
    case behaviour::declines: return plugin.fail("no licence was found");
    case behaviour::repeats_an_id: return plugin.add({"vp9", "", controls.ns}, make);
    case behaviour::offers_no_name: return plugin.add("", make);
    case behaviour::offers_null: return plugin.add("av1", std::unique_ptr<codec_factory>{});
    default: return plugin.add({std::string{"only in "} + char{'0' + BUILD}, "", controls.ns}, make);
  }
}
