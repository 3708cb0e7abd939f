"""One power cell, exactly: the box, cut by every site that the tree cannot rule out."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Indices, Records
from otsampling.geometry.box_tree import STACK_SIZE, leaf_index
from otsampling.geometry.polygon import CORNER, copy, crosses, cut, extent
from otsampling.power.plane import site_tree
from otsampling.power.plane.rings import WALL, bisector, neighbor, shift_label, whole_box
from otsampling.power.plane.site_tree import SiteTree, leaf_of, leaf_sites, least_power

NO_ROOM = -1
"""Returned in place of a corner count that the working space cannot hold."""


class Workspace(NamedTuple):
    """Working space for one thread."""

    polygon: Records
    spare: Records
    stack: Indices

    @classmethod
    def sized(cls, corners: int) -> Self:
        """Room for a cell of this many corners."""
        polygon, spare = np.empty((2, 2 * corners), CORNER)
        return cls(polygon, spare, np.empty(STACK_SIZE, np.int64))


@subroutine
def search(tree: SiteTree, site: int, hints: Records, space: Workspace) -> int:
    """Write a site's cell to ``space.polygon`` and return its corner count.

    The sides of ``hints``, an earlier ring, cut first: a tight polygon prunes more of the tree.
    """
    count = whole_box(tree, site, space.polygon)
    for k in range(len(hints)):
        if neighbor(hints[k].label) < WALL and count > 0:
            count = _cut_by(tree, site, hints[k].label, count, space)

    # Start at the site's own leaf, and widen through the sibling of each ancestor.
    leaf = leaf_of(tree, site)
    for level in range(tree.depth):
        space.stack[level] = leaf >> (tree.depth - 1 - level) ^ 1
    space.stack[tree.depth] = leaf
    count = _cut_by_nodes(tree, site, 0, 0, tree.depth + 1, count, space)

    across, up = site_tree.periods_near(tree, tree.sites[site, 0], tree.sites[site, 1])
    for column in across:
        for row in up:
            if column or row:
                space.stack[0] = 1
                count = _cut_by_nodes(tree, site, column, row, 1, count, space)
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


@subroutine
def _cut_by_nodes(
    tree: SiteTree, site: int, across: int, up: int, size: int, count: int, space: Workspace
) -> int:
    """Cut by the sites under the ``size`` nodes on the stack, shifted by whole periods."""
    x = tree.sites[site, 0] - across * tree.walls.width
    y = tree.sites[site, 1] - up * tree.walls.height
    weight, shift = tree.weights[site], shift_label(across, up)
    window = extent(space.polygon, count)
    while size and count > 0:
        size -= 1
        node = space.stack[np.uint64(size)]
        if least_power(tree.nodes[np.uint64(node)], x, y, window) >= -weight:
            continue
        if leaf_index(tree.nodes, node) < 0:
            size = site_tree.push_nearer(tree, node, x, y, space.stack, size)
            continue
        start, stop = leaf_sites(tree, node)
        for other in range(start, stop):
            if other != site and count > 0:
                count = _cut_by(tree, site, other + shift, count, space)
        window = extent(space.polygon, count)
    return count
