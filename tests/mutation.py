#!/usr/bin/env python3
"""Plants faults in a copy of the headers, one at a time, and requires a check to fail for each.

    tests/mutation.py [text]    only the faults whose description contains the text, or whose check has that name
"""
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent

# A check is a CMake target, the folder it is built in, and its arguments.
MUTEX = ("model_mutex", "model")
POOLS = ("model_pools", "model")
CELL = ("model_cell", "model")
REGISTRY = ("model_registry", "model")
CONTEXTS = ("test_contexts", "contexts")
PLUGINS = ("test_plugins", "plugins")

# Every memory order in these files is weakened by one step.
ORDERED = {
    "mutex/waiting_room.hpp": MUTEX,
    "mutex/raw_mutex.hpp": MUTEX,
    "cell/core.hpp": CELL,
    "cell/hazard_slot.hpp": CELL,
    "cell/reader_table.hpp": CELL,
    "common/counted.hpp": REGISTRY,
    "registry/layer.hpp": REGISTRY,
    "registry/state.hpp": REGISTRY,
}

# Description, file under detail/, the text, its replacement, and the check that must fail.
PLANTED = [
    ("no light fence", "cell/hazard_slot.hpp", "sync::light_fence();", "", CELL),
    ("no reader's fence", "cell/hazard_slot.hpp", "if (fenced) {", "if (fenced && false) {", CELL),
    ("no writer's barrier before the scan", "cell/core.hpp", "synchronise_with_readers(old) && hand", "hand", CELL),
    ("no writer's barrier before the rescan", "cell/core.hpp", "= synchronise_with_readers(old);", "= true;", CELL),
    ("no rescan", "cell/core.hpp", "if (slot.has_handover(version) &&", "if (false &&", CELL),
    ("no validating load", "cell/core.hpp", "current_.load(std::memory_order_seq_cst) == word.bits()", "true", CELL),
    ("an ignored barrier failure", "cell/domain.hpp", "    turn_off();\n    return false;", "    return true;", CELL),
    ("an ignored failure of the second barrier", "cell/core.hpp", "if (!handovers_seen) return false;", "", CELL),
    ("no gift taken on leaving", "cell/hazard_slot.hpp", "!has_handover(version)", "true", CELL),
    ("a slot that does not name its cell", "cell/hazard_slot.hpp", "acquire) == cell;", "acquire) && cell;", CELL),
    ("no reference for a deep view", "cell/core.hpp", "word.version()->retain();", "", CELL),
    ("no sorting of two keys", "pools/stripe_table.hpp", "at_a < at_b ? at_a : at_b", "at_a", POOLS),
    ("no sorting of more keys", "pools/stripe_table.hpp", "request.sort();", "", POOLS),
    ("no de-duplication of two keys", "pools/stripe_table.hpp", "if (at_a == at_b) {", "if (false) {", POOLS),
    ("no de-duplication of more keys", "pools/stripe_table.hpp", "index_of(next->hash) == index;", "run.count == 0;", POOLS),
    ("no wake-up", "mutex/waiting_room.hpp", "if (sleeper != nullptr) sync::wake_one(sleeper);", "", MUTEX),
    ("no wake-up of the preferred waiter", "mutex/waiting_room.hpp", "sleeper = &preference_;", "", MUTEX),
    ("no wake-up by a waiter that gives up", "mutex/waiting_room.hpp", ": ticket != 0) wake", ": false) wake", MUTEX),
    ("no wake-up of the next reader", "mutex/waiting_room.hpp", "acquired ? admits_others", "acquired ? false", MUTEX),
    ("no preference", "mutex/raw_mutex.hpp", "(!room_.has_preferred_waiter())", "(true)", MUTEX),
    ("no preference against try_lock", "mutex/raw_mutex.hpp", "!room_.has_preferred_waiter() &&", "", MUTEX),
    ("no wake-up of a key's waiter", "pools/key_bucket.hpp", "node.linked = false;\n    wake(node.hash);", "node.linked = false;", POOLS),
    ("no wake-up after a guard moves", "pools/key_bucket.hpp", "link_to(node), node);\n    wake(node.hash);", "link_to(node), node);", POOLS),
    ("no wake-up passed on by a key's waiter", "pools/key_table.hpp", "if (!wanted.linked) bucket", "if (false) bucket", POOLS),
    ("standing back for ever", "pools/key_table.hpp", "!graph_.awaits(wanted.thread, blockers())", "true", POOLS),
    ("no preference for a key's waiter", "pools/key_table.hpp", "if (stand_back &&", "if (false &&", POOLS),
    ("no keys given back before waiting", "pools/key_table.hpp", "undo{[&] { release(request); }}", "undo{[] {}}", POOLS),
    ("no cycle report", "pools/wait_graph.hpp", "if (closes_cycle)", "if (false)", POOLS),
    ("an overlay's writer keeps a stale parent", "registry/draft.hpp", "!state.has_newer_ancestor_than(layers_)", "true", REGISTRY),
    ("two threads deliver at once", "registry/listeners.hpp", "if (delivering_ && !started)", "if (false && started)", REGISTRY),
    ("no wait for a running listener", "registry/listeners.hpp", "const std::lock_guard running{running_};\n    function =", "function =", REGISTRY),
    ("a listener ended from inside is kept", "registry/listeners.hpp", "if (ended_by_caller_)", "if (false)", REGISTRY),
    ("no pop", "cuda/stack.hpp", "  api.pop(&popped);\n", "  return;\n", CONTEXTS),
    ("dlclose while in use", "plugins/open_libraries.hpp", "== library::stage::unused &&", "!= library::stage::current &&", PLUGINS),
    ("dlclose before collect", "plugins/library.hpp", "{ library_->advance_to(", "{ library_->close(), library_->advance_to(", PLUGINS),
]


def weaker_orders(order, line):
    if order == "acq_rel":
        return ["acquire", "release"]
    if order != "seq_cst":
        return ["relaxed"]
    return ["acquire" if ".load(" in line else "release" if ".store(" in line else "acq_rel"]


def faults(detail):
    """Yields (description, path, faulty text, check)."""
    for name, check in ORDERED.items():
        text = (detail / name).read_text()
        for match in re.finditer(r"memory_order_(acquire|release|acq_rel|seq_cst)", text):
            start = text.rfind("\n", 0, match.start()) + 1
            number = text.count("\n", 0, start) + 1
            for weaker in weaker_orders(match[1], text[start : match.start()]):
                faulty = text[: match.start(1)] + weaker + text[match.end(1) :]
                yield f"{name}:{number}: {match[1]} as {weaker}", detail / name, faulty, check
    for description, name, old, new, check in PLANTED:
        text = (detail / name).read_text()
        if text.count(old) != 1:
            sys.exit(f"'{description}' is out of date: its text stands {text.count(old)} times in {name}")
        yield description, detail / name, text.replace(old, new), check


def passes(build, check):
    """A fault that does not compile proves nothing, so that ends the run."""
    target, folder, *arguments = check
    built = subprocess.run(["cmake", "--build", build, "--target", target, "-j2"], capture_output=True, text=True)
    if built.returncode != 0:
        sys.exit(built.stdout + built.stderr)
    program = build / "tests" / folder / target
    return subprocess.run([program, *arguments], capture_output=True, timeout=900).returncode == 0


def main():
    wanted = sys.argv[1] if len(sys.argv) > 1 else ""
    with tempfile.TemporaryDirectory() as scratch:
        source, build = pathlib.Path(scratch, "source"), pathlib.Path(scratch, "build")
        shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("build", ".git"))
        options = ["-DHOLDFAST_BUILD_MODELS=ON", "-DHOLDFAST_BUILD_TESTS=ON"]
        subprocess.run(["cmake", "-S", source, "-B", build, *options], check=True, stdout=subprocess.DEVNULL)

        chosen = [fault for fault in faults(source / "include/holdfast/detail") if wanted in fault[0] or wanted == fault[3][0]]
        for check in dict.fromkeys(fault[3] for fault in chosen):
            if not passes(build, check):
                sys.exit(f"{check[0]} fails with no fault planted")
        survivors = 0
        for description, path, faulty, check in chosen:
            original = path.read_text()
            path.write_text(faulty)
            survived = passes(build, check)
            path.write_text(original)
            survivors += survived
            print(f"{'SURVIVED' if survived else 'caught':8}  {check[0]:14}  {description}", flush=True)
    print(f"{len(chosen) - survivors} passed, {survivors} failed")
    return 1 if survivors or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())
