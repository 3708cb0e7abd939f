"""From the geometries that a file holds to one valid outline."""

import numpy as np
import shapely

from otsampling import _checks
from otsampling._types import Complex, Floats, Geometries

_BLEMISH = 1e-4
"""The share of a map's area that repairs may change. More than that would be a guess."""
MAX_CROSSINGS = 200_000
"""Of one outline with itself: about half a minute's work. A scribble has millions."""
_EDGES_AT_ONCE = 256  # so that counting stops soon after the limit
_MAX_COORDINATE = 1e100  # products of three coordinates, as GEOS forms them, must not overflow


def polygons_in(geometry: shapely.Geometry | Geometries) -> Geometries:
    """The single polygons within geometries, without heights. Points and lines are dropped."""
    parts = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts = shapely.get_parts(parts)
    is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    return shapely.force_2d(parts[is_polygon & ~shapely.is_empty(parts)])


def check_coordinates(coordinates: Floats | Complex) -> None:
    """Refuse too many vertices, and numbers that no geometry can be computed with."""
    _checks.within_limit("the number of vertices", len(coordinates), _checks.MAX_VERTICES)
    if not (np.abs(coordinates) <= _MAX_COORDINATE).all():
        raise ValueError(f"a coordinate is NaN, infinite or beyond {_MAX_COORDINATE:g}")


def check_crossings(rings: Geometries) -> None:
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


def union(polygons: Geometries, whole: float = 0) -> shapely.Geometry:
    """The area that the polygons cover. Repairs must be small beside it, or beside the area of
    the ``whole`` map that they belong to; a large self-crossing is an error."""
    if not len(polygons):
        raise ValueError("there is no polygon here; points and lines enclose no area to sample")
    check_coordinates(shapely.get_coordinates(polygons))
    is_valid = shapely.is_valid(polygons)
    if is_valid.all():
        return merge(polygons)
    invalid = np.array([part for polygon in polygons[~is_valid] for part in nested(polygon)])
    repaired = mended(invalid)
    changes = np.abs(shapely.area(repaired) - shapely.area(invalid))
    outline = merge(np.concatenate([polygons[is_valid], repaired]))
    if changes.sum() > _BLEMISH * max(outline.area, whole):
        raise ValueError(
            f"a polygon is not valid: {shapely.is_valid_reason(invalid[changes.argmax()])}; "
            "repair it there, or with shapely.make_valid"
        )
    return outline


def nested(polygon: shapely.Polygon) -> list[shapely.Polygon]:
    """The polygons that a list of rings stands for, whatever their order."""
    rings = shapely.get_rings(polygon)
    check_crossings(rings)
    if len(rings) == 1:
        return [polygon]
    groups = shells_with_holes(mended(shapely.polygons(rings)))
    return [shapely.Polygon(rings[shell], list(rings[holes])) for shell, holes in groups.items()]


def shells_with_holes(faces: Geometries) -> dict[int, list[int]]:
    """Sort rings, given as what they enclose: one within a shell is a hole, and any other a shell.

    A ring that partly overlaps a larger one counts as within it, so that the crossing is seen.
    """
    tree, areas = shapely.STRtree(faces), shapely.area(faces)
    placed: set[int] = set()
    groups: dict[int, list[int]] = {}
    shapely.prepare(faces)
    for ring in np.argsort(-areas, kind="stable").tolist():
        around = [other for other in tree.query(faces[ring]).tolist() if other in placed]
        covering = [other for other in around if faces[other].covers(faces[ring])]
        parents = covering or [other for other in around if faces[other].overlaps(faces[ring])]
        parent = min(parents, key=lambda other: areas[other], default=None)
        if parent is not None and faces[parent].equals(faces[ring]):
            continue
        placed.add(ring)
        if parent in groups:
            groups[parent].append(ring)
        else:
            groups[ring] = []
    return groups


def merge(shapes: Geometries | list[shapely.Geometry]) -> shapely.Geometry:
    """The union of valid shapes, as a polygon or multipolygon, which may be empty."""
    polygons = polygons_in(np.asarray(shapes, dtype=object))
    if len(polygons) > 1:
        polygons = polygons_in(shapely.disjoint_subset_union_all(polygons))
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(list(polygons))


def mend(polygons: shapely.Geometry | Geometries) -> shapely.Geometry | Geometries:
    """Valid polygons for ones that touch or cross themselves."""
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)


def mended(shapes: Geometries) -> Geometries:
    """Shapes of which only the few that rounding has made invalid are rebuilt."""
    shapes = shapes.copy()
    invalid = ~shapely.is_valid(shapes)
    shapes[invalid] = mend(shapes[invalid])
    return shapes
