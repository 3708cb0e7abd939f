"""What the scripts that draw the manual's figures share."""

import io
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[2]


def pixels(figure):
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return Image.open(stream).convert("RGB")


def save_small(figure, name, colors=192):
    """A short palette cuts the file to a quarter."""
    small = pixels(figure).quantize(colors, Image.Quantize.MEDIANCUT, kmeans=64, dither=0)
    small.save(ROOT / "svg_out" / name, optimize=True)
