"""Which sites may own a point of a box, or of a polygon in a facet's plane.

The difference of two powers is affine. So the site that is best in the middle of a convex set rules
out all that it beats at every corner, however far the weights have carried cells from their sites.
The rest are swapped to the front of the list: the list of each smaller set is a prefix of the
last, and needs no memory of its own.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.facets import Facets, plane_of
from otsampling.geometry.polygon import larger, smaller
from otsampling.geometry.space import dot, minus, step, times, vector

CANDIDATE = np.dtype([(name, "f8") for name in ("x", "y", "level", "slack")] + [("site", "i8")])
"""A site seen from a plane: its power at a point q there is |q|² + (x, y) · q + level."""

_SLACK = 2.0**-50  # of the terms of a power: more than its round-off
_BOX_MARGIN = 2.0**-40  # likewise, and more than any slack within the box


class WeightedSites(NamedTuple):
    """What the kernels know of the diagram."""

    positions: Floats
    weights: Floats


@kernel
def narrow_to_box(
    nodes: Records, node: int, sites: WeightedSites, pool: Indices, count: int
) -> int:
    """Of the first ``count`` sites in the pool, keep those that may own part of a node's box."""
    lower, upper = vector(nodes[node].lower), vector(nodes[node].upper)
    if lower.x > upper.x:
        return 0
    size = minus(upper, lower)
    middle = step(lower, 0.5, size)
    best, least = pool[0], np.inf
    for k in range(count):
        offset = minus(vector(sites.positions[pool[k]]), middle)
        power = dot(offset, offset) - sites.weights[pool[k]]
        best, least = (pool[k] if power < least else best), smaller(power, least)
    nearest = vector(sites.positions[best])
    bound = least + _BOX_MARGIN * (1 + abs(least) + abs(sites.weights[best]))
    kept = np.uint64(0)
    for k in range(count):
        site = pool[k]
        position = vector(sites.positions[site])
        offset, apart = minus(position, middle), minus(position, nearest)
        variation = abs(apart.x) * size.x + abs(apart.y) * size.y + abs(apart.z) * size.z
        pool[k], pool[kept] = pool[kept], site
        kept += np.uint64(dot(offset, offset) - sites.weights[site] - variation <= bound)
    return int(np.int64(kept))


@inline
def project(
    facets: Facets, facet: int, sites: WeightedSites, pool: Indices, candidates: Records
) -> None:
    """Write the sites of the pool as a facet's plane sees them."""
    plane = plane_of(facets, facet)
    second = minus(vector(facets.corners[facet, 1]), plane.origin)
    third = minus(vector(facets.corners[facet, 2]), plane.origin)
    breadth = dot(second, second) + dot(third, third)
    for k in range(len(pool)):
        offset = minus(vector(sites.positions[pool[k]]), plane.origin)
        weight = sites.weights[pool[k]]
        seen, square, slope = candidates[k], dot(offset, offset), times(-2.0, offset)
        seen.x, seen.y, seen.level = dot(slope, plane.u), dot(slope, plane.v), square - weight
        reach = abs(offset.x) + abs(offset.y) + abs(offset.z)
        seen.slack, seen.site = _SLACK * (square + abs(weight) + breadth + reach), pool[k]


@inline
def owner(candidates: Records, x: float, y: float) -> int:
    """The place of the candidate that is nearest in power to a point."""
    best, least = 0, np.inf
    for k in range(len(candidates)):
        power = candidates[k].x * x + candidates[k].y * y + candidates[k].level
        best, least = (k if power < least else best), smaller(power, least)
    return best


@inline
def _swap(a: np.record, b: np.record) -> None:
    a.x, a.y, a.level, b.x, b.y, b.level = b.x, b.y, b.level, a.x, a.y, a.level
    a.slack, a.site, b.slack, b.site = b.slack, b.site, a.slack, a.site


@subroutine
def narrow_to_polygon(polygon: Records, candidates: Records) -> int:
    """Keep the candidates that may own part of a polygon, with the owner of its middle first.

    One that ties with that owner all over the polygon, as its mirror image does, is dropped.
    """
    x, y = 0.0, 0.0
    for k in range(len(polygon)):
        x, y = x + polygon[k].x, y + polygon[k].y
    best = candidates[0]
    _swap(best, candidates[owner(candidates, x / len(polygon), y / len(polygon))])
    kept = np.uint64(1)
    for index in range(1, len(candidates)):
        other = candidates[np.uint64(index)]
        dx, dy, lowest, highest = other.x - best.x, other.y - best.y, np.inf, -np.inf
        for k in range(len(polygon)):
            rise = dx * polygon[k].x + dy * polygon[k].y
            lowest, highest = smaller(rise, lowest), larger(rise, highest)
        gap, tie = best.level - other.level, 2 * (best.slack + other.slack)
        _swap(other, candidates[kept])
        kept += np.uint64((lowest <= gap + tie) & (highest - lowest > tie))
    return int(np.int64(kept))
