"""Polygons in longitude and latitude that meet the antimeridian or go round a pole."""

import math

import numpy as np
import shapely

from otsampling._types import Array
from otsampling.formats.polygons import mend, merge, polygons_in

TURN = 360.0


def untangle(polygons: Array) -> Array:
    """Cut at the antimeridian those polygons of a file that jump across it, as from 179 to −179.

    Standard files have such polygons cut already, and an edge of over 180° there means what it
    says. So a polygon is left alone if it is valid as written, unless it is also clockwise and
    flat, as a box drawn across the antimeridian turns out.
    """
    polygons = polygons.copy()
    west, south, east, north = shapely.bounds(polygons).T
    for index in np.flatnonzero(east - west > TURN / 2):
        polygon = polygons[index]
        steps = np.abs(np.diff(shapely.get_coordinates(polygon.exterior)[:, 0]))
        if steps.max() <= TURN / 2:
            continue
        is_band = (
            np.isclose(steps[steps > TURN / 2], TURN).all() or north[index] - south[index] > 90
        )
        if not (polygon.is_valid and (is_band or polygon.exterior.is_ccw)):
            polygons[index] = into_turn(unwrap(polygon), -TURN / 2)
    return polygons_in(polygons)


def unwrap(polygon: shapely.Polygon) -> shapely.Geometry:
    """The valid polygon whose edges all go the short way round. Longitudes may pass ±180."""
    shell, *holes = map(_unwrap_ring, shapely.get_rings(polygon))
    if not holes:
        return shell
    copies = [shift(hole, turns * TURN) for hole in holes for turns in (-2, -1, 0, 1, 2)]
    return shell - merge(copies)


def _unwrap_ring(ring: shapely.LinearRing) -> shapely.Geometry:
    """What a ring encloses. One that goes right round encloses the nearer pole."""
    points = shapely.get_coordinates(ring)
    points[1:, 0] -= TURN * np.cumsum(np.round(np.diff(points[:, 0]) / TURN))
    if abs(points[-1, 0] - points[0, 0]) < TURN / 2:
        return mend(shapely.Polygon(points))
    pole = math.copysign(90, points[:, 1].mean())
    # Start from the vertex nearest to the pole, so that the way there crosses no edge.
    nearest = int(np.argmax(points[:-1, 1] * pole))
    points = np.vstack([points[nearest:-1], points[: nearest + 1] + points[-1] - points[0]])
    return mend(shapely.Polygon([*points, (points[-1, 0], pole), (points[0, 0], pole)]))


def into_turn(shape: shapely.Geometry, west: float) -> shapely.Geometry:
    """The same place, with longitudes from ``west`` to ``west + 360``: cut, moved and joined."""
    if shape.is_empty:
        return shape
    low, _, high, _ = shape.bounds
    if west <= low and high <= west + TURN:
        return shape
    window = shapely.box(west, -TURN, west + TURN, TURN)
    turns = range(math.floor((low - west) / TURN), math.ceil((high - west) / TURN))
    return merge([mend(shift(shape, -turn * TURN)) & window for turn in turns])


def shift(shape: shapely.Geometry, degrees: float) -> shapely.Geometry:
    """A shape moved east."""
    return shapely.transform(shape, lambda points: points + np.array([degrees, 0]))


def middle_longitude(outline: shapely.Geometry) -> float:
    """The longitude opposite to the widest gap in an outline, or its middle if it has none."""
    west, _, east, _ = shapely.bounds(shapely.get_parts(outline)).T
    order = np.argsort(west)
    west, reach = west[order], np.maximum.accumulate(east[order])
    gaps = np.append(west[1:], west[0] + TURN) - reach
    widest = int(gaps.argmax()) if gaps.max() > 0 else -1
    return round(float(reach[widest] + gaps[widest] / 2 - TURN / 2), 6)
