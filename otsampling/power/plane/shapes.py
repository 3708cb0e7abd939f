"""Planar cells as Shapely geometries, clipped to the outline."""

import numpy as np
import shapely

from otsampling._types import Array
from otsampling.geometry.torus import shortest
from otsampling.power.plane.rings import Rings
from otsampling.targets.region import Region
from otsampling.targets.triangulate import polygon_parts

_SMALL_OUTLINE = 256  # vertices; a longer outline is first cut down to the cells at hand
_SMALL_GROUP = 8  # cells for which cutting the outline down no longer pays
_BLUR = 1e-12  # of a coordinate: features this small may fold over when they are rounded


def cell_shapes(region: Region, sites: Array, rings: Rings, coverage: Array) -> Array:
    """The cells in the user's coordinates, given the share of each that lies in the outline."""
    frame, shapes = region.frame, np.full(len(sites), shapely.Polygon(), object)
    present = np.flatnonzero((coverage > 0) & (rings.size >= 3))
    sites = shortest(sites, region.period)
    xy, owner = _corners(sites, rings, present)
    xy = xy * frame.scale + frame.center
    polygons = _convex_polygons(xy, rings.size[present], np.abs(sites).max() * frame.scale)

    if region.periodic:
        lower, upper = np.reshape(region.bounds, (2, 2))
        crossing = np.unique(owner[((xy < lower) | (xy > upper)).any(axis=1)])
        polygons[crossing] = _wrapped(polygons[crossing], region.plane, upper - lower)
    else:
        crossing = np.flatnonzero(coverage[present] < 1 - _BLUR)
        polygons[crossing] = _clipped(polygons[crossing], region.plane)
    polygons[crossing] = _areas_only(polygons[crossing])
    shapes[present] = polygons
    return frame.outward_shapes(shapes)


def _corners(sites: Array, rings: Rings, cells: Array) -> tuple[Array, Array]:
    """The closed rings of some cells, end to end, and the place in ``cells`` of each corner."""
    count = rings.size[cells]
    owner = np.repeat(np.arange(len(cells)), count + 1)
    ends = np.cumsum(count + 1)
    index = np.arange(len(owner)) + (rings.start[cells] - ends + count + 1)[owner]
    index[ends - 1] = rings.start[cells]
    corners = rings.corners.take(index)
    return np.column_stack([corners["x"], corners["y"]]) + sites[cells].take(owner, axis=0), owner


def _convex_polygons(xy: Array, count: Array, reach: float) -> Array:
    offsets = np.concatenate([[0], np.cumsum(count + 1)])
    polygons = shapely.from_ragged_array(
        shapely.GeometryType.POLYGON, xy, (offsets, np.arange(len(offsets)))
    )
    # A corner that barely turns, or a side of no length, is where round-off makes a ring invalid.
    x, y = np.diff(xy[:, 0]), np.diff(xy[:, 1])
    length = np.abs(x) + np.abs(y)
    turn = x[:-1] * y[1:] - y[:-1] * x[1:]
    flat = turn <= _BLUR * (np.abs(xy).max() + reach) * (length[:-1] + length[1:])
    flat[offsets[1:-1] - 1] = flat[offsets[1:-1] - 2] = False  # these span two rings
    suspects = np.unique(offsets.searchsorted(np.flatnonzero(flat), "right") - 1)
    polygons[suspects] = _areas_only(shapely.convex_hull(polygons[suspects]))
    return polygons


def _clipped(cells: Array, outline: shapely.Geometry) -> Array:
    """Intersect cells that are in spatial order, in time that grows with their sum, not product."""
    if len(cells) <= _SMALL_GROUP or shapely.get_num_coordinates(outline) <= _SMALL_OUTLINE:
        return shapely.intersection(cells, outline)
    results = []
    for group in np.array_split(cells, 2):
        left, bottom, right, top = shapely.total_bounds(group)
        margin = (right - left + top - bottom) / 100
        window = shapely.box(left - margin, bottom - margin, right + margin, top + margin)
        results.append(_clipped(group, _areas_only(shapely.intersection([outline], window))[0]))
    return np.concatenate(results)


def _wrapped(cells: Array, box: shapely.Geometry, period: Array) -> Array:
    copies = [
        shapely.transform(cells, lambda xy, shift=shift: xy + period * shift)
        for shift in np.indices((3, 3)).reshape(2, -1).T - 1
    ]
    return shapely.union_all(shapely.intersection(np.array(copies), box), axis=0)


def _areas_only(geometries: Array) -> Array:
    """Drop the points and lines that an intersection leaves where shapes only touch."""
    polygonal = [shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON]
    for index in np.flatnonzero(~np.isin(shapely.get_type_id(geometries), polygonal)):
        parts = polygon_parts(geometries[index])
        geometries[index] = shapely.union_all(parts) if len(parts) else shapely.Polygon()
    return geometries
