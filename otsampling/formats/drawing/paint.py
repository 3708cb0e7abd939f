"""Whether an element shows, and in what tone."""

import math

import tinycss2.color3

from otsampling.formats.drawing.links import Links
from otsampling.formats.drawing.styles import CLIPPING, Style, reference, tag
from otsampling.formats.tone import LUMINANCE


def is_hidden(style: Style) -> bool:
    """Whether an element is left out, with all that it holds."""
    is_clear = not style[CLIPPING] and _is_zero(style.get("opacity", "1"))
    return is_clear or style.get("display", "").lower() == "none"


def is_unfilled(style: Style) -> bool:
    """Whether the fill is switched off."""
    return style["fill"].lower() == "none" or _is_zero(style["fill-opacity"])


def fill_tone(style: Style, links: Links) -> float | None:
    """The tone of a fill from 0 (black) to 1, NaN if it varies, and None if nothing is filled."""
    paint = style["fill"]
    if is_unfilled(style):
        return None
    if (address := reference(paint)) is not None:
        if (server := links.find(address)) is not None:
            if tag(server) == "pattern":
                raise ValueError("the fill is a pattern; give it a plain colour, or expand it")
            return math.nan
        paint = paint.partition(")")[2].strip() or "none"  # the colour to fall back on
    if paint.lower() == "none":
        return None
    colour = tinycss2.color3.parse_color(paint)
    if colour == "currentColor":
        colour = tinycss2.color3.parse_color(style["color"])
    if not isinstance(colour, tuple):
        return 0.0  # a viewer paints black what it cannot read
    *channels, opacity = colour
    darkness = sum(share * (1 - value) for share, value in zip(LUMINANCE, channels, strict=True))
    return 1 - darkness if opacity > 0 else None


def _is_zero(opacity: str) -> bool:
    try:
        return float(opacity.removesuffix("%")) <= 0
    except ValueError:
        return False
