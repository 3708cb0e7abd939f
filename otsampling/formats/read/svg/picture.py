"""An SVG file as pixels, with its tones and colours."""

import io
import math
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import resvg_py
from PIL import Image

from otsampling.formats.read.source import decoding
from otsampling.formats.read.svg.document import page_of, parse
from otsampling.targets.base import Page

_PIXELS = 4_000_000  # forty for each of 100,000 dots
_LONGEST_SIDE = 16_000


def rendered(file: Path) -> tuple[Image.Image, Page]:
    """What a viewer shows of the page. Text in a font that is missing is set in DejaVu."""
    root = parse(file)
    page = page_of(root)
    left, top, right, bottom = page.window or page.bounds
    across, down = right - left, bottom - top
    zoom = min(math.sqrt(_PIXELS / (across * down)), _LONGEST_SIDE / max(across, down))
    root.set("width", str(math.ceil(zoom * across)))
    root.set("height", str(math.ceil(zoom * down)))
    if "viewBox" not in root.attrib:
        root.set("viewBox", f"{left} {top} {across} {down}")
    with decoding("an SVG file"):
        png = resvg_py.svg_to_bytes(
            ElementTree.tostring(root, "unicode"),
            dpi=96,
            resources_dir=str(file.parent),
            font_dirs=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
            font_family="DejaVu Sans",
            serif_family="DejaVu Serif",
            sans_serif_family="DejaVu Sans",
            monospace_family="DejaVu Sans Mono",
        )
    return Image.open(io.BytesIO(png)), page
