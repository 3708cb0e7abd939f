"""The integrals of a planar density over a convex polygon, whatever the density is made of.

A measure is a box, and triangles in it (None for the whole box), times a raster (None for 1).
Numba compiles a kernel afresh for each combination, and drops the branches that it cannot take.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats, Indices, Records
from otsampling.geometry import polygon as polygons
from otsampling.geometry.polygon import CORNER, SIDE, UNLABELLED, Linear, Moments, integrate_linear
from otsampling.geometry.raster import Raster, integrate_raster
from otsampling.geometry.triangles import Triangles, density_of, find_under, trim_to_triangle

_ROOM_FOR_CUTS = 32  # a triangle and a pixel add at most 7 corners, barring round-off


class Walls(NamedTuple):
    """The sides of a planar target's bounding box, which is centred on the origin."""

    width: float
    height: float
    periodic_x: bool
    periodic_y: bool


class Scratch(NamedTuple):
    """Working space for one thread."""

    polygon: Records
    part: Records
    pixel: Records
    spare: Records
    sides: Records
    found: Indices

    @classmethod
    def sized(cls, corners: int, triangles: Triangles | None) -> Self:
        """Room for polygons of this many corners."""
        polygon, part, pixel, spare = np.empty((4, 2 * corners + _ROOM_FOR_CUTS), CORNER)
        found = np.empty(len(triangles.corners) if triangles else 0, np.int32)
        return cls(polygon, part, pixel, spare, np.zeros(corners + 1, SIDE), found)


@inline
def periods_met(walls: Walls, cell: Records, count: int, x: float, y: float) -> tuple[range, range]:
    """The copies of a periodic box, across and up, under a polygon whose origin is at (x, y)."""
    if not (walls.periodic_x or walls.periodic_y):
        return range(1), range(1)
    box, (width, height, _, _) = polygons.extent(cell, count), walls
    left, right = np.rint((x + box.left) / width), np.rint((x + box.right) / width)
    low, high = np.rint((y + box.bottom) / height), np.rint((y + box.top) / height)
    across = range(int(left), int(right) + 1) if walls.periodic_x else range(1)
    return across, range(int(low), int(high) + 1) if walls.periodic_y else range(1)


@inline
def part_in_triangle(
    scratch: Scratch, count: int, x: float, y: float, triangles: Triangles, index: int
) -> int:
    """Write the part of ``scratch.polygon`` in a triangle to ``scratch.part``."""
    polygons.copy(scratch.polygon, count, scratch.part)
    return trim_to_triangle(scratch.part, count, x, y, triangles.corners[index], scratch.spare)


@subroutine
def _integrate_triangles(
    scratch: Scratch, count: int, x: float, y: float, triangles: Triangles, raster: Raster | None
) -> Moments:
    moments = Moments(0.0, 0.0, 0.0, 0.0)
    for hit in range(find_under(triangles, scratch.polygon, count, x, y, scratch.found)):
        index = scratch.found[hit]
        kept = part_in_triangle(scratch, count, x, y, triangles, index)
        if kept < 3:
            continue
        if raster is None:
            density = density_of(triangles, index, x, y)
            part = integrate_linear(scratch.part, kept, density, scratch.sides)
        else:
            part = integrate_raster(scratch.part, kept, x, y, raster, scratch.sides)
        moments = polygons.total(moments, part)
    return moments


@inline
def integrate(
    scratch: Scratch,
    count: int,
    x: float,
    y: float,
    walls: Walls,
    triangles: Triangles | None,
    raster: Raster | None,
) -> Moments:
    """The moments of ``scratch.polygon`` about its origin, which lies at (x, y).

    The polygon leaves the box only along periodic axes. The integrals along its sides are added
    to ``scratch.sides``.
    """
    if triangles is None:
        flat = Linear(1.0, 0.0, 0.0, 0.0, 0.0)
        return integrate_linear(scratch.polygon, count, flat, scratch.sides)
    if raster is not None:
        box = polygons.extent(scratch.polygon, count)
        if box.right - box.left + box.top - box.bottom < raster.unclipped_size:
            return integrate_raster(scratch.polygon, count, x, y, raster, scratch.sides)
    moments = Moments(0.0, 0.0, 0.0, 0.0)
    across, up = periods_met(walls, scratch.polygon, count, x, y)
    for column in across:
        for row in up:
            x0, y0 = x - column * walls.width, y - row * walls.height
            part = _integrate_triangles(scratch, count, x0, y0, triangles, raster)
            moments = polygons.total(moments, part)
    return moments


def raster_masses(corners: Floats, raster: Raster) -> Floats:
    """The integrals of a raster over (m, 3, 2) anticlockwise triangles."""
    masses = np.empty(len(corners))
    _raster_masses(np.ascontiguousarray(corners), raster, Scratch.sized(3, None), masses)
    return masses


@kernel
def _raster_masses(corners: Floats, raster: Raster, scratch: Scratch, masses: Floats) -> None:
    count = corners.shape[1]  # a literal 3 would compile the integral once more
    for index in range(len(corners)):
        for k in range(count):
            polygons.put(scratch.part, k, corners[index, k, 0], corners[index, k, 1], UNLABELLED)
        masses[index] = integrate_raster(scratch.part, count, 0.0, 0.0, raster, scratch.sides).mass
