#!/usr/bin/env python3
"""chart.py <results.json> > chart.svg: the median times of four lock workloads, as bars."""
import collections
import html
import json
import statistics
import sys

WORKLOADS = [
    "lock 2 keys, uniform, 1 thread",
    "lock 2 keys, 4 hot keys, 8 threads",
    "one hot key, 0.2 us held, 64 threads",
    "one hot key, 5 us held, 64 threads",
]
NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
ROW, LABELS, BARS = 18, 270, 400

times = collections.defaultdict(lambda: collections.defaultdict(list))
with open(sys.argv[1], encoding="utf-8") as file:
    for run in json.load(file)["benchmarks"]:
        if run["run_type"] == "iteration":
            workload, contender = run["name"].split("/")[:2]
            times[workload][contender].append(run["real_time"] * NANOSECONDS[run["time_unit"]])

shapes, y = [], 0
for workload in WORKLOADS:
    medians = sorted((statistics.median(each), name) for name, each in times[workload].items())
    y += 2 * ROW
    shapes.append(f'<text x="10" y="{y - 4}" font-weight="bold">{workload} (shorter is faster)</text>')
    for median, name in medians:
        width = BARS * median / medians[-1][0]
        colour = "#1f6fb2" if name.startswith("holdfast") else "#b5b5b5"
        shapes.append(f'<text x="{LABELS - 6}" y="{y + 13}" text-anchor="end">{html.escape(name)}</text>')
        shapes.append(f'<rect x="{LABELS}" y="{y + 2}" width="{width:.0f}" height="{ROW - 4}" fill="{colour}"/>')
        shapes.append(f'<text x="{LABELS + width + 6:.0f}" y="{y + 13}">{median:.0f} ns</text>')
        y += ROW

size = f'width="{LABELS + BARS + 70}" height="{y + ROW}"'
print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
print(f'<rect {size} fill="white"/>', *shapes, "</svg>", sep="\n")
