"""The faults that are planted in the registry's listeners."""
from . import model

listeners = model("model_listeners")
QUEUE = "registry/change_queue.hpp"

PLANTED = [
    ("a merged change that keeps the older state", QUEUE, "std::swap(last_->after, made->after);", "", listeners("merge")),
    ("a queue of changes with no bound", QUEUE, "size_ == bound_;", "false;", listeners("merge")),
    ("a merged change that a new listener misses", QUEUE, "last_->last_write = writes_;", "made->last_write = writes_;", listeners("merge")),
    ("a new listener hears of earlier writes", QUEUE, "(first.get() != nullptr ? first : told)->before", "told->before", listeners("merge")),
    ("a listener that ended is still next", QUEUE, "if (next_to_call_ == &removed) next_to_call_ = removed.newer_;", "", listeners("come and go")),
    ("a writer that never hands over", QUEUE, "time - turn_began < std::chrono::milliseconds{1}", "true", listeners("hands over")),
    ("a writer that stays after handing over", QUEUE, "if (arrivals_.load(std::memory_order_relaxed) != seen) return;", "", listeners("hands over")),
    ("an offer that nobody took is abandoned", QUEUE, "if (arrivals_.load(std::memory_order_relaxed) != seen) return;", "return;", listeners("both lanes")),
    ("two threads deliver at once", QUEUE, "size_ != 0 && deliverer_ == 0", "size_ != 0", listeners("merge")),
    ("calls of listeners that nest", QUEUE, "if (ordinary_.is_taken_by_this_thread() || latest_only_.is_taken_by_this_thread()) return;", "", listeners("both lanes")),
    ("no wait for a running listener", "registry/listeners.hpp", "const std::lock_guard running{running_};\n    function =", "function =", listeners("beside a write")),
    ("a listener is destroyed inside its own call", "registry/listeners.hpp", "if (running_.is_held_by_this_thread()) return;", "", listeners("from inside")),
    ("an overlay's writer keeps a stale parent", "registry/draft.hpp", "layers_.has_current_ancestors_of(state)", "true", listeners("its parent")),
]
