"""A quick guess at a cell's ring, for a diagram that has no earlier one to build on.

Walk from the site until a bisector is in the way, then along that one until the next, and so on
round the cell. Each stretch is one pass over the nearby sites, in single precision and without a
branch, which the compiler vectorises. Nothing rests on a guess: the builder checks every one.
"""

from typing import NamedTuple, Self, TypeAlias

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.box_tree import leaf_index, next_subtree
from otsampling.power.plane.site_tree import SiteTree, centered, leaf_sites

Single: TypeAlias = np.float32

MOST_SIDES = 14
"""A walk that has not closed by then is given up."""
_MARGIN = 3.0  # spacings round a leaf; with fewer, the searches for failed guesses cost more
_ROOM = 128  # nearby sites; a power of two, since an index shares a word with a distance
_LANES = 32  # passes are padded to a multiple of this, which leaves them no scalar remainder


class Nearby(NamedTuple):
    """The sites round one leaf, relative to its centre and in units of their spacing."""

    site: Indices
    x: Floats
    y: Floats
    level: Floats
    """Half of x² + y² − weight."""

    @classmethod
    def empty(cls) -> Self:
        """Working space for one thread."""
        return cls(np.empty(_ROOM + 1, np.int64), *np.empty((3, _ROOM), np.float32))


@inline
def _spacing(tree: SiteTree, leaf: int) -> float:
    """Between the sites of a leaf's grandparent, which fill about four fifths of its box."""
    levels = min(tree.depth, 2)
    node = tree.nodes[leaf >> levels]
    area = 3.2 * centered(node, 0)[1] * centered(node, 1)[1]
    return np.sqrt(area / (len(tree.sites) >> tree.depth - levels))


@subroutine
def gather(tree: SiteTree, leaf: int, nearby: Nearby) -> int:
    """Collect a leaf's own sites, then those round it, and return their padded number."""
    spacing, home = _spacing(tree, leaf), tree.nodes[leaf]
    (home_x, reach_x), (home_y, reach_y) = centered(home, 0), centered(home, 1)
    reach_x, reach_y = reach_x + _MARGIN * spacing, reach_y + _MARGIN * spacing
    first, stop = leaf_sites(tree, leaf)
    for site in range(first, stop):
        nearby.site[site - first] = site
    count, node = stop - first, 1
    while True:
        box = tree.nodes[np.uint64(node)]
        (x, half_x), (y, half_y) = centered(box, 0), centered(box, 1)
        near = (abs(x - home_x) < reach_x + half_x) & (abs(y - home_y) < reach_y + half_y)
        near &= node != leaf
        if near and leaf_index(tree.nodes, node) < 0:
            node *= 2
            continue
        start, stop = leaf_sites(tree, node) if near else (0, 0)
        for other in range(np.uint64(start), np.uint64(stop)):
            nearby.site[np.uint64(count)] = other
            across = abs(tree.sites[other, 0] - home_x) < reach_x
            count += across & (abs(tree.sites[other, 1] - home_y) < reach_y) & (count < _ROOM)
        node = next_subtree(node)
        if node == 1 or count == _ROOM:
            break

    padded, scale = -(-count // _LANES) * _LANES, 1 / spacing
    for k in range(padded):
        row = np.uint64(nearby.site[min(k, count - 1)])
        x, y = (tree.sites[row, 0] - home_x) * scale, (tree.sites[row, 1] - home_y) * scale
        weight = (tree.weights[row] - tree.weights[first]) * scale * scale
        nearby.x[k], nearby.y[k], nearby.level[k] = x, y, 0.5 * (x * x + y * y - weight)
    return padded


@inline
def _first_met(
    nearby: Nearby, count: int, own: int, x: Single, y: Single, dx: Single, dy: Single
) -> tuple[np.int64, Single]:
    """The nearby site whose bisector the ray from (x, y) along (dx, dy) meets first, and when.

    As unsigned integers, positive floats keep their order, and negative ones and NaN come last.
    """
    own_x, own_y, own_level = nearby.x[own], nearby.y[own], nearby.level[own]
    least = np.uint32(0xFFFFFFFF)
    for k in range(np.uint64(count)):
        normal_x, normal_y = nearby.x[k] - own_x, nearby.y[k] - own_y
        gap = abs(nearby.level[k] - own_level - normal_x * x - normal_y * y)
        time = np.float32(gap / (normal_x * dx + normal_y * dy))
        least = min(least, np.uint32(time.view(np.uint32) & ~np.uint32(_ROOM - 1) | k))
    return np.int64(least & _ROOM - 1), np.uint32(least).view(np.float32)


@inline
def guess_ring(nearby: Nearby, count: int, own: int, out: Records) -> int:
    """Label the sides of the cell of nearby site ``own``. Return their number, or 0 on failure."""
    x, y, dx, dy = nearby.x[own], nearby.y[own], np.float32(1), np.float32(0)
    for side in range(MOST_SIDES):
        met, time = _first_met(nearby, count, own, x, y, dx, dy)
        if side and nearby.site[met] == out[0].label:
            return side
        out[side].label = nearby.site[met]
        x, y = x + time * dx, y + time * dy
        dx, dy = nearby.y[own] - nearby.y[met], nearby.x[met] - nearby.x[own]
    return 0
