"""Several transports that share points: classes and their union, or a set and its prefixes.

The points descend Σₛ λₛ nₛ W₂²(s) over the subsets s. So each moves toward the mean of its
barycenters, weighted by the λₛ of the subsets that it is in. That leaves a few pairs close
together, which are then moved apart.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.order import spatial_order
from otsampling.geometry.torus import shortest
from otsampling.power.sites import COINCIDENT, cluster_leaders, tessellate
from otsampling.samplers.moves import Accelerated, Lloyd
from otsampling.samplers.relax import Coupling, Relaxation
from otsampling.solvers.dual import Dual, squares
from otsampling.solvers.solve import Solver
from otsampling.targets.base import Target

_TOLERANCE = 1e-2  # of a subset's masses: only its barycenters are used
_NUDGE = 1e-7  # in the working frame: enough for float64 to part two cells


class Pairs(NamedTuple):
    """Pairs of sites, and the distance that each should keep."""

    first: Indices
    second: Indices
    clearance: Floats


class Subset:
    """A further transport, of some ``members`` among the sites of all sets, with a weight λ."""

    def __init__(
        self, like: Relaxation, sites: Floats, members: Indices, masses: Floats, weight: float
    ) -> None:
        self._target, self.weight = like.target, weight
        order = spatial_order(sites.take(members, axis=0))
        self.members, workers = members[order], like.method.solver.dual.tessellation.workers
        diagram = tessellate(like.target, self._own(sites), np.zeros(len(members)), workers)
        dual = Dual(diagram, masses[order] / masses.sum())
        self.method = Accelerated(Solver(dual, "newton", _TOLERANCE), True)

    def move(self, sites: Floats) -> None:
        """Move the members to where the sets have put them."""
        self.method.move(self._own(sites))

    def _own(self, sites: Floats) -> Floats:
        return _distinct(self._target, sites.take(self.members, axis=0))


class Subsets(Coupling):
    """Ties sets, each of weight 1, to further subsets of all their sites.

    ``pairs`` gives those that must keep apart, from the current sites.
    """

    def __init__(
        self,
        sets: Sequence[Relaxation],
        subsets: Sequence[Subset],
        pairs: Callable[[Floats], Pairs],
    ) -> None:
        self._sets, self._subsets, self._pairs = sets, subsets, pairs
        self._ends = np.cumsum([len(each.sites.row) for each in sets])
        self._weights = np.ones((self._ends[-1], 1))
        for subset in subsets:
            self._weights[subset.members] += subset.weight

    def mixed(self, offsets: list[Floats]) -> list[Floats]:
        total = np.concatenate(offsets)
        for subset in self._subsets:
            subset.method.balance()
            total[subset.members] += subset.weight * subset.method.offsets()
        return np.split(total / self._weights, self._ends[:-1])

    def parted(self, goals: list[Floats]) -> list[Floats]:
        points, period = np.concatenate(goals), self._sets[0].target.period
        first, second, clearance = self._pairs(points)
        for _ in range(ROUNDS):
            gaps = shortest(points.take(second, axis=0) - points.take(first, axis=0), period)
            lengths = np.maximum(np.sqrt(squares(gaps)), COINCIDENT)
            watched = lengths < _WATCHED * clearance
            first, second, clearance = first[watched], second[watched], clearance[watched]
            share = np.maximum(clearance / lengths[watched] - 1, 0) / 2
            for column, push in zip(points.T, gaps[watched].T * share, strict=True):
                column += np.bincount(second, push, len(points))
                column -= np.bincount(first, push, len(points))
        return np.split(points, self._ends[:-1])

    def follow(self) -> None:
        sites = all_sites(self._sets)
        for subset in self._subsets:
            subset.move(sites)


ROUNDS = 2  # of parting: a pair that is moved apart may crowd another
_WATCHED = 1.15  # clearances: pairs further apart at first do not come within one


def all_sites(sets: Sequence[Relaxation]) -> Floats:
    """The sites of the sets, one set after another."""
    return np.concatenate([each.method.solver.dual.tessellation.sites for each in sets])


def neighbors(method: Lloyd, clearance: float) -> Pairs:
    """The sites whose cells touch. The clearance is in widths of the smaller cell, as of a cube."""
    dual = method.solver.dual
    mass, moment, cost, edges = dual.cells
    mass = np.maximum(mass, np.finfo(float).eps * dual.wanted)
    variance = np.maximum(cost - squares(moment) / mass, 0) / mass
    widths = clearance * np.sqrt(12 / dual.tessellation.target.intrinsic_dimension * variance)
    first, second = edges.first.astype(np.intp), edges.second.astype(np.intp)
    return Pairs(first, second, np.minimum(widths.take(first), widths.take(second)))


def _distinct(target: Target, sites: Floats) -> Floats:
    """Sites of different sets may meet, and a diagram needs them apart."""
    leader = cluster_leaders(target, sites, COINCIDENT)
    if leader is not None:
        rows = np.flatnonzero(leader != np.arange(len(sites)))
        sites[rows] += np.random.default_rng(0).normal(0, _NUDGE, sites[rows].shape)
    return sites
