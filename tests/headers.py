#!/usr/bin/env python3
"""headers.py <compiler> <flag>...: checks which way the includes point, and then compiles each header alone.

With no arguments it checks only the includes, which takes no time.
"""
import collections
import concurrent.futures
import functools
import os
import pathlib
import re
import subprocess
import sys
import tempfile

INCLUDE = pathlib.Path(__file__).resolve().parent.parent / "include"
TEXTS = {str(file.relative_to(INCLUDE / "holdfast")): file.read_text() for file in sorted(INCLUDE.rglob("*.hpp"))}

# The folders of detail/, each with those that it may include. It may then include what they may.
BELOW = {
    "platform": [],
    "common": ["platform"],
    "mutex": ["common"],
    "cell": ["mutex"],
    "registry": ["cell"],
    "plugins": ["registry"],
    "context": ["mutex"],
    "cuda": ["context"],
    "locks/keys": ["mutex"],
    "locks/striped": ["locks/keys"],
    "locks/keyed": ["locks/keys"],
    "locks/async": ["locks/keys"],
    "locks/monitor": ["locks/keys"],
}

# The folders that a family's header may reach, besides those below them.
FAMILIES = {
    "mutex.hpp": ["mutex"],
    "shared_mutex.hpp": ["mutex"],
    "striped_mutex.hpp": ["locks/striped"],
    "keyed_mutex.hpp": ["locks/keyed"],
    "guarded.hpp": ["locks/striped", "locks/keyed"],
    "lock_monitor.hpp": ["locks/monitor"],
    "async_keyed_mutex.hpp": ["locks/async"],
    "snapshot_cell.hpp": ["cell"],
    "registry.hpp": ["registry"],
    "plugin.hpp": ["plugins"],
    "plugin_loader.hpp": ["plugins"],
    "context.hpp": ["context"],
    "owned.hpp": ["context"],
    "cuda.hpp": ["cuda"],
}

# The public headers that detail/ may include: options, ids, reports and errors.
PLAIN_DATA = {
    "cuda/handles.hpp",
    "entry_id.hpp",
    "error.hpp",
    "lock_report.hpp",
    "origin.hpp",
    "plugin_options.hpp",
    "plugin_reports.hpp",
    "pool_options.hpp",
    "registry_entry.hpp",
    "version_query.hpp",
}

# The standard headers that take long to parse.
SLOW = {"algorithm", "atomic", "chrono", "filesystem", "functional", "memory", "string", "system_error", "vector"}


def folder_of(header):
    return next((folder for folder in BELOW if header.startswith(f"detail/{folder}/")), None)


def down_from(folders):
    return {each for folder in folders for each in (folder, *down_from(BELOW[folder]))}


def includes_of(header):
    return re.findall(r"^#include <holdfast/(.*?)>", TEXTS[header], re.M)


def reached_from(header):
    reached = [header]
    for each in reached:
        reached += [name for name in dict.fromkeys(includes_of(each)) if name not in reached]
    return reached


def wrong_includes():
    for header in filter(lambda name: name.startswith("detail/"), TEXTS):
        folder = folder_of(header)
        if folder is None:
            yield f"{header} is in none of the folders that tests/headers.py lists"
            continue
        for name in includes_of(header):
            if name.startswith("detail/"):
                if folder_of(name) not in down_from([folder]):
                    yield f"{header} includes {name}, which is not below it"
            elif name not in PLAIN_DATA or folder == "platform":
                yield f"{header} includes the public {name}, which is not plain data below it"
    for header, folders in FAMILIES.items():
        for folder in set(map(folder_of, reached_from(header))) - down_from(folders) - {None}:
            yield f"{header} pulls in detail/{folder}, which is another family's"


@functools.cache
def slow_headers_of(header):
    """Those that it is sure to include by name, itself or through others of holdfast's: none under an #if counts."""
    found, depth = set(), 0
    for directive, name in re.findall(r"^#(if|endif|include)(?: <(.*?)>)?", TEXTS[header], re.M):
        depth += {"if": 1, "endif": -1}.get(directive, 0)
        if depth == 0 and name.startswith("holdfast/"):
            found |= slow_headers_of(name.removeprefix("holdfast/"))
        elif depth == 0:
            found |= {name} & SLOW
    return frozenset(found)


def headers_that_fail_alone(compiler, work):
    """A header gets precompiled only standard headers that it includes anyway, so they hide no missing include."""

    def run(*arguments, text=None):
        result = subprocess.run([*arguments], input=text, capture_output=True, text=True)
        return result.stderr or (f"{arguments} failed" if result.returncode != 0 else "")

    def precompile(names):
        file = work / ("_".join(sorted(names)) + ".hpp")
        file.write_text("".join(f"#include <{name}>\n" for name in sorted(names)))
        subprocess.run([*compiler, "-x", "c++-header", file, "-o", f"{file}.gch"], check=True)
        return file

    def compile_alone(header):
        usable = [names for names in precompiled if names <= slow_headers_of(header)]
        first = ["-Winvalid-pch", "-include", precompiled[max(usable, key=len)]] if usable else []
        return run(*compiler, f"-I{INCLUDE}", "-fsyntax-only", *first, "-xc++", "-", text=f"#include <holdfast/{header}>")

    common = [names for names, _ in collections.Counter(filter(None, map(slow_headers_of, TEXTS))).most_common(8)]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        precompiled = dict(zip(common, pool.map(precompile, common)))
        return list(filter(None, pool.map(compile_alone, TEXTS)))


def main():
    faults = list(wrong_includes())
    if sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            faults += headers_that_fail_alone(sys.argv[1:], pathlib.Path(folder))
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
