"""The area that a stroke covers. Points are complex numbers.

A stroke is the union of a rectangle on each chord, a wedge at each join and a cap at each end.
One ring that runs up one side and back down the other winds once round each of these pieces.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely

from otsampling._quoting import quoted
from otsampling._types import Complex, Mask
from otsampling.formats.read.svg.curves import Subpath, pairs
from otsampling.formats.read.svg.fill import filled
from otsampling.formats.read.svg.space import Space
from otsampling.formats.read.svg.styles import Style
from otsampling.geometry.outlines import check_coordinates, merge

_ARC_STEP = math.pi / 64  # a round dot's area is then true to 0.04%
_CHORDS_AT_ONCE = 12  # of a stroke that overlaps itself: their crossings grow as the square
_REVERSAL = math.pi - 1e-9
_CAPS = {
    "butt": np.array([-1j, 1j]),
    "square": np.array([1 - 1j, 1 + 1j]),
    "round": np.r_[-1j, -1j * np.exp(1j * np.arange(_ARC_STEP, _REVERSAL, _ARC_STEP)), 1j],
}
"""For a stroke of radius 1 that arrives at 0 along the real axis."""


class Pen(NamedTuple):
    """The shape of a stroke."""

    radius: float
    cap: str
    join: str
    miter_limit: float


def pen_of(style: Style, space: Space) -> Pen:
    """The pen that an element is stroked with."""
    cap, join = style["stroke-linecap"], style["stroke-linejoin"]
    if cap not in _CAPS:
        raise ValueError(f"stroke-linecap is {quoted(cap)}; use butt, round or square")
    if join not in ("miter", "round", "bevel"):
        raise ValueError(f"stroke-linejoin is {quoted(join)}; use miter, round or bevel")
    radius = space.length(style, "stroke-width") / 2
    return Pen(radius, cap, join, space.length(style, "stroke-miterlimit"))


def stroked(path: Subpath, pen: Pen) -> shapely.Geometry:
    """The valid polygon that a pen covers along a subpath."""
    points, corners = path.distinct()
    if len(points) == 1:
        if pen.cap == "butt" or len(path.points) == 1:  # a bare move draws nothing
            return shapely.Polygon()
        cap = pen.radius * path.heading * _CAPS[pen.cap]
        return _fill(points[0] + np.r_[cap, -cap])
    if not path.closed:
        return _open(points, corners, pen, (pen.cap, pen.cap))
    # With its first chord repeated, a loop has a join at every vertex.
    points, corners = np.append(points, points[1]), np.append(corners, corners[1])
    sides = [pairs(_side(points[::way], corners[::way], pen)) for way in (1, -1)]
    if len(points) > 4:
        inner, outer = sorted(map(shapely.linearrings, sides), key=shapely.length)
        band = shapely.polygons(outer, [inner])
        if inner.is_ccw != outer.is_ccw and band.is_valid:
            return band
    return _open(points, corners, pen, ("butt", "butt"))


def _open(points: Complex, corners: Mask, pen: Pen, caps: tuple[str, str]) -> shapely.Geometry:
    """An open stroke. One that overlaps itself is the union of two halves that share a chord."""
    parts = []
    for way, cap in zip((-1, 1), caps, strict=True):
        before, end = points[::way][-2:]
        parts.append(_side(points[::way], corners[::way], pen))
        parts.append(end + (end - before) / abs(end - before) * pen.radius * _CAPS[cap])
    ring = np.concatenate(parts)
    if len(points) <= _CHORDS_AT_ONCE:
        return _fill(ring)
    check_coordinates(pairs(ring))
    if shapely.is_simple(outline := shapely.linearrings(pairs(ring))):
        return shapely.polygons(outline)
    half = len(points) // 2
    first = _open(points[: half + 1], corners[: half + 1], pen, (caps[0], "butt"))
    return merge([first, _open(points[half - 1 :], corners[half - 1 :], pen, ("butt", caps[1]))])


def _fill(ring: Complex) -> shapely.Geometry:
    check_coordinates(pairs(ring))
    return filled([pairs(ring)], "nonzero")


def _side(points: Complex, corners: Mask, pen: Pen) -> Complex:
    """One side of a stroke at its inner vertices, where the path turns by an angle θ.

    The two offset lines meet at the distance radius / cos(θ/2). That point serves for a miter, and
    on the inside of a turn if both chords reach it; if not, the side goes through the vertex.
    """
    if len(points) < 3:
        return points[:0]
    chords = np.diff(points)
    lengths = np.abs(chords)
    directions = chords / lengths
    turns = np.angle(directions[1:] * directions[:-1].conj())
    turns[np.abs(turns) > _REVERSAL] = math.pi
    cosines, is_inner = np.cos(turns / 2), turns < 0
    is_round = ~corners[1:-1] | (pen.join == "round")  # a curve bends as a round join does
    is_miter = (pen.join == "miter") & (cosines * pen.miter_limit >= 1)
    reaches = 2 * pen.radius * np.tan(-turns / 2) <= np.minimum(lengths[1:], lengths[:-1])
    meets = np.where(is_inner, reaches, (turns < _ARC_STEP) | (is_miter & ~is_round))
    steps = np.where(is_inner, 2, np.where(is_round, np.ceil(turns / _ARC_STEP), 1))
    counts = np.where(meets, 1, steps + 1).astype(int)

    at = np.repeat(np.arange(len(turns)), counts)
    step = np.arange(len(at)) - (np.cumsum(counts) - counts)[at]
    before, after = directions[at], directions[at + 1]
    offsets = before * np.exp(1j * turns[at] * step / np.maximum(steps[at], 1))
    offsets = np.where(step == steps[at], after, np.where(is_inner[at] & (step == 1), 0, offsets))
    meeting = (before + after) / np.where(meets[at], 1 + (after * before.conj()).real, 1)
    return points[at + 1] - 1j * pen.radius * np.where(meets[at], meeting, offsets)
