"""Cutting a polygon into triangles that are large inside and small along the boundary.

A plain triangulation of a coastline is full of slivers, each of which crosses many cells. So the
polygon is first halved until its parts have few vertices.
"""

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Indices
from otsampling.geometry.triangles import signed_areas

_PART_SIZE = 48  # vertices; smaller parts give fatter triangles and take longer to make
_MOST_HALVINGS = 100  # by then a part is smaller than float64 resolves
_AREA_TOLERANCE = 1e-12  # of a part's bounding box
_BLOCK = 16  # pixels across
_SPARSE = (
    0.25  # the share of blocks with a positive pixel, below which it pays to integrate those alone
)


def polygon_parts(geometries: shapely.Geometry | Geometries) -> Geometries:
    """The polygons of positive area among any geometries."""
    parts = shapely.get_parts(shapely.get_parts(geometries))
    return parts[shapely.area(parts) > 0]


def triangulate(geometry: shapely.Geometry) -> Floats:
    """The (m, 3, 2) triangles of a valid polygon or multipolygon."""
    return triangulate_each(np.array([geometry]))[0]


def triangulate_each(geometries: Geometries) -> tuple[Floats, Indices]:
    """The triangles of several, and the geometry that each triangle is part of."""
    parts, owner = _owned_parts(geometries, np.arange(len(geometries)))
    triangles, owners = [], []
    for _ in range(_MOST_HALVINGS):
        small = np.flatnonzero(shapely.get_num_coordinates(parts) <= _PART_SIZE)
        corners, part = _triangulate_parts(parts[small])
        triangles.append(corners)
        owners.append(owner[small[part]])
        parts, owner = np.delete(parts, small[part]), np.delete(owner, small[part])
        if not len(parts):
            break
        parts, owner = _owned_parts(_halves(parts), np.tile(owner, 2))
    if not any(map(len, triangles)):
        raise ValueError("target is too thin for float64 to cut into triangles; widen it")
    return np.concatenate(triangles), np.concatenate(owners)


def _owned_parts(geometries: Geometries, owner: Indices) -> tuple[Geometries, Indices]:
    for _ in range(2):  # a collection may hold multipolygons
        geometries, index = shapely.get_parts(geometries, return_index=True)
        owner = owner[index]
    real = shapely.area(geometries) > 0
    return geometries[real], owner[real]


def support_triangles(values: Floats, size: Floats) -> Floats | None:
    """Triangles that cover the positive pixels of line art in a centred box; None for a raster
    that is not so sparse. A cell there is long, and mostly crosses zeros."""
    rows, columns = (np.append(np.arange(0, count, _BLOCK), count) for count in values.shape)
    any_in = np.logical_or.reduceat
    positive = any_in(any_in(values > 0, rows[:-1]), columns[:-1], 1)
    if positive.mean() > _SPARSE:
        return None
    x, y = size[0] * (columns / columns[-1] - 0.5), size[1] * (0.5 - rows / rows[-1])
    row, column = np.nonzero(np.diff(positive, prepend=False, append=False))  # the ends of runs
    left, right, top, bottom = x[column[::2]], x[column[1::2]], y[row[::2]], y[row[::2] + 1]
    corners = np.transpose([[left, bottom], [right, bottom], [right, top], [left, top]], (2, 0, 1))
    return corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 2)


def _triangulate_parts(parts: Geometries) -> tuple[Floats, Indices]:
    """Triangles, and the part of each. A part gets none where GEOS fails, as it can on holes that
    touch; its halves then succeed."""
    pieces = np.array([_delaunay(part) for part in parts], dtype=object)
    coordinates, part = shapely.get_coordinates(pieces, return_index=True)
    corners, part = coordinates.reshape(-1, 4, 2)[:, :3], part[::4]
    left, bottom, right, top = shapely.bounds(parts).T
    error = np.bincount(part, np.abs(signed_areas(corners)), len(parts)) - shapely.area(parts)
    right_area = np.abs(error) <= _AREA_TOLERANCE * (right - left + top - bottom) ** 2
    return corners[right_area[part]], part[right_area[part]]


def _delaunay(part: shapely.Polygon) -> shapely.Geometry | None:
    try:
        return shapely.constrained_delaunay_triangles(part)
    except shapely.errors.GEOSException:
        return None


def _halves(parts: Geometries) -> Geometries:
    bounds = shapely.bounds(parts)
    size = bounds[:, 2:] - bounds[:, :2]
    rows, axis = np.arange(len(parts)), size.argmax(axis=1)
    middle = bounds[rows, axis] + size[rows, axis] / 2
    low = bounds + np.hstack([-size, size])  # wide, so that only the cut meets the polygon
    high = low.copy()
    low[rows, axis + 2] = high[rows, axis] = middle
    windows = shapely.box(*np.vstack([low, high]).T)
    return shapely.intersection(np.tile(parts, 2), windows)
