"""Oriented bounds on the lifted sites (p, |p|² − w), for the nodes of a site tree.

The tree's own bounds suit cells that are about as round as their sites' spacing. These hold as
well for strips, wedges and cells of any size: each node has a rectangle along its sites' principal
axis, and a plane below its lifted sites. They take n log n to fit, so they are made on demand.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import Workers
from otsampling._types import Records
from otsampling.geometry.polygon import larger, smaller
from otsampling.power.plane.site_tree import SiteTree

_FIELDS = "x y weight cos sin low_s high_s low_t high_t floor slope_s slope_t reach"
BOUND = np.dtype([(name, "f8") for name in _FIELDS.split()])
"""Seen from one of the node's sites, (x, y) with its weight, another lies at e = (s, t) in axes
turned by (cos, sin). Then ½ (|e|² − Δw) ≥ floor + slope · e, and ``reach`` exceeds |e|₁."""
_SAMPLE = 12  # sites, at least, that choose a node's axes and slope; any choice gives a true bound
_RIDGE = 1e-24  # keeps the slope finite across collinear sites
_SITES_PER_THREAD = 10_000  # fewer are not worth a hand-over
_ROUND_OFF = 2.0**-50  # of the box's coordinates, as a site sees them


class Viewpoint(NamedTuple):
    """A site whose cell is sought."""

    x: float
    y: float
    weight: float
    margin: float
    """A corner this far beyond a bisector counts as on it, so exact ties do not defeat pruning."""


def fit_bounds(tree: SiteTree, workers: Workers) -> Records:
    """The bound of each node of the tree."""
    bounds, parallel = np.empty(len(tree.nodes), BOUND), len(tree.sites) > _SITES_PER_THREAD
    workers.map(lambda level: _fit_level(tree, level, bounds), range(tree.depth + 1), parallel)
    return bounds


@inline
def round_off(tree: SiteTree, site: int) -> float:
    """More than the distance by which a corner of a site's cell can miss its sides."""
    size = tree.walls.width + tree.walls.height
    return _ROUND_OFF * (size + abs(tree.sites[site, 0]) + abs(tree.sites[site, 1]))


@inline
def anchor_excess(bound: np.record, seen: Viewpoint, vx: float, vy: float) -> float:
    """d · v − ½ (|d|² + weight − w), for the node's own site at the offset d from the viewpoint.

    It is positive if the point v lies beyond their bisector.
    """
    dx, dy = bound.x - seen.x, bound.y - seen.y
    return dx * vx + dy * vy - 0.5 * (dx * dx + dy * dy + (seen.weight - bound.weight))


@inline
def most_excess(bound: np.record, seen: Viewpoint, vx: float, vy: float) -> float:
    """An upper bound on that excess less ``margin`` |d|₁, over all of a node's sites."""
    dx, dy = bound.x - seen.x, bound.y - seen.y
    s0, t0 = _turned(bound, dx, dy)
    s, t = _turned(bound, vx, vy)
    s, t = s - (s0 + bound.slope_s), t - (t0 + bound.slope_t)
    rise = larger(s * bound.low_s, s * bound.high_s) + larger(t * bound.low_t, t * bound.high_t)
    allowed = bound.floor + seen.margin * (abs(dx) + abs(dy) - bound.reach)
    return anchor_excess(bound, seen, vx, vy) + rise - allowed


@inline
def _turned(bound: np.record, x: float, y: float) -> tuple[float, float]:
    return bound.cos * x + bound.sin * y, bound.cos * y - bound.sin * x


@inline
def _lifted(tree: SiteTree, site: int, bound: np.record) -> tuple[float, float, float]:
    """A site's s, t and ½ (|e|² − Δw)."""
    row = np.uint64(site)
    x, y = tree.sites[row, 0] - bound.x, tree.sites[row, 1] - bound.y
    s, t = _turned(bound, x, y)
    return s, t, 0.5 * (x * x + y * y - (tree.weights[row] - bound.weight))


@kernel
def _fit_level(tree: SiteTree, level: int, bounds: Records) -> None:
    for index in range(1 << level):
        start, stop = index * len(tree.sites) >> level, (index + 1) * len(tree.sites) >> level
        bound, middle = bounds[(1 << level) + index], (start + stop) // 2
        bound.x, bound.y = tree.sites[middle, 0], tree.sites[middle, 1]
        bound.weight = tree.weights[middle]
        sample = range(start, stop, max((stop - start) // _SAMPLE, 1))
        _fit_axes(tree, sample, bound)
        _fit_slope(tree, sample, bound)
        low_s, high_s, low_t, high_t, floor = 0.0, 0.0, 0.0, 0.0, 0.0
        for site in range(start, stop):
            s, t, z = _lifted(tree, site, bound)
            low_s, high_s = smaller(low_s, s), larger(high_s, s)
            low_t, high_t = smaller(low_t, t), larger(high_t, t)
            floor = smaller(floor, z - bound.slope_s * s - bound.slope_t * t)
        bound.low_s, bound.high_s, bound.low_t, bound.high_t = low_s, high_s, low_t, high_t
        bound.floor, bound.reach = floor, 2 * (high_s - low_s + high_t - low_t)


@inline
def _fit_axes(tree: SiteTree, sample: range, bound: np.record) -> None:
    """Turn the axes to the eigenvectors of the sites' covariance."""
    sum_x, sum_y, spread, xy = 0.0, 0.0, 0.0, 0.0
    for site in sample:
        x, y = tree.sites[site, 0] - bound.x, tree.sites[site, 1] - bound.y
        sum_x, sum_y, spread, xy = sum_x + x, sum_y + y, spread + x * x - y * y, xy + x * y
    spread -= (sum_x * sum_x - sum_y * sum_y) / len(sample)
    angle = 0.5 * np.arctan2(2 * (xy - sum_x * sum_y / len(sample)), spread)
    bound.cos, bound.sin = np.cos(angle), np.sin(angle)


@inline
def _fit_slope(tree: SiteTree, sample: range, bound: np.record) -> None:
    """By least squares, one axis at a time, since s and t are uncorrelated."""
    sum_s, sum_t, sum_z, ss, st, tt, sz, tz = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for site in sample:
        s, t, z = _lifted(tree, site, bound)
        sum_s, sum_t, sum_z = sum_s + s, sum_t + t, sum_z + z
        ss, st, tt, sz, tz = ss + s * s, st + s * t, tt + t * t, sz + s * z, tz + t * z
    mean_s, mean_t = sum_s / len(sample), sum_t / len(sample)
    ss, st, tt = ss - mean_s * sum_s, st - mean_s * sum_t, tt - mean_t * sum_t
    bound.slope_s = (sz - mean_s * sum_z) / ss if ss > 0 else 0.0
    rest = tz - mean_t * sum_z - bound.slope_s * st  # st is round-off, which a small tt magnifies
    bound.slope_t = rest / (tt + _RIDGE * ss) if tt > 0 else 0.0
