"""Cells on a line.

The border between consecutive sites p < q, of weights v and w, is (p + q)/2 + (v − w)/(2(q − p)).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely

from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices
from otsampling.power.mesh import CellMesh
from otsampling.power.tessellation import Borders, Cells, Edges, Fragments, Tessellation
from otsampling.targets.interval import Interval

ROUND_OFF = 2.0**-52


@dataclass(eq=False, repr=False)
class IntervalTessellation(Tessellation):
    """Works on the sites in ascending order, within one period, and on one thread."""

    target: Interval

    def __post_init__(self) -> None:
        self.lower, self.upper = self.target.knots[[0, -1]]
        self.length = self.upper - self.lower
        wrapped = self.sites[:, 0] - self._turns(self.sites[:, 0]) * self.length
        self.order = np.argsort(wrapped, kind="stable")
        self.ascending = wrapped[self.order]

    def update(self, weights: Floats, sites: Floats | None = None) -> Self:
        sites = self.sites if sites is None else sites
        return type(self)(self.target, sites, weights, self.workers)

    def _turns(self, x: Floats) -> Floats:
        """How many periods each coordinate lies beyond the first."""
        return np.floor((x - self.lower) / self.length) * self.target.periodic

    @cached_property
    def borders(self) -> Floats:
        """(n + 1,) ascending: where each cell begins, and where the last one ends."""
        points, weights, count = self.ascending, self.weights[self.order], len(self.sites)
        if not self.target.periodic:
            inner = np.clip(_envelope(points, weights), self.lower, self.upper)
            return np.r_[self.lower, inner, self.upper]
        images = np.concatenate([points - self.length, points, points + self.length])
        return _envelope(images, np.tile(weights, 3))[count - 1 : 2 * count]

    @cached_property
    def _pieces(self) -> tuple[Indices, Floats, Floats]:
        """Cells cut at the knots: each piece's rank of site, its ends, and the density there."""
        borders, knots = self.borders, self.target.knots
        if self.target.periodic:
            knots = np.concatenate([knots[:-1] - self.length, knots[:-1], knots + self.length])
        cuts = np.union1d(borders, knots[(knots > borders[0]) & (knots < borders[-1])])
        ends = np.column_stack([cuts[:-1], cuts[1:]])
        knot = np.searchsorted(knots[1:-1], cuts[:-1], side="right")
        turns, piece = np.divmod(knot, len(self.target.values))
        shift = (turns - self.target.periodic) * self.length
        density = self.target.density_at(ends - shift[:, None], piece[:, None])
        return np.searchsorted(borders, cuts[:-1], side="right") - 1, ends, density

    def integrate(self, *, edges: bool = True) -> Cells:
        rank, ends, density = self._pieces
        width = ends[:, 1] - ends[:, 0]
        middle = ends.mean(axis=1) - self.ascending[rank]
        mass = width * density.mean(axis=1)
        tilt = width**2 * (density[:, 1] - density[:, 0]) / 12  # the moment about the middle
        moment = mass * middle + tilt
        cost = mass * (middle**2 + width**2 / 12) + 2 * middle * tilt
        owner, count = self.order[rank], len(self.sites)
        sums: Any = [np.bincount(owner, part, count) for part in (mass, moment, cost)]
        return Cells(sums[0], sums[1][:, None], sums[2], self._edges())

    def _edges(self) -> Edges:
        rank, ends, density = self._pieces
        left = np.flatnonzero(rank != np.roll(rank, -1))
        if not self.target.periodic:
            left = left[:-1]
        right = (left + 1) % len(rank)
        ranks = np.column_stack([rank[left], rank[right]])
        seen = np.column_stack([ends[left, 1], ends[right, 0]]) - self.ascending[ranks]
        conductance = (density[left, 1] + density[right, 0]) / (4 * (seen[:, 0] - seen[:, 1]))
        pairs = self.order[ranks].astype(np.uint32)
        swap = pairs[:, 0] > pairs[:, 1]
        pairs[swap], seen[swap] = pairs[swap, ::-1], seen[swap, ::-1]
        order = np.argsort(pairs[:, 0], kind="stable")
        midpoint = seen[order, :, None].astype(np.float32)
        return Edges(pairs[order, 0], pairs[order, 1], conductance[order], midpoint)

    def border_sizes(self) -> Borders:
        first, second, *_ = self._edges()
        return Borders(first, second, np.ones(len(first)))

    def fragments(self, chosen: Indices | None = None) -> Iterator[Fragments]:
        rank, ends, density = self._pieces
        owner, count = self.order[rank], len(self.sites)
        chosen = np.arange(count) if chosen is None else chosen
        place = np.full(count, -1)
        place[chosen] = np.arange(len(chosen))
        kept = np.flatnonzero((place[owner] >= 0) & density.any(axis=1))
        kept = kept[np.argsort(place[owner[kept]], kind="stable")]
        drift = self._turns(self.sites[owner[kept]]) * self.length
        yield Fragments(owner[kept], (ends[kept] + drift)[:, :, None], density[kept])

    def locate(self, points: Floats, workers: Workers) -> Indices:
        x, borders = points[:, 0], self.borders
        if self.target.periodic:
            x = x - np.floor((x - borders[0]) / self.length) * self.length
        owner = self.order[np.searchsorted(borders[1:-1], x, side="right")]
        beyond = (x < borders[0]) | (x >= borders[-1])
        if beyond.any() and not self.target.periodic:  # cells that miss the interval show there
            owner[beyond] = super().locate(points[beyond], workers)
        return owner

    def shapes(self, mass: Floats) -> Geometries:
        """Segments of the x axis. A cell that crosses the seam of a circle has two."""
        ends = np.column_stack([self.borders[:-1], self.borders[1:]])
        ends -= self._turns(ends[:, :1]) * self.length
        shapes = self._segments(ends)
        for rank in np.flatnonzero(ends[:, 1] > self.upper + 4 * ROUND_OFF):
            halves = self._segments(ends[rank] - [[self.length], [0]])
            shapes[rank] = shapely.multilinestrings(halves)
        shapes[ends[:, 0] == ends[:, 1]] = shapely.LineString()
        return shapes[np.argsort(self.order)]

    def mesh(self, mass: Floats) -> CellMesh:
        ends = self.target.frame.outward(self.borders.repeat(2)[1:-1, None])
        return CellMesh.welded(ends, np.full(len(self.order), 2), self.order)

    def _segments(self, ends: Floats) -> Geometries:
        lower, upper = self.target.bounds
        x = np.clip(self.target.frame.outward(ends), lower, upper)
        return shapely.linestrings(x, np.zeros_like(x))


def _envelope(points: Floats, weights: Floats) -> Floats:
    """The n − 1 borders between ascending sites. An empty cell begins where it ends."""
    gaps = np.maximum(np.diff(points), ROUND_OFF**2)  # moved sites may meet
    borders = (points[:-1] + points[1:] - np.diff(weights) / gaps) / 2
    if (np.diff(borders) >= 0).all():
        return borders
    from scipy.optimize import isotonic_regression

    # The border across a run of empty cells is the mean of theirs, weighted by the gaps.
    return isotonic_regression(borders, weights=gaps).x
