"""Dots on pixels, mixed in linear light by the share of each pixel that their union covers.

Matplotlib blends sRGB values, which darkens small dots, and blends one path over another, which
leaves pale seams where dots of two paths share a pixel.
"""

import math

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices
from otsampling.render.colors import channels
from otsampling.render.scene import Dots
from otsampling.render.tone import linear, srgb

_SAMPLES = 32  # in each pixel, one for each bit of its mask
_GENERATOR = 7  # of the rank-1 lattice of 32 points whose neighbours are farthest apart
_OFFSETS = ((np.arange(_SAMPLES) * [[1], [_GENERATOR]] % _SAMPLES + 0.5) / _SAMPLES).astype("f4")
_ALL = 2**_SAMPLES - 1
_HALF_DIAGONAL = math.sqrt(0.5)  # of a pixel
_PIXELS_A_CALL = 1 << 24  # leaves Ctrl-C a chance


def draw_dots(pixels: Indices, dots: Dots, blend: str | None = None) -> None:
    """Draw discs on (rows, columns, 4) bytes. Lengths are in pixels, with y down."""
    masks = np.zeros(pixels.shape[:2], np.uint32)
    palette, shades = dots.palette_and_shades()
    lights = linear(channels(palette))
    sums = np.zeros((*masks.shape, 3) if dots.colors else (0, 0, 3), np.float32)
    # The last disc lies on top, so it takes its samples first.
    discs = np.column_stack([dots.centers, np.broadcast_to(dots.radius, len(shades))])[::-1].copy()
    shades = shades[::-1].copy()
    each = min(2 * discs[:, 2].max(initial=0) + 2, max(masks.shape)) ** 2
    for start, stop in spans(len(discs), math.ceil(_PIXELS_A_CALL / each)):
        _cover(discs[start:stop], shades[start:stop], lights, _OFFSETS, masks, sums)
    counts = np.bitwise_count(masks)
    if not dots.colors:
        cover = np.arange(_SAMPLES + 1)[:, None, None] / _SAMPLES
        _blend(counts, _mixed(np.arange(256)[:, None], cover, lights[0], blend), pixels)
        return
    for start, stop in spans(len(pixels), math.ceil(_PIXELS_A_CALL / 16 / pixels.shape[1])):
        band, inked = pixels[start:stop, :, :3], counts[start:stop] > 0
        count = counts[start:stop][inked][:, None]
        band[inked] = _mixed(band[inked], count / _SAMPLES, sums[start:stop][inked] / count, blend)


def _mixed(values: Indices, cover: Floats, ink: Floats, blend: str | None) -> Indices:
    """Pixel values, after ink of this light has covered a share of them."""
    below = linear(np.arange(256) / 255)[values]
    if blend:
        ink = ink * below if blend == "multiply" else 1 - (1 - ink) * (1 - below)
    return np.rint(255 * srgb(cover * ink + (1 - cover) * below)).astype(np.uint8)


@kernel
def _cover(
    discs: Floats, shades: Indices, lights: Floats, offsets: Floats, masks: Indices, sums: Floats
) -> None:
    """Set the bit of each sample that lies in a disc, and add its light to any ``sums``."""
    rows, columns = masks.shape
    for dot in range(len(discs)):
        x, y, radius = discs[dot, 0], discs[dot, 1], discs[dot, 2]
        inner, outer = max(radius - _HALF_DIAGONAL, 0.0) ** 2, (radius + _HALF_DIAGONAL) ** 2
        for row in range(_index(y - radius, rows), _index(y + radius + 1, rows)):
            for column in range(_index(x - radius, columns), _index(x + radius + 1, columns)):
                middle = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
                before = masks[row, column]
                if middle < inner:
                    masks[row, column] = _ALL
                elif middle < outer:
                    masks[row, column] |= _samples_within(column - x, row - y, radius, offsets)
                if len(sums) and middle < outer:
                    taken = _bit_count(np.int64(masks[row, column] ^ before))
                    for channel in range(3):
                        sums[row, column, channel] += taken * lights[shades[dot], channel]


@inline
def _bit_count(bits: np.int64) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@inline
def _index(position: float, count: int) -> int:
    return int(min(max(position, 0.0), count))


@inline
def _samples_within(left: float, top: float, radius: float, offsets: Floats) -> np.uint32:
    """The mask of a pixel whose corner lies here, relative to the centre of a disc."""
    x, y, limit, mask = np.float32(left), np.float32(top), np.float32(radius**2), np.uint32(0)
    for k in range(_SAMPLES):
        across, down = x + offsets[0, k], y + offsets[1, k]
        mask |= np.uint32(across * across + down * down < limit) << np.uint32(k)
    return np.uint32(mask)


@kernel
def _blend(counts: Indices, table: Indices, pixels: Indices) -> None:
    """Look each value up by its pixel's number of covered samples, itself and its channel."""
    for row in range(counts.shape[0]):
        for column in range(counts.shape[1]):
            count = counts[row, column]
            if count:
                for channel in range(3):
                    old = pixels[row, column, channel]
                    pixels[row, column, channel] = table[count, old, channel]
