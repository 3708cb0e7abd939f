"""An SVG file as pixels, with its tones and colours."""

import io
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import resvg_py
import tinycss2.color4
from PIL import Image

from otsampling.formats.read.source import decoding
from otsampling.formats.read.svg.colours import colour
from otsampling.formats.read.svg.document import page_of, parse
from otsampling.formats.read.svg.styles import tag
from otsampling.targets.base import Page

_PIXELS = 4_000_000  # forty for each of 100,000 dots
_LONGEST_SIDE = 16_000
_COLOUR = re.compile(r"(?<![\w-])(rgba?|hsla?|hwb|(ok)?l(ab|ch)|color)\([^()]*\)", re.IGNORECASE)


def rendered(file: Path) -> tuple[Image.Image, Page]:
    """What a viewer shows of the page. Text in a font that is missing is set in DejaVu."""
    root = parse(file)
    page = page_of(root)
    for element in root.iter():
        element.attrib = {key: _COLOUR.sub(_rgba, text) for key, text in element.items()}
        if tag(element) == "style":
            element.text = _COLOUR.sub(_rgba, element.text or "")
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


def _rgba(match: re.Match[str]) -> str:
    """A colour in the old form, since resvg paints the newer ones black.

    Of those that tinycss2 cannot convert to sRGB, such as oklch, only the tone is kept.
    """
    tone, opacity = colour(match[0])
    parsed = tinycss2.color4.parse_color(match[0])
    is_srgb = parsed.space in ("srgb", "hsl", "hwb")
    tones = parsed.to("srgb").coordinates if is_srgb else (tone,) * 3
    red, green, blue = (round(255 * min(max(each or 0, 0), 1)) for each in tones)
    return f"rgba({red},{green},{blue},{opacity:.4f})"
