"""Orders in which points that are near in space are near in memory."""

from functools import cache

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Floats, Indices

INDEX_BITS = 24
"""A 64-bit word holds a key above the index of its point, which sorts faster than `argsort`."""
KEY_BITS = 64 - INDEX_BITS
_DIGIT_BITS = 4  # levels of the curve taken in one table look-up
_LONGEST_TIE = 16  # more points than this under one key are sorted again, in their own box


def corners(points: Floats) -> tuple[Floats, Floats]:
    """The lower and upper corners of the points' bounding box."""
    columns = points.T  # NumPy reduces one long column far faster than many short rows
    return np.array([c.min() for c in columns]), np.array([c.max() for c in columns])


def sort_words(words: Indices) -> tuple[Indices, Indices]:
    """Sort words of ``key << INDEX_BITS | index`` in place, and return the keys and indices."""
    words.sort()
    indices = (words & np.uint64((1 << INDEX_BITS) - 1)).view(np.int64)
    words >>= np.uint64(INDEX_BITS)
    return words, indices


def spatial_order(points: Floats) -> Indices:
    """The permutation that sorts (n, d) points along a line (d = 1) or a Hilbert curve."""
    count, dimension = points.shape
    if dimension == 1 or not count:
        return np.argsort(points[:, 0], kind="stable")
    lower, upper = corners(points)
    size = float((upper - lower).max())
    if size == 0 or count > 1 << INDEX_BITS:
        return np.lexsort(points.T)
    words = np.empty(count, np.uint64)
    _encode(np.ascontiguousarray(points), lower, size, _hilbert_table(dimension), words)
    keys, order = sort_words(words)
    crowded = keys[_LONGEST_TIE:][keys[_LONGEST_TIE:] == keys[:-_LONGEST_TIE]]
    for key in np.unique(crowded) if len(crowded) else ():
        tie = order[keys.searchsorted(key) : keys.searchsorted(key, "right")]
        tie[:] = tie[spatial_order(points[tie])]
    return order


@kernel
def _encode(points: Floats, lower: Floats, size: float, table: Indices, words: Indices) -> None:
    dimension = points.shape[1]
    digits = KEY_BITS // (dimension * _DIGIT_BITS)
    width = dimension * _DIGIT_BITS
    last = (1 << digits * _DIGIT_BITS) - 1
    for i in range(len(points)):
        grid = 0  # the integer coordinates, side by side
        for axis in range(dimension):
            grid = grid << digits * _DIGIT_BITS | int((points[i, axis] - lower[axis]) / size * last)
        key, state = 0, 0
        for digit in range(digits - 1, -1, -1):
            block = 0
            for axis in range(dimension):
                bits = grid >> (axis * digits + digit) * _DIGIT_BITS & (1 << _DIGIT_BITS) - 1
                block |= bits << axis * _DIGIT_BITS
            entry = int(np.int64(table[state, block]))  # int32 would overflow when not compiled
            key, state = key << width | entry & (1 << width) - 1, entry >> width
        words[i] = key << INDEX_BITS | i


@cache
def _hilbert_table(dimension: int) -> Indices:
    """For each orientation of the curve and each block of a cube: the next orientation, above
    the block's rank along the curve.

    An orientation is the corner where the curve enters and the axis along which it leaves. The
    curve visits the 2ᵈ half-size cubes in Gray code order, reflected and rotated to match.
    """
    mask = (1 << dimension) - 1
    gray = np.arange(mask + 1) ^ np.arange(mask + 1) >> 1
    rank_of = np.argsort(gray)
    ranks = np.arange(mask + 1)
    entry_of = np.where(ranks > 0, gray[np.maximum(ranks - 1, 0) & ~1], 0)
    odd = np.maximum(ranks - 1, 0) | 1
    turn_of = np.where(ranks > 0, np.bitwise_count(odd ^ odd + 1) - 1, 0)

    def rotate(bits: Indices, by: Indices) -> Indices:
        return (bits << by % dimension | bits >> dimension - by % dimension) & mask

    state, block = np.indices((dimension << dimension, 1 << dimension * _DIGIT_BITS))
    axis, entry, rank = state >> dimension, state & mask, np.zeros_like(block)
    for level in reversed(range(_DIGIT_BITS)):
        cube = sum((block >> a * _DIGIT_BITS + level & 1) << a for a in range(dimension))
        place = rank_of[rotate(cube ^ entry, -axis - 1)]
        rank = rank << dimension | place
        entry = entry ^ rotate(entry_of[place], axis + 1)
        axis = (axis + turn_of[place] + 1) % dimension
    return ((axis << dimension | entry) << dimension * _DIGIT_BITS | rank).astype(np.int32)
