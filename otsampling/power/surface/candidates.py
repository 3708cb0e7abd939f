"""Which sites may own a point of a box, or of a polygon in a facet's plane.

The difference of two powers is affine. So the site that is best in the middle of a convex set rules
out all that it beats at every corner, however far the weights have carried cells from their sites.
Survivors are swapped to the front of the list: the list of each smaller set is a prefix of the
last, and needs no memory of its own.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Array
from otsampling.geometry.facets import Facets, plane_of
from otsampling.geometry.polygon import larger, smaller
from otsampling.geometry.space import dot, minus, step, times, vector

RIVAL = np.dtype([(name, "f8") for name in ("x", "y", "level", "slack")] + [("site", "i8")])
"""A site seen from a plane: its power at a point q there is |q|² + (x, y) · q + level."""

_SLACK = 2.0**-50  # of the terms of a power: more than its round-off
_BOX_MARGIN = 2.0**-40  # likewise, and more than any slack within the box


class WeightedSites(NamedTuple):
    """What the kernels know of the diagram."""

    positions: Array
    weights: Array


@kernel
def narrow_to_box(facets: Facets, node: int, sites: WeightedSites, pool: Array, count: int) -> int:
    """Of the first ``count`` sites in the pool, keep those that may own part of a node's box."""
    lower, upper = vector(facets.lower[node]), vector(facets.upper[node])
    if lower.x > upper.x:
        return 0
    size = minus(upper, lower)
    middle = step(lower, 0.5, size)
    best, least = pool[0], np.inf
    for k in range(count):
        offset = minus(vector(sites.positions[pool[k]]), middle)
        power = dot(offset, offset) - sites.weights[pool[k]]
        best, least = (pool[k] if power < least else best), smaller(power, least)
    leader = vector(sites.positions[best])
    bar = least + _BOX_MARGIN * (1 + abs(least) + abs(sites.weights[best]))
    kept = np.uint64(0)
    for k in range(count):
        site = pool[k]
        position = vector(sites.positions[site])
        offset, apart = minus(position, middle), minus(position, leader)
        swing = abs(apart.x) * size.x + abs(apart.y) * size.y + abs(apart.z) * size.z
        pool[k], pool[kept] = pool[kept], site
        kept += np.uint64(dot(offset, offset) - sites.weights[site] - swing <= bar)
    return int(np.int64(kept))


@inline
def project(facets: Facets, facet: int, sites: WeightedSites, pool: Array, rivals: Array) -> None:
    """Write the sites of the pool as a facet's plane sees them."""
    plane = plane_of(facets, facet)
    second = minus(vector(facets.corners[facet, 1]), plane.origin)
    third = minus(vector(facets.corners[facet, 2]), plane.origin)
    breadth = dot(second, second) + dot(third, third)
    for k in range(len(pool)):
        offset, weight = (
            minus(vector(sites.positions[pool[k]]), plane.origin),
            sites.weights[pool[k]],
        )
        rival, square, slope = rivals[k], dot(offset, offset), times(-2.0, offset)
        rival.x, rival.y, rival.level = dot(slope, plane.u), dot(slope, plane.v), square - weight
        reach = abs(offset.x) + abs(offset.y) + abs(offset.z)
        rival.slack, rival.site = _SLACK * (square + abs(weight) + breadth + reach), pool[k]


@inline
def owner(rivals: Array, x: float, y: float) -> int:
    """The place of the rival that is nearest in power to a point."""
    best, least = 0, np.inf
    for k in range(len(rivals)):
        power = rivals[k].x * x + rivals[k].y * y + rivals[k].level
        best, least = (k if power < least else best), smaller(power, least)
    return best


@inline
def _swap(a: np.record, b: np.record) -> None:
    a.x, a.y, a.level, b.x, b.y, b.level = b.x, b.y, b.level, a.x, a.y, a.level
    a.slack, a.site, b.slack, b.site = b.slack, b.site, a.slack, a.site


@subroutine
def narrow_to_polygon(polygon: Array, rivals: Array) -> int:
    """Keep the rivals that may own part of a polygon, with the owner of its middle first.

    One that ties with that owner all over the polygon, as its mirror image does, is dropped.
    """
    x, y = 0.0, 0.0
    for k in range(len(polygon)):
        x, y = x + polygon[k].x, y + polygon[k].y
    leader = rivals[0]
    _swap(leader, rivals[owner(rivals, x / len(polygon), y / len(polygon))])
    kept = np.uint64(1)
    for index in range(1, len(rivals)):
        rival = rivals[np.uint64(index)]
        dx, dy, lowest, highest = rival.x - leader.x, rival.y - leader.y, np.inf, -np.inf
        for k in range(len(polygon)):
            rise = dx * polygon[k].x + dy * polygon[k].y
            lowest, highest = smaller(rise, lowest), larger(rise, highest)
        lead, tie = leader.level - rival.level, 2 * (leader.slack + rival.slack)
        _swap(rival, rivals[kept])
        kept += np.uint64((lowest <= lead + tie) & (highest - lowest > tie))
    return int(np.int64(kept))
