"""Polygons in longitude and latitude that meet the antimeridian or go round a pole."""

import math

import numpy as np
import shapely

from otsampling._types import Geometries
from otsampling.geometry.outlines import mend, merge, polygons_in, shells_with_holes, union

TURN = 360.0
_WIDEST_CROSSING = 90.0  # degrees: an edge whose short way round is longer than this is as written
_WORLD_HEIGHT, _WORLD_GAP = 90.0, 30.0  # a ring this tall, this near to a full turn, is the world


def untangle(polygons: Geometries, antimeridian: str | None) -> Geometries:
    """Cut at the antimeridian those polygons of a file that jump across it, as from 179 to −179."""
    polygons = polygons.copy()
    west, _, east, _ = shapely.bounds(polygons).T
    for index in np.flatnonzero(east - west > TURN / 2):
        rings = shapely.get_rings(polygons[index])
        jumps = [_jumps(ring, antimeridian) for ring in rings]
        if any(jumps):
            polygons[index] = _across(rings, jumps)
    return polygons_in(polygons)


def _jumps(ring: shapely.LinearRing, antimeridian: str | None) -> bool:
    """Whether a ring's edges of over 180° go the short way round. Its winding says nothing, since
    the formats disagree on it and few programs heed them."""
    points = shapely.get_coordinates(ring)
    steps = np.abs(np.diff(points[:, 0]))
    if steps.max() <= TURN / 2:
        return False
    at_pole = np.abs(points[:, 1]) >= 90
    is_open = (steps > TURN / 2) & ~np.isclose(steps, TURN) & ~(at_pole[:-1] & at_pole[1:])
    as_written, short_way = shapely.is_valid([shapely.Polygon(ring), _unwrapped(ring)])
    if as_written != short_way or not is_open.any():
        return bool(short_way and not as_written)
    if antimeridian:
        return antimeridian == "cross"
    gap = TURN - steps[is_open].max()
    if gap > _WIDEST_CROSSING or (gap < _WORLD_GAP and np.ptp(points[:, 1]) > _WORLD_HEIGHT):
        return False
    edge = int((steps * is_open).argmax())
    raise ValueError(
        f"the edge from longitude {points[edge, 0]:g} to {points[edge + 1, 0]:g} could go either "
        f"way round; set antimeridian to 'cross' if it spans {gap:g}°, or to 'avoid' if it spans "
        f"{TURN - gap:g}°"
    )


def _across(rings: Geometries, jumps: list[bool]) -> shapely.Geometry:
    """The polygon of some rings, with longitudes within ±180."""
    faces = [
        _unwrapped(ring) if jump else shapely.Polygon(ring)
        for ring, jump in zip(rings, jumps, strict=True)
    ]
    cut = np.array([into_turn(union(np.array([face])), -TURN / 2) for face in faces])
    return merge(
        [cut[shell] - merge(cut[holes]) for shell, holes in shells_with_holes(cut).items()]
    )


def unwrap(polygon: shapely.Polygon) -> shapely.Geometry:
    """The valid polygon whose edges all go the short way round. Longitudes may pass ±180."""
    shell, *holes = (mend(_unwrapped(ring)) for ring in shapely.get_rings(polygon))
    if not holes:
        return shell
    copies = [shift(hole, turns * TURN) for hole in holes for turns in (-2, -1, 0, 1, 2)]
    return shell - merge(copies)


def _unwrapped(ring: shapely.LinearRing) -> shapely.Polygon:
    """What a ring encloses. One that goes right round encloses the nearer pole."""
    points = shapely.get_coordinates(ring)
    points[1:, 0] -= TURN * np.cumsum(np.round(np.diff(points[:, 0]) / TURN))
    if abs(points[-1, 0] - points[0, 0]) < TURN / 2:
        return shapely.Polygon(points)
    pole = math.copysign(90, points[:, 1].mean())
    # Start from the vertex nearest to the pole, so that the way there crosses no edge.
    nearest = int(np.argmax(points[:-1, 1] * pole))
    points = np.vstack([points[nearest:-1], points[: nearest + 1] + points[-1] - points[0]])
    return shapely.Polygon([*points, (points[-1, 0], pole), (points[0, 0], pole)])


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
