"""Time every writer and plot against the sampling itself, and the start of the command.

python benchmarks/output.py [N ...]
"""

import copy
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import otsampling as ots
from otsampling.plot.figures import new_figure, save_figure

SIZES = (1_000, 100_000, 1_000_000)
IMPORTS = "import numpy, scipy.sparse, shapely, numba"


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def plotted(draw, result, path):
    figure = new_figure(6, 6)
    draw(result, figure.add_subplot())
    save_figure(figure, path)


WRITERS = {
    "CSV": (ots.save, "a.csv"),
    "TXT": (ots.save, "a.txt"),
    "NPY": (ots.save, "a.npy"),
    "SVG with cells": (ots.save, "a.svg"),
    "SVG of sites": (partial(ots.save, cells=False), "a.svg"),
    "SVG stipple": (partial(ots.save, pen="0.3mm"), "a.svg"),
    "PNG with cells": (ots.save, "a.png"),
    "PDF with cells": (ots.save, "a.pdf"),
    "plot.cells": (partial(plotted, ots.plot.cells), "a.png"),
    "plot.points": (partial(plotted, ots.plot.points), "a.png"),
    "plot.history": (partial(plotted, ots.plot.history), "a.png"),
}


def time_writers(n, folder):
    """Seconds for each writer. Each gets its own copy of the result, so pays for its own cells."""
    start = time.perf_counter()
    result = ots.sample(n, rng=0)
    times = {"sample": time.perf_counter() - start}
    for name, (write, file) in WRITERS.items():
        times[name] = seconds(write, copy.copy(result), folder / file)
    return times


def time_commands(folder, repeats=5):
    """Median seconds for each command, taken in turns."""
    module = ["-m", "otsampling"]
    commands = {
        IMPORTS: ["-c", IMPORTS],
        "otsampling --help": [*module, "--help"],
        "otsampling sample -n 1024 -o a.svg": [*module, "sample", "-n", "1024", "-o", "a.svg"],
    }
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    rounds = [
        [seconds(run, [sys.executable, *arguments]) for arguments in commands.values()]
        for _ in range(repeats)
    ]
    return dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def report(title, times):
    """Print seconds, and ratios to the first row."""
    print(f"\n{title}")
    reference = next(iter(times.values()))
    for name, value in times.items():
        print(f"  {name:<44}{value:8.3f} s {value / reference:7.2f}x", flush=True)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        time_writers(100, folder)  # compiles and imports
        for n in map(int, sys.argv[1:] or SIZES):
            report(f"n = {n:,}", time_writers(n, folder))
        report("Commands", time_commands(folder))


if __name__ == "__main__":
    main()
