"""The faults that are planted in the contexts."""
from . import suite

CONTEXTS = suite("contexts")

PLANTED = [
    ("no pop", "cuda/stack.hpp", "  api.pop(&popped);\n", "  return;\n", CONTEXTS),
    ("a device guard misses a reset", "cuda/backends.hpp", "device) == primary_state::active)", "device) != primary_state::unknown)", CONTEXTS),
    ("retains pile up after resets", "cuda/backends.hpp", "kept.handle.exchange(primary) == nullptr", "(kept.handle.exchange(primary), true)", CONTEXTS),
    ("a new context id is not a reset", "cuda/resets.hpp", "return id != then.id;", "return false;", CONTEXTS),
    ("revivals are not counted", "cuda/resets.hpp", "revives ? 1 : 0;", "revives ? 0 : 0;", CONTEXTS),
]
