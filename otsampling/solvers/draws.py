"""Evenly spread draws from the target, which show where inside a cell its mass lies."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.order import spatial_order
from otsampling.geometry.polygon import smaller
from otsampling.solvers.dual import Dual
from otsampling.targets.base import Target

_PER_CELL = 4  # the first draw behind a gap then lies about a quarter of a cell's mass deep
_FEWEST = 2048  # so that a few large cells still show their small islands
_MOST = 1 << 17  # `refined` stops here
_DRAWS_PER_TASK = 1 << 13
_FOUND = 0.97  # of the draws that some cells should hold; with fewer, the owners are out of date


class Members(NamedTuple):
    """The draws in cell i are ``rows[start[i]:start[i + 1]]``."""

    rows: Indices
    start: Indices


class _Cells(NamedTuple):
    sites: Floats
    weights: Floats
    period: Floats
    """0 along an axis that is not periodic."""
    neighbors: Members


class Draws:
    """The draws for the diagrams of ``cells`` sites. They are made on first use."""

    def __init__(self, target: Target, cells: int) -> None:
        self.target, self._count = target, max(_PER_CELL * cells, _FEWEST)
        self._owner: Indices | None = None

    def refined(self) -> "Draws":
        """The draws for several times as many cells, while they are few."""
        return Draws(self.target, self._count) if self._count < _MOST else self

    @cached_property
    def points(self) -> Floats:
        """(m, d) in the working frame, and in spatial order."""
        points = self.target.draw(self._count, np.random.default_rng(0), even=True)
        return points.take(spatial_order(points), axis=0)

    @cached_property
    def root_density(self) -> Floats:
        """(m,) ρ^(1/k) at the draws, in k dimensions."""
        target, k = self.target, self.target.intrinsic_dimension
        if target.uniform:
            return np.full(len(self.points), target.frame.scale / target.area ** (1 / k))
        return density_at(target, self.points) ** (1 / k)

    @cached_property
    def gaps(self) -> Floats:
        """`Target.gaps`, as finely resolved as the draws."""
        return self.target.gaps(self._count)

    def members(self, dual: Dual, chosen: Mask) -> Members:
        """The draws in the chosen cells. Only those that lay there before are located again."""
        owner = self._owner
        if owner is not None:
            rows = self._located(dual, np.flatnonzero(chosen.take(owner)), owner, chosen)
        if owner is None or len(rows) < _FOUND * len(owner) * dual.mass[chosen].sum():
            if owner is None:
                owner = self._owner = np.full(len(self.points), -1)
            rows = self._located(dual, np.arange(len(owner)), owner, chosen)
        members = Members(np.empty_like(rows), np.zeros(len(chosen) + 2, np.int64))
        _sort_by_owner(rows, owner, members)
        return members

    def _located(self, dual: Dual, rows: Indices, owner: Indices, chosen: Mask) -> Indices:
        """Update the owners of some draws, and return those of them that lie in chosen cells."""
        diagram, (first, second, _, _), target = dual.tessellation, dual.edges, self.target
        if target.intrinsic_dimension == target.dimension:  # on a surface a walk can end too soon
            ends, count = np.concatenate([first, second]).astype(np.int64), len(chosen)
            sides = Members(np.empty_like(ends), np.zeros(count + 2, np.int64))
            _sort_by_owner(np.arange(len(ends)), ends, sides)
            neighbors = sides._replace(rows=np.roll(ends, len(first)).take(sides.rows))
            period = np.zeros(target.dimension) if target.period is None else target.period
            cells = _Cells(diagram.sites, diagram.weights, period, neighbors)
            start = int(dual.mass.argmax())
            tasks = [rows[slice(*span)] for span in spans(len(rows), _DRAWS_PER_TASK)]
            diagram.workers.map(lambda some: _walk(cells, self.points, some, start, owner), tasks)
        else:
            owner[rows] = diagram.locate(self.points.take(rows, axis=0), diagram.workers)
        return rows[chosen.take(owner.take(rows))]


def density_at(target: Target, points: Floats) -> Floats:
    """ρ at points of the cells, all in the working frame."""
    pdf = target.unchecked_pdf(target.from_cells(points))
    return pdf * target.frame.scale**target.intrinsic_dimension


@kernel
def _walk(cells: _Cells, points: Floats, rows: Indices, site: int, owner: Indices) -> None:
    """Go to the neighbour of least power, until there is none of less. A walk starts at the draw's
    last owner if that has a cell, and otherwise where the walk before it ended."""
    neighbors, start = cells.neighbors
    for row in rows:
        if owner[row] >= 0 and start[owner[row]] < start[owner[row] + 1]:
            site = owner[row]
        least, visited = _power(cells, site, points, row), -1
        while site != visited:
            visited = site
            for place in range(start[visited], start[visited + 1]):
                power = _power(cells, neighbors[np.uint64(place)], points, row)
                site = neighbors[np.uint64(place)] if power < least else site
                least = smaller(power, least)
        owner[row] = site


@inline
def _power(cells: _Cells, site: int, points: Floats, row: int) -> float:
    power = -cells.weights[np.uint64(site)]
    for axis in range(points.shape[1]):
        gap, period = (
            points[np.uint64(row), axis] - cells.sites[np.uint64(site), axis],
            cells.period[axis],
        )
        if period > 0:
            gap -= period * np.rint(gap / period)
        power += gap * gap
    return power


@kernel
def _sort_by_owner(rows: Indices, owner: Indices, members: Members) -> None:
    start = members.start
    for row in rows:
        start[owner[row] + 2] += 1
    for site in range(2, len(start)):
        start[site] += start[site - 1]
    for row in rows:
        members.rows[start[owner[row] + 1]] = row
        start[owner[row] + 1] += 1
