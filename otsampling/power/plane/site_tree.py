"""A tree over the sites that bounds, for each node, how near any of its sites can be in power.

Sites come in Hilbert order, so halving the array gives compact nodes, and the tree is a binary
heap. A node bounds its weights by an affine function, not a constant: when transport carries cells
far from their sites, the weights have a steep slope, and a constant bound would prune nothing.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import Workers
from otsampling._types import Array
from otsampling.geometry.measure import Box
from otsampling.geometry.polygon import Rectangle, larger, smaller

_NODE = np.dtype(
    [(name, "f8") for name in ("x", "y", "half_x", "half_y", "weight", "slope_x", "slope_y")]
)
"""A box, by centre and half sides, in which w ≤ weight + slope · (site − centre)."""
_LEAF_SIZE = 12  # at most; testing a site is cheaper than testing a node
_RIDGE = 1e-6  # keeps the fitted slope finite across collinear sites
_SUBTREE_LEVELS = 12  # one task fits a subtree this deep
STACK_SIZE = 64
"""Enough for a depth-first walk of any tree."""


class SiteTree(NamedTuple):
    """Weighted sites in a box. Node k has children 2k and 2k + 1; node 1 is the root."""

    sites: Array
    weights: Array
    box: Box
    nodes: Array
    depth: int


def build_tree(sites: Array, weights: Array, box: Box, workers: Workers) -> SiteTree:
    """The tree over sites that are already in spatial order."""
    depth = ((len(sites) - 1) // _LEAF_SIZE).bit_length()
    tree = SiteTree(sites, weights, box, np.empty(2 << depth, _NODE), depth)
    top = max(depth - _SUBTREE_LEVELS, 0)
    workers.map(lambda root: _fit(tree, root, depth - top), range(1 << top, 2 << top))
    if top:
        _fit(tree, 1, top - 1)
    return tree


@inline
def is_leaf(tree: SiteTree, node: int) -> bool:
    """Whether a node holds sites."""
    return node >> tree.depth != 0


@inline
def leaf_sites(tree: SiteTree, node: int) -> tuple[int, int]:
    """The start and stop of a leaf's sites."""
    leaf, count = node - (1 << tree.depth), len(tree.sites)
    return leaf * count >> tree.depth, (leaf + 1) * count >> tree.depth


@inline
def leaf_of(tree: SiteTree, site: int) -> int:
    """The leaf that holds a site."""
    return (1 << tree.depth) + (((site + 1) << tree.depth) - 1) // len(tree.sites)


@inline
def least_power(node: np.record, x: float, y: float) -> float:
    """A lower bound on |(x, y) − p|² − w over the sites of a node."""
    across = _lead(x - node.x, 0.0, node.half_x, node.slope_x)
    return across + _lead(y - node.y, 0.0, node.half_y, node.slope_y) - node.weight


@inline
def least_lead(node: np.record, x: float, y: float, window: Rectangle) -> float:
    """A lower bound on a node's power less |v|², at (x, y) + v, for every v in a window.

    That is concave in v and a sum over the axes, so it is least at one end of each.
    """
    x, y = x - node.x, y - node.y
    left = _lead(x, window.left, node.half_x, node.slope_x)
    right = _lead(x, window.right, node.half_x, node.slope_x)
    bottom = _lead(y, window.bottom, node.half_y, node.slope_y)
    top = _lead(y, window.top, node.half_y, node.slope_y)
    return smaller(left, right) + smaller(bottom, top) - node.weight


@inline
def _lead(origin: float, v: float, half: float, slope: float) -> float:
    """The least of (origin + v − p)² − v² − slope · p over |p| ≤ half."""
    near = larger(-half, smaller(origin + v + 0.5 * slope, half))
    return (origin - near) * (origin - near + 2 * v) - slope * near


@inline
def push_children(tree: SiteTree, node: int, x: float, y: float, stack: Array, size: int) -> int:
    """Push a node's children so that the one nearer to (x, y) is popped first."""
    a, b = tree.nodes[np.uint64(2 * node)], tree.nodes[np.uint64(2 * node + 1)]
    second_is_nearer = (b.x - a.x) * (a.x + b.x - 2 * x) + (b.y - a.y) * (a.y + b.y - 2 * y) < 0
    stack[np.uint64(size)] = 2 * node + 1 - second_is_nearer
    stack[np.uint64(size + 1)] = 2 * node + second_is_nearer
    return size + 2


@inline
def periods_near(tree: SiteTree, x: float, y: float) -> tuple[range, range]:
    """The shifts of the sites, in periods across and up, that come within a period of (x, y)."""
    if not tree.box.periodic:
        return range(1), range(1)
    root = tree.nodes[1]
    across, reach_x = (x - root.x) / tree.box.width, root.half_x / tree.box.width + 1
    up, reach_y = (y - root.y) / tree.box.height, root.half_y / tree.box.height + 1
    return (
        range(int(np.ceil(across - reach_x)), int(np.floor(across + reach_x)) + 1),
        range(int(np.ceil(up - reach_y)), int(np.floor(up + reach_y)) + 1),
    )


@kernel
def _fit(tree: SiteTree, root: int, levels: int) -> None:
    """Fit the nodes from ``levels`` below ``root`` up to it."""
    for level in range(levels, -1, -1):
        for node in range(root << level, (root + 1) << level):
            if is_leaf(tree, node):
                start, stop = leaf_sites(tree, node)
                _fit_leaf(tree.nodes[node], tree.sites[start:stop], tree.weights[start:stop])
            else:
                _fit_parent(tree.nodes[node], tree.nodes[2 * node], tree.nodes[2 * node + 1])


@inline
def _set_box(node: np.record, left: float, bottom: float, right: float, top: float) -> None:
    node.x, node.y = 0.5 * (left + right), 0.5 * (bottom + top)
    node.half_x = larger(right - node.x, node.x - left)
    node.half_y = larger(top - node.y, node.y - bottom)


@inline
def _fit_leaf(node: np.record, sites: Array, weights: Array) -> None:
    left, bottom, right, top, mean_x, mean_y = np.inf, np.inf, -np.inf, -np.inf, 0.0, 0.0
    for i in range(len(sites)):
        x, y = sites[i, 0], sites[i, 1]
        left, right, mean_x = smaller(left, x), larger(right, x), mean_x + x
        bottom, top, mean_y = smaller(bottom, y), larger(top, y), mean_y + y
    _set_box(node, left, bottom, right, top)
    slope_x, slope_y = _least_squares(sites, weights, mean_x / len(sites), mean_y / len(sites))
    level, sloped = -np.inf, -np.inf
    for i in range(len(sites)):
        rise = slope_x * (sites[i, 0] - node.x) + slope_y * (sites[i, 1] - node.y)
        level, sloped = larger(level, weights[i]), larger(sloped, weights[i] - rise)
    useful = 1.0 if sloped < level else 0.0  # a slope fitted to noise only loosens the bound
    node.weight = smaller(level, sloped)
    node.slope_x, node.slope_y = useful * slope_x, useful * slope_y


@inline
def _least_squares(sites: Array, weights: Array, x0: float, y0: float) -> tuple[float, float]:
    """The slope of the weights of sites whose mean is (x0, y0)."""
    xx, xy, yy, xw, yw = 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(sites)):
        x, y, w = sites[i, 0] - x0, sites[i, 1] - y0, weights[i] - weights[0]
        xx, xy, yy, xw, yw = xx + x * x, xy + x * y, yy + y * y, xw + x * w, yw + y * w
    ridge = _RIDGE * (xx + yy)
    determinant = (xx + ridge) * (yy + ridge) - xy * xy
    scale = 1 / determinant if determinant > 0 else 0.0
    return scale * ((yy + ridge) * xw - xy * yw), scale * ((xx + ridge) * yw - xy * xw)


@inline
def _fit_parent(node: np.record, a: np.record, b: np.record) -> None:
    left, right = smaller(a.x - a.half_x, b.x - b.half_x), larger(a.x + a.half_x, b.x + b.half_x)
    bottom, top = smaller(a.y - a.half_y, b.y - b.half_y), larger(a.y + a.half_y, b.y + b.half_y)
    _set_box(node, left, bottom, right, top)
    node.slope_x, node.slope_y = 0.5 * (a.slope_x + b.slope_x), 0.5 * (a.slope_y + b.slope_y)
    node.weight = larger(_weight_to_cover(node, a), _weight_to_cover(node, b))


@inline
def _weight_to_cover(node: np.record, child: np.record) -> float:
    """The least ``node.weight`` whose bound is above the child's, all over the child's box."""
    rise = node.slope_x * (child.x - node.x) + node.slope_y * (child.y - node.y)
    tilt_x, tilt_y = abs(child.slope_x - node.slope_x), abs(child.slope_y - node.slope_y)
    return child.weight - rise + tilt_x * child.half_x + tilt_y * child.half_y


@kernel
def locate(tree: SiteTree, points: Array, stack: Array, owner: Array) -> None:
    """Write the power-nearest site of each point to ``owner``."""
    nearest = 0
    for i in range(len(points)):
        least = _power(tree, nearest, points[i, 0], points[i, 1])
        across, up = periods_near(tree, points[i, 0], points[i, 1])
        for column in across:
            for row in up:
                x, y = points[i, 0] - column * tree.box.width, points[i, 1] - row * tree.box.height
                nearest, least = _nearer_site(tree, x, y, nearest, least, stack)
        owner[i] = nearest


@inline
def _power(tree: SiteTree, site: int, x: float, y: float) -> float:
    return (x - tree.sites[site, 0]) ** 2 + (y - tree.sites[site, 1]) ** 2 - tree.weights[site]


@inline
def _nearer_site(
    tree: SiteTree, x: float, y: float, nearest: int, least: float, stack: Array
) -> tuple[int, float]:
    stack[0], size = 1, 1
    while size:
        size -= 1
        node = stack[size]
        if least_power(tree.nodes[node], x, y) >= least:
            continue
        if not is_leaf(tree, node):
            size = push_children(tree, node, x, y, stack, size)
            continue
        start, stop = leaf_sites(tree, node)
        for site in range(start, stop):
            power = _power(tree, site, x, y)
            if power < least:
                nearest, least = site, power
    return nearest, least
