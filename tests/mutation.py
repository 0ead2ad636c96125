#!/usr/bin/env python3
"""Plants faults in a copy of the headers, one at a time, and requires a check to fail for each. They are listed in
tests/faults.

    tests/mutation.py [text]    only the faults whose description contains the text, or whose check has that name
    tests/mutation.py --quick   sees that every fault still applies, and plants a few
"""
import importlib
import pathlib
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
DETAIL = "include/holdfast/detail"

PARTS = [importlib.import_module(f"faults.{each.name}") for each in pkgutil.iter_modules([str(ROOT / "tests/faults")])]
ORDERED = {name: check for part in PARTS for name, check in getattr(part, "ORDERED", {}).items()}
STRONGER_THAN_NEEDED = [each for part in PARTS for each in getattr(part, "STRONGER_THAN_NEEDED", [])]
PLANTED = [each for part in PARTS for each in part.PLANTED]

# Nearly all of the time goes into building a model program twice, so this keeps to two of them.
QUICK = ["no wake-up", "no validating load"]


def weaker_orders(order, line):
    if order == "acq_rel":
        return ["acquire", "release"]
    if order != "seq_cst":
        return ["relaxed"]
    return ["acquire" if ".load(" in line else "release" if ".store(" in line else "acq_rel"]


def places(text, part, times, description):
    """Gives the range of each place where the part stands, and ends the run unless there are that many."""
    found = [range(*match.span()) for match in re.finditer(re.escape(part), text)]
    if len(found) != times:
        sys.exit(f"{description} is out of date: its text stands {len(found)} times")
    return found


def faults():
    """Yields (description, file, faulty text, check)."""
    for name, check in ORDERED.items():
        text = (ROOT / DETAIL / name).read_text()
        spared = [
            place
            for file, part, times in STRONGER_THAN_NEEDED
            if file == name
            for place in places(text, part, times, f"'{part}' in {name}")
        ]
        for match in re.finditer(r"memory_order_(acquire|release|acq_rel|seq_cst)", text):
            if any(match.start() in place for place in spared):
                continue
            start = text.rfind("\n", 0, match.start()) + 1
            number = text.count("\n", 0, start) + 1
            for weaker in weaker_orders(match[1], text[start : match.start()]):
                faulty = text[: match.start(1)] + weaker + text[match.end(1) :]
                yield f"{name}:{number}: {match[1]} as {weaker}", name, faulty, check
    for description, name, old, new, check in PLANTED:
        text = (ROOT / DETAIL / name).read_text()
        places(text, old, 1, f"'{description}' in {name}")
        yield description, name, text.replace(old, new), check


def configure(scratch, checks):
    shutil.copytree(ROOT, scratch / "source", ignore=shutil.ignore_patterns("build", ".git"))
    options = ["-DHOLDFAST_BUILD_MODELS=ON", "-DHOLDFAST_QUICK_MODEL_BUILDS=ON"]
    if any(folder != "model" for _, folder, _ in checks):
        options.append("-DHOLDFAST_BUILD_TESTS=ON")
    subprocess.run(["cmake", "-S", "source", "-B", "build", *options], cwd=scratch, check=True, stdout=subprocess.DEVNULL)


def passes(scratch, check):
    """A fault that does not compile proves nothing, so that ends the run."""
    target, folder, runs = check
    build = scratch / "build"
    built = subprocess.run(["cmake", "--build", build, "--target", target, "-j2"], capture_output=True, text=True)
    if built.returncode != 0:
        sys.exit(built.stdout + built.stderr)
    program = build / "tests" / folder / target
    return all(subprocess.run([program, *each], capture_output=True, timeout=900).returncode == 0 for each in runs)


def survives(scratch, fault):
    description, name, faulty, check = fault
    path = scratch / "source" / DETAIL / name
    original = path.read_text()
    path.write_text(faulty)
    survived = passes(scratch, check)
    path.write_text(original)
    print(f"{'SURVIVED' if survived else 'caught':8}  {check[0]:14}  {description}", flush=True)
    return survived


def main():
    wanted = sys.argv[1] if len(sys.argv) > 1 else ""
    every = list(faults())
    if wanted == "--quick":
        print(f"all {len(every)} faults apply", flush=True)
        chosen = [{fault[0]: fault for fault in every}[description] for description in QUICK]
    else:
        chosen = [fault for fault in every if wanted in fault[0] or wanted == fault[3][0]]
    with tempfile.TemporaryDirectory() as folder:
        scratch = pathlib.Path(folder)
        checks = dict.fromkeys(fault[3] for fault in chosen)
        configure(scratch, checks)
        # A model also fails if no scenario has the name, which must not count as catching a fault.
        for check in checks:
            if not passes(scratch, check):
                sys.exit(f"{check} fails with no fault planted")
        survivors = sum(survives(scratch, fault) for fault in chosen)
    print(f"{len(chosen) - survivors} passed, {survivors} failed")
    return 1 if survivors or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())
