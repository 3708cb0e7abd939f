"""A cell as its ring of neighbours: a convex polygon whose sides are labelled with them.

Coordinates are relative to the cell's own site. A label's low half is the neighbour's index, or
one of the four walls. Its high half says, on a torus, by how many periods the neighbour is shifted.
Across a periodic axis the walls are the bisectors between the site and its own copies.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, view
from otsampling._types import Indices, Records
from otsampling.geometry.polygon import extent, larger, put
from otsampling.power.plane.site_tree import SiteTree

WALL = 1 << 30
"""The bottom wall; the right, top and left ones follow. Above any site's index."""
_INDEX = (1 << 32) - 1
_ACROSS, _UP = 32, 48  # where a label keeps its two signed shifts
_HALF_RANGE = 1 << 15
LONGEST_SCAN = 1024
"""A longer ring is not looked through once for each neighbour: searching those costs less."""
_WELL_CONDITIONED = 1e-6  # squared sine; below it, Cramer's rule puts a corner off both its sides
_PARALLEL = 1e-28  # squared sine; below it, round-off decides which way a corner turns


class Rings(NamedTuple):
    """Cell i has the corners ``corners[start[i] : start[i] + size[i]]``."""

    corners: Records
    start: Indices
    size: Indices


@view
def ring_of(rings: Rings, site: int) -> Records:
    """The corners of one cell."""
    return rings.corners[rings.start[site] : rings.start[site] + rings.size[site]]


@inline
def shift_label(across: int, up: int) -> int:
    """What a shift adds to a label. It is linear, so shifts can be subtracted as they stand."""
    return (across << _ACROSS) + (up << _UP)


@inline
def neighbor(label: int) -> int:
    """The site, or wall, of a label."""
    return label & _INDEX


@inline
def toward(tree: SiteTree, site: int, label: int) -> tuple[float, float]:
    """The vector from a site to a neighbour."""
    other, own = np.uint64(neighbor(label)), np.uint64(site)
    x, y = tree.sites[other, 0] - tree.sites[own, 0], tree.sites[other, 1] - tree.sites[own, 1]
    if label >> _ACROSS:
        up = ((label >> _ACROSS) + _HALF_RANGE) >> (_UP - _ACROSS)
        across = (label - shift_label(0, up)) >> _ACROSS
        x, y = x + across * tree.walls.width, y + up * tree.walls.height
    return x, y


@inline
def bisector(tree: SiteTree, site: int, label: int) -> tuple[float, float, float]:
    """The line ``normal · x = offset`` between a site and a neighbour, its normal outward."""
    x, y = toward(tree, site, label)
    excess = tree.weights[np.uint64(site)] - tree.weights[np.uint64(neighbor(label))]
    if len(tree.fine):
        excess += tree.fine[np.uint64(site)] - tree.fine[np.uint64(neighbor(label))]
    return x, y, 0.5 * (x * x + y * y + excess)


@inline
def _box_center(tree: SiteTree, site: int) -> tuple[float, float]:
    x = 0.0 if tree.walls.periodic_x else -tree.sites[site, 0]
    return x, 0.0 if tree.walls.periodic_y else -tree.sites[site, 1]


@inline
def _is_own_copy(tree: SiteTree, label: int) -> bool:
    return neighbor(label) >= WALL and (
        tree.walls.periodic_x if label & 1 else tree.walls.periodic_y
    )


@inline
def _side(tree: SiteTree, site: int, label: int) -> tuple[float, float, float]:
    """`bisector`, for walls too."""
    wall = neighbor(label) - WALL
    if wall < 0:
        return bisector(tree, site, label)
    x, y = _box_center(tree, site)
    sign = 1.0 if wall == 1 or wall == 2 else -1.0
    if wall & 1:
        return sign, 0.0, sign * x + 0.5 * tree.walls.width
    return 0.0, sign, sign * y + 0.5 * tree.walls.height


@inline
def whole_box(tree: SiteTree, site: int, out: Records) -> int:
    """Write the cell of a site that has no neighbours."""
    x, y = _box_center(tree, site)
    half_x, half_y = 0.5 * tree.walls.width, 0.5 * tree.walls.height
    put(out, 0, x - half_x, y - half_y, WALL)
    put(out, 1, x + half_x, y - half_y, WALL + 1)
    put(out, 2, x + half_x, y + half_y, WALL + 2)
    put(out, 3, x - half_x, y + half_y, WALL + 3)
    return 4


@inline
def is_cell(tree: SiteTree, site: int, ring: Records) -> bool:
    """`rebuild` a guessed ring in place; return whether it is convex and clear of the walls."""
    if not rebuild(tree, site, ring, ring):
        return False
    (x, y), around = _box_center(tree, site), extent(ring, len(ring))
    across = larger(around.right - x, x - around.left) < 0.5 * tree.walls.width
    return across & (larger(around.top - y, y - around.bottom) < 0.5 * tree.walls.height)


@inline
def rebuild(tree: SiteTree, site: int, ring: Records, out: Records) -> bool:
    """Write the corners at which the sides of an earlier ring now meet.

    Return whether they form a convex polygon: it turns left once around, and no side is reversed.
    Across a periodic axis each cell has walls of its own, which no neighbour can confirm.
    """
    count = len(ring)
    ax, ay, a = _side(tree, site, ring[count - 1].label)
    convex, turns, x0, y0 = True, 0, 0.0, 0.0
    for k in range(count):
        bx, by, b = _side(tree, site, ring[k].label)
        sine = ax * by - ay * bx
        lengths = (ax * ax + ay * ay) * (bx * bx + by * by)
        convex &= not _is_own_copy(tree, ring[k].label)
        turns += (ay < 0) & (by >= 0)
        scale = 1 / sine
        x, y = (a * by - b * ay) * scale, (ax * b - bx * a) * scale
        if not sine * abs(sine) > _WELL_CONDITIONED * lengths:
            convex &= sine * abs(sine) > _PARALLEL * lengths
            foot = a / (ax * ax + ay * ay)  # from the foot of the perpendicular, go along side a
            along = (b - foot * (ax * bx + ay * by)) * scale
            x, y = foot * ax - along * ay, foot * ay + along * ax
        convex &= (k == 0) | (ax * (y - y0) > ay * (x - x0))
        put(out, k, x, y, ring[k].label)
        ax, ay, a, x0, y0 = bx, by, b, x, y
    return convex & (turns == 1) & (ax * (out[0].y - y0) > ay * (out[0].x - x0))


@inline
def _seen_from(label: int, shift: int) -> int:
    return label if neighbor(label) >= WALL else label - shift


@inline
def agrees(rings: Rings, site: int, before: int, label: int, after: int) -> bool:
    """Whether the neighbour across a side is known to have it, between the same two cells."""
    other = ring_of(rings, neighbor(label))
    shift = label - neighbor(label)
    before, site, after = _seen_from(before, shift), site - shift, _seen_from(after, shift)
    if not 3 <= len(other) <= LONGEST_SCAN:
        return False
    first, second, found = other[len(other) - 2].label, other[len(other) - 1].label, False
    for k in range(len(other)):
        third = other[k].label
        found |= (first == after) & (second == site) & (third == before)
        first, second = second, third
    return found
