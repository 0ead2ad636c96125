"""The faults that are planted in the plugin loader."""
from . import model, suite

PLUGINS = suite("plugins")
loader = model("model_plugins")

TABLE = "plugins/library_table.hpp"
LIST = "plugins/plugin_list.hpp"

ORDERED = {TABLE: loader("two collects")}

PLANTED = [
    ("dlclose while in use", TABLE, "next->uses.load(std::memory_order_acquire) == 0", "(next->is_retired || next->uses.load(std::memory_order_acquire) == 0)", PLUGINS),
    ("a refused load that closes an accepted library", TABLE, " && !each.is_accepted", "", PLUGINS),
    ("an older reload wins", LIST, " || next.ticket < current.ticket", "", loader("racing reloads")),
    ("a load that joins a tear-down", TABLE, "sibling(added, is_ending) != nullptr", "(sibling(added, is_ending), false)", loader("share a mapping")),
    ("a tear-down under another load", TABLE, "heir->inherited_actions.splice(heir->inherited_actions.begin(), actions);", "{}", loader("share a mapping")),
    ("a tear-down under a load that is opening", TABLE, "if (has_actions && heir", "if (has_actions && false && heir", loader("share a mapping")),
    ("a use of a library that is being closed", TABLE, "each.is_opening_or_open() && condition(each)", "condition(each)", loader("a use against")),
]
