#!/usr/bin/env python3
"""check.py [programs] [plugins]: checks the two promises that are made to users of a release. The default is both.

    programs  The last release's manual and examples compile against today's headers, after the changelog's steps.
    plugins   A plugin of each stored format works in today's host, and today's plugin crashes no earlier host.

The steps are the blocks of CHANGELOG.md that look like this. A step's old text may be any part of a line, or several
lines, and is replaced wherever it stands in that file. A step that the file would compile without is an error.

    ```diff
    --- docs/registry.md
    - the old text
    + the new text
    ```

The releases come from git history. Where that is missing, the script says so and exits with 77, which is not a pass.
It needs Linux, g++, and the libraries that the examples use.
"""
import concurrent.futures
import os
import pathlib
import re
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LAST_RELEASE = "0b76742"
USED = "widths 1920 1280, live 2\ncaught not_found\nentries 0, closed while in use 0\nlive 0, closed 1\n"
# The first release that wrote each format, and what host.cpp prints for its plugin.
FORMATS = {"a315b52": USED, "0b76742": USED + "offers release.codec/1\nauthor: Acme\n"}


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600, **options)


def build(*arguments):
    result = run("g++", "-std=c++20", *arguments)
    if result.returncode != 0:
        sys.exit(result.stdout)


def in_parallel(function, items):
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def unpack(commit, work):
    if run("git", "cat-file", "-e", f"{commit}^{{commit}}", cwd=ROOT).returncode != 0:
        print(f"SKIPPED: this checkout lacks the release {commit}. In a shallow clone, git fetch --unshallow gets it.")
        sys.exit(77)
    subprocess.run(["git", "archive", f"--output={work / commit}.tar", commit], cwd=ROOT, check=True)
    (work / commit).mkdir()
    subprocess.run(["tar", "xf", f"{work / commit}.tar"], cwd=work / commit, check=True)


def released_programs(release):
    """Maps a file's name to its code. The C++ blocks of a page, in order, are one program."""
    programs = {}
    for file in sorted([*release.glob("README.md"), *release.glob("docs/*.md"), *release.glob("examples/**/*.cpp")]):
        code = file.read_text()
        if file.suffix == ".md":
            code = "\n".join(re.findall(r"^```cpp\n(.*?)^```", code, re.M | re.S))
        # Nothing in detail is kept stable, and only the examples' own plumbing uses it.
        if code and "holdfast/detail/" not in code:
            programs[str(file.relative_to(release))] = code
    return programs


def steps_in(changelog):
    """Yields (file, old text, new text)."""
    for block in re.findall(r"^ *```diff\n(.*?)^ *```", changelog, re.M | re.S):
        for file, lines in re.findall(r"^ *--- (\S+)\n((?: *[-+](?: .*)?\n)*)", block, re.M):
            for texts in re.findall(r"((?: *-.*\n)+)((?: *\+.*\n)*)", lines):
                yield file, *(re.sub(r"^ *[-+] ?", "", text, flags=re.M).strip() for text in texts)


def check_programs(work):
    """Yields each fault."""
    release = work / LAST_RELEASE
    programs = released_programs(release)
    changelog = (ROOT / "CHANGELOG.md").read_text()
    steps = list(steps_in(changelog))

    for header in release.glob("include/holdfast/**/*.hpp"):
        name = header.relative_to(release)
        if "detail" not in name.parts and not (ROOT / name).exists() and header.name not in changelog:
            yield f"{name} is gone, and CHANGELOG.md does not name it"

    def pattern_of(old):
        return r"\s+".join(map(re.escape, old.split()))

    def compile_without(file, left_out):
        code = programs[file]
        for _, old, new in (step for step in steps if step[0] == file and step != left_out):
            code = re.sub(pattern_of(old), lambda _: new, code)
        folders = [ROOT / "include", (release / file).parent, release / "examples", release / "examples/contexts"]
        macros = ['-DGREETING="Hello"']
        flags = ["-std=c++20", "-fsyntax-only", "-Wfatal-errors", *macros, *(f"-I{each}" for each in folders)]
        return run("g++", *flags, "-x", "c++", "-", input=code)

    for step in steps[:]:
        if not re.search(pattern_of(step[1]), programs.get(step[0], "")):
            steps.remove(step)
            yield f"CHANGELOG.md replaces '{step[1]}', which is in no program of the release's {step[0]}"
    for file, result in zip(programs, in_parallel(lambda file: compile_without(file, None), programs)):
        if result.returncode != 0:
            yield f"The release's {file} does not compile. Mend that, or give its step in CHANGELOG.md.\n{result.stdout}"
    for step, result in zip(steps, in_parallel(lambda step: compile_without(step[0], step), steps)):
        if result.returncode == 0:
            yield f"CHANGELOG.md replaces '{step[1]}' in {step[0]}, which compiles without that"
    print(f"compiled {len(programs)} programs, with {len(steps)} steps")


def check_plugins(work):
    """Yields each fault."""
    headers = {"today": ROOT / "include", **{commit: work / commit / "include" for commit in FORMATS}}
    # In the second way, the host's copy of a function displaces any of the plugin's that has the same symbol.
    ways = {"hidden": ("-fvisibility=hidden", []), "exported": ("-fvisibility=default", ["-rdynamic"])}

    def build_both_sides(release):
        build(f"-I{headers[release]}", "-c", HERE / "host.cpp", "-o", work / f"{release}.o")
        for way, (visibility, linking) in ways.items():
            build(work / f"{release}.o", *linking, "-pthread", "-ldl", "-o", work / f"{release}.{way}")
            plugin = ["-shared", "-fPIC", "-fno-gnu-unique", visibility, HERE / "plugin.cpp"]
            build(f"-I{headers[release]}", *plugin, "-o", work / f"{release}.{way}.so")

    in_parallel(build_both_sides, headers)
    for commit, expected in FORMATS.items():
        for way in ways:
            result = run(work / f"today.{way}", work / f"{commit}.{way}.so")
            if result.returncode != 0 or result.stdout != expected:
                yield f"With {commit}'s {way} plugin, today's host ends with {result.returncode} after:\n{result.stdout}"
            result = run(work / f"{commit}.{way}", work / f"today.{way}.so")
            if result.returncode != 0 or not result.stdout.startswith(("refused: ", USED)):
                yield f"With today's {way} plugin, {commit}'s host ends with {result.returncode} after:\n{result.stdout}"
    print(f"ran the plugins and hosts of {len(FORMATS)} releases, in {len(ways)} ways")


def main():
    checks = {"programs": check_programs, "plugins": check_plugins}
    wanted = sys.argv[1:] or checks
    if not checks.keys() >= set(wanted):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for commit in {LAST_RELEASE, *FORMATS}:
            unpack(commit, pathlib.Path(folder))
        faults = [fault for name in wanted for fault in checks[name](pathlib.Path(folder))]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
