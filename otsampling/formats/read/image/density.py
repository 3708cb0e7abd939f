"""Images as densities: the share of each pixel that ink must cover to give its tone."""

import math
import warnings
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from otsampling import _checks
from otsampling._types import Floats
from otsampling.formats.atomic import PathLike
from otsampling.formats.read.geotiff.detection import is_georeferenced
from otsampling.formats.read.image import pixels
from otsampling.formats.read.source import decoding, reading
from otsampling.render.tone import LUMINANCE, check_white, linear
from otsampling.targets.base import Page, Target

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
"""Pillow would try any format it knows, whatever the extension, and some start other programs."""
_DEEP_GRAY = ("I", "F")  # how the names of Pillow's modes beyond 8 bits begin
_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0  # a TIFF tag and its value, which Pillow applies up to 8 bits
_NARROW = 64  # 16-bit values whose high bytes are all below this have 14 bits at most


def read_density(
    path: PathLike,
    *,
    invert: bool = False,
    gamma: float = 1.0,
    white: float | None = None,
    bits: int | None = None,
    raw: bool = False,
    colors: bool = False,
    image: Image.Image | None = None,
) -> Floats:
    """Darkness times opacity, from 0 to 1, of the upright image, with row 0 at the top.

    Darkness is 1 less the luminance in linear light, because that is how dots of ink on paper
    mix. `otsampling.read_target` describes the options. With ``colors``, a colour image has the
    darkness of red, green and blue along a first axis. An ``image`` stands for the file's pixels.
    """
    if not (isinstance(gamma, Real) and 0 < float(gamma) < math.inf):
        raise ValueError(f"gamma must be a positive number; got {gamma!r}")
    check_white(white)
    _checks.choice("raw", raw, (False, True))
    if raw and white is not None:
        raise ValueError("white is a tone, and raw values are not; leave one of the two out")
    _checks.choice("bits", bits, (None, 8, 10, 12, 14, 16))
    with reading(path) as file:
        if is_georeferenced(file):
            raise ValueError(
                "a GeoTIFF is a map, not a picture; sample it as the target, or as the density of "
                "a map or of WKT"
            )
        if image and bits:
            raise ValueError("bits applies only to images of more than 8 bits")
        image = image or _load(file, bits)
        is_deep = image.mode.startswith(_DEEP_GRAY)
        invert = bool(invert) != raw  # a mask's high values are dense
        ink, opacity = (
            _deep_gray(image, invert, bits, raw)
            if is_deep
            else _eight_bit(image, invert, raw, colors)
        )
        if white is not None:
            # Taken from a float32 table like the pixels, so that this very tone gives no ink.
            bare = _ink(linear(np.array(1 - white if invert else white)), invert) * (1 + 1e-6)
            ink = np.clip((ink - bare) / (1 - bare), 0, 1) if bare < 1 else np.floor(ink)
        if gamma != 1:
            ink **= gamma
        if opacity is not None:
            ink *= opacity
        if not ink.any():
            paper = "black" if invert else "white"
            raise ValueError(f"the image is all {paper} or transparent, so no point can be placed")
    return ink


def image_target(ink: Floats) -> Target:
    """The box of an image, in pixels, with its density."""
    height, width = ink.shape
    target = Target.box((0, 0), (width, height), density=ink)
    target.page = Page((0, 0, width, height))
    return target


def _load(file: Path, bits: int | None) -> Image.Image:
    with file.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about damaged metadata, and sizes within our own limit
        image = _open(stream)
        with decoding("an image"):
            tiles = pixels.low_byte_tiles(image)
            ImageOps.exif_transpose(image, in_place=True)
            is_narrow = tiles and (bits or max(top for _, top in image.getextrema()[:3]) < _NARROW)
            if is_narrow:
                low = _open(stream)
                low.tile = tiles
                ImageOps.exif_transpose(low, in_place=True)
                low.load()
    if bits and not (tiles or image.mode.startswith(_DEEP_GRAY)):
        raise ValueError("bits applies only to images of more than 8 bits")
    return pixels.narrowed(image, low, bits) if is_narrow else image


def _open(stream: BinaryIO) -> Any:
    """The image, with only its header read."""
    with decoding("an image"):
        try:
            image = Image.open(stream, formats=_FORMATS)
            count = image.width * image.height
        except Image.DecompressionBombError:
            count = _checks.MAX_PIXELS + 1
        except UnidentifiedImageError:
            raise ValueError("save it as PNG or JPEG") from None
    if count > _checks.MAX_PIXELS:
        raise ValueError(f"the image is past the limit of {_checks.MAX_PIXELS:,} pixels")
    return image


def _ink(light: Floats, invert: bool) -> Floats:
    return (light if invert else 1 - light).astype(np.float32)


def _eight_bit(
    image: Image.Image, invert: bool, raw: bool, colors: bool
) -> tuple[Floats, Floats | None]:
    """Ink and opacity. Tables of ink, not of light, keep bare paper at exactly 0."""
    levels = np.arange(256) / 255
    table = _ink(levels if raw else pixels.light_curve(image)(levels), invert)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    image = image.convert(mode) if raw or mode.startswith("L") else pixels.in_srgb(image, mode)
    bands = [np.asarray(band) for band in image.split()]
    opacity = bands.pop() / np.float32(255) if mode.endswith("A") else None
    if colors:
        return table[np.stack(bands)], opacity
    ink = np.zeros(bands[0].shape, np.float32)
    for share, band in zip(LUMINANCE if len(bands) > 1 else [1], bands, strict=True):
        ink += (share * table)[band]
    return np.minimum(ink, 1, out=ink), opacity


def _deep_gray(
    image: Image.Image, invert: bool, bits: int | None, raw: bool
) -> tuple[Floats, Floats | None]:
    """Ink and opacity of 16-bit, 32-bit and floating-point images. NaN is transparent."""
    values = pixels.deep_values(image)
    opaque = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    values = np.where(opaque, values, 0).clip(0)
    unclipped = raw and invert and not bits  # then the scale is of no account
    top = (values.max() or 1) if unclipped else pixels.white_level(image, values, bits)
    tone = np.minimum(values / np.float32(top), 1)
    if raw:
        return _ink(tone, invert), opaque
    if pixels.tag(image, _PHOTOMETRIC) == _WHITE_IS_ZERO:
        tone = 1 - tone
    return _ink(pixels.light_curve(image)(tone), invert), opaque
