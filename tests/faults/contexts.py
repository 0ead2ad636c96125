"""The faults that are planted in the contexts."""
from . import suite

CONTEXTS = suite("contexts")

PLANTED = [
    ("no pop", "cuda/stack.hpp", "  const result of_pop = api.pop(&popped);\n", "  const result of_pop = success;\n  if (popped == nullptr) return;\n", CONTEXTS),
    ("a device guard misses a reset", "cuda/ownership.hpp", "device) == success)", "device) != invalid_value)", CONTEXTS),
    ("retains pile up after resets", "cuda/ownership.hpp", "kept.handle.exchange(handle) == nullptr", "(kept.handle.exchange(handle), true)", CONTEXTS),
    ("the primary context is not kept", "cuda/ownership.hpp", "kept.handle.exchange(handle) == nullptr", "(kept.handle.exchange(handle), false)", CONTEXTS),
    ("a new context id is not a reset", "cuda/resets.hpp", "return now.number != then.number;", "return false;", CONTEXTS),
    ("a failed question that counts as no reset", "cuda/resets.hpp", "if (now.code == success && then.code == success) return now.number != then.number;", "return now.code == success && then.code == success && now.number != then.number;", CONTEXTS),
    ("pool memory that goes by its context", "cuda/resets.hpp", "if (adopted.pooled == 0) return true;", "return true;", CONTEXTS),
    ("pool memory that goes by its address", "cuda/resets.hpp", "api, adopted.of_buffer, life_of_buffer(", "api, life_of_buffer(source.api, adopted.pooled), life_of_buffer(", CONTEXTS),
    ("revivals are not counted", "cuda/resets.hpp", "revives ? 1 : 0;", "revives ? 0 : 0;", CONTEXTS),
]
