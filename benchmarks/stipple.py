"""Measure a stipple's ink against its picture's tone, and its pen travel against vpype's.

python benchmarks/stipple.py [IMAGE]

The second part needs the command vpype, best installed in an environment of its own.
"""

import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from otsampling.render.tone import linear
from otsampling.render.units import MILLIMETRES

DARKNESS = np.array([0, 0.1, 0.25, 0.5, 0.7, 0.8, 0.9, 1])
TRAVEL_LIMIT = 1.3


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def stipple(image, options, path):
    command = [sys.executable, "-m", "otsampling", "stipple", image, "--seed", "0", "-o", path]
    output(*command, *options.split())


def save_bands(path):
    """Upright bands of each darkness."""
    tones = np.interp(1 - DARKNESS, linear(np.arange(256) / 255), np.arange(256)).round()
    Image.fromarray(np.tile(np.repeat(tones, 100), (400, 1)).astype(np.uint8)).save(path)


def report_ink(bands, path):
    stipple(bands, "-n 10000", path)
    with Image.open(path) as image:
        ink = 1 - linear(np.asarray(image.convert("L")) / 255)
    for darkness, band in zip(DARKNESS, np.array_split(ink, len(DARKNESS), axis=1), strict=True):
        print(f"darkness {darkness:.2f}: ink {band[20:-20, 20:-20].mean():.2f}")


def pen_travel(path, *steps):
    """In metres, with the page in millimetres."""
    report = output("vpype", "read", path, *steps, "stat")
    page = re.search(r"page size: \((.*), (.*)\)", report).groups()
    travel = re.search(r"Pen-up length: (.*)", report)[1]
    return float(travel) * MILLIMETRES["px"] / 1000, np.array(page, float) * MILLIMETRES["px"]


def report_travel(image, path):
    stipple(image, "-n 100000 --page a4 --pen 0.3mm --marks strokes", path)
    ours, page = pen_travel(path)
    # Linesort keeps an order that it cannot better, so it gets the dots shuffled.
    lines = path.read_text().splitlines()
    lines[2:-2] = random.Random(0).sample(lines[2:-2], len(lines) - 4)
    path.write_text("\n".join(lines))
    theirs, _ = pen_travel(path, "linesort")
    print(f"page {page[0]:.1f} x {page[1]:.1f} mm")
    print(f"pen travel {ours:.1f} m; after linesort {theirs:.1f} m; ratio {ours / theirs:.2f}")
    if ours > TRAVEL_LIMIT * theirs:
        sys.exit(f"the pen travels more than {TRAVEL_LIMIT}x as far as after linesort")


def main():
    with tempfile.TemporaryDirectory() as name:
        bands = Path(name, "bands.png")
        save_bands(bands)
        report_ink(bands, Path(name, "ink.png"))
        if shutil.which("vpype"):
            report_travel(sys.argv[1] if sys.argv[1:] else bands, Path(name, "a4.svg"))
        else:
            print("vpype is not on the PATH, so pen travel was not measured")


if __name__ == "__main__":
    main()
