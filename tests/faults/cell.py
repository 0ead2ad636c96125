"""The faults that are planted in the cell."""
from . import model

cell, registry = map(model, ["model_cell", "model_registry"])

ORDERED = {
    "cell/core.hpp": cell(),
    "cell/reader_table.hpp": cell(),
    "cell/waiting.hpp": cell("waiter"),
}

STRONGER_THAN_NEEDED = [
    # These are needed, but only for the order of two threads' stores, which in Relacy is always the order they ran in.
    ("cell/waiting.hpp", "wakes.fetch_add(1, std::memory_order_release)", 1),
    ("cell/waiting.hpp", "wakes.load(std::memory_order_acquire)", 1),
    # Only a registry depends on this one, so it is weakened in the list below, for that model.
    ("cell/core.hpp", "std::memory_order_seq_cst)}.version() == &version", 1),
]

PLANTED = [
    ("no light fence", "cell/reader_table.hpp", "sync::light_fence();", "", cell()),
    ("no reader's fence", "cell/reader_table.hpp", "if (fenced) {", "if (fenced && false) {", cell()),
    ("no writer's barrier before the scan", "cell/core.hpp", "synchronise_with_readers(old) && hand", "hand", cell()),
    ("no writer's barrier before the rescan", "cell/core.hpp", "= synchronise_with_readers(old);", "= true;", cell()),
    ("no rescan", "cell/core.hpp", "if (slot.has_handover(version) &&", "if (false &&", cell()),
    ("no validating load", "cell/core.hpp", "current_.load(std::memory_order_seq_cst) == word.bits()", "true", cell("two reads, two writes")),
    ("an ignored barrier failure", "cell/domain.hpp", "    turn_off();\n    return false;", "    return true;", cell()),
    ("an ignored failure of the second barrier", "cell/core.hpp", "if (!handovers_seen) return false;", "", cell()),
    ("no handed-over reference taken on leaving", "cell/reader_table.hpp", "!has_handover(version)", "true", cell()),
    ("a slot that does not name its cell", "cell/reader_table.hpp", "acquire) == cell;", "acquire) && cell;", cell()),
    ("no wake of a cell's waiters", "cell/waiting.hpp", "sync::wake_all(&wakes);", "", cell("a waiter")),
    ("no look at the cell after marking it", "cell/waiting.hpp", "if (has_changed()) break;", "", cell("a waiter")),
    ("a cell that ends before its writer", "cell/finishing_writes.hpp", "if (process_ != sync::process_id()) return;", "if (count != 0) return;", cell("ends after a wait")),
    ("no reference for a deep view", "cell/core.hpp", "word.version()->retain();", "", cell()),
    ("an old version passes for current", "cell/core.hpp", "seq_cst)}.version() == &version", "acquire)}.version() == &version", registry()),
    ("a stop that leaves a cell's count alone", "mutex/stop_limit.hpp", "fetch_add(request.harmless_step,", "fetch_add(0,", cell("a stop beside")),
]
