"""The faults that tests/mutation.py plants. Each module has those of one part, in up to three lists.

ORDERED               maps a file under detail/ to a check. Every memory order in the file is weakened by one step.
STRONGER_THAN_NEEDED  has the orders that are stronger than the algorithm or its model needs, and so are not weakened:
                      the file, the text, and how often it stands.
PLANTED               has a description, a file under detail/, a text, its replacement, and the check that must fail.

A check is a CMake target, the folder that it is built in, and the arguments of each of its runs.
"""


def model(target):
    """A model's check may name the scenarios that catch a fault, by a part of their names."""
    return lambda *scenarios: (target, "model", tuple((each,) for each in scenarios) or ((),))


def suite(folder):
    return (f"test_{folder}", folder, ((),))
