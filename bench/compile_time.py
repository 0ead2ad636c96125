#!/usr/bin/env python3
"""compile_time.py [compiler]: what including striped_mutex.hpp costs, and what compiling a small plugin host does.

The first is set beside four standard headers, and the second beside release 0.2, which comes from git history. Times
are those of the processor, and a ratio is the median of those within each round.
"""
import pathlib
import resource
import statistics
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
COMPILER = [sys.argv[1] if len(sys.argv) > 1 else "c++", "-std=c++20"]
RELEASE = "0b76742"


def seconds(*arguments, text=None):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*COMPILER, *arguments], input=text, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def including(*headers):
    text = "".join(f"#include <{name}>\n" for name in headers)
    return seconds(f"-I{ROOT}/include", "-fsyntax-only", "-x", "c++", "-", text=text)


def compiling_a_host(tree, folder):
    return seconds(f"-I{tree}/include", "-O0", "-c", ROOT / "bench/plugins/small_host.cpp", "-o", f"{folder}/host.o")


def report(subject, baseline, target, rounds):
    ours, theirs = (statistics.median(times) for times in zip(*rounds))
    print(f"{subject}: {ours:.2f} s; {baseline}: {theirs:.2f} s")
    print(f"{statistics.median(left / right for left, right in rounds):.2f} times as long (target: at most {target})")


rounds = [(including("holdfast/striped_mutex.hpp"), including("mutex", "memory", "string", "vector")) for _ in range(9)]
report("striped_mutex.hpp", "<mutex>, <memory>, <string> and <vector>", 1.5, rounds)

with tempfile.TemporaryDirectory() as folder:
    archive = subprocess.run(["git", "archive", RELEASE, "include"], cwd=ROOT, capture_output=True)
    if archive.returncode != 0:
        sys.exit(f"The plugin host was not timed, because this checkout lacks the release {RELEASE}.")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    rounds = [(compiling_a_host(ROOT, folder), compiling_a_host(folder, folder)) for _ in range(3)]
report("A small plugin host at -O0", "with release 0.2", 0.5, rounds)
