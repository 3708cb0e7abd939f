"""Convex polygons: cutting them with a line, and integrating a linear density over them.

A polygon is the first ``count`` records of an array of corners, counter-clockwise. Each corner
carries the label of the side that leaves it, so a cut remembers which line made which side:

        d ------- c                d ---- q
        |         |    cut by L    |       \\ L
        |         |    ------->    |        p
        a ------- b                a ------ b       p is labelled L; q keeps the label of c
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Records

CORNER = np.dtype([("x", "f8"), ("y", "f8"), ("label", "i8")])
SIDE = np.dtype([("mass", "f8"), ("x", "f8"), ("y", "f8")])
"""∫ρ, ∫xρ and ∫yρ along a side, by taxicab length: ratios of parallel or perpendicular lengths
are the same as in true length, and need no square root."""
UNLABELLED = -1
"""The label of a side whose integrals are not wanted. As an index, it is a spare last record."""


class Moments(NamedTuple):
    """∫ρ, ∫xρ, ∫yρ and ∫(x² + y²)ρ."""

    mass: float
    x: float
    y: float
    square: float


class Linear(NamedTuple):
    """The density ``value + slope · (point − (x, y))``."""

    value: float
    x: float
    y: float
    slope_x: float
    slope_y: float


class Rectangle(NamedTuple):
    """An axis-aligned box."""

    left: float
    bottom: float
    right: float
    top: float


@inline
def smaller(a: float, b: float) -> float:
    """`min` as one instruction."""
    return a if a < b else b


@inline
def larger(a: float, b: float) -> float:
    """`max` as one instruction."""
    return a if a > b else b


@inline
def put(polygon: Records, index: int, x: float, y: float, label: int) -> None:
    """Write one corner."""
    corner = polygon[np.uint64(index)]
    corner.x, corner.y, corner.label = x, y, label


@inline
def copy(polygon: Records, count: int, out: Records) -> None:
    """Copy a polygon to the start of ``out``."""
    for k in range(count):
        put(out, k, polygon[k].x, polygon[k].y, polygon[k].label)


@inline
def crosses(polygon: Records, count: int, normal_x: float, normal_y: float, offset: float) -> bool:
    """Whether some corner has ``normal · corner > offset``."""
    beyond = False
    for k in range(count):
        beyond |= normal_x * polygon[k].x + normal_y * polygon[k].y > offset
    return beyond


@inline
def cut(
    polygon: Records,
    count: int,
    normal_x: float,
    normal_y: float,
    offset: float,
    label: int,
    out: Records,
) -> int:
    """Write the part with ``normal · point ≤ offset`` to ``out``, and return its corner count.

    ``out`` needs room for ``2 * count`` corners: round-off can make a polygon cross a line more
    than twice. Every candidate corner is written and then kept or not, because a branch on the
    side of the line cannot be predicted.
    """
    last = polygon[count - 1]
    x0, y0, label0 = last.x, last.y, last.label
    excess0 = normal_x * x0 + normal_y * y0 - offset
    kept = 0
    for k in range(count):
        x, y = polygon[k].x, polygon[k].y
        excess = normal_x * x + normal_y * y - offset
        t = excess0 / (excess0 - excess)
        put(out, kept, x0 + t * (x - x0), y0 + t * (y - y0), label0 if excess0 > 0 else label)
        kept += (excess0 > 0) != (excess > 0)
        x0, y0, label0, excess0 = x, y, polygon[k].label, excess
        put(out, kept, x, y, label0)
        kept += excess <= 0
    return kept


@subroutine
def trim(
    polygon: Records, count: int, normal_x: float, normal_y: float, offset: float, spare: Records
) -> int:
    """`cut` in place, with an unlabelled side."""
    if not crosses(polygon, count, normal_x, normal_y, offset):
        return count
    count = cut(polygon, count, normal_x, normal_y, offset, UNLABELLED, spare)
    copy(spare, count, polygon)
    return count


@inline
def crop(polygon: Records, count: int, window: Rectangle, spare: Records) -> int:
    """Trim a polygon to a rectangle."""
    count = trim(polygon, count, -1.0, 0.0, -window.left, spare)
    count = trim(polygon, count, 1.0, 0.0, window.right, spare)
    count = trim(polygon, count, 0.0, -1.0, -window.bottom, spare)
    return trim(polygon, count, 0.0, 1.0, window.top, spare)


@inline
def extent(polygon: Records, count: int) -> Rectangle:
    """The bounding box."""
    left, bottom, right, top = np.inf, np.inf, -np.inf, -np.inf
    for k in range(count):
        left, right = smaller(left, polygon[k].x), larger(right, polygon[k].x)
        bottom, top = smaller(bottom, polygon[k].y), larger(top, polygon[k].y)
    return Rectangle(left, bottom, right, top)


@inline
def value_at(density: Linear, x: float, y: float) -> float:
    """A linear density at a point; round-off never makes it negative."""
    rise = density.slope_x * (x - density.x) + density.slope_y * (y - density.y)
    return larger(density.value + rise, 0.0)


@inline
def shifted(moments: Moments, x: float, y: float) -> Moments:
    """The moments of the same mass, moved by (x, y)."""
    mass = moments.mass
    square = moments.square + 2 * (x * moments.x + y * moments.y) + mass * (x * x + y * y)
    return Moments(mass, moments.x + mass * x, moments.y + mass * y, square)


@inline
def total(a: Moments, b: Moments) -> Moments:
    """The moments of two masses together."""
    return Moments(a.mass + b.mass, a.x + b.x, a.y + b.y, a.square + b.square)


@inline
def add_to_side(side: np.record, mass: float, x: float, y: float) -> None:
    """Add a mass centred at (x, y) to a side's integrals."""
    side.mass += mass
    side.x += mass * x
    side.y += mass * y


@inline
def integrate_linear(polygon: Records, count: int, density: Linear, sides: Records) -> Moments:
    """The moments of a polygon. The integrals along its sides are added to ``sides[label]``.

    The polygon is a fan of triangles (0, u, v) around its last corner, which keeps a small
    polygon accurate however far it lies from the origin.
    """
    apex = polygon[count - 1]
    apex_x, apex_y, label = apex.x, apex.y, apex.label
    at_apex = value_at(density, apex_x, apex_y)
    ux, uy, at_u = 0.0, 0.0, at_apex
    mass, first_x, first_y, square = 0.0, 0.0, 0.0, 0.0
    for k in range(count):
        vx, vy = polygon[k].x - apex_x, polygon[k].y - apex_y
        at_v = value_at(density, polygon[k].x, polygon[k].y)
        twice_area, all_three = ux * vy - uy * vx, at_apex + at_u + at_v
        share_u, share_v = twice_area * (all_three + at_u), twice_area * (all_three + at_v)
        mass += twice_area * all_three
        first_x += share_u * ux + share_v * vx
        first_y += share_u * uy + share_v * vy
        square += twice_area * (
            (ux * ux + uy * uy) * (all_three + 2 * at_u)
            + (vx * vx + vy * vy) * (all_three + 2 * at_v)
            + (ux * vx + uy * vy) * (all_three + at_u + at_v)
        )
        sixth = (abs(vx - ux) + abs(vy - uy)) * (1 / 6)
        side = sides[label]
        add_to_side(side, sixth * (2 * at_u + at_v), apex_x + ux, apex_y + uy)
        add_to_side(side, sixth * (at_u + 2 * at_v), apex_x + vx, apex_y + vy)
        ux, uy, at_u, label = vx, vy, at_v, polygon[k].label
    if mass <= 0:
        return Moments(0.0, 0.0, 0.0, 0.0)
    fan = Moments(mass * (1 / 6), first_x * (1 / 24), first_y * (1 / 24), square * (1 / 60))
    return shifted(fan, apex_x, apex_y)
