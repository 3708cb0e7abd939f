"""CSS colours, as a tone from 0 (black) to 1 and an opacity."""

from functools import lru_cache

import numpy as np
import tinycss2
import tinycss2.color4

from otsampling._quoting import quoted
from otsampling.render.tone import LUMINANCE

_LIGHTNESS_SPACES = ("lab", "lch", "oklab", "oklch", "xyz", "xyz-d50", "xyz-d65")


@lru_cache(maxsize=1024)
def is_misspelt(paint: str) -> bool:
    """Whether a paint is a word or a hex code that means nothing, which viewers pass over."""
    is_keyword = paint.lower() in ("none", "inherit", "initial", "unset")
    is_keyword |= paint in ("context-fill", "context-stroke")
    return not (is_keyword or "(" in paint or tinycss2.color4.parse_color(paint) is not None)


@lru_cache(maxsize=1024)
def colour(text: str, current: str = "black") -> tuple[float, float]:
    """The tone and opacity of a colour, where ``current`` stands for ``currentColor``."""
    try:
        token = tinycss2.parse_component_value_list(text, True)[0]  # an ICC colour may follow
        if token.type == "function" and token.lower_name == "light-dark":
            token = next(each for each in token.arguments if each.type != "whitespace")
        parsed = tinycss2.color4.parse_color(token)
    except (ValueError, IndexError, StopIteration):
        parsed = None
    if parsed is None:
        raise ValueError(f"the colour {quoted(text)} cannot be read; write it as #rrggbb")
    if isinstance(parsed, str):
        return colour(current)
    if parsed.space in _LIGHTNESS_SPACES:  # CIE lightness is within 0.04 of the sRGB tone
        return float(np.clip(round(parsed.to("lab")[0] / 100, 4), 0, 1)), parsed.alpha
    parsed = parsed.to("srgb" if parsed.space in ("hsl", "hwb") else parsed.space)
    channels = np.clip(parsed.coordinates, 0, 1)
    if parsed.space == "srgb-linear":
        channels **= 1 / 2.2
    return round(1 - float((1 - channels) @ LUMINANCE), 12), parsed.alpha
