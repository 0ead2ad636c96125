#include <holdfast/plugin.hpp>

HOLDFAST_PLUGIN(int, "test_package.number/1", plugin) { plugin.add("answer", 42); }
