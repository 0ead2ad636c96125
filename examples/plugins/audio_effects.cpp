// Loads every LADSPA audio effect of a folder, runs one on a signal, and reloads its library while it is running. The
// libraries have never heard of holdfast. It lists them as LADSPA's listplugins does.
//
//   example_audio_effects /usr/lib/ladspa <folder for private copies>
#include <ladspa.h>

#include <array>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <holdfast/plugin_loader.hpp>
#include <iostream>
#include <memory>
#include <thread>

namespace {

// One running effect.
class effect {
 public:
  effect(const LADSPA_Descriptor& kind, unsigned long sample_rate)
      : kind_(kind), handle_(kind.instantiate(&kind, sample_rate)) {}
  effect(const effect&) = delete;
  effect& operator=(const effect&) = delete;
  ~effect() { kind_.cleanup(handle_); }

  void connect(unsigned long port, float* data) { kind_.connect_port(handle_, port, data); }
  void run(unsigned long samples) { kind_.run(handle_, samples); }

 private:
  const LADSPA_Descriptor& kind_;
  LADSPA_Handle handle_;
};

// What the registry holds. Because it can be called, `create` works, and ties each effect to its library.
struct effect_kind {
  std::unique_ptr<effect> operator()(unsigned long sample_rate) const {
    return std::make_unique<effect>(*descriptor, sample_rate);
  }

  const LADSPA_Descriptor* descriptor;
};

// The SDK's amplifier needs no activation. Its ports are the gain, the input and the output.
bool doubles_a_sine(effect& amplifier) {
  float gain = 2;
  std::array<float, 256> input{};
  std::array<float, 256> output{};
  for (std::size_t at = 0; at < input.size(); ++at) input[at] = std::sin(static_cast<float>(at) / 10);
  amplifier.connect(0, &gain);
  amplifier.connect(1, input.data());
  amplifier.connect(2, output.data());
  amplifier.run(input.size());
  for (float& sample : input) sample *= gain;
  return output == input;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: example_audio_effects <LADSPA folder> <folder for private copies>\n";
    return 2;
  }
  const auto adapter = [](auto* nth, auto& plugin) {
    for (unsigned long index = 0; const auto* const each = nth(index); ++index)
      plugin.add(each->Label, effect_kind{each});
  };
  holdfast::registry<effect_kind> effects;
  holdfast::plugin_loader loader{
      effects,
      holdfast::entry_point<const LADSPA_Descriptor*(unsigned long)>("ladspa_descriptor", adapter),
      {.copy_folder = argv[2]}};

  const holdfast::directory_report report = loader.load_directory(argv[1]);
  for (const auto& failure : report.failed) std::cerr << failure.status.message() << '\n';
  for (const auto& plugin : loader.loaded()) {
    std::cout << plugin.path.string() << ":\n";
    for (const auto& id : plugin.entries) {
      const LADSPA_Descriptor& each = *effects.find(id)->descriptor;
      std::cout << '\t' << each.Name << " (" << each.UniqueID << '/' << each.Label << ")\n";
    }
  }

  holdfast::instance<effect> playing = effects.create("amp_mono", 48'000);
  std::atomic<long> blocks{0};
  std::atomic<bool> finished{false};
  bool sounded_right = true;
  std::thread audio{[&] {
    for (; !finished; ++blocks) sounded_right = doubles_a_sine(*playing) && sounded_right;
  }};
  const auto play_on = [&] {
    for (const long before = blocks; blocks < before + 10;) std::this_thread::yield();
  };

  play_on();
  const LADSPA_Descriptor* const old_kind = effects.find("amp_mono")->descriptor;
  loader.reload(std::filesystem::path{argv[1]} / "amp.so");
  const bool old_stayed = loader.collect().kept.size() == 1;
  play_on();
  finished = true;
  audio.join();

  const bool new_works =
      effects.find("amp_mono")->descriptor != old_kind && doubles_a_sine(*effects.create("amp_mono", 48'000));
  playing.reset();
  const bool old_closed = loader.collect().closed.size() == 1;
  std::cerr << effects.size() << " effects from " << report.loaded.size() << " libraries. The amplifier ran " << blocks
            << " blocks across a reload.\n";

  for (const auto& plugin : loader.loaded()) loader.unload(plugin.path);
  loader.collect();
  return sounded_right && old_stayed && new_works && old_closed ? 0 : 1;
}
