"""The relaxation loop: balance the masses, move the sites toward their barycenters, repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.geometry.torus import whole_periods
from otsampling.power.kinds import Projection, implementation
from otsampling.power.sites import Sites, crowded
from otsampling.samplers.last_move import polished
from otsampling.samplers.moves import Lloyd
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

    def run(self, moves: int | None, polish: bool) -> Floats:
        """Make the moves and the last solve. Return the points, in the user's coordinates."""
        solver, points = self.method.solver, self._relax(moves, polish)
        if not solver.failure:
            solver.solve(solver.tol)
            self.recorder.record(solver.dual, self.sites, points.copy)
        return points

    @property
    def _dual(self) -> Dual:
        return self.method.solver.dual

    @property
    def _projection(self) -> Projection:
        return implementation(self.target, "projection")(self._dual.tessellation, self._dual.cells)

    def _relax(self, moves: int | None, polish: bool) -> Floats:
        method, free = self.method, self.sites.gather(1.0 * self.pinned) == 0
        last_move, counted = None, free
        most = method.most_moves if moves is None else moves
        points: Callable[[], Floats] = self.start.copy
        for number in range(1, 1 + most):
            method.balance()
            self.recorder.record(self._dual, self.sites, points)
            if method.solver.failure:
                return points()
            sites, offsets = self._dual.tessellation.sites, method.offsets()
            offsets = self._projection.tangential(offsets)
            offsets[~free] = 0
            if number == most or (moves is None and _converged(self._dual, offsets, counted)):
                return self._last_move(sites + offsets, free, polish)
            goals = sites + method.stride(offsets, last_move)
            allowed, counted = _allowed(self._projection, goals, free), free
            if allowed is not goals:
                counted = free & ~self._projection.diverted(goals, allowed)
            last_move, points = allowed - sites, partial(self._points, allowed)
            last_move[~counted] = 0
            del sites, offsets, goals  # the move is when memory peaks
            method.move(allowed)
        return points()

    def _last_move(self, goals: Floats, free: Mask, polish: bool) -> Floats:
        """Move to exactly the points that the user will get, as rounded in their coordinates."""
        period = self.target.period
        goals = _allowed(self._projection, goals, free)
        if polish:
            goals, self.degree = polished(goals, self._dual)
        points = self._points(goals)
        exact = self.target.frame.inward(points.take(self.sites.row, axis=0))
        if period is not None:
            exact += whole_periods(goals - exact, period)
        self.method.move(exact)
        return points

    def _points(self, sites: Floats) -> Floats:
        points = self.target.wrap(self.target.frame.outward(sites)).take(self.sites.site_of, axis=0)
        points[self.pinned] = self.start[self.pinned]
        return points


def _allowed(projection: Projection, goals: Floats, free: Mask) -> Floats:
    """Keep free sites in the support and off the fixed ones, and those where they are."""
    diagram, allowed = projection.diagram, projection.project(goals)
    if free.all():
        return allowed
    allowed = np.where(free[:, None], allowed, diagram.sites)
    clash = free & crowded(diagram.target, allowed, _KEEP_APART)
    back = diagram.sites[clash] - allowed[clash]
    distance = np.linalg.norm(back, axis=1, keepdims=True)
    allowed[clash] += back * 2 * _KEEP_APART / np.maximum(distance, 2 * _KEEP_APART)
    return allowed


def _converged(dual: Dual, offsets: Floats, counted: Mask) -> bool:
    """Whether moving to the barycenters saves the mean cell too small a share of its cost."""
    saving = np.einsum("ij,ij->i", offsets, offsets) * dual.cells.mass
    share = counted / np.maximum(dual.cells.cost, np.finfo(float).tiny)
    return dot(saving, share) / max(int(counted.sum()), 1) < _LEAST_SAVING
