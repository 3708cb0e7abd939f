"""The means of a polynomial basis over a polygon, uniform or under a raster, by Green's theorem.

∬ f(x) g(y) ρ = ∮ F g dy, where F is the integral of f ρ along the row up to x. So the cost follows
the outline, apart from one pass over the pixels.
"""

import numpy as np
import shapely

from otsampling._jit import summing_kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.polynomials import Basis
from otsampling.geometry.raster import Raster
from otsampling.targets.moments import gauss, gauss_counts

_BATCH = 1024  # segments


def outline_moments(basis: Basis, outline: shapely.Geometry, raster: Raster | None) -> Floats:
    """The outline is in the working frame, and the raster covers the basis's box."""
    raster = raster or Raster.over(np.ones((1, 1)), *basis.corners)
    across, up = basis.along(0), basis.along(1)
    start, end, row, column = _segments(outline, raster)
    lines = raster.left + raster.pixel_width * np.arange(raster.pixels.shape[1] + 1)
    at_lines = across.antiderivatives(lines).T.copy()
    widths, total = np.diff(at_lines, axis=0), np.zeros((len(across), len(up)))
    counts = gauss_counts(basis, np.abs(end - start), 1)
    for span in spans(len(row), _BATCH):
        some = slice(*span)
        before = np.zeros((len(row[some]), len(across)))
        _sum_rows(raster.pixels, widths, row[some], column[some], before)
        value = raster.pixels["value"][row[some], column[some]]
        before -= value[:, None] * at_lines[column[some]]
        shares, weights = gauss(int(counts[some].max()))
        sides = (end[some] - start[some]).T
        x, y = start[some].T[:, None] + shares[:, None] * sides[:, None]
        inner = across.antiderivatives(x.ravel()).reshape(-1, *x.shape) * value + before.T[:, None]
        inner *= weights[:, None] * sides[1]
        total += np.einsum("in,jn->ij", inner.reshape(len(across), -1), up.values(y.reshape(-1, 1)))
    return total[tuple(basis.orders.T)] / total[0, 0]


def _segments(outline: shapely.Geometry, raster: Raster) -> tuple[Floats, Floats, Indices, Indices]:
    """The ends of the outline's pieces within single pixels, in order of their row and column."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    sides = np.flatnonzero((ring[:-1] == ring[1:]) & (points[:-1, 1] != points[1:, 1]))
    start, end = points[sides], points[sides + 1]
    origin = np.array([raster.left, raster.bottom])
    size = np.array([raster.pixel_width, raster.pixel_height])
    for axis in range(2):
        start, end = _cut(start, end, axis, origin[axis], size[axis])
    pixel = np.clip(((start + end) / 2 - origin) / size, 0, np.array(raster.pixels.shape[::-1]) - 1)
    column, row = pixel.astype(np.intp).T
    order = np.lexsort((column, row))
    return start[order], end[order], row[order], column[order]


def _cut(
    start: Floats, end: Floats, axis: int, origin: float, step: float
) -> tuple[Floats, Floats]:
    """Cut segments where a coordinate passes ``origin`` plus a multiple of ``step``."""
    a, b = (start[:, axis] - origin) / step, (end[:, axis] - origin) / step
    low, high = np.floor(np.minimum(a, b)), np.ceil(np.maximum(a, b))
    pieces = np.maximum(high - low, 1).astype(np.intp)
    source = np.repeat(np.arange(len(a)), pieces)
    line = low[source] + np.arange(len(source)) - (np.cumsum(pieces) - pieces)[source]
    shares = np.tile([[0.0], [1.0]], len(source))
    crossing = pieces[source] > 1
    np.divide([line, line + 1] - a[source], (b - a)[source], out=shares, where=crossing)
    first, last = start[source] + np.sort(shares.clip(0, 1), 0)[..., None] * (end - start)[source]
    return first, last


@summing_kernel
def _sum_rows(pixels: Records, widths: Floats, row: Indices, column: Indices, out: Floats) -> None:
    """Add ∫fρ over the row before each pixel, given ∫f over each column."""
    for index in range(len(out)):
        total, first = out[index], 0
        if index and row[index] == row[index - 1]:
            first = column[index - 1]
            for k in range(len(total)):
                total[k] = out[index - 1, k]
        for passed in range(first, column[index]):
            value = pixels[row[index], passed].value
            for k in range(len(total)):
                total[k] += value * widths[passed, k]
