"""The faults that are planted in the plugin loader."""
from . import model, suite

PLUGINS = suite("plugins")
loader = model("model_plugins")

PLANTED = [
    ("dlclose while in use", "plugins/open_libraries.hpp", "== library::stage::unused &&", "!= library::stage::current &&", PLUGINS),
    ("dlclose before collect", "plugins/library.hpp", "{ library_->advance_to(", "{ library_->close(), library_->advance_to(", PLUGINS),
    ("an older reload wins", "plugins/plugin_table.hpp", " || next.ticket < current.ticket", "", loader("racing reloads")),
    ("closing is not ordered after the values", "plugins/library.hpp", "(next, std::memory_order_seq_cst)", "(next, std::memory_order_relaxed)", loader("two collects")),
    ("a mapping that was joined again is forgotten", "plugins/mapping_table.hpp", "if (left->joins_ != joins) return true;", "static_cast<void>(joins);", loader("share a mapping")),
]
