"""Several transports that share points: classes and their union, or a set and its prefixes.

The points descend Σₛ λₛ nₛ W₂²(s) over the subsets s. So each moves toward the mean of its
barycenters, weighted by the λₛ of the subsets that it is in. That leaves a few pairs close
together, which are then moved apart.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats, Indices
from otsampling.geometry.order import spatial_order
from otsampling.power.sites import COINCIDENT, cluster_leaders, tessellate
from otsampling.samplers.moves import Accelerated, Lloyd
from otsampling.samplers.relax import Coupling, Relaxation
from otsampling.solvers.dual import Dual, squares
from otsampling.solvers.solve import Solver
from otsampling.targets.base import Target

_TOLERANCE = 1e-2  # of a subset's masses: only its barycenters are used
_ROUNDS = 4  # of parting: a pair that is moved apart may crowd another
_NUDGE = 1e-7  # in the working frame: enough for float64 to part two cells


class Pairs(NamedTuple):
    """Pairs of sites, and the distance that each should keep."""

    first: Indices
    second: Indices
    clearance: Floats

    def among(self, members: Indices) -> "Pairs":
        """Pairs within a subset, as pairs of all sites."""
        return Pairs(members.take(self.first), members.take(self.second), self.clearance)


class Subset:
    """A further transport, of some ``members`` among the sites of all sets, with a weight λ."""

    def __init__(
        self,
        target: Target,
        sets: Sequence[Relaxation],
        members: Indices,
        masses: Floats,
        weight: float,
    ) -> None:
        self._target, self.weight, self._may_meet = target, weight, len(sets) > 1
        sites = all_sites(sets)
        order = spatial_order(sites.take(members, axis=0))
        self.members, workers = members[order], sets[0].method.solver.dual.tessellation.workers
        diagram = tessellate(target, self._own(sites), np.zeros(len(members)), workers)
        dual = Dual(diagram, masses[order] / masses.sum())
        self.method = Accelerated(Solver(dual, "newton", _TOLERANCE), True)

    def move(self, sites: Floats) -> None:
        """Move the members to where the sets have put them."""
        self.method.move(self._own(sites))

    def _own(self, sites: Floats) -> Floats:
        sites = sites.take(self.members, axis=0)
        return _distinct(self._target, sites) if self._may_meet else sites


class Subsets(Coupling, ABC):
    """Ties sets, each of weight 1, to further subsets of all their sites."""

    def __init__(self, sets: Sequence[Relaxation], subsets: list[Subset]) -> None:
        self.sets, self.subsets = sets, subsets
        self._ends = np.cumsum([len(each.sites.row) for each in sets])
        self._weights = np.ones((self._ends[-1], 1))
        for subset in subsets:
            self._weights[subset.members] += subset.weight

    @abstractmethod
    def pairs(self, goals: Floats) -> Iterator[Pairs]:
        """Those that must keep apart. Later ones are parted later, and so more surely."""

    def mixed(self, offsets: list[Floats]) -> list[Floats]:
        total = np.concatenate(offsets)
        for subset in self.subsets:
            subset.method.balance()
            total[subset.members] += subset.weight * subset.method.offsets()
        return np.split(total / self._weights, self._ends[:-1])

    def parted(self, goals: list[Floats]) -> list[Floats]:
        points, period = np.concatenate(goals), self.sets[0].target.period
        periods = np.zeros(points.shape[1]) if period is None else period
        _part(
            Pairs(*map(np.concatenate, zip(*self.pairs(points), strict=True))),
            periods,
            _ROUNDS,
            points,
        )
        return np.split(points, self._ends[:-1])

    def follow(self) -> None:
        sites = all_sites(self.sets)
        for subset in self.subsets:
            subset.move(sites)


@kernel
def _part(pairs: Pairs, period: Floats, rounds: int, points: Floats) -> None:
    """Move each pair in turn apart to its clearance, as in a Gauss-Seidel sweep."""
    for _ in range(rounds):
        for pair in range(len(pairs.first)):
            i, j, square = pairs.first[pair], pairs.second[pair], 0.0
            for axis in range(len(period)):
                square += _shortest(points[j, axis] - points[i, axis], period[axis]) ** 2
            if 0 < square < pairs.clearance[pair] ** 2:
                share = (pairs.clearance[pair] / np.sqrt(square) - 1) / 2
                for axis in range(len(period)):
                    push = share * _shortest(points[j, axis] - points[i, axis], period[axis])
                    points[i, axis] -= push
                    points[j, axis] += push


@inline
def _shortest(difference: float, period: float) -> float:
    far = period > 0 and abs(difference) > period / 2
    return difference - period * np.rint(difference / period) if far else difference


def nearest(sites: Floats, queries: Floats, count: int, target: Target) -> tuple[Floats, Indices]:
    """(m, count) the distances from each query to its nearest sites, and their rows."""
    from scipy.spatial import KDTree

    if (period := target.period) is not None:
        sites = np.mod(sites, period, out=sites.copy(), where=period > 0)
        sites[sites == period] = 0
    return KDTree(sites, boxsize=period, balanced_tree=False).query(queries, range(1, count + 1))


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
