"""What the numbers in an image stand for: their range, and the curve from them to light."""

import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from otsampling._types import Floats
from otsampling.render.tone import linear

_BITS, _SAMPLE_FORMAT, _UNSIGNED = 258, 339, 1  # two TIFF tags, and the default of the second
_MAX_VALUE = 281  # the TIFF tag in which some cameras state their range
_SRGB_GAMMA = (0.45, 0.46)  # writers give sRGB pixels a gAMA of 1 / 2.2
_OVERSHOOT = 1.5  # of white: sharpening and resampling push floating-point values past it
_HIGHLIGHTS = 0.01  # the share of a render's lit pixels that may be brighter still
_WIDE_COLOR = re.compile(r"(RGB[AX]?;16)([BLN])")  # how Pillow names 16-bit colour in a file
_PROBE = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).T * 51
"""Colours that show whether a profile differs from sRGB."""


def tag(image: Image.Image, number: int) -> Any:
    """The value of a TIFF tag, if the image has it."""
    return getattr(image, "tag_v2", {}).get(number)


def deep_values(image: Image.Image) -> np.ndarray:
    """The numbers of a grey image of more than 8 bits. Pillow takes all 32-bit ones as signed."""
    values = np.asarray(image)
    is_unsigned = tag(image, _BITS) == (32,) and tag(image, _SAMPLE_FORMAT) in (None, (_UNSIGNED,))
    return values.view(np.uint32) if is_unsigned else values


def white_level(image: Image.Image, values: np.ndarray, bits: int | None) -> float:
    """The value of white. PNG and PGM state it, but a TIFF may hold a camera's narrower values."""
    if bits:
        return 2**bits - 1
    lightest = float(values.max())
    if image.mode == "F":
        if np.count_nonzero(values > _OVERSHOOT) <= _HIGHLIGHTS * np.count_nonzero(values > 0):
            return 1
        tops = (top for top in (255, 1023, 4095, 65535) if top / 4 < lightest <= top * _OVERSHOOT)
        return next(tops, lightest)
    if image.format != "TIFF":
        return 65535  # Pillow scales a PGM's maxval to this
    if lightest <= (stated := np.max(tag(image, _MAX_VALUE) or -1)) and _is_full(stated):
        return float(stated)
    if tag(image, _BITS) == (12,):
        return 4095
    if lightest <= 255:
        return 255
    is_widened = lightest % 257 == 0 and not (values % 257).any()  # from 8 bits
    if lightest <= 65535 and (lightest >= 2**14 or is_widened or image.info.get("icc_profile")):
        return 65535
    if lightest > 65535 or _is_full(lightest):
        return lightest
    fewest = next(bits for bits in (10, 12, 14) if lightest < 2**bits)
    raise ValueError(
        f"its values end at {lightest:g}, as in a dark picture of 16 bits or a camera's of "
        f"{fewest}; set bits to 16 or {fewest}"
    )


def _is_full(value: float) -> bool:
    """Whether a value is the top of a usual range."""
    return value + 1 in (2**8, 2**10, 2**12, 2**14, 2**16)


def low_byte_tiles(image: Any) -> list[Any]:
    """For 16-bit colour that is not yet loaded: how to decode the bytes that Pillow drops."""
    tiles = []
    for codec, box, offset, args in image.tile:
        mode, *rest = args if isinstance(args, tuple) else (args,)
        if not (wide := _WIDE_COLOR.fullmatch(str(mode))):
            return []
        swapped = wide[1] + ("L" if wide[2] == "B" else "B")
        tiles.append(type(image.tile[0])(codec, box, offset, (swapped, *rest) if rest else swapped))
    return tiles


def narrowed(high: Image.Image, low: Image.Image, bits: int | None) -> Image.Image:
    """16-bit colour, given as its two bytes, scaled to 8 bits with its own white."""
    pixels = np.array(high)
    values = pixels[..., :3].astype(np.uint16) << 8 | np.asarray(low)[..., :3]
    scale = np.float32(255 / white_level(high, values, bits))
    pixels[..., :3] = np.rint(values * scale).clip(max=255)
    image = Image.frombytes(high.mode, high.size, pixels.tobytes())
    image.info = high.info
    return image


def light_curve(image: Image.Image) -> Callable[[Floats], Floats]:
    """From values between 0 and 1 to light, by a grey image's profile, or a PNG's gAMA, or sRGB."""
    if image.info.get("icc_profile"):
        is_gray = Image.getmodebase(image.mode) == "L"
        if is_gray and (convert := _to_srgb(image, "L")):
            ramp = convert(Image.frombytes("L", (256, 1), bytes(range(256))))
            shown, levels = np.asarray(ramp)[0, :, 1], np.arange(256)
            if np.abs(shown - levels).max() > 1:
                return lambda value: np.interp(value, levels / 255, linear(shown / 255))
    elif "srgb" not in image.info:
        gamma = image.info.get("gamma")
        if gamma and not _SRGB_GAMMA[0] <= gamma <= _SRGB_GAMMA[1]:
            return lambda value: np.minimum(value, 1) ** (1 / gamma)
    return linear


def in_srgb(image: Image.Image, mode: str) -> Image.Image:
    """A colour image as "RGB" or "RGBA", through its profile if it has one."""
    if image.mode == "CMYK" and (convert := _to_srgb(image, "CMYK")):
        return convert(image).convert(mode)
    converted = image.convert(mode)
    if convert := _to_srgb(image, mode):
        shown = np.asarray(convert(Image.fromarray(_PROBE).convert(mode)))[..., :3]
        if np.abs(shown.astype(int) - _PROBE).max() > 1:
            return convert(converted)
    return converted


def _to_srgb(image: Image.Image, mode: str) -> Callable[[Image.Image], Image.Image] | None:
    """The conversion by the image's profile. Like a viewer, ignore one that does not fit it."""
    if not (profile := image.info.get("icc_profile")):
        return None
    from PIL import ImageCms

    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGBA" if mode == "RGBA" else "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,  # white stays bare paper
            ImageCms.Flags.BLACKPOINTCOMPENSATION,
        ).apply
    except ImageCms.PyCMSError:
        return None
