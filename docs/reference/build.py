"""Builds the API reference in <output folder>/html, and fails if it has a fault.

    build.py <doxygen> <version> <include folder> <output folder>
"""
import os
import pathlib
import shutil
import subprocess
import sys

import check
import public_view

HERE = pathlib.Path(__file__).resolve().parent


def main(doxygen, version, include, output):
    include, output = pathlib.Path(include), pathlib.Path(output).resolve()
    for stale in ("headers", "html", "xml"):
        shutil.rmtree(output / stale, ignore_errors=True)

    for header in include.rglob("*.hpp"):
        name = header.relative_to(include)
        if "detail" not in name.parts:
            copy = output / "headers" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(public_view.of(header.read_text("utf-8"), header.stem), "utf-8")
    shutil.copy(HERE / "front_page.dox", output / "headers")

    settings = {"HOLDFAST_VERSION": version}
    subprocess.run([doxygen, HERE / "Doxyfile"], cwd=output, env=os.environ | settings, check=True)

    faults = check.faults(output)
    if faults:
        sys.exit("\n".join(faults))
    print(f"The reference is at {output / 'html' / 'index.html'}")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
