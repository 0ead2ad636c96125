"""The faults that are planted in the registry's listeners."""
from . import model

registry = model("model_registry")

PLANTED = [
    ("a merged change that keeps the older state", "registry/change_queue.hpp", "std::swap(recipient.pending->after, made->after);", "", registry("latest_only")),
    ("an offer that nobody took is abandoned", "registry/change_queue.hpp", "return takeovers_.load(std::memory_order_relaxed) != seen;", "return true;", registry("hands over")),
    ("two threads deliver at once", "registry/change_queue.hpp", "size_ != 0 && !is_taken()", "size_ != 0", registry()),
    ("no wait for a running listener", "registry/listeners.hpp", "const std::lock_guard running{running_};\n    function =", "function =", registry()),
    ("a listener ended from inside is kept", "registry/listeners.hpp", "if (ended_by_caller_)", "if (false)", registry("from inside")),
]
