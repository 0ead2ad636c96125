#!/usr/bin/env python3
"""extract.py <folder>: unpacks the release, from a tar archive on standard input, for check.sh.

<folder>/original gets the release as it is. <folder>/source gets its tests, examples and manual, with exceptions.toml
applied, as a project that can be built with any version of holdfast.

Some released fixtures, and the simulated driver, borrow a helper from holdfast::detail, such as the one that opens a
library. Today's headers are free to rename those. So the project also gets a copy of the release's headers under the
name holdfast_released, and every mention of a detail name is redirected to that copy. The copy shares no state with the
headers under test, so a test that inspects their state has to be listed in exceptions.toml.
"""
import re
import sys
import tarfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The released tests get these through public headers, which no longer lead to the copy.
BORROWED_HEADERS = ["platform/cuda_driver.hpp", "cuda/api.hpp", "registry/made_object.hpp"]


def apply_exception(files, entry):
    path = entry["file"]
    if not entry.get("reason") or entry.keys() - {"file", "reason"} not in (set(), {"test"}, {"text", "replacement"}):
        sys.exit(f"exceptions.toml: an entry for {path} needs a reason, and only the keys that the top of the file lists")
    if path not in files:
        sys.exit(f"exceptions.toml: the release has no file {path}")
    if "test" in entry:
        suite, _, name = map(re.escape, entry["test"].partition("."))
        # The release is formatted, so a test is either one line or ends at the first brace in the first column.
        pattern = rf"^\w*TEST\w*\({suite},\s+{name}\) \{{([^\n]*\}}$|\n.*?^\}}$)"
    elif "text" in entry:
        pattern = re.escape(entry["text"])
    else:
        pattern = r"\A.+"
    files[path], count = re.subn(pattern, lambda _: entry.get("replacement", ""), files[path], flags=re.M | re.S)
    if count != 1:
        sys.exit(f"exceptions.toml: '{entry.get('test') or entry.get('text')}' matches {count} times in {path}, not once")


def redirect_detail(text):
    redirected = re.sub(r"\bholdfast(?=(::|/)detail\b)", "holdfast_released", text)
    redirected = redirected.replace("HOLDFAST_DETAIL_", "HOLDFAST_RELEASED_DETAIL_")
    if redirected == text:
        return text
    return "".join(f"#include <holdfast_released/detail/{header}>\n" for header in BORROWED_HEADERS) + redirected


def rename_library(text):
    return re.sub(r"\bholdfast\b", "holdfast_released", text).replace("HOLDFAST_", "HOLDFAST_RELEASED_")


def write(folder, files):
    """Leaves unchanged files untouched, so that a second run rebuilds only what it must."""
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())


def main():
    folder = Path(sys.argv[1])
    with tarfile.open(fileobj=sys.stdin.buffer, mode="r|") as archive:
        original = {member.name: archive.extractfile(member).read().decode() for member in archive if member.isfile()}
    sys.stdin.buffer.read()  # git fails if the padding at the end of its archive is left unread.

    source = {name: text for name, text in original.items() if not name.startswith("include/")}
    for entry in tomllib.loads((HERE / "exceptions.toml").read_text())["exception"]:
        apply_exception(source, entry)
    for name, text in original.items():
        if name.startswith("include/"):
            source["borrowed/" + rename_library(name.removeprefix("include/"))] = rename_library(text)
        elif name.endswith((".cpp", ".hpp")):
            source[name] = redirect_detail(source[name])
    source["CMakeLists.txt"] = (HERE / "project.cmake").read_text()

    write(folder / "original", original)
    write(folder / "source", source)
    # The tests that call the compiler directly look for the headers here.
    link = folder / "source/include"
    link.unlink(missing_ok=True)
    link.symlink_to(HERE.parent.parent / "include")


if __name__ == "__main__":
    main()
