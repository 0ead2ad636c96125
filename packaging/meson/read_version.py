#!/usr/bin/env python3
"""read_version.py <version.hpp>: prints the version. Meson's project() comes before anything that can read a header."""
import pathlib
import re
import sys

header = pathlib.Path(sys.argv[1]).read_text(encoding="utf-8")
print(".".join(re.findall(r"^#define HOLDFAST_VERSION_\w+ (\d+)$", header, re.MULTILINE)))
