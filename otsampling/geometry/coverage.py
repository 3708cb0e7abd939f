"""Making polygons that meet up to round-off share their vertices exactly."""

from functools import reduce

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Indices

_ALONG = (0.8191725133961645, 0.5436890126920764, 0.18262423108370415)
"""A direction with irrational slopes, so that no row of a grid is normal to it."""


def first_within(points: Floats, gap: float) -> Indices:
    """For each of (n, d) points, the index of the first one within about ``gap`` of it."""
    along = reduce(np.add, map(np.multiply, points.T, _ALONG))
    order = np.argsort(along)
    first = np.empty_like(order)
    while len(order):
        starts = np.flatnonzero(np.diff(along.take(order), prepend=-np.inf) > gap)
        least = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(order)))
        first[order] = least
        # Points that are close only along the line are grouped again.
        apart = (np.abs(column[order] - column[least]) > 2 * gap for column in points.T)
        order = order[reduce(np.logical_or, apart)]
    return first


def valid(polygons: Geometries) -> Geometries:
    """The polygons, changed in place to lose the parts that have collapsed or folded over."""
    wrong = ~shapely.is_valid(polygons)
    polygons[wrong] = shapely.make_valid(polygons[wrong], method="structure", keep_collapsed=False)
    return polygons


def prepared(geometry: shapely.Geometry) -> shapely.Geometry:
    """A prepared copy, since threads must not share a prepared geometry."""
    shapely.prepare(copy := shapely.force_2d(geometry))
    return copy


def matched(polygons: Geometries, gap: float, fixed: Floats) -> Geometries:
    """Polygons with the same vertices on both sides of each border.

    A vertex within ``gap`` of one of the (n, 2) ``fixed`` points moves onto it.
    """
    points = np.concatenate([fixed, shapely.get_coordinates(polygons)])
    points = points.take(first_within(points, gap)[len(fixed) :], axis=0)
    polygons = valid(shapely.set_coordinates(polygons, points))
    parts = shapely.get_parts(polygons)  # quicker to check, since their bounding boxes are small
    # Merging does not help where a vertex lies along another polygon's side.
    if len(parts) and not shapely.coverage_is_valid(parts):
        return shapely.coverage_clean(polygons, snapping_distance=gap)
    return polygons
