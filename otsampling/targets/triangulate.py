"""Cutting a polygon into triangles that are large inside and small along the boundary.

A plain triangulation of a coastline is full of slivers, each of which crosses many cells. So the
polygon is first halved until its parts have few vertices.
"""

import numpy as np
import shapely

from otsampling._types import Array
from otsampling.geometry.triangles import signed_areas

_PART_SIZE = 48  # vertices; smaller parts give fatter triangles and take longer to make
_MOST_HALVINGS = 100  # by then a part is smaller than float64 resolves
_AREA_TOLERANCE = 1e-12  # of a part's bounding box


def polygon_parts(geometries: shapely.Geometry | Array) -> Array:
    """The polygons of positive area among any geometries."""
    parts = shapely.get_parts(shapely.get_parts(geometries))
    return parts[shapely.area(parts) > 0]


def triangulate(geometry: shapely.Geometry) -> Array:
    """The (m, 3, 2) triangles of a valid polygon or multipolygon."""
    parts, triangles = polygon_parts(geometry), []
    for _ in range(_MOST_HALVINGS):
        done = shapely.get_num_coordinates(parts) <= _PART_SIZE
        for index in np.flatnonzero(done):
            corners = _triangulate_part(parts[index])
            done[index] = corners is not None
            triangles += [] if corners is None else [corners]
        if done.all():
            break
        parts = _halves(parts[~done])
    if not triangles:
        raise ValueError("target is too thin for float64 to cut into triangles; widen it")
    return np.concatenate(triangles)


def _triangulate_part(part: shapely.Polygon) -> Array | None:
    """None where GEOS fails, as it can on holes that touch; the halves then succeed."""
    try:
        pieces = shapely.constrained_delaunay_triangles(part)
    except shapely.errors.GEOSException:
        return None
    corners = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    left, bottom, right, top = part.bounds
    error = abs(np.abs(signed_areas(corners)).sum() - part.area)
    return corners if error <= _AREA_TOLERANCE * (right - left + top - bottom) ** 2 else None


def _halves(parts: Array) -> Array:
    bounds = shapely.bounds(parts)
    size = bounds[:, 2:] - bounds[:, :2]
    rows, axis = np.arange(len(parts)), size.argmax(axis=1)
    middle = bounds[rows, axis] + size[rows, axis] / 2
    low = bounds + np.hstack([-size, size])  # wide, so that only the cut meets the polygon
    high = low.copy()
    low[rows, axis + 2] = high[rows, axis] = middle
    windows = shapely.box(*np.vstack([low, high]).T)
    return polygon_parts(shapely.intersection(np.tile(parts, 2), windows))
