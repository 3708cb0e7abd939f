"""Power diagrams on an interval or a circle, where transport is solved exactly by quantiles.

The border between consecutive sites p < q, of weights v and w, is (p + q)/2 + (v − w)/(2(q − p)).
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely

from otsampling._threads import Workers
from otsampling._types import Array
from otsampling.power.tessellation import Cells, Edges, Fragments, Tessellation
from otsampling.targets.interval import Interval

_ROTATION_STEPS = 200  # every third step halves the bracket, and 60 halvings exhaust float64
_ROUND_OFF = 2.0**-52


class IntervalTessellation(Tessellation):
    """Works on the sites in ascending order, within one period, and on one thread."""

    target: Interval

    def __init__(self, target: Interval, sites: Array, weights: Array, workers: Workers) -> None:
        self.target, self.sites, self.weights, self.workers = target, sites, weights, workers
        self._solved: Self | None = None
        self._lower, self._upper = target.knots[[0, -1]]
        self._length = self._upper - self._lower
        wrapped = sites[:, 0] - self._turns(sites[:, 0]) * self._length
        self._order = np.argsort(wrapped, kind="stable")
        self._points = wrapped[self._order]

    def update(self, weights: Array, sites: Array | None = None) -> Self:
        if sites is None and self._solved and np.array_equal(weights, self._solved.weights):
            return self._solved
        return type(self)(
            self.target, self.sites if sites is None else sites, weights, self.workers
        )

    def exact_weights(self, masses: Array) -> Array:
        """The weights that put the borders at the quantiles.

        Between close sites float64 weights cannot hold a border, so `update` is left the diagram
        that has the quantiles themselves.
        """
        shares = np.append(0, np.cumsum(masses[self._order], dtype=np.longdouble))
        shares = (shares / shares[-1]).astype(np.float64)
        if self.target.periodic:
            borders = self._balanced_rotation(shares)
        else:
            borders = np.r_[self._lower, self.target.quantile(shares[1:-1]), self._upper]
        solved: Any = self.update(self._weights_for(borders), self.sites)
        solved._borders, self._solved = borders, solved
        return solved.weights

    def opened(self) -> Self:
        return self.update(self.exact_weights(np.ones(len(self.sites))))

    def _turns(self, x: Array) -> Array:
        """How many periods each coordinate lies beyond the first."""
        return np.floor((x - self._lower) / self._length) * self.target.periodic

    def _weights_for(self, borders: Array) -> Array:
        weights = np.empty(len(self.sites))
        weights[self._order] = np.append(0, np.cumsum(_weight_steps(self._points, borders[1:-1])))
        return weights - weights.mean()

    def _balanced_rotation(self, shares: Array) -> Array:
        """The quantiles, turned about the circle until the weights return to where they began."""
        ring = np.append(self._points, self._points[0] + self._length)

        def turned(angle: float) -> tuple[Array, float]:
            turns, rest = np.divmod(shares + angle, 1)
            borders = self.target.quantile(rest) + turns * self._length
            borders[0] = borders[-1] - self._length
            return borders, -_weight_steps(ring, borders[1:]).sum()

        low, high = -2.0, 2.0
        (left, below), (right, above) = turned(low), turned(high)
        for step in range(_ROTATION_STEPS):
            if high - low <= 2 * _ROUND_OFF or min(-below, above) <= _ROUND_OFF:
                break
            angle = low + (high - low) * (0.5 if step % 3 == 2 else below / (below - above))
            borders, excess = turned(angle)
            if excess < 0:
                low, left, below = angle, borders, excess
            else:
                high, right, above = angle, borders, excess
        # Where a border jumps a gap in the density, the root lies inside the jump.
        return np.maximum.accumulate(left + (right - left) * (below / (below - above)))

    @cached_property
    def _borders(self) -> Array:
        """(n + 1,) ascending: where each cell begins, and where the last one ends."""
        points, weights, count = self._points, self.weights[self._order], len(self.sites)
        if not self.target.periodic:
            inner = np.clip(_envelope(points, weights), self._lower, self._upper)
            return np.r_[self._lower, inner, self._upper]
        images = np.concatenate([points - self._length, points, points + self._length])
        return _envelope(images, np.tile(weights, 3))[count - 1 : 2 * count]

    @cached_property
    def _pieces(self) -> tuple[Array, Array, Array]:
        """Cells cut at the knots: each piece's rank of site, its ends, and the density there."""
        borders, knots = self._borders, self.target.knots
        if self.target.periodic:
            knots = np.concatenate([knots[:-1] - self._length, knots[:-1], knots + self._length])
        cuts = np.union1d(borders, knots[(knots > borders[0]) & (knots < borders[-1])])
        ends = np.column_stack([cuts[:-1], cuts[1:]])
        turns, piece = np.divmod(
            np.searchsorted(knots[1:-1], cuts[:-1], side="right"), len(self.target.values)
        )
        shift = (turns - self.target.periodic) * self._length
        density = self.target.density_at(ends - shift[:, None], piece[:, None])
        return np.searchsorted(borders, cuts[:-1], side="right") - 1, ends, density

    @property
    def background(self) -> Cells:
        """The target itself: quantiles cross its gaps unaided."""
        return self.cells

    @cached_property
    def cells(self) -> Cells:
        rank, ends, density = self._pieces
        width = ends[:, 1] - ends[:, 0]
        middle = ends.mean(axis=1) - self._points[rank]
        mass = width * density.mean(axis=1)
        tilt = width**2 * (density[:, 1] - density[:, 0]) / 12  # the moment about the middle
        moment = mass * middle + tilt
        cost = mass * (middle**2 + width**2 / 12) + 2 * middle * tilt
        mass, moment, cost = (
            np.bincount(self._order[rank], part, len(self.sites)) for part in (mass, moment, cost)
        )
        return Cells(mass, moment[:, None], cost, self._edges())

    def _edges(self) -> Edges:
        rank, ends, density = self._pieces
        left = np.flatnonzero(rank != np.roll(rank, -1))
        if not self.target.periodic:
            left = left[:-1]
        right = (left + 1) % len(rank)
        ranks = np.column_stack([rank[left], rank[right]])
        seen = np.column_stack([ends[left, 1], ends[right, 0]]) - self._points[ranks]
        conductance = (density[left, 1] + density[right, 0]) / (4 * (seen[:, 0] - seen[:, 1]))
        pairs = self._order[ranks].astype(np.uint32)
        swap = pairs[:, 0] > pairs[:, 1]
        pairs[swap], seen[swap] = pairs[swap, ::-1], seen[swap, ::-1]
        order = np.argsort(pairs[:, 0], kind="stable")
        midpoint = seen[order, :, None].astype(np.float32)
        return Edges(pairs[order, 0], pairs[order, 1], conductance[order], midpoint)

    def settle(self, goals: Array) -> Array:
        astray = np.flatnonzero(~self.target.contains(self.target.frame.outward(goals)))
        if not len(astray):
            return goals
        owner, corners, density = next(self.fragments())
        mass = (corners[:, 1, 0] - corners[:, 0, 0]) * density.sum(axis=1)
        by_mass = np.lexsort((mass, owner))
        # The heaviest piece of the cell, or for an empty cell that of the one before it.
        heaviest = by_mass[np.maximum(np.searchsorted(owner, astray, side="right") - 1, 0)]
        settled = goals.copy()
        settled[astray] = corners[heaviest].mean(axis=1)
        return settled

    def fragments(self, chosen: Array | None = None) -> Iterator[Fragments]:
        rank, ends, density = self._pieces
        owner, count = self._order[rank], len(self.sites)
        chosen = np.arange(count) if chosen is None else chosen
        place = np.full(count, -1)
        place[chosen] = np.arange(len(chosen))
        kept = np.flatnonzero((place[owner] >= 0) & density.any(axis=1))
        kept = kept[np.argsort(place[owner[kept]], kind="stable")]
        drift = self._turns(self.sites[owner[kept]]) * self._length
        yield Fragments(owner[kept], (ends[kept] + drift)[:, :, None], density[kept])

    def locate(self, points: Array, workers: Workers) -> Array:
        x, borders = points[:, 0], self._borders
        if self.target.periodic:
            x = x - np.floor((x - borders[0]) / self._length) * self._length
        owner = self._order[np.searchsorted(borders[1:-1], x, side="right")]
        beyond = (x < borders[0]) | (x >= borders[-1])
        if beyond.any() and not self.target.periodic:  # cells that miss the interval show there
            owner[beyond] = super().locate(points[beyond], workers)
        return owner

    def shapes(self) -> Array:
        """Segments of the x axis. A cell that crosses the seam of a circle has two."""
        ends = np.column_stack([self._borders[:-1], self._borders[1:]])
        ends -= self._turns(ends[:, :1]) * self._length
        shapes = self._segments(ends)
        for rank in np.flatnonzero(ends[:, 1] > self._upper + 4 * _ROUND_OFF):
            shapes[rank] = shapely.multilinestrings(
                self._segments(ends[rank] - [[self._length], [0]])
            )
        shapes[ends[:, 0] == ends[:, 1]] = shapely.LineString()
        return shapes[np.argsort(self._order)]

    def _segments(self, ends: Array) -> Array:
        lower, upper = self.target.bounds
        x = np.clip(self.target.frame.outward(ends), lower, upper)
        return shapely.linestrings(x, np.zeros_like(x))


def _weight_steps(points: Array, borders: Array) -> Array:
    """How much the weight rises from each site to the next, given the border between them."""
    return np.diff(points) * (points[:-1] + points[1:] - 2 * borders)


def _envelope(points: Array, weights: Array) -> Array:
    """The n − 1 borders between ascending sites. An empty cell begins where it ends."""
    gaps = np.maximum(np.diff(points), _ROUND_OFF**2)  # moved sites may meet
    borders = (points[:-1] + points[1:] - np.diff(weights) / gaps) / 2
    if (np.diff(borders) >= 0).all():
        return borders
    from scipy.optimize import isotonic_regression

    # The border across a run of empty cells is the mean of theirs, weighted by the gaps.
    return isotonic_regression(borders, weights=gaps).x
