"""Planar cells as Shapely geometries, clipped to the outline, that share vertices exactly."""

from typing import NamedTuple

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Indices, Mask
from otsampling.geometry.coverage import first_within, matched, prepared, valid
from otsampling.geometry.torus import shortest, whole_periods
from otsampling.power.mesh import CellMesh
from otsampling.power.plane.rings import Rings
from otsampling.targets.region import Region
from otsampling.targets.triangulate import polygon_parts

_SMALL_OUTLINE = 256  # vertices; a longer outline is first cut down to the cells at hand
_SMALL_GROUP = 8  # cells for which cutting the outline down no longer pays
_ROUND_OFF = 2e-15  # of a coordinate, after the few operations that place a corner
_STRAY = 1e-4  # of the frame: bounds the error of a corner between nearly parallel sides
_BLUR = 1e-12  # of a coordinate: features this small may fold over when they are rounded


class _Corners(NamedTuple):
    """The corners of some cells, ring after ring."""

    xy: Floats
    cell: Indices
    before: Indices
    """The cell or wall across the side that ends at the corner."""
    after: Indices


def cell_shapes(
    region: Region, sites: Floats, rings: Rings, coverage: Floats, wrap: bool
) -> Geometries:
    """The cells in the user's coordinates, given the share of each that lies in the outline."""
    frame, shapes = region.frame, np.full(len(sites), shapely.Polygon(), object)
    present = np.flatnonzero((coverage > 0) & (rings.size >= 3))
    sites = shortest(sites, region.period)
    corners = _corners(sites, rings, present)
    reach = np.abs(sites[present]).max(initial=1)
    gap = _BLUR + _ROUND_OFF * (reach + np.abs(frame.center).max() / frame.scale)
    xy = _shared(corners, gap, region.period) * frame.scale + frame.center
    shapes[present] = _convex_polygons(xy, rings.size[present], reach * frame.scale)
    if region.periodic and not wrap:
        return shapes

    if region.periodic:
        lower, upper = np.reshape(region.bounds, (2, 2))
        crossing = np.unique(corners.cell[((xy < lower) | (xy > upper)).any(axis=1)])
        parts = _wrapped(shapes[crossing], region.plane, (upper - lower) * region.periodic_axes)
    else:
        crossing = _crossing(shapes, corners, present[coverage[present] < 1 - _BLUR], region.plane)
        parts = _clipped(shapes[crossing], region.plane)
    fixed = xy[_beside(corners, crossing)]
    shapes[crossing] = matched(_areas_only(parts), gap * frame.scale, fixed)
    if not frame.projection:
        return shapes
    return matched(frame.outward_shapes(shapes), _BLUR * np.abs(region.bounds).max(), xy[:0])


def as_mesh(shapes: Geometries) -> CellMesh:
    """Each part of a cell becomes a polygon, and a part with holes is cut into triangles."""
    parts, cell = shapely.get_parts(shapes, return_index=True)
    holed = shapely.get_num_interior_rings(parts) > 0
    plain = ~holed & ~shapely.is_empty(parts)
    triangulated = shapely.constrained_delaunay_triangles(parts[holed])
    triangles, part = shapely.get_parts(triangulated, return_index=True)
    polygons = shapely.orient_polygons(np.concatenate([parts[plain], triangles]))
    sizes = shapely.get_num_coordinates(polygons)  # the closing corner is welded away
    cell = np.concatenate([cell[plain], cell[holed][part]])
    return CellMesh.welded(shapely.get_coordinates(polygons), sizes, cell)


def _corners(sites: Floats, rings: Rings, cells: Indices) -> _Corners:
    count = rings.size[cells]
    cell, ends = cells.repeat(count), np.cumsum(count)
    records = rings.corners.take(
        np.arange(len(cell)) + (rings.start[cells] - ends + count).repeat(count)
    )
    after = records["label"].astype(np.int32)  # drops the shift on a torus
    before = np.roll(after, 1)
    before[ends - count] = after[ends - 1]
    xy = np.column_stack([records["x"], records["y"]]) + sites.take(cell, axis=0)
    return _Corners(xy, cell, before, after)


def _shared(corners: _Corners, gap: float, period: Floats | None) -> Floats:
    """The corners, with one position for each place where cells meet.

    Each cell computes its own corners, and most copies lie within ``gap`` of each other. Where two
    sides are nearly parallel they do not, and are recognised by the three cells that meet there.
    """
    first = first_within(corners.xy, gap)
    xy, copies = corners.xy.take(first, axis=0), np.bincount(first).take(first)
    few = np.flatnonzero(copies < 3)
    few = few[np.argsort(-copies[few], kind="stable")]  # two that agree are right
    triples = np.sort([corners.cell[few], corners.before[few], corners.after[few]], axis=0)
    _, leader, group = np.unique(triples, axis=1, return_index=True, return_inverse=True)
    goals = xy[few[leader[group.ravel()]]]
    if period is not None:
        goals += whole_periods(xy[few] - goals, period)
    near = np.abs(goals - xy[few]).max(axis=1) < _STRAY  # on a torus, three may meet twice
    xy[few[near]] = goals[near]
    return xy


def _beside(corners: _Corners, cells: Indices) -> Mask:
    """Which corners belong to other cells, and touch one of these."""
    chosen = np.zeros(corners.cell.max(initial=0) + 2, np.bool_)  # the last stands for all walls
    chosen[cells] = True
    before, after = chosen.take([corners.before, corners.after], mode="clip")
    return (before | after) & ~chosen.take(corners.cell)


def _crossing(
    shapes: Geometries, corners: _Corners, cells: Indices, outline: shapely.Geometry
) -> Indices:
    """Cells that lose area to the outline, with any neighbours that lose too little to tell."""
    neighbors = np.unique(corners.cell[_beside(corners, cells)])
    return np.union1d(cells, neighbors[~shapely.covers(prepared(outline), shapes[neighbors])])


def _convex_polygons(xy: Floats, count: Indices, reach: float) -> Geometries:
    offsets, ends = np.concatenate([[0], np.cumsum(count + 1)]), np.cumsum(count)
    closed = np.insert(np.arange(len(xy)), ends, ends - count)
    xy = xy.take(closed, axis=0)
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
    polygons[suspects] = valid(polygons[suspects])
    return polygons


def _clipped(cells: Geometries, outline: shapely.Geometry) -> Geometries:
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


def _wrapped(cells: Geometries, box: shapely.Geometry, period: Floats) -> Geometries:
    copies = [
        shapely.transform(cells, lambda xy, shift=shift: xy + shift)
        for shift in np.unique(period * (np.indices((3, 3)).reshape(2, -1).T - 1), axis=0)
    ]
    return shapely.union_all(shapely.intersection(np.array(copies), box), axis=0)


def _areas_only(geometries: Geometries) -> Geometries:
    """Drop the points and lines that an intersection leaves where shapes only touch."""
    polygonal = [shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON]
    for index in np.flatnonzero(~np.isin(shapely.get_type_id(geometries), polygonal)):
        parts = polygon_parts(geometries[index])
        geometries[index] = shapely.union_all(parts) if len(parts) else shapely.Polygon()
    return geometries
