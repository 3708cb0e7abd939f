"""Many small polygons relaxed as one target, since a diagram has a fixed cost that they dwarf.

Each polygon is scaled to an area of 1 for each of its points, and set far from the others. It then
holds a whole number of cells, so no mass crosses a gap, and its points move as they would alone.
"""

import numpy as np
import shapely

from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices, Mask
from otsampling.geometry.order import spatial_order
from otsampling.geometry.triangles import signed_areas
from otsampling.samplers.classes import relax_classes
from otsampling.targets.draw import draw_from_triangles, uniform_pairs
from otsampling.targets.region import Region, VertexDensity
from otsampling.targets.triangulate import triangulate_each

_WIDEST = 40  # spacings across a polygon; a larger one gains little, and makes all tiles larger
_PITCH = 3  # of the tiles, in widths of the widest polygon: no cell reaches across such a gap
_CANDIDATES = 4  # for each point of the start
_MOVES, _CLASS_MOVES = 12, 24
_TOLERANCE = 1e-3  # of the masses: only the points are kept


def fits_atlas(shapes: Geometries, totals: Indices) -> Mask:
    """Which shapes are in one piece, and few spacings across with so many points."""
    left, bottom, right, top = shapely.bounds(shapes).T
    squares = np.maximum(right - left, top - bottom) ** 2 * totals
    return (shapely.get_num_geometries(shapes) == 1) & (squares < _WIDEST**2 * shapely.area(shapes))


def atlas_points(
    shapes: Geometries, counts: Indices, rng: np.random.Generator, pool: Workers
) -> list[Floats]:
    """For each column of the (shapes, classes) counts, its points, shape after shape.

    The caller must check that each point is inside its shape once it is rounded.
    """
    totals = counts.sum(axis=1)
    lower, upper = np.hsplit(shapely.bounds(shapes), 2)
    center, scale = (lower + upper) / 2, np.sqrt(totals / shapely.area(shapes))[:, None]
    tile = np.column_stack(np.divmod(np.arange(len(shapes)), int(len(shapes) ** 0.5) + 1))
    place = tile * _PITCH * ((upper - lower) * scale).max()
    vertices, owner = shapely.get_coordinates(shapes, return_index=True)
    vertices = (vertices - center[owner]) * scale[owner] + place[owner]
    placed = shapely.set_coordinates(shapes.copy(), vertices)
    outline = shapely.multipolygons(shapely.get_parts(placed))

    corners, owner = triangulate_each(placed)
    corners, owner = corners[np.argsort(owner, kind="stable")], np.sort(owner)
    used = np.flatnonzero(counts.any(axis=0))
    shares = [(counts[:, k] / totals)[owner, None].repeat(3, axis=1) for k in used]
    densities = [VertexDensity(corners, share) for share in shares]
    starts = [_start(each, counts[:, k], rng) for each, k in zip(densities, used, strict=True)]
    targets = [Region(outline, each) for each in densities]
    union = (
        Region(outline, VertexDensity(corners, np.sum(shares, axis=0))) if used[1:].size else None
    )
    moves = _CLASS_MOVES if union else _MOVES
    _, relaxed = relax_classes(starts, targets, union, moves, _TOLERANCE, pool)

    points: list[Floats] = [np.empty((0, 2))] * counts.shape[1]
    for k, own in zip(used, relaxed, strict=True):
        shape = np.arange(len(shapes)).repeat(counts[:, k])
        points[k] = (own - place[shape]) / scale[shape] + center[shape]
    return points


def _start(density: VertexDensity, counts: Indices, rng: np.random.Generator) -> Floats:
    """Stratified points. The triangles come shape after shape, and so do the draws."""
    corners, values = density
    draws = _CANDIDATES * int(counts.sum())
    u, v = (np.arange(draws) + 0.5) / draws, uniform_pairs(draws, rng, True)[1]
    drawn = draw_from_triangles(corners, values, np.abs(signed_areas(corners)), u, v)
    shape, along = np.arange(len(counts)).repeat(_CANDIDATES * counts), spatial_order(drawn)
    along = along[np.argsort(shape[along], kind="stable")]
    picks = along[rng.integers(_CANDIDATES) :: _CANDIDATES]
    return drawn[picks[np.lexsort([rng.random(len(picks)), shape[picks]])]]
