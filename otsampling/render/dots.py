"""Dots on pixels, mixed in linear light by the share of each pixel that their union covers.

Matplotlib blends sRGB values, which darkens small dots, and blends one path over another, which
leaves pale seams where dots of two paths share a pixel.
"""

import math

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices
from otsampling.render.tone import linear, srgb

_SAMPLES = 32  # in each pixel, one for each bit of its mask
_GENERATOR = 7  # of the rank-1 lattice of 32 points whose neighbours are farthest apart
_OFFSETS = ((np.arange(_SAMPLES) * [[1], [_GENERATOR]] % _SAMPLES + 0.5) / _SAMPLES).astype("f4")
_ALL = 2**_SAMPLES - 1
_HALF_DIAGONAL = math.sqrt(0.5)  # of a pixel
_PIXELS_A_CALL = 1 << 24  # leaves Ctrl-C a chance


def draw_dots(pixels: Indices, centers: Floats, radius: float, color: tuple[float, ...]) -> None:
    """Draw discs of one colour on (rows, columns, 4) bytes. Lengths are in pixels, with y down."""
    masks = np.zeros(pixels.shape[:2], np.uint32)
    each = min(2 * radius + 2, max(masks.shape)) ** 2
    for start, stop in spans(len(centers), math.ceil(_PIXELS_A_CALL / each)):
        _cover(centers[start:stop], float(radius), _OFFSETS, masks)
    cover = np.arange(_SAMPLES + 1)[:, None, None] / _SAMPLES
    below = linear(np.arange(256) / 255)[:, None]
    mixed = srgb(cover * linear(np.array(color)) + (1 - cover) * below)
    _blend(np.bitwise_count(masks), np.rint(255 * mixed).astype(np.uint8), pixels)


@kernel
def _cover(centers: Floats, radius: float, offsets: Floats, masks: Indices) -> None:
    """Set the bit of each sample that lies in a disc."""
    rows, columns = masks.shape
    inner, outer = max(radius - _HALF_DIAGONAL, 0.0) ** 2, (radius + _HALF_DIAGONAL) ** 2
    for dot in range(len(centers)):
        x, y = centers[dot, 0], centers[dot, 1]
        for row in range(_index(y - radius, rows), _index(y + radius + 1, rows)):
            for column in range(_index(x - radius, columns), _index(x + radius + 1, columns)):
                middle = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
                if middle < inner:
                    masks[row, column] = _ALL
                elif middle < outer:
                    masks[row, column] |= _samples_within(column - x, row - y, radius, offsets)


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
