"""From the user's points to sites: distinct, in the working frame and in spatial order."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.order import INDEX_BITS, KEY_BITS, sort_words, spatial_order
from otsampling.geometry.torus import shortest
from otsampling.power.kinds import implementation
from otsampling.power.tessellation import Cells, Tessellation
from otsampling.targets.base import Target

COINCIDENT = 1e-10
"""Points closer than this, in the working frame, are always one site."""
TOO_FAR = "points lie too far from the target for float64 to measure; check their coordinates"
_FARTHEST = 1e100  # in the working frame; beyond it squared distances overflow
_FAR = 16  # in the working frame: nearer sites cost their cells under three digits
_OBLIQUE = np.array([0.7548776662466927, 0.5698402909980532, 0.3247179572447460])
"""A direction, of length at most 1, that no grid or straight line of points is likely to face."""


class Sites(NamedTuple):
    """Sites, and how they relate to the rows of the user's points."""

    positions: Floats
    row: Indices
    """The first row of each site."""
    site_of: Indices
    """The site of each row."""
    far: tuple[Floats, float] | None = None
    """If the sites q were `brought_near`: the p = c + s q that they stand for, and s."""
    massless: Indices | None = None
    """Rows that have no site. They count as having no share of the first other row's."""

    def reordered(self, order: Indices) -> "Sites":
        """The same sites, of which number ``order[k]`` becomes number k."""
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        far = self.far and (self.far[0].take(order, axis=0), self.far[1])
        positions, row = self.positions.take(order, axis=0), self.row.take(order)
        return Sites(positions, row, rank.take(self.site_of), far, self.massless)

    def true_weights(self, weights: Floats) -> Floats:
        """The weights under which the points p have the cells that these give the sites."""
        if self.far is None:
            return weights
        (p, s), q = self.far, self.positions
        center = p[0] - s * q[0]  # |p|² − |c|² = s q · (2 c + s q)
        return s * (weights + np.einsum("ij,ij->i", q, 2 * center + (s - 1) * q))

    def true_cost(self, cells: Cells) -> float:
        """Σᵢ ∫ |x − pᵢ|² ρ, from the integrals about the sites."""
        if self.far is None:
            return float(cells.cost.sum())
        back = self.positions - self.far[0]
        return float(
            cells.cost.sum() + (back * (2 * cells.moment + cells.mass[:, None] * back)).sum()
        )

    def for_rows(self, order: Indices) -> "Sites":
        """The same sites, for the rows ``points[order]``."""
        return self._replace(row=np.argsort(order)[self.row], site_of=self.site_of[order])

    def gather(self, values: Floats) -> Floats:
        """Sum values by row into values by site."""
        if len(self.row) == len(self.site_of):
            return values.take(self.row)
        return np.bincount(self.site_of, values, len(self.row)).astype(np.float64, copy=False)


def arrange(target: Target, points: Floats, workers: Workers, radius: float = COINCIDENT) -> Sites:
    """Sort points, in the user's coordinates, and merge those within a radius of each other."""
    positions = target.frame.inward(target.wrap(points))
    reach = max(positions.max(), -positions.min())
    if not reach <= _FARTHEST:
        raise ValueError(TOO_FAR)
    period = target.period
    tasks: list[Callable[[], Any]] = [
        lambda: spatial_order(positions),
        lambda: _leaders(positions, period, radius, reach),
    ]
    row, leader = workers.map(lambda task: task(), tasks, parallel=len(points) > 10_000)
    if leader is not None:
        row = row[leader[row] == row]
    site_of = np.empty(len(points), np.intp)
    site_of[row] = np.arange(len(row))
    return Sites(positions.take(row, axis=0), row, site_of if leader is None else site_of[leader])


def brought_near(target: Target, sites: Sites) -> Sites:
    """Sites that lie far from the target, shifted and shrunk onto it.

    That changes their weights and none of their cells, which would lose digits with distance.
    """
    p = sites.positions
    if target.periodic or max(p.max(), -p.min()) <= _FAR:
        return sites
    center = np.median(p, axis=0)
    spread = float(np.quantile(np.abs(p - center).max(axis=1), 0.9, method="lower"))
    if max(spread, np.abs(center).max()) <= _FAR:  # only a few outliers
        return sites
    scale = 2.0 ** np.ceil(np.log2(max(spread, 1)))
    return sites._replace(positions=(p - center) / scale, far=(p, scale))


def cluster_leaders(target: Target, sites: Floats, radius: float) -> Indices | None:
    """Each site's lowest index within steps of at most a radius; None if all are alone."""
    period = target.period
    sites = shortest(sites, period)
    return _leaders(sites, period, radius, float(np.abs(sites).max()))


def crowded(target: Target, sites: Floats, radius: float) -> Mask:
    """Which sites, in the working frame, have another within a radius."""
    leader = cluster_leaders(target, sites, radius)
    return np.zeros(len(sites), np.bool_) if leader is None else np.bincount(leader)[leader] > 1


def tessellate(target: Target, sites: Floats, weights: Floats, workers: Workers) -> Tessellation:
    """The power diagram of distinct sites in spatial order."""
    return implementation(target, "tessellation")(target, sites, weights, workers)


def require_cells(target: Target) -> None:
    """Refuse a target that has no power diagram here."""
    if not target.has_cells:
        raise ValueError(
            f"target is a box in {target.dimension} dimensions, and cells exist only in up "
            "to three; use sample_sliced"
        )


def _leaders(points: Floats, period: Floats | None, radius: float, reach: float) -> Indices | None:
    """For each row, the first row of its cluster; None if all rows stand alone."""
    suspect = _close_along_a_line(points, radius, reach)
    if period is not None:
        suspect |= ((np.abs(points) > period / 2 - radius) & (period > 0)).any(axis=1)
    rows = np.flatnonzero(suspect)
    if len(rows) < 2:
        return None
    cluster = _clusters(points[rows], period, radius)
    _, first = np.unique(cluster, return_index=True)
    if len(first) == len(rows):
        return None
    leader = np.arange(len(points))
    leader[rows] = rows[first[cluster]]
    return leader


def _close_along_a_line(points: Floats, radius: float, reach: float) -> Mask:
    """A quick test that passes every point with another one near, and few others."""
    along: Any = sum(column * slope for column, slope in zip(points.T, _OBLIQUE, strict=False))
    step = max(radius, reach * 2.0 ** (3 - KEY_BITS))
    words = ((along + 2 * reach) / step).astype(np.uint64) << np.uint64(INDEX_BITS)
    keys, order = sort_words(words | np.arange(len(points), dtype=np.uint64))
    close = np.flatnonzero(np.diff(keys) <= 1)
    suspect = np.zeros(len(points), np.bool_)
    suspect[order[close]] = suspect[order[close + 1]] = True
    return suspect


def _clusters(points: Floats, period: Floats | None, radius: float) -> Indices:
    """Number the groups that chains of steps no longer than the radius connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    # Snapping to a fine grid first bounds the pairs, however many points pile up.
    grid, member = np.unique(np.rint(points * (4 / radius)), axis=0, return_inverse=True)
    size = None if period is None else np.rint(period * (4 / radius))
    if size is not None:  # SciPy too takes a size of 0 for an axis that is not periodic
        np.mod(grid, size, out=grid, where=size > 0)
    tree = KDTree(grid, boxsize=size)
    pairs = tree.query_pairs(4, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(grid), len(grid)))
    return connected_components(graph, directed=False)[1][member.ravel()]
