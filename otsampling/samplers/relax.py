"""The relaxation loop: balance the masses, move the sites toward their barycenters, repeat."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.geometry.torus import whole_periods
from otsampling.power.sites import Sites, crowded
from otsampling.samplers.last_move import polished
from otsampling.samplers.moves import Lloyd
from otsampling.samplers.projection import Support
from otsampling.solvers.dual import Dual, dot, squares
from otsampling.solvers.result import Recorder, Transport

_LEAST_SAVING = {1: 5.5e-4, 2: 5.5e-4, 3: 1e-4}
"""Of m |b − p|² / cost, by dimension. In the plane, hexagonal patches form a few moves later."""
_FEW, _MOVES_FOR_POLISH = 2048, 4
_KEEP_APART = 1e-6  # in the working frame: how near a free site may come to a fixed one


class Coupling:
    """What ties the points of several transports together. By itself it ties nothing.

    Each list has one array for each set, in the order of its sites and in the working frame.
    """

    def mixed(self, offsets: list[Floats]) -> list[Floats]:
        """The offsets to follow, given those from each set's own transport."""
        return offsets

    def parted(self, goals: list[Floats]) -> list[Floats]:
        """The goals, with those that are too near each other moved apart."""
        return goals

    def follow(self) -> None:
        """Take note that the sets have moved."""


def relax(
    sets: Sequence["Relaxation"], coupling: Coupling, moves: int | None, polish: bool = False
) -> list[Floats]:
    """Make the moves. Return each set's points, in the user's coordinates."""
    most = sets[0].method.most_moves if moves is None else moves
    extra = sets[0].moves_for_polish() if polish and moves is None else 0
    for number in range(1, 1 + most + extra):
        for each in sets:
            each.balance()
        if any(each.method.solver.failure for each in sets):
            break
        offsets = coupling.mixed([each.method.offsets() for each in sets])
        offsets = list(map(Relaxation.movable, sets, offsets))
        if moves is None and number < most and all(map(Relaxation.converged, sets, offsets)):
            most = number
        if number == most + extra:
            goals = coupling.parted(list(map(Relaxation.barycenters, sets, offsets)))
            return list(map(Relaxation.last_move, sets, goals, repeat(polish)))
        goals = coupling.parted(list(map(Relaxation.goals, sets, offsets)))
        goals = list(map(Relaxation.aim, sets, goals, offsets))
        del offsets  # the move is when memory peaks
        for each in sets:
            each.method.move(goals.pop(0))
        coupling.follow()
    return [each.points() for each in sets]


class Relaxation:
    """One set of points and its transport, from a ``start`` whose ``pinned`` rows stay put."""

    def __init__(
        self, start: Floats, pinned: Mask, sites: Sites, method: Lloyd, recorder: Recorder
    ) -> None:
        self.start, self.pinned, self.method, self.recorder = start, pinned, method, recorder
        self.sites = sites._replace(positions=np.empty(0))  # they are about to move
        self.target = self._dual.tessellation.target
        self.degree = 0
        """Of the polynomials that the polish made the points integrate exactly."""
        self._aimed: Floats | None = None
        self._free = self._counted = sites.gather(1.0 * pinned) == 0
        self._velocity: Floats | None = None
        self._last: Floats | None = None
        """The sites of the last move, which only the cells need a diagram of."""

    def points(self) -> Floats:
        """The current points, in the user's coordinates."""
        return self.start.copy() if self._aimed is None else self._points(self._aimed)

    def balance(self) -> None:
        """Get the masses right enough for a move, and record the distance."""
        gain = self.method.balance()
        self.recorder.record(self._dual, self.sites, self.points, gain)

    def movable(self, offsets: Floats) -> Floats:
        """The part of each offset that is along the domain, and nothing for a fixed site."""
        offsets = self._support.projection.tangential(offsets)
        offsets[~self._free] = 0
        return offsets

    def converged(self, offsets: Floats) -> bool:
        """Whether moving to the barycenters saves the mean cell too small a share of its cost."""
        cells, counted = self._dual.cells, self._counted
        saving = squares(offsets) * cells.mass
        share = counted / np.maximum(cells.cost, np.finfo(float).tiny)
        return (
            dot(saving, share) / max(int(counted.sum()), 1)
            < _LEAST_SAVING[self.target.intrinsic_dimension]
        )

    def moves_for_polish(self) -> int:
        """More moves, to win back what the polish adds to W₂: up to 0.4% where points are few."""
        plane = self.target.intrinsic_dimension == 2 and not self.target.periodic
        return _MOVES_FOR_POLISH if plane and len(self.start) < _FEW else 0

    def barycenters(self, offsets: Floats) -> Floats:
        """Where the offsets lead."""
        return self._dual.tessellation.sites + offsets

    def goals(self, offsets: Floats) -> Floats:
        """Where the method would move the sites."""
        stride = self.method.stride(offsets, self._velocity)
        return self._dual.tessellation.sites + stride

    def aim(self, goals: Floats, offsets: Floats) -> Floats:
        """The sites of the next diagram: the goals, as far as they are allowed."""
        allowed, self._counted = self._allowed(goals, self.barycenters(offsets)), self._free
        if allowed is not goals:
            self._counted = self._free & ~self._support.projection.diverted(goals, allowed)
        self._velocity = allowed - self._dual.tessellation.sites
        self._velocity[~self._counted] = 0
        self._aimed = allowed
        return allowed

    def finish(self, points: Floats, masses: Floats) -> Transport:
        """Solve for the cells of those points."""
        solver = self.method.solver
        if self._last is not None:
            self.method.move(self._last)
        if not solver.failure:
            solver.solve()
            solver.refine()
            self.recorder.record(solver.dual, self.sites, points.copy)
        return self.recorder.result(solver, self.sites, points, masses, self.degree)

    @property
    def _dual(self) -> Dual:
        return self.method.solver.dual

    @property
    def _support(self) -> Support:
        return Support(self._dual, self.method.solver.rule.draws)

    def last_move(self, goals: Floats, polish: bool) -> Floats:
        """Aim at exactly the points that the user will get, as rounded in their coordinates."""
        period = self.target.period
        goals = self._allowed(goals, goals)
        if polish:
            goals, self.degree = polished(goals, self._dual)
        points = self._points(goals)
        exact = self.target.frame.inward(points.take(self.sites.row, axis=0))
        if period is not None:
            exact += whole_periods(goals - exact, period)
        self._last = exact
        return points

    def _points(self, sites: Floats) -> Floats:
        points = self.target.wrap(self.target.frame.outward(sites)).take(self.sites.site_of, axis=0)
        points[self.pinned] = self.start[self.pinned]
        return points

    def _allowed(self, goals: Floats, barycenters: Floats) -> Floats:
        """Keep free sites in the support and off the fixed ones, and those where they are."""
        sites, allowed = self._dual.tessellation.sites, self._support.allowed(goals, barycenters)
        if (free := self._free).all():
            return allowed
        allowed = np.where(free[:, None], allowed, sites)
        clash = free & crowded(self.target, allowed, _KEEP_APART)
        back = sites[clash] - allowed[clash]
        distance = np.linalg.norm(back, axis=1, keepdims=True)
        allowed[clash] += back * 2 * _KEEP_APART / np.maximum(distance, 2 * _KEEP_APART)
        return allowed
