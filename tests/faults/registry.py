"""The faults that are planted in the registry."""
from . import model

registry = model("model_registry")

ORDERED = {
    "common/counted.hpp": registry(),
    "registry/lazy.hpp": registry("racing enumerations"),
    "registry/state.hpp": registry(),
}

STRONGER_THAN_NEEDED = []

PLANTED = [
    ("an overlay's writer keeps a stale parent", "registry/draft.hpp", "!state.has_newer_ancestor_than(layers_)", "true", registry()),
    ("a waiter that marks no ancestor", "registry/state.hpp", "each->cell_.mark_as_watched();", "cell_.mark_as_watched();", registry("on an overlay")),
    ("ancestors of different moments", "registry/state.hpp", "parent_ == nullptr || has_current_layers(ancestors, ancestors.size())", "true", registry("one moment")),
]
