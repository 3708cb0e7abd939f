"""The relaxation loop: balance the masses, move the sites toward their barycenters, repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.power.kinds import Projection, kind_of
from otsampling.power.sites import Sites, crowded
from otsampling.samplers.moves import Lloyd
from otsampling.solvers.dual import Dual, dot
from otsampling.solvers.result import Recorder
from otsampling.targets.base import Target

_CONVERGED = 5.5e-4  # the `_relative_saving` at which to stop: a few moves later hexagons form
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

    def run(self, moves: int | None, polish: bool) -> tuple[str | None, Floats]:
        """Make the moves. Return any failure, and the points in the user's coordinates."""
        failure, points = self._relax(moves, polish)
        if not failure:
            failure = self.method.solver.solve(self.method.tol)
            self.recorder.record(self._dual, self.sites, points.copy)
        return failure, points

    @property
    def _dual(self) -> Dual:
        return self.method.solver.dual

    @property
    def _projection(self) -> Projection:
        return kind_of(self.target).projection(self._dual.tessellation, self._dual.cells)

    def _relax(self, moves: int | None, polish: bool) -> tuple[str | None, Floats]:
        method, free = self.method, self.sites.gather(1.0 * self.pinned) == 0
        last_move, counted = None, free
        most = method.most_moves if moves is None else moves
        points: Callable[[], Floats] = self.start.copy
        for number in range(1, 1 + most):
            failure = method.balance()
            self.recorder.record(self._dual, self.sites, points)
            if failure:
                return failure, points()
            sites, offsets = (
                self._dual.tessellation.sites,
                self._projection.tangential(method.offsets()),
            )
            offsets[~free] = 0
            converged = (
                moves is None and _relative_saving(self._dual, offsets, counted) < _CONVERGED
            )
            if converged or number == most:
                return None, self._last_move(sites + offsets, free, polish)
            goals = sites + method.stride(offsets, last_move)
            allowed = _allowed(self._projection, goals, free)
            counted = (
                free if allowed is goals else free & ~self._projection.diverted(goals, allowed)
            )
            last_move, points = allowed - sites, partial(self._points, allowed)
            last_move[~counted] = 0
            del sites, offsets, goals  # the move is when memory peaks
            method.move(allowed)
        return None, points()

    def _last_move(self, goals: Floats, free: Mask, polish: bool) -> Floats:
        """Move to exactly the points that the user will get, as rounded in their coordinates."""
        period = self.target.period
        if polish and period is not None:
            from otsampling.samplers.polish import polish as polished

            goals = polished(goals, period, self._dual.edges, self._dual.tessellation.workers)
        goals = _allowed(self._projection, goals, free)
        points = self._points(goals)
        exact = self.target.frame.inward(points.take(self.sites.row, axis=0))
        if period is not None:
            exact += period * np.rint((goals - exact) / period)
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


def _relative_saving(dual: Dual, offsets: Floats, counted: Mask) -> float:
    """The mean share of a cell's cost that moving its site to the barycenter would save."""
    saving = np.einsum("ij,ij->i", offsets, offsets) * dual.cells.mass
    share = counted / np.maximum(dual.cells.cost, np.finfo(float).tiny)
    return dot(saving, share) / max(int(counted.sum()), 1)
