"""The two fill rules: which of the faces that a path's rings cut the plane into are inside."""

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Indices
from otsampling.geometry.outlines import check_crossings, merge

_FACES_AT_ONCE = 256  # bounds the table of faces against edges


def filled(rings: list[Floats], rule: str) -> shapely.Geometry:
    """The valid polygon that rings fill under the rule "nonzero" or "evenodd"."""
    closed = [np.vstack([ring, ring[:1]]) for ring in rings if len(ring) > 2]
    if not closed:
        return shapely.Polygon()
    if len(closed) == 1 and (simple := shapely.polygons(closed[0])).is_valid:
        return simple
    faces = faces_of(np.array([shapely.linestrings(ring) for ring in closed], dtype=object))
    if not len(faces):
        return shapely.Polygon()
    windings = _winding_numbers(shapely.get_coordinates(shapely.point_on_surface(faces)), closed)
    return merge(faces[windings % 2 == 1 if rule == "evenodd" else windings != 0])


def faces_of(rings: Geometries) -> Geometries:
    """The bounded faces that closed lines cut the plane into."""
    check_crossings(rings)
    return shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(rings))))


def _winding_numbers(points: Floats, rings: list[Floats]) -> Indices:
    """For each point, the edges that cross the ray to its right upwards, less those downwards."""
    start, end = (np.vstack([ring[part] for ring in rings]) for part in (np.s_[:-1], np.s_[1:]))
    low, high = np.minimum(start[:, 1], end[:, 1]), np.maximum(start[:, 1], end[:, 1])
    windings, order = np.zeros(len(points), dtype=int), np.argsort(points[:, 1])
    for first in range(0, len(points), _FACES_AT_ONCE):
        chosen = order[first : first + _FACES_AT_ONCE]
        heights = points[chosen, 1]
        near = np.flatnonzero((low <= heights[-1]) & (high > heights[0]))
        begin, stop = np.searchsorted(heights, low[near]), np.searchsorted(heights, high[near])
        edge = np.repeat(near, stop - begin)
        point = chosen[
            np.arange(len(edge)) + np.repeat(stop - np.cumsum(stop - begin), stop - begin)
        ]
        (dx, dy), (px, py) = (end[edge] - start[edge]).T, (points[point] - start[edge]).T
        crosses = (dx * py - dy * px) * dy > 0
        np.add.at(windings, point[crosses], np.sign(dy[crosses]).astype(int))
    return windings
