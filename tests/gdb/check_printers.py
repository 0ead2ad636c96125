"""check_printers.py <gdb> <subject> <printers>: prints the subject's objects in gdb, live and from its core file."""
import re
import subprocess
import sys
import tempfile

GDB, SUBJECT, PRINTERS = sys.argv[1:]
THREAD = "by thread 0x[0-9a-f]+"
TO_MAIN_THREAD = "python next(t for t in gdb.selected_inferior().threads() if t.ptid[0] == t.ptid[1]).switch()"
OVERLAY = ', over 1 parent = {["shadowed"] = 3, ["h264" version "1.2" in "acme"] = 264}'

# A name, and the parts that its value must have. A part is a text, or a regular expression if it names a thread.
EXPECTED = {
    "pair": ["guard, locked, of striped_mutex", "[-5] = exclusive, stripe 0", "[0x1230] = exclusive, stripe 0"],
    "images": ['striped_mutex "images", 1 stripes = {[0] = ', " shared}"],
    "last": ["striped_mutex, 1 stripes = {[0] = locked}"],
    "standard": ["striped_mutex, 1 stripes = {[0] = {"],
    "listed": ['of striped_mutex "images"', "[1] = shared, stripe 0", "[3] = shared, stripe 0"],
    "sized": ["striped_mutex, 3 stripes = {[", "] = locked}"],
    "volume": ["guarded = {value = 11}"],
    "files": ['keyed_mutex "files", monitored', f'"a.png"] = held {THREAD}', f'"a.png"] = awaited {THREAD}', f'"b.png"] = held {THREAD} .shared'],
    "file": ['guard, locked, of keyed_mutex "files"', '["a.png"] = exclusive, ["b.png"] = shared'],
    "letters": [f"'x'] = held {THREAD}}}$"],
    "released": ["guard, unlocked, of keyed_mutex = {[121 'y'] = exclusive}"],
    "empty": ["empty guard"],
    "accounts": ["[7] = held, [7] = awaited (shared)", "[8] = awaited (shared)"],
    "account": ["guard, locked = {[7] = exclusive}"],
    "settings": ['snapshot_cell = {value = "new"}'],
    "unused": ["registry"],
    "base": ['registry = {["hidden"] = 1, ["shadowed"] = 2, ["h264" version "1.2" in "acme"] = 264}'],
    "overlay": ["registry" + OVERLAY],
    "snapshot": ["registry_snapshot" + OVERLAY],
    "deep": [OVERLAY.replace("1 parent", "5 parents")],
    "large": [", ".join(f'["{100 + number}"] = {number}' for number in range(90))],
    "wild": ["not constructed"],
    "endless": ["guard, locked"],
    "id": ['"h264" version "1.2" in "acme"'],
}


def run(before, after=()):
    commands = [f"source {PRINTERS}", "set width 0", "set print elements 0", *before]
    for name in EXPECTED:
        # The first stands in the thread that aborted, and the others in the main thread.
        commands += ["frame function hold_a_pair"] if name == "pair" else [TO_MAIN_THREAD, "frame function show_everything"]
        commands += [f"echo @{name}=", f"output {name}", "echo \\n"]
    commands += after
    options = [part for command in commands for part in ("-ex", command)]
    return subprocess.run([GDB, "-nx", "-batch", *options, SUBJECT], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def faults_in(output):
    if "Python Exception" in output or "Traceback" in output:
        yield "a printer failed"
    for name, parts in EXPECTED.items():
        line = re.search(f"^@{name}=(.*)$", output, re.MULTILINE)
        for part in parts:
            if not line or not re.search(part if THREAD in part else re.escape(part), line[1]):
                yield f"{name} lacks {part}"


with tempfile.TemporaryDirectory() as folder:
    outputs = {"live": run(["run"], [f"generate-core-file {folder}/core"]), "core": run([f"core-file {folder}/core"])}
faults = [f"{how}: {fault}" for how, output in outputs.items() for fault in faults_in(output)]
if faults:
    sys.exit("\n".join([*outputs.values(), *faults]))
print(f"{len(EXPECTED)} objects printed, live and from a core file")
