"""The relaxation loop: balance the masses, move the sites toward their barycenters, repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.geometry.torus import whole_periods
from otsampling.power.sites import Sites, crowded
from otsampling.samplers.last_move import polished
from otsampling.samplers.moves import Lloyd
from otsampling.samplers.projection import Support
from otsampling.solvers.dual import Dual, dot
from otsampling.solvers.result import Recorder
from otsampling.targets.base import Target

_LEAST_SAVING = 5.5e-4  # of m |b − p|² / cost; a few moves later hexagonal patches form
_KEEP_APART = 1e-6  # in the working frame: how near a free site may come to a fixed one


@dataclass
class Relaxation:
    """One run from the ``start`` points, of which the ``pinned`` rows stay put."""

    target: Target
    start: Floats
    pinned: Mask
    sites: Sites
    method: Lloyd
    recorder: Recorder
    degree: int = 0
    """Of the polynomials that the polish made the points integrate exactly."""
    _last: Floats | None = None
    """The sites of the last move, which only the cells need a diagram of."""

    def run(self, moves: int | None, polish: bool) -> Floats:
        """Make the moves. Return the points, in the user's coordinates."""
        method, free = self.method, self.sites.gather(1.0 * self.pinned) == 0
        last_move, counted = None, free
        most = method.most_moves if moves is None else moves
        points: Callable[[], Floats] = self.start.copy
        for number in range(1, 1 + most):
            gain = method.balance()
            self.recorder.record(self._dual, self.sites, points, gain)
            if method.solver.failure:
                return points()
            sites, offsets = self._dual.tessellation.sites, method.offsets()
            offsets = self._support.projection.tangential(offsets)
            offsets[~free] = 0
            if number == most or (moves is None and _converged(self._dual, offsets, counted)):
                return self._last_move(sites + offsets, free, polish)
            goals = sites + method.stride(offsets, last_move)
            allowed, counted = self._allowed(goals, sites + offsets, free), free
            if allowed is not goals:
                counted = free & ~self._support.projection.diverted(goals, allowed)
            last_move, points = allowed - sites, partial(self._points, allowed)
            last_move[~counted] = 0
            del sites, offsets, goals  # the move is when memory peaks
            method.move(allowed)
        return points()

    def finish(self, points: Floats) -> None:
        """Solve for the cells of those points."""
        solver = self.method.solver
        if self._last is not None:
            self.method.move(self._last)
        if not solver.failure:
            solver.solve()
            self.recorder.record(solver.dual, self.sites, points.copy)

    @property
    def _dual(self) -> Dual:
        return self.method.solver.dual

    @property
    def _support(self) -> Support:
        return Support(self._dual, self.method.solver.rule.draws)

    def _last_move(self, goals: Floats, free: Mask, polish: bool) -> Floats:
        """Aim at exactly the points that the user will get, as rounded in their coordinates."""
        period = self.target.period
        goals = self._allowed(goals, goals, free)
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

    def _allowed(self, goals: Floats, barycenters: Floats, free: Mask) -> Floats:
        """Keep free sites in the support and off the fixed ones, and those where they are."""
        sites, allowed = self._dual.tessellation.sites, self._support.allowed(goals, barycenters)
        if free.all():
            return allowed
        allowed = np.where(free[:, None], allowed, sites)
        clash = free & crowded(self.target, allowed, _KEEP_APART)
        back = sites[clash] - allowed[clash]
        distance = np.linalg.norm(back, axis=1, keepdims=True)
        allowed[clash] += back * 2 * _KEEP_APART / np.maximum(distance, 2 * _KEEP_APART)
        return allowed


def _converged(dual: Dual, offsets: Floats, counted: Mask) -> bool:
    """Whether moving to the barycenters saves the mean cell too small a share of its cost."""
    saving = np.einsum("ij,ij->i", offsets, offsets) * dual.cells.mass
    share = counted / np.maximum(dual.cells.cost, np.finfo(float).tiny)
    return dot(saving, share) / max(int(counted.sum()), 1) < _LEAST_SAVING
