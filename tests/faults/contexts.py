"""The faults that are planted in the contexts."""
from . import suite

CONTEXTS = suite("contexts")

PLANTED = [
    ("no pop", "cuda/stack.hpp", "  const result of_pop = api.pop(&popped);\n", "  const result of_pop = success;\n  if (popped == nullptr) return;\n", CONTEXTS),
    ("a device guard misses a reset", "cuda/ownership.hpp", "device) == primary_state::active)", "device) != primary_state::unknown)", CONTEXTS),
    ("retains pile up after resets", "cuda/ownership.hpp", "kept.handle.exchange(handle) == nullptr", "(kept.handle.exchange(handle), true)", CONTEXTS),
    ("the primary context is not kept", "cuda/ownership.hpp", "kept.handle.exchange(handle) == nullptr", "(kept.handle.exchange(handle), false)", CONTEXTS),
    ("a new context id is not a reset", "cuda/resets.hpp", "return id != then.id;", "return false;", CONTEXTS),
    ("revivals are not counted", "cuda/resets.hpp", "revives ? 1 : 0;", "revives ? 0 : 0;", CONTEXTS),
]
