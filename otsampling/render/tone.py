"""Tones, as files store them (sRGB, from 0 for black to 1), and the light that they stand for."""

from numbers import Real

import numpy as np

from otsampling._types import Floats

LUMINANCE = (0.2126, 0.7152, 0.0722)
"""The shares of red, green and blue in the brightness of sRGB."""


def linear(tone: Floats) -> Floats:
    """The light of a tone, by the sRGB curve, with white exactly 1."""
    curve = np.where(tone <= 0.04045, tone / 12.92, ((tone + 0.055) / 1.055) ** 2.4)
    return np.where(tone >= 1, 1, curve)


def srgb(light: Floats) -> Floats:
    """The tone that shows this light: the inverse of `linear`."""
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def check_white(white: float | None) -> None:
    """Refuse a white point that is not a tone."""
    if white is not None and not (isinstance(white, Real) and 0 < float(white) <= 1):
        raise ValueError(f"white must be a tone above 0 and at most 1, such as 0.9; got {white!r}")
