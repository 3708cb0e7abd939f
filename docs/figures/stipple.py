"""A still life that is drawn here, and its stipples in one ink and in four."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from _drawing import ROOT
from PIL import Image

SIDE = 600
BALLS = (  # the centre, the radius and the colour in linear light, from back to front
    ((0.62, 0.37), 0.30, (0.03, 0.35, 0.9)),
    ((0.30, 0.58), 0.25, (0.95, 0.05, 0.06)),
    ((0.68, 0.76), 0.18, (1.0, 0.75, 0.02)),
)


def still_life():
    """Three glossy balls on white paper, lit from the upper left."""
    y, x = np.indices((SIDE, SIDE)) / SIDE
    light = np.ones((SIDE, SIDE, 3))
    for (cx, cy), radius, color in BALLS:
        u, v = (x - cx) / radius, (y - cy) / radius
        w = np.sqrt(np.maximum(1 - u**2 - v**2, 0))
        facing = np.maximum(0.7 * w - 0.45 * u - 0.55 * v, 0)[..., None]
        matte = (0.15 + 0.85 * facing) * color
        light = np.where(w[..., None] > 0, matte + facing**8 * (1 - matte), light)
    return Image.fromarray(np.uint8(255 * light ** (1 / 2.2)))


def halved(image):
    """Pixels are averaged in linear light, which keeps the tone of the dots."""
    light = (np.asarray(image) / 255).reshape(SIDE, 2, SIDE, 2, 3) ** 2.2
    return Image.fromarray(np.uint8(255 * light.mean(axis=(1, 3)) ** (1 / 2.2)))


def main():
    panels = [still_life()]
    with TemporaryDirectory() as folder:
        source, output = Path(folder, "balls.png"), Path(folder, "dots.png")
        panels[0].save(source)
        for options in ["-n", "4000"], ["-n", "12000", "--colors", "cmyk"]:
            arguments = "stipple", source, *options, "--seed", "0", "--dpi", "192", "-o", output
            subprocess.run([sys.executable, "-m", "otsampling", *arguments], check=True)
            with Image.open(output) as dots:
                panels.append(halved(dots.convert("RGB")))
    sheet = Image.fromarray(np.hstack(panels))
    sheet.save(ROOT / "svg_out" / "stipple.png", optimize=True)


if __name__ == "__main__":
    main()
