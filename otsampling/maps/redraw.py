"""A raster redrawn over a map's bounding box in the plane where its areas are true."""

from collections.abc import Callable

import numpy as np
import shapely

from otsampling._types import Floats, Indices
from otsampling.targets.frame import Projection

_SIDES = (768, 3072)  # pixels: sharp edges for a coarse raster, and seconds for a fine one
_ROWS_AT_ONCE = 32  # divides every side, and keeps the working arrays in the cache
_STRIDE = 8  # columns between those that are projected exactly
_BEND = 0.02  # second difference over first, at which interpolation errs by this share of a pixel


def redrawn(
    values: Floats,
    to_pixels: Callable[[Floats], Floats],
    outline: shapely.Geometry,
    projection: Projection,
    *,
    extend: bool,
) -> Floats:
    """The mean of the values over each new pixel, so that even a lone pixel keeps its mass.

    ``to_pixels`` gives the fractional column and row of the map's points. Beyond the raster is
    its nearest pixel with ``extend``, and otherwise 0.
    """
    left, bottom, right, top = projection.forward_shape(outline).bounds
    side = _ROWS_AT_ONCE * (int(np.clip(2 * max(values.shape), *_SIDES)) // _ROWS_AT_ONCE)
    size = np.array(values.shape[::-1])[:, None, None]
    blocks = -(-size // side)
    coarse = _block_means(values, blocks.ravel()[::-1])

    def source(column: Indices, row: Indices) -> Floats:
        x, y = np.broadcast_arrays(
            left + (column + 0.5) * (right - left) / side, top - (row + 0.5) * (top - bottom) / side
        )
        pixels = to_pixels(projection.inverse(np.column_stack([x.ravel(), y.ravel()])))
        return pixels.T.reshape(2, *x.shape)

    result = np.empty((side, side))
    with np.errstate(invalid="ignore", divide="ignore"):  # places off the Earth are not finite
        for start in range(0, side, _ROWS_AT_ONCE):
            pixels = _along_rows(source, np.arange(start, start + _ROWS_AT_ONCE), side)
            known = np.isfinite(pixels) if extend else (pixels >= 0) & (pixels <= size)
            means = _box_means(coarse, pixels / blocks)
            result[start : start + _ROWS_AT_ONCE] = np.where(known.all(axis=0), means, 0)
    return result


def _block_means(values: Floats, blocks: Indices) -> Floats:
    """A raster made coarser by a whole factor along each axis."""
    for axis in np.flatnonzero(blocks > 1).tolist():
        starts = np.arange(0, values.shape[axis], blocks[axis])
        counts = np.diff(starts, append=values.shape[axis])
        values = np.add.reduceat(values, starts, axis) / np.expand_dims(counts, 1 - axis)
    return values


def _along_rows(source: Callable[[Indices, Indices], Floats], rows: Indices, side: int) -> Floats:
    """(2, rows, side) values of a map that is interpolated except near a seam or a pole."""
    nodes = source(np.arange(-_STRIDE, side + 2 * _STRIDE, _STRIDE), rows[:, None])
    steps = np.diff(nodes)
    is_straight = np.hypot(*np.diff(steps)) <= _BEND * np.hypot(*steps[..., 1:])
    between = nodes[..., 1:-2, None] + steps[..., 1:-1, None] * (np.arange(_STRIDE) / _STRIDE)
    row, span = np.nonzero(~(is_straight[:, :-1] & is_straight[:, 1:]))
    if len(row):
        between[:, row, span] = source(
            span[:, None] * _STRIDE + np.arange(_STRIDE), rows[row, None]
        )
    return between.reshape(2, len(rows), side)


def _box_means(values: Floats, pixels: Floats) -> Floats:
    """Means over boxes as wide as the steps between their centres, up to one pixel."""
    down, across = np.gradient(pixels, axis=(1, 2))
    widths = np.fmin(np.sqrt(down**2 + across**2), 1)
    last = np.array(values.shape[::-1])[:, None, None] - 1
    centres = np.fmin(np.fmax(pixels - 0.5, 0), last)  # unlike clip, these drop NaN
    low = centres.astype(np.intp)
    u, v = np.fmin(np.fmax((centres - low - 0.5) / widths + 0.5, 0), 1)
    (west, north), (east, south) = low, np.minimum(low + 1, last)
    upper = (1 - u) * values[north, west] + u * values[north, east]
    lower = (1 - u) * values[south, west] + u * values[south, east]
    return (1 - v) * upper + v * lower
