"""Images as densities: the share of each pixel that ink must cover to give its tone."""

import math
import warnings
from numbers import Real
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from otsampling import _checks
from otsampling._types import Array
from otsampling.formats.atomic import PathLike
from otsampling.formats.source import decoding, reading
from otsampling.formats.tone import LUMINANCE, check_white, linear
from otsampling.targets.base import Page, Target

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
"""Pillow would try any format it knows, whatever the extension, and some start other programs."""
_DEEP_GRAY = ("I", "F")  # how the names of Pillow's modes beyond 8 bits begin
_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0  # a TIFF tag and its value, which Pillow heeds up to 8 bits


def read_density(
    path: PathLike, *, invert: bool = False, gamma: float = 1.0, white: float | None = None
) -> Array:
    """Darkness times opacity, from 0 to 1, of the upright image, with row 0 at the top.

    Darkness is 1 less the luminance in linear light, because that is how dots of ink on paper
    mix. `otsampling.read_target` describes the options.
    """
    if not (isinstance(gamma, Real) and 0 < float(gamma) < math.inf):
        raise ValueError(f"gamma must be a positive number; got {gamma!r}")
    check_white(white)
    with reading(path) as file:
        image = _load(file)
        is_deep = image.mode.startswith(_DEEP_GRAY)
        ink, opacity = _deep_gray(image, invert) if is_deep else _eight_bit(image, invert)
        if white is not None:
            # Taken from a float32 table like the pixels, so that this very tone gives no ink.
            bare = _ink(np.array(1 - white if invert else white), invert) * (1 + 1e-6)
            ink = np.clip((ink - bare) / (1 - bare), 0, 1) if bare < 1 else np.floor(ink)
        if gamma != 1:
            ink **= gamma
        if opacity is not None:
            ink *= opacity
        if not ink.any():
            paper = "black" if invert else "white"
            raise ValueError(f"the image is all {paper} or transparent, so no point can be placed")
    return ink


def image_target(ink: Array) -> Target:
    """The box of an image, in pixels, with its density."""
    height, width = ink.shape
    target = Target.box((0, 0), (width, height), density=ink)
    target.page = Page((0, 0, width, height))
    return target


def _load(file: Path) -> Image.Image:
    with file.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about damaged metadata, and sizes within our own limit
        with decoding("an image"):
            try:
                image = Image.open(stream, formats=_FORMATS)
                pixels = image.width * image.height
            except Image.DecompressionBombError:
                pixels = _checks.MAX_PIXELS + 1
            except UnidentifiedImageError:
                raise ValueError("save it as PNG or JPEG") from None
        if pixels > _checks.MAX_PIXELS:
            raise ValueError(f"the image is past the limit of {_checks.MAX_PIXELS:,} pixels")
        with decoding("an image"):
            ImageOps.exif_transpose(image, in_place=True)
    return image


def _ink(tone: Array, invert: bool) -> Array:
    light = linear(tone)
    return (light if invert else 1 - light).astype(np.float32)


def _eight_bit(image: Image.Image, invert: bool) -> tuple[Array, Array | None]:
    """Ink and opacity. Tables of ink, not of light, keep bare paper at exactly 0."""
    table = _ink(np.arange(256) / 255, invert)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    bands = [np.asarray(band) for band in image.convert(mode).split()]
    opacity = bands.pop() / np.float32(255) if mode.endswith("A") else None
    ink = np.zeros(bands[0].shape, np.float32)
    for share, band in zip(LUMINANCE if len(bands) > 1 else [1], bands, strict=True):
        ink += (share * table)[band]
    return np.minimum(ink, 1, out=ink), opacity


def _deep_gray(image: Image.Image, invert: bool) -> tuple[Array, Array | None]:
    """Ink and opacity of 16-bit, 32-bit and floating-point images.

    Programs store narrower values in these as they are, so white is the top of the first usual
    range that holds the lightest pixel. Pixels that are NaN are transparent.
    """
    values = np.asarray(image)
    opaque = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    lightest = float(values.max(where=opaque, initial=0))
    ranges = (1, 255, 65535) if image.mode == "F" else (255, 65535)
    top = next((top for top in ranges if lightest <= top), lightest)
    tone = np.where(opaque, values, 0).clip(0) / np.float32(top)
    is_negative = getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == _WHITE_IS_ZERO
    return _ink(1 - tone if is_negative else tone, invert), opaque
