"""One power cell, exactly: the box, cut by every site that the tree cannot rule out."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Indices, Records
from otsampling.geometry.box_tree import STACK_SIZE, leaf_index, push_children
from otsampling.geometry.polygon import CORNER, copy, crosses, cut, extent, larger
from otsampling.power.plane import site_tree
from otsampling.power.plane.lifted import Viewpoint, anchor_excess, most_excess, round_off
from otsampling.power.plane.rings import (
    WALL,
    bisector,
    neighbor,
    shift_label,
    whole_box,
)
from otsampling.power.plane.site_tree import SiteTree, leaf_of, leaf_sites, least_power

NO_ROOM = -1
"""Returned in place of a corner count that the working space cannot hold."""
TOO_COSTLY = -2
"""Returned by a search that has run out of credit."""
MANY_SIDES = 64
"""Testing every node against all the corners of a larger polygon would cost their square."""
_ALLOWANCE = 500  # tests for each search; up to this many, the lifted bounds would gain nothing


class Workspace(NamedTuple):
    """Working space for one thread."""

    polygon: Records
    spare: Records
    stack: Indices
    credit: Indices
    """One number: how many more nodes and sites may be tested."""

    @classmethod
    def sized(cls, corners: int, credit: Indices) -> Self:
        """Room for a cell of this many corners."""
        polygon, spare = np.empty((2, 2 * corners), CORNER)
        return cls(polygon, spare, np.empty(STACK_SIZE, np.int64), credit)


@subroutine
def search(tree: SiteTree, bounds: Records, site: int, hints: Records, space: Workspace) -> int:
    """Write a site's cell to ``space.polygon`` and return its corner count.

    The sides of ``hints``, an earlier ring, cut first: a tight polygon prunes more of the tree.
    Given the lifted ``bounds``, the search needs no credit, but it stops at a polygon that has
    more than `MANY_SIDES`.
    """
    count = whole_box(tree, site, space.polygon)
    for k in range(0, len(hints), 1 + len(hints) // MANY_SIDES):
        if site != neighbor(hints[k].label) < WALL and count > 0:
            count = _cut_by(tree, site, hints[k].label, count, space)
    space.credit[0] += 0 if len(bounds) else _ALLOWANCE

    # Start at the site's own leaf, and widen through the sibling of each ancestor.
    leaf, zero = leaf_of(tree, site), int(np.int64(0))  # a literal would compile the callee again
    for level in range(tree.depth):
        space.stack[level] = leaf >> (tree.depth - 1 - level) ^ 1
    space.stack[tree.depth] = leaf
    count = _cut_by_nodes(tree, bounds, site, zero, zero, tree.depth + 1, count, space)

    across, up = site_tree.periods_near(tree, tree.sites[site, 0], tree.sites[site, 1])
    for column in across:
        for row in up:
            if column or row:
                space.stack[0] = 1
                count = _cut_by_nodes(tree, bounds, site, column, row, zero + 1, count, space)
    return count


@inline
def _cut_by(tree: SiteTree, site: int, label: int, count: int, space: Workspace) -> int:
    normal_x, normal_y, offset = bisector(tree, site, label)
    if not crosses(space.polygon, count, normal_x, normal_y, offset):
        return count
    if 2 * count > len(space.spare):
        return NO_ROOM
    for k in range(count):  # round-off must not let a neighbour cut twice
        if space.polygon[k].label == label:
            return count
    count = cut(space.polygon, count, normal_x, normal_y, offset, label, space.spare)
    copy(space.spare, count, space.polygon)
    return count


@inline
def _worst_corner(bound: np.record, seen: Viewpoint, polygon: Records, count: int) -> int:
    """The corner that a node's sites may cut off by the most; −1 if they can cut none."""
    worst, most = -1, 0.0
    for k in range(count):
        excess = most_excess(bound, seen, polygon[k].x, polygon[k].y)
        worst, most = (k if excess > most else worst), larger(excess, most)
    return worst


@subroutine
def _cut_by_nodes(
    tree: SiteTree,
    bounds: Records,
    site: int,
    across: int,
    up: int,
    size: int,
    count: int,
    space: Workspace,
) -> int:
    """Cut by the sites under the ``size`` nodes on the stack, shifted by whole periods."""
    x = tree.sites[site, 0] - across * tree.walls.width
    y = tree.sites[site, 1] - up * tree.walls.height
    seen, shift = (
        Viewpoint(x, y, tree.weights[site], round_off(tree, site)),
        shift_label(across, up),
    )
    window, credit = extent(space.polygon, count), space.credit[0]
    while size and count > 0 and (count <= MANY_SIDES if len(bounds) else credit >= 0):
        size, credit = size - 1, credit - 1
        node = space.stack[np.uint64(size)]
        if least_power(tree.nodes[np.uint64(node)], x, y, window) >= -seen.weight:
            continue
        worst = (
            _worst_corner(bounds[np.uint64(node)], seen, space.polygon, count) if len(bounds) else 0
        )
        if worst < 0:
            continue
        if leaf_index(tree.nodes, node) >= 0:
            start, stop = leaf_sites(tree, node)
            for other in range(start, stop):
                if other != site and count > 0:
                    count = _cut_by(tree, site, other + shift, count, space)
            window, credit = extent(space.polygon, count), credit - 2 * count
        elif len(bounds):
            corner = space.polygon[worst]
            first = anchor_excess(bounds[np.uint64(2 * node)], seen, corner.x, corner.y)
            second = anchor_excess(bounds[np.uint64(2 * node + 1)], seen, corner.x, corner.y)
            size = push_children(node, second > first, space.stack, size)
        else:
            size = site_tree.push_nearer(tree, node, x, y, space.stack, size)
    if len(bounds):
        return count
    space.credit[0] = credit
    return count if credit >= 0 else TOO_COSTLY
