"""The faults that are planted in the registry."""
from . import model

registry = model("model_registry")

ORDERED = {
    "common/counted.hpp": registry(),
    "registry/lazy.hpp": registry("racing enumerations"),
    "registry/state.hpp": registry(),
}

PLANTED = [
    ("a waiter that marks no ancestor", "registry/state.hpp", "each->cell.mark_as_watched();", "cell.mark_as_watched();", registry("on an overlay")),
    ("ancestors of different moments", "registry/layer_stack.hpp", "parent.depth == 1 || parent.has_current(taken, parent.depth)", "true", registry("one moment")),
]
