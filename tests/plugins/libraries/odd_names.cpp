// Interface names and types in every form that HOLDFAST_PLUGIN takes.
#include <holdfast/plugin.hpp>
#include <utility>

constexpr const char* computed() { return "odd.computed/1"; }
extern const char defined_later[];
#define TYPE_WITH_A_COMMA std::pair<int, int>

HOLDFAST_PLUGIN(TYPE_WITH_A_COMMA, computed(), plugin) { plugin.add("pair", std::pair{1, 2}); }
HOLDFAST_PLUGIN(int, defined_later, plugin) { plugin.add("later", 3); }

const char defined_later[] = "odd.later/1";
