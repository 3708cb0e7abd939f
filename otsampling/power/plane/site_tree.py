"""A box tree over the sites, each node of which bounds its sites' powers from below.

Sites come in Hilbert order, so halving the array gives compact nodes. A node bounds its weights by
an affine function, not a constant: when transport carries cells far from their sites, the weights
have a steep slope, and a constant bound would prune nothing.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import Workers
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.box_tree import leaf_index, node_type, push_children
from otsampling.geometry.measure import Walls
from otsampling.geometry.polygon import Rectangle, larger, smaller

_NODE = node_type(2, "weight", "slope_x", "slope_y")
"""A box in which w ≤ weight + slope · (site − centre)."""
_LEAF_SIZE = 12  # at most; testing a site is cheaper than testing a node
_RIDGE = 1e-6  # keeps the fitted slope finite across collinear sites
_SUBTREE_LEVELS = 12  # one task fits a subtree this deep


class SiteTree(NamedTuple):
    """Weighted sites in a box."""

    sites: Floats
    weights: Floats
    walls: Walls
    nodes: Records
    depth: int
    fine: Floats
    """Empty, or parts of the weights that lie below their last bit."""


def build_tree(sites: Floats, weights: Floats, walls: Walls, workers: Workers) -> SiteTree:
    """The tree over sites that are already in spatial order."""
    depth = ((len(sites) - 1) // _LEAF_SIZE).bit_length()
    tree = SiteTree(sites, weights, walls, np.empty(2 << depth, _NODE), depth, np.empty(0))
    top = max(depth - _SUBTREE_LEVELS, 0)
    workers.map(lambda root: _fit(tree, root, depth - top), range(1 << top, 2 << top))
    if top:
        _fit(tree, 1, top - 1)
    return tree


@inline
def centered(node: np.record, axis: int) -> tuple[float, float]:
    """The centre and half side of a node's box, along an axis."""
    center = 0.5 * (node.lower[axis] + node.upper[axis])
    return center, larger(node.upper[axis] - center, center - node.lower[axis])


@inline
def leaf_sites(tree: SiteTree, node: int) -> tuple[int, int]:
    """The start and stop of a leaf's sites."""
    leaf, count = leaf_index(tree.nodes, node), len(tree.sites)
    return leaf * count >> tree.depth, (leaf + 1) * count >> tree.depth


@inline
def leaf_of(tree: SiteTree, site: int) -> int:
    """The leaf that holds a site."""
    return (1 << tree.depth) + (((site + 1) << tree.depth) - 1) // len(tree.sites)


@inline
def least_power(node: np.record, x: float, y: float, window: Rectangle) -> float:
    """A lower bound on |(x, y) + v − p|² − w − |v|², over a node's sites and every v in a window.

    That is concave in v and a sum over the axes, so it is least at one end of each.
    """
    (center_x, half_x), (center_y, half_y) = centered(node, 0), centered(node, 1)
    left = _least_along(x - center_x, window.left, half_x, node.slope_x)
    right = _least_along(x - center_x, window.right, half_x, node.slope_x)
    bottom = _least_along(y - center_y, window.bottom, half_y, node.slope_y)
    top = _least_along(y - center_y, window.top, half_y, node.slope_y)
    return smaller(left, right) + smaller(bottom, top) - node.weight


@inline
def _least_along(origin: float, v: float, half: float, slope: float) -> float:
    """The least of (origin + v − p)² − v² − slope · p over |p| ≤ half."""
    near = larger(-half, smaller(origin + v + 0.5 * slope, half))
    return (origin - near) * (origin - near + 2 * v) - slope * near


@inline
def push_nearer(tree: SiteTree, node: int, x: float, y: float, stack: Indices, size: int) -> int:
    """Push a node's children so that the one nearer to (x, y) is popped first."""
    a, b = tree.nodes[np.uint64(2 * node)], tree.nodes[np.uint64(2 * node + 1)]
    ax, ay = a.lower[0] + a.upper[0], a.lower[1] + a.upper[1]  # twice the centres
    bx, by = b.lower[0] + b.upper[0], b.lower[1] + b.upper[1]
    farther = (bx - ax) * (ax + bx - 4 * x) + (by - ay) * (ay + by - 4 * y)
    return push_children(node, farther < 0, stack, size)


@inline
def periods_near(tree: SiteTree, x: float, y: float) -> tuple[range, range]:
    """The shifts of the sites, in periods across and up, that come within a period of (x, y)."""
    root, walls = tree.nodes[1], tree.walls
    across = _periods(root, 0, x, walls.width) if walls.periodic_x else range(1)
    return across, _periods(root, 1, y, walls.height) if walls.periodic_y else range(1)


@inline
def _periods(root: np.record, axis: int, x: float, period: float) -> range:
    center, half = centered(root, axis)
    middle, reach = (x - center) / period, half / period + 1
    return range(int(np.ceil(middle - reach)), int(np.floor(middle + reach)) + 1)


@kernel
def _fit(tree: SiteTree, root: int, levels: int) -> None:
    """Fit the nodes from ``levels`` below ``root`` up to it."""
    for level in range(levels, -1, -1):
        for node in range(root << level, (root + 1) << level):
            if leaf_index(tree.nodes, node) >= 0:
                start, stop = leaf_sites(tree, node)
                _fit_leaf(tree.nodes[node], tree.sites[start:stop], tree.weights[start:stop])
            else:
                _fit_parent(tree.nodes[node], tree.nodes[2 * node], tree.nodes[2 * node + 1])


@inline
def _fit_leaf(node: np.record, sites: Floats, weights: Floats) -> None:
    left, bottom, right, top, mean_x, mean_y = np.inf, np.inf, -np.inf, -np.inf, 0.0, 0.0
    for i in range(len(sites)):
        x, y = sites[i, 0], sites[i, 1]
        left, right, mean_x = smaller(left, x), larger(right, x), mean_x + x
        bottom, top, mean_y = smaller(bottom, y), larger(top, y), mean_y + y
    node.lower[0], node.lower[1], node.upper[0], node.upper[1] = left, bottom, right, top
    slope_x, slope_y = _least_squares(sites, weights, mean_x / len(sites), mean_y / len(sites))
    level, sloped, x, y = -np.inf, -np.inf, centered(node, 0)[0], centered(node, 1)[0]
    for i in range(len(sites)):
        rise = slope_x * (sites[i, 0] - x) + slope_y * (sites[i, 1] - y)
        level, sloped = larger(level, weights[i]), larger(sloped, weights[i] - rise)
    useful = 1.0 if sloped < level else 0.0  # a slope fitted to noise only loosens the bound
    node.weight = smaller(level, sloped)
    node.slope_x, node.slope_y = useful * slope_x, useful * slope_y


@inline
def _least_squares(sites: Floats, weights: Floats, x0: float, y0: float) -> tuple[float, float]:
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
    for axis in range(2):  # the children's bounds hold over their centred boxes, as rounded
        (center_a, half_a), (center_b, half_b) = centered(a, axis), centered(b, axis)
        node.lower[axis] = smaller(center_a - half_a, center_b - half_b)
        node.upper[axis] = larger(center_a + half_a, center_b + half_b)
    node.slope_x, node.slope_y = 0.5 * (a.slope_x + b.slope_x), 0.5 * (a.slope_y + b.slope_y)
    node.weight = larger(_weight_to_cover(node, a), _weight_to_cover(node, b))


@inline
def _weight_to_cover(node: np.record, child: np.record) -> float:
    """The least ``node.weight`` whose bound is above the child's, all over the child's box."""
    (x, half_x), (y, half_y) = centered(child, 0), centered(child, 1)
    rise = node.slope_x * (x - centered(node, 0)[0]) + node.slope_y * (y - centered(node, 1)[0])
    tilt_x, tilt_y = abs(child.slope_x - node.slope_x), abs(child.slope_y - node.slope_y)
    return child.weight - rise + tilt_x * half_x + tilt_y * half_y


@kernel
def locate(tree: SiteTree, points: Floats, stack: Indices, owner: Indices) -> None:
    """Write the power-nearest site of each point to ``owner``."""
    nearest = 0
    for i in range(len(points)):
        x0, y0 = points[i, 0], points[i, 1]
        least = _power(tree, nearest, x0, y0)
        across, up = periods_near(tree, x0, y0)
        for column in across:
            for row in up:
                x, y = x0 - column * tree.walls.width, y0 - row * tree.walls.height
                nearest, least = _nearer_site(tree, x, y, nearest, least, stack)
        owner[i] = nearest


@inline
def _power(tree: SiteTree, site: int, x: float, y: float) -> float:
    return (x - tree.sites[site, 0]) ** 2 + (y - tree.sites[site, 1]) ** 2 - tree.weights[site]


@inline
def _least_power_at(node: np.record, x: float, y: float) -> float:
    u = larger(node.lower[0], smaller(x + 0.5 * node.slope_x, node.upper[0]))
    v = larger(node.lower[1], smaller(y + 0.5 * node.slope_y, node.upper[1]))
    rise = node.slope_x * (u - centered(node, 0)[0]) + node.slope_y * (v - centered(node, 1)[0])
    return (x - u) ** 2 + (y - v) ** 2 - rise - node.weight


@inline
def _nearer_site(
    tree: SiteTree, x: float, y: float, nearest: int, least: float, stack: Indices
) -> tuple[int, float]:
    stack[0], size = 1, 1
    while size:
        size -= 1
        node = stack[size]
        if _least_power_at(tree.nodes[node], x, y) >= least:
            continue
        if leaf_index(tree.nodes, node) < 0:
            size = push_nearer(tree, node, x, y, stack, size)
            continue
        start, stop = leaf_sites(tree, node)
        for site in range(start, stop):
            power = _power(tree, site, x, y)
            if power < least:
                nearest, least = site, power
    return nearest, least
