"""A tree over the sites with eight children to a node, which are tested at once.

As in the plane, a node is a box in which w ≤ weight + slope · (site − centre). Sites come in
Hilbert order, so node k of level l holds the sites from k 8ˡ on. Level 0 is the sites themselves.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import Workers
from otsampling._types import Floats, Indices
from otsampling.geometry.lanes import WIDTH, Lanes, filled, greater, lesser, load
from otsampling.geometry.polygon import larger, smaller
from otsampling.geometry.space import Vector, cross, dot, minus, step, times

SITE_BITS = 0xFFFFFFFF
"""Of a face's label, which names the site beyond it. Above them are ten bits for each axis: the
number of periods by which that site is shifted."""
CENTER, HALF, SLOPE, WEIGHT = 0, 3 * WIDTH, 6 * WIDTH, 9 * WIDTH
"""Where each field of a node starts. The fields of eight siblings are interleaved."""
_NODE_FIELDS, _SITE_FIELDS = 10, 4
_RIDGE = 1e-5  # keeps the fitted slope finite across coplanar sites
_PARALLEL_FROM = 20_000  # sites


class SiteTree(NamedTuple):
    """Weighted sites in a box. What pads the last eight of a level is NaN."""

    sites: Floats
    """Eight x, eight y, eight z and eight weights; then the next eight sites."""
    nodes: Floats
    level_start: Indices
    """The number of nodes before each level, from level 1 on."""
    size: int
    top: int
    """The level that has at most eight nodes."""
    half: Vector
    """The box's upper corner; its centre is the origin."""
    period: Vector
    """0 along an axis that is not periodic."""
    images: Indices
    """The shifts, as labels, that bring some site within a period of another. The first is 0."""
    clear: Vector
    """No shifted site is nearer than this to the origin along an axis that it is shifted on."""
    heaviest: float


def build_tree(
    sites: Floats, weights: Floats, half: Vector, period: Vector, workers: Workers
) -> SiteTree:
    """The tree over sites that are already in spatial order."""
    count = len(sites)
    top = max(((count - 1).bit_length() - 1) // 3, 1)
    sizes = [WIDTH * -(-count // WIDTH ** (level + 1)) for level in range(top + 1)]
    rows = np.full((sizes[0], _SITE_FIELDS), np.nan)
    rows[:count, :3], rows[:count, 3] = sites, weights
    packed = rows.reshape(-1, WIDTH, _SITE_FIELDS).transpose(0, 2, 1).ravel()
    nodes, starts = np.full(_NODE_FIELDS * sum(sizes[1:]), np.nan), np.cumsum([0, 0, *sizes[1:]])
    images, clear = _images(sites, period)
    heaviest = float(weights.max())
    tree = SiteTree(packed, nodes, starts, count, top, half, period, images, clear, heaviest)
    workers.map(lambda level: _fit(tree, level), range(1, top + 1), count >= _PARALLEL_FROM)
    return tree


def _images(sites: Floats, period: Vector) -> tuple[Indices, Vector]:
    labels, clear = np.zeros(1, np.int64), np.full(3, np.inf)
    for axis in np.flatnonzero(period):
        farthest = np.abs(sites[:, axis]).max()  # the relaxation does not wrap its sites
        most, clear[axis] = int(2 * farthest / period[axis]) + 1, period[axis] - farthest
        shifts = np.array(sorted(range(-most, most + 1), key=abs))
        labels = (labels | (shifts[:, None] & 1023) << 32 + 10 * axis).ravel()
    return labels, Vector(*clear.tolist())


@inline
def site_at(index: int) -> int:
    """Where a site's x is stored."""
    return (index >> 3) * WIDTH * _SITE_FIELDS + (index & 7)


@inline
def node_at(tree: SiteTree, level: int, index: int) -> int:
    """Where a node's first field is stored."""
    return (tree.level_start[np.uint64(level)] + (index & -8)) * _NODE_FIELDS + (index & 7)


@inline
def field(array: Floats, at: int) -> Vector:
    """Three fields of one site or node."""
    return Vector(array[np.uint64(at)], array[np.uint64(at + 8)], array[np.uint64(at + 16)])


@inline
def weighted_site(tree: SiteTree, index: int) -> tuple[Vector, float]:
    """A site and its weight."""
    at = site_at(index)
    return field(tree.sites, at), tree.sites[np.uint64(at + 3 * WIDTH)]


@inline
def least_along(origin: Lanes, v: Lanes, half: Lanes, slope: Lanes) -> Lanes:
    """The least of (origin + v − p)² − v² − slope · p over |p| ≤ half."""
    near = greater(lesser(origin + v + slope * 0.5, half), 0.0 - half)
    gap = origin - near
    return gap * (gap + v * 2.0) - slope * near


@inline
def least_powers(tree: SiteTree, at: int, point: Vector, lower: Vector, upper: Vector) -> Lanes:
    """For eight nodes, a lower bound on |point + v − p|² − w − |v|² over every v in a window.

    That is concave in v and a sum over the axes, so it is least at one end of each.
    """
    nodes = tree.nodes
    x = _least_at_ends(nodes, at, point.x, lower.x, upper.x)
    y = _least_at_ends(nodes, at + WIDTH, point.y, lower.y, upper.y)
    z = _least_at_ends(nodes, at + 2 * WIDTH, point.z, lower.z, upper.z)
    return x + y + z - load(nodes, at + WEIGHT)


@inline
def _least_at_ends(nodes: Floats, at: int, x: float, low: float, high: float) -> Lanes:
    origin, half, slope = x - load(nodes, at), load(nodes, at + HALF), load(nodes, at + SLOPE)
    first = least_along(origin, filled(low), half, slope)
    return lesser(first, least_along(origin, filled(high), half, slope))


@inline
def site_powers(tree: SiteTree, leaf: int, point: Vector, lower: Vector, upper: Vector) -> Lanes:
    """`least_powers` for the eight sites of a leaf."""
    sites, at = tree.sites, site_at(WIDTH * leaf)
    x = _site_at_ends(point.x - load(sites, at), lower.x, upper.x)
    y = _site_at_ends(point.y - load(sites, at + WIDTH), lower.y, upper.y)
    z = _site_at_ends(point.z - load(sites, at + 2 * WIDTH), lower.z, upper.z)
    return x + y + z - load(sites, at + 3 * WIDTH)


@inline
def _site_at_ends(gap: Lanes, low: float, high: float) -> Lanes:
    return lesser(gap * (gap + 2 * low), gap * (gap + 2 * high))


@kernel
def _fit(tree: SiteTree, level: int) -> None:
    """Fit the nodes of a level to their sites."""
    for node in range(((tree.size - 1) >> 3 * level) + 1):
        start, stop = node << 3 * level, min((node + 1) << 3 * level, tree.size)
        center, half, slope = _box_and_slope(tree, start, stop)
        flat, sloped = -np.inf, -np.inf
        for index in range(start, stop):
            site, weight = weighted_site(tree, index)
            flat = larger(flat, weight)
            sloped = larger(sloped, weight - dot(slope, minus(site, center)))
        useful = 1.0 if sloped < flat else 0.0  # a slope fitted to noise only loosens the bound
        at = node_at(tree, level, node)
        for axis in range(3):
            place = at + WIDTH * axis
            tree.nodes[place + CENTER], tree.nodes[place + HALF] = center[axis], half[axis]
            tree.nodes[place + SLOPE] = useful * slope[axis]
        tree.nodes[at + WEIGHT] = smaller(sloped, flat)


@inline
def _box_and_slope(tree: SiteTree, start: int, stop: int) -> tuple[Vector, Vector, Vector]:
    """The centre and half sides of some sites' box, and their weights' least-squares slope."""
    first, first_weight = weighted_site(tree, start)
    lower = upper = total = row_x = row_y = row_z = rise = Vector(0.0, 0.0, 0.0)
    total_weight = 0.0
    for index in range(start, stop):
        site, weight = weighted_site(tree, index)
        p, w = minus(site, first), weight - first_weight
        lower = Vector(smaller(lower.x, p.x), smaller(lower.y, p.y), smaller(lower.z, p.z))
        upper = Vector(larger(upper.x, p.x), larger(upper.y, p.y), larger(upper.z, p.z))
        row_x, row_y, row_z = step(row_x, p.x, p), step(row_y, p.y, p), step(row_z, p.z, p)
        total, rise, total_weight = step(total, 1.0, p), step(rise, w, p), total_weight + w
    mean, ridge = times(1 / (stop - start), total), _RIDGE * (row_x.x + row_y.y + row_z.z)
    row_x = step(Vector(row_x.x + ridge, row_x.y, row_x.z), -total.x, mean)
    row_y = step(Vector(row_y.x, row_y.y + ridge, row_y.z), -total.y, mean)
    row_z = step(Vector(row_z.x, row_z.y, row_z.z + ridge), -total.z, mean)
    rise, volume = step(rise, -total_weight, mean), dot(row_x, cross(row_y, row_z))
    slope = step(times(rise.x, cross(row_y, row_z)), rise.y, cross(row_z, row_x))
    slope = times(1 / volume, step(slope, rise.z, cross(row_x, row_y)))
    if not dot(slope, slope) < np.inf:
        slope = Vector(0.0, 0.0, 0.0)
    center = step(first, 0.5, step(lower, 1.0, upper))
    shift = minus(center, first)  # as rounded
    low, high = minus(shift, lower), minus(upper, shift)
    return (
        center,
        Vector(larger(low.x, high.x), larger(low.y, high.y), larger(low.z, high.z)),
        slope,
    )
