"""The relaxation loop: balance the masses, move the sites toward their barycenters, repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from otsampling._types import Array
from otsampling.power.sites import Sites, crowded
from otsampling.power.tessellation import Tessellation
from otsampling.samplers.moves import Lloyd
from otsampling.solvers.dual import dot
from otsampling.solvers.result import Recorder
from otsampling.solvers.solve import Outcome
from otsampling.targets.base import Target

_CALM = 5.5e-4  # the unrest at which to stop: a few moves later hexagonal patches form
_KEEP_APART = 1e-6  # in the working frame: how near a free site may come to a fixed one


@dataclass
class Relaxation:
    """One run from the ``start`` points, of which the ``pinned`` rows stay put."""

    target: Target
    start: Array
    pinned: Array
    sites: Sites
    method: Lloyd
    recorder: Recorder

    def run(self, moves: int | None, polish: bool) -> tuple[Outcome, Array]:
        """Make the moves. Return the last solve, and its points in the user's coordinates."""
        failure, points = self._relax(moves, polish)
        if not failure:
            failure = self.method.solve(self.method.tol)
            self.recorder.record(self.method.dual, self.sites, points.copy)
        return Outcome(self.method.dual, failure), points

    @property
    def _diagram(self) -> Tessellation:
        return self.method.dual.tessellation

    def _relax(self, moves: int | None, polish: bool) -> tuple[str | None, Array]:
        method, free = self.method, self.sites.gather(self.pinned) == 0
        last_move, roaming = None, free
        most = method.most_moves if moves is None else moves
        points: Callable[[], Array] = self.start.copy
        for number in range(1, 1 + most):
            failure = method.balance()
            self.recorder.record(method.dual, self.sites, points)
            if failure:
                return failure, points()
            sites, offsets = self._diagram.sites, self._diagram.along(method.offsets())
            offsets[~free] = 0
            calm = moves is None and _unrest(self._diagram, offsets, roaming) < _CALM
            if calm or number == most:
                return None, self._last_move(sites + offsets, free, polish)
            goals = sites + method.stride(offsets, last_move)
            settled = _allowed(self._diagram, goals, free)
            roaming = free if settled is goals else free & ~self._diagram.strayed(goals, settled)
            last_move, points = settled - sites, partial(self._points, settled)
            last_move[~roaming] = 0
            del sites, offsets, goals  # the move is when memory peaks
            method.move(settled)
        return None, points()

    def _last_move(self, goals: Array, free: Array, polish: bool) -> Array:
        """Move to exactly the points that the user will get, as rounded in their coordinates."""
        period = self.target.period
        if polish and period is not None:
            from otsampling.samplers.polish import polish as polished

            goals = polished(goals, period, self.method.dual.edges, self._diagram.workers)
        goals = _allowed(self._diagram, goals, free)
        points = self._points(goals)
        exact = self.target.frame.inward(points.take(self.sites.row, axis=0))
        if period is not None:
            exact += period * np.rint((goals - exact) / period)
        self.method.move(exact)
        return points

    def _points(self, sites: Array) -> Array:
        points = self.target.wrap(self.target.frame.outward(sites)).take(self.sites.site_of, axis=0)
        points[self.pinned] = self.start[self.pinned]
        return points


def _allowed(diagram: Tessellation, goals: Array, free: Array) -> Array:
    """Keep free sites in the support and off the fixed ones, and those where they are."""
    settled = diagram.settle(goals)
    if free.all():
        return settled
    settled = np.where(free[:, None], settled, diagram.sites)
    clash = free & crowded(diagram.target, settled, _KEEP_APART)
    back = diagram.sites[clash] - settled[clash]
    distance = np.linalg.norm(back, axis=1, keepdims=True)
    settled[clash] += back * 2 * _KEEP_APART / np.maximum(distance, 2 * _KEEP_APART)
    return settled


def _unrest(diagram: Tessellation, offsets: Array, counted: Array) -> float:
    """The mean share of a cell's cost that moving its site to the barycenter would save."""
    saving = np.einsum("ij,ij->i", offsets, offsets) * diagram.cells.mass
    share = counted / np.maximum(diagram.cells.cost, np.finfo(float).tiny)
    return dot(saving, share) / max(int(counted.sum()), 1)
