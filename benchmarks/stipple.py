"""Measure a stipple's likeness to its picture, its ink, and its pen travel against vpype's.

python benchmarks/stipple.py [IMAGE]

The picture is by default Matplotlib's sample portrait. The last part needs the command vpype, best
installed in an environment of its own.
"""

import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image
from scipy.ndimage import gaussian_filter

import otsampling as ots
from otsampling.formats.read.image.density import read_density
from otsampling.render.tone import linear, srgb
from otsampling.render.units import MILLIMETRES

DARKNESS = np.array([0, 0.1, 0.25, 0.5, 0.7, 0.8, 0.9, 1])
TRAVEL_LIMIT = 1.3
COUNTS = (5000, 20_000, 100_000)
BLUR = 1.5  # the Gaussian's σ, in mean spacings of the dots
PEN = {"pen": "0.5mm", "width": "180mm"}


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


def blurred(path, shape, count):
    """The light of a picture on this many rows and columns, blurred over a few dots."""
    light = Image.fromarray(1 - read_density(path)).resize(shape[::-1], Image.Resampling.BOX)
    return gaussian_filter(np.asarray(light), BLUR * np.sqrt(np.prod(shape) / count)).ravel()


def likeness(image, path, count):
    """The correlation and the ratio of standard deviations, in light and then in sRGB tones."""
    shape = read_density(image).shape
    lights = [blurred(each, shape, count) for each in (image, path)]
    pairs = lights, [srgb(each) for each in lights]
    return [value for a, b in pairs for value in (np.corrcoef(a, b)[0, 1], b.std() / a.std())]


def report_likeness(image, path):
    """Beside equal dots that are as dense as the picture is dark."""
    print(f"{'':34}correlation and contrast, in light and in sRGB")
    target, ink = ots.read_target(image), read_density(image).sum()
    for count in COUNTS:
        plain = ots.sample(count, target, rng=0, polish=False)
        equal = {"marks": "circles", "radius": float(np.sqrt(ink / count / np.pi))}
        for name, style, options in (("", equal, {}), ("0.5 mm pen, ", PEN, PEN)):
            ots.save(plain, path, **style)
            rows = {"plain": likeness(image, path, count)}
            words = "".join(f" --{key} {value}" for key, value in options.items())
            stipple(image, f"-n {count}{words}", path)
            rows["stipple"] = likeness(image, path, count)
            for kind, row in rows.items():
                print(f"{count:>7,} dots, {name + kind:20}", *(f"{value:.3f}" for value in row))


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
        image = sys.argv[1] if sys.argv[1:] else get_sample_data("grace_hopper.jpg", False)
        report_likeness(image, Path(name, "dots.png"))
        bands = Path(name, "bands.png")
        save_bands(bands)
        report_ink(bands, Path(name, "ink.png"))
        if shutil.which("vpype"):
            report_travel(image, Path(name, "a4.svg"))
        else:
            print("vpype is not on the PATH, so pen travel was not measured")


if __name__ == "__main__":
    main()
