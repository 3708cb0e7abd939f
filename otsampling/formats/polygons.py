"""From the geometries that a file holds to one valid outline."""

import numpy as np
import shapely

from otsampling import _checks
from otsampling._types import Array

_BLEMISH = 1e-4
"""The share of a polygon's area that a repair may change. More than that would be a guess."""
MAX_CROSSINGS = 200_000
"""Of one outline with itself: about half a minute's work. A scribble has millions."""
_EDGES_AT_ONCE = 256  # so that counting stops soon after the limit
_MAX_COORDINATE = 1e100  # products of three coordinates, as GEOS forms them, must not overflow


def polygons_in(geometry: shapely.Geometry | Array) -> Array:
    """The single polygons within geometries, without heights. Points and lines are dropped."""
    parts = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts = shapely.get_parts(parts)
    is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    return shapely.force_2d(parts[is_polygon & ~shapely.is_empty(parts)])


def check_coordinates(coordinates: Array) -> None:
    """Refuse too many vertices, and numbers that no geometry can be computed with."""
    _checks.within_limit("the number of vertices", len(coordinates), _checks.MAX_VERTICES)
    if not (np.abs(coordinates) <= _MAX_COORDINATE).all():
        raise ValueError(f"a coordinate is NaN, infinite or beyond {_MAX_COORDINATE:g}")


def check_crossings(rings: Array) -> None:
    """Refuse rings that cross so often that cutting them into faces would not end."""
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    if len(points) ** 2 <= 2 * MAX_CROSSINGS or shapely.multilinestrings(rings).is_simple:
        return
    ends = np.stack([points[:-1], points[1:]], axis=1)[ring_of[:-1] == ring_of[1:]]
    edges = shapely.linestrings(ends)
    tree, seen_twice = shapely.STRtree(edges), 0
    for first in range(0, len(edges), _EDGES_AT_ONCE):
        seen_twice += tree.query(edges[first : first + _EDGES_AT_ONCE], "crosses").shape[1]
        if seen_twice > 2 * MAX_CROSSINGS:
            raise ValueError(
                f"the outline crosses itself more than {MAX_CROSSINGS:,} times; list its vertices "
                "in order, or leave it unfilled if it is meant as a line"
            )


def union(polygons: Array) -> shapely.Geometry:
    """The area that the polygons cover. Spikes are mended; a real self-crossing is an error."""
    if not len(polygons):
        raise ValueError("there is no polygon here; points and lines enclose no area to sample")
    check_coordinates(shapely.get_coordinates(polygons))
    polygons = polygons.copy()
    for index in np.flatnonzero(~shapely.is_valid(polygons)):
        polygon = polygons[index]
        check_crossings(shapely.get_rings(polygon))
        polygons[index] = mend(polygon)
        if abs(polygons[index].area - polygon.area) > _BLEMISH * polygons[index].area:
            raise ValueError(
                f"a polygon is not valid: {shapely.is_valid_reason(polygon)}; "
                "repair it there, or with shapely.make_valid"
            )
    return merge(polygons)


def merge(shapes: Array | list[shapely.Geometry]) -> shapely.Geometry:
    """The union of valid shapes, as a polygon or multipolygon, which may be empty."""
    polygons = polygons_in(np.asarray(shapes, dtype=object))
    if len(polygons) > 1:
        polygons = polygons_in(shapely.disjoint_subset_union_all(polygons))
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(list(polygons))


def mend(polygons: shapely.Geometry | Array) -> shapely.Geometry | Array:
    """Valid polygons for ones that touch or cross themselves."""
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)


def mended(shapes: Array) -> Array:
    """Shapes of which only the few that rounding has made invalid are rebuilt."""
    shapes = shapes.copy()
    invalid = ~shapely.is_valid(shapes)
    shapes[invalid] = mend(shapes[invalid])
    return shapes
