"""Evenly spread draws from the target, which show where inside a cell its mass lies."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.order import spatial_order
from otsampling.power.tessellation import Tessellation
from otsampling.targets.base import Target

_PER_CELL = 4  # the first draw behind a gap then lies about a quarter of a cell's mass deep
_FEWEST = 2048  # so that a few large cells still show their small islands
_MOST = 1 << 17  # `refined` stops here
_FOUND = 0.97  # of the draws that some cells should hold; with fewer, the owners are out of date


class Members(NamedTuple):
    """The draws in cell i are ``rows[start[i]:start[i + 1]]``."""

    rows: Indices
    start: Indices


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

    def members(self, diagram: Tessellation, chosen: Mask, mass: Floats) -> Members:
        """The draws in the chosen cells. Only those that lay there before are located again."""
        owner, points = self._owner, self.points
        if owner is not None:
            rows = np.flatnonzero(chosen.take(owner))
            owner[rows] = diagram.locate(points.take(rows, axis=0), diagram.workers)
            rows = rows[chosen.take(owner.take(rows))]
        if owner is None or len(rows) < _FOUND * len(points) * mass[chosen].sum():
            owner = self._owner = diagram.locate(points, diagram.workers)
            rows = np.flatnonzero(chosen.take(owner))
        members = Members(np.empty_like(rows), np.zeros(len(chosen) + 2, np.int64))
        _sort_by_owner(rows, owner, members)
        return members


def density_at(target: Target, points: Floats) -> Floats:
    """ρ at points of the cells, all in the working frame."""
    pdf = target.unchecked_pdf(target.from_cells(points))
    return pdf * target.frame.scale**target.intrinsic_dimension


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
