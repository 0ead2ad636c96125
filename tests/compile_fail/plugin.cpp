#include <holdfast/plugin.hpp>
#include <memory>

struct codec {
  explicit codec(int /*number*/ = 0) {}
};
using codec_factory = holdfast::factory<codec, int>;

#if defined(COMPUTED_INTERFACE)
const char* interface_name();
#else
constexpr const char* interface_name() { return "acme.codec/1"; }
#endif

HOLDFAST_PLUGIN(codec_factory, interface_name(), plugin) {
  plugin.add("h264", [](int) { return std::make_unique<codec>(); });
  plugin.add("vp9", holdfast::serialized([calls = 0](int) mutable { return std::make_unique<codec>(++calls); }));
#if defined(MUTABLE_CREATOR)
  plugin.add("av1", [calls = 0](int) mutable { return std::make_unique<codec>(++calls); });
#elif defined(WRONG_PRODUCT)
  plugin.add("av1", [](int) { return std::make_unique<int>(); });
#elif defined(COPIED_REGISTRAR)
  [kept = plugin] { static_cast<void>(kept); }();
#endif
}

HOLDFAST_PLUGIN(codec_factory, "acme.codec/2", plugin) {}

#if defined(OVERSIZED_METADATA)
constexpr char licence[70'000] = {};
HOLDFAST_PLUGIN_METADATA("licence", std::string_view(licence, sizeof licence));
#elif defined(COMPUTED_METADATA)
const char* author();
HOLDFAST_PLUGIN_METADATA("author", author());
#elif defined(MUTABLE_ADAPTER)
#include <holdfast/plugin_loader.hpp>
holdfast::registry<int> numbers;
holdfast::plugin_loader<int> loader{
    numbers, holdfast::entry_point<int()>("get", [calls = 0](auto*, auto&) mutable { return ++calls; })};
#endif
