"""Drawing points from triangles and rasters."""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.order import spatial_order
from otsampling.geometry.raster import Raster

_GOLDEN = (5**0.5 - 1) / 2  # its multiples are the most evenly spread modulo 1
_SLIVER = 512  # a triangle's squared length over its area, above which it is a sliver
_LONG = 4  # spacings: a lattice is still even on slivers that are shorter
_OVERSAMPLING = 16
_MOST_DRAWS = 1 << 21  # bounds the memory of oversampling


def uniform_pairs(count: int, rng: np.random.Generator, even: bool) -> tuple[Floats, Floats]:
    """Points of the unit square: independent, or a randomly shifted lattice."""
    if not even:
        return rng.random(count), rng.random(count)
    steps = np.arange(count, dtype=np.float64)
    across = steps * _GOLDEN + rng.random()
    return (steps + rng.random()) / count, across - np.floor(across)


def sliver_length(corners: Floats, areas: Floats) -> float:
    """The mean length of triangles, by area, in which all but slivers count as 0."""
    sides = corners[:, 1:] - corners[:, :1]
    squares = np.einsum("mkd,mkd->mk", sides, sides)
    square = np.maximum(squares[:, 0], squares[:, 1])
    return float(np.average(np.sqrt(square) * (square > _SLIVER * areas), weights=areas))


def oversampling(count: int, area: float, length: float) -> int:
    """How many even draws to make for each that `thinned` keeps, given the `sliver_length`.

    A lattice is even along each sliver, but not across neighbouring ones.
    """
    long = length**2 * count > _LONG**2 * area
    return max(min(_OVERSAMPLING, _MOST_DRAWS // count), 1) if long else 1


def thinned(points: Floats, factor: int, rng: np.random.Generator) -> Floats:
    """One of every ``factor`` points along a Hilbert curve."""
    return points if factor == 1 else points[spatial_order(points)[rng.integers(factor) :: factor]]


def pick(masses: Floats, u: Floats) -> tuple[Indices, Floats]:
    """The bin that each quantile falls in, and its quantile within that bin."""
    ends = np.cumsum(masses)
    goal = np.minimum(u * ends[-1], np.nextafter(ends[-1], 0))
    bins = ends.searchsorted(goal, "right")
    return bins, np.clip(1 - (ends[bins] - goal) / masses[bins], 0, 1)


def draw_from_triangles(
    corners: Floats, density: Floats, areas: Floats, u: Floats, v: Floats
) -> Floats:
    """Map the unit square onto (m, 3, d) triangles with (m, 3) corner densities, keeping mass."""
    if (density == density[:, :1]).all():
        triangle, u = pick(areas * density[:, 0], u)
        apex, reach = np.zeros_like(triangle), np.sqrt(u)
    else:
        # A linear density is a sum of three that each vanish along a side. Under one of those,
        # the distance r from the opposite corner has the distribution 3r² − 2r³.
        tent, u = pick((areas[:, None] * density).ravel(), u)
        triangle, apex = np.divmod(tent, 3)
        reach = 0.5 - np.sin(np.arcsin(1 - 2 * u) / 3)
    flat = corners.reshape(-1, corners.shape[2])
    a, b, c = (flat.take(3 * triangle + (apex + k) % 3, axis=0) for k in range(3))
    return a + reach[:, None] * (b - a + v[:, None] * (c - b))


def draw_from_raster(raster: Raster, u: Floats, v: Floats) -> Floats:
    """Map the unit square onto a raster, keeping mass: u picks the row, v the place along it."""
    values, before = raster.pixels["value"], raster.pixels["mass"]
    columns = values.shape[1]
    row_mass = before[:, -1] + values[:, -1]
    row, y = pick(row_mass, u)
    goal, column = v * row_mass[row], np.zeros(len(u), np.intp)
    for bit in reversed(range((columns - 1).bit_length())):  # bisect all rows at once
        trial = np.minimum(column + (1 << bit), columns - 1)
        column = np.where(before[row, trial] <= goal, trial, column)
    value = np.maximum(values[row, column], np.finfo(float).tiny)
    x = np.minimum(goal - before[row, column], value) / value
    x, y = (column + x) * raster.pixel_width, (row + y) * raster.pixel_height
    return np.column_stack([raster.left + x, raster.bottom + y])
