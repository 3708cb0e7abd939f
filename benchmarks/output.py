"""Time every writer and plot beside the sampling of the points that it writes.

python benchmarks/output.py [N ...] [--target FILE] [--only NAME ...]
"""

import argparse
import copy
import importlib.util
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import otsampling as ots
from otsampling.plot.figures import new_figure, save_figure

SIZES = (1_000, 100_000)
CHECKED_SIZE = 100_000
CHECKED = ("CSV", "SVG with cells", "SVG of sites", "SVG stipple")
"""At that size, none of these may take longer than the sampling."""


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def plotted(draw, result, path):
    figure = new_figure(6, 6)
    draw(result, figure.add_subplot())
    save_figure(figure, path)


WRITERS = {
    "CSV": (ots.save, "a.csv"),
    "TXT": (ots.save, "a.txt"),
    "NPY": (ots.save, "a.npy"),
    "PLY": (ots.save, "a.ply"),
    "SVG with cells": (ots.save, "a.svg"),
    "SVG of sites": (partial(ots.save, cells=False), "a.svg"),
    "SVG stipple": (partial(ots.save, pen="0.3mm"), "a.svg"),
    "PNG with cells": (ots.save, "a.png"),
    "PNG stipple": (partial(ots.save, pen="0.3mm"), "a.png"),
    "PDF with cells": (ots.save, "a.pdf"),
    "PDF stipple": (partial(ots.save, pen="0.3mm"), "a.pdf"),
    "GeoJSON": (ots.save, "a.geojson"),
    "GeoPackage": (ots.save, "a.gpkg"),
    "notebook": (lambda result, path: path.write_text(result._repr_svg_()), "a.svg"),
    "plot.cells": (partial(plotted, ots.plot.cells), "a.png"),
    "plot.points": (partial(plotted, ots.plot.points), "a.png"),
    "plot.history": (partial(plotted, ots.plot.history), "a.png"),
}
if importlib.util.find_spec("pyogrio") is None:
    del WRITERS["GeoPackage"]


def timings(n, target, names, folder):
    """Seconds for the sampling, then for each writer, which pays for its own copy of the cells."""
    start = time.perf_counter()
    result = ots.sample(n, target, rng=0)
    yield "sample", time.perf_counter() - start
    for name in names:
        if name == "GIF":
            film = ots.plot.Animation(target)
            ots.sample(n, target, rng=0, callback=film)
            yield name, seconds(film.save, folder / "a.gif")
        else:
            write, file = WRITERS[name]
            yield name, seconds(write, copy.copy(result), folder / file)


def main():
    names = [*WRITERS, "GIF"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES)
    parser.add_argument("--target", type=ots.read_target, help="by default the unit square")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        run = partial(timings, target=options.target, names=options.only, folder=Path(folder))
        list(run(100))  # compiles and imports
        for n in options.sizes:
            print(f"\nn = {n:,}")
            times = {}
            for name, value in run(n):
                times[name] = value
                print(f"  {name:<16}{value:8.3f} s {value / times['sample']:7.2f}x", flush=True)
            if n == CHECKED_SIZE:
                missed += [name for name in CHECKED if times.get(name, 0) > times["sample"]]
    if missed:
        sys.exit(f"slower than the sampling: {', '.join(missed)}")


if __name__ == "__main__":
    main()
