"""Numbers with units, and the font size that some units refer to."""

import math
import re

from otsampling._quoting import quoted
from otsampling.render.units import PER_INCH

MEASURE = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)([a-zA-Z%]*)")
FONT_SIZE = 16.0  # pixels, as in browsers
_PIXELS = {unit: PER_INCH["px"] / count for unit, count in PER_INCH.items() if unit != "m"}
_UNITS = _PIXELS | {
    "": 1,
    "q": _PIXELS["mm"] / 4,
    "deg": 1,
    "rad": 180 / math.pi,
    "grad": 0.9,
    "turn": 360,
}
_FONT_KEYWORDS = {
    "xx-small": "9",
    "x-small": "10",
    "small": "13",
    "medium": "16",
    "large": "18",
    "x-large": "24",
    "xx-large": "32",
    "smaller": f"{1 / 1.2}em",
    "larger": "1.2em",
}


def numbers(text: str) -> list[float]:
    """A list of lengths or angles, in pixels or degrees."""
    if MEASURE.sub("", text).strip(", \t\r\n"):
        raise ValueError(f"{quoted(text)} is not a list of numbers")
    return [pixels(match) for match in MEASURE.finditer(text)]


def pixels(measure: re.Match[str], whole: float = math.nan) -> float:
    """A length in pixels, or an angle in degrees. A percentage is a share of ``whole``."""
    if measure[2] == "%":
        value = float(measure[1]) / 100 * whole
    else:
        value = float(measure[1]) * _UNITS.get(measure[2].lower(), math.nan)
    if not math.isfinite(value):
        raise ValueError(f"{quoted(measure[0])} is not a length that can be used here")
    return value


def share(text: str) -> float:
    """An opacity or an offset, such as 0.5 or 50%, limited to [0, 1]."""
    if not (match := MEASURE.fullmatch(text)):
        raise ValueError(f"{quoted(text)} is not a number from 0 to 1, or a percentage")
    return min(max(pixels(match, 1), 0), 1)


def in_pixels(text: str, font_size: float, root_font_size: float) -> str:
    """A value with its lengths in em, ex and rem written in pixels."""
    sizes = {"em": font_size, "ex": font_size / 2, "rem": root_font_size}

    def convert(match: re.Match[str]) -> str:
        size = sizes.get(match[2].lower())
        return match[0] if size is None else f" {float(match[1]) * size:.15g}"

    return MEASURE.sub(convert, text).strip()


def font_size(text: str, inherited: float, root_font_size: float) -> float:
    """A font size in pixels; NaN if it cannot be read, which matters only if a length needs it."""
    text = in_pixels(_FONT_KEYWORDS.get(text.lower(), text), inherited, root_font_size)
    try:
        return pixels(match, inherited) if (match := MEASURE.fullmatch(text)) else math.nan
    except ValueError:
        return math.nan
