"""The relaxation loop: solve the weights, move the sites toward their barycenters, repeat."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from otsampling._types import Array
from otsampling.power.sites import Sites, crowded
from otsampling.samplers.response import barycenter_offsets, mass_gain
from otsampling.solvers.dual import Dual, dot
from otsampling.solvers.result import Recorder
from otsampling.solvers.solve import Outcome, solve

_MOMENTUM, _GAIN = 0.5, 1.7  # halve the moves that Lloyd needs; more empties cells
_CALM = 5e-4  # the unrest at which to stop: a few moves later hexagonal patches form
_MOST_MOVES = 100  # for sites that a boundary keeps from ever calming down
_ROUGH = 0.7  # a mass error up to which first-order corrections hold
_PREDICTION = 0.05  # the tolerance of linear solves that only predict
_STARVED = 0.2  # a move should not leave a cell with less than this share of its mass
_KEEP_APART = 1e-6  # in the working frame: how near a free site may come to a fixed one


@dataclass
class Relaxation:
    """Lloyd's algorithm if ``textbook``.

    Otherwise the moves have momentum and overshoot. Their weights are not solved but predicted,
    and the barycenters corrected for what mass error remains, so that a move costs one diagram.
    """

    start: Array
    sites: Sites
    pinned: Array
    textbook: bool
    solver: str
    tol: float
    recorder: Recorder

    def run(self, dual: Dual, iterations: int | None, polish: bool) -> tuple[Outcome, Array]:
        """Make the moves. Return the last solve, and its points in the user's coordinates."""
        free = self.sites.gather(self.pinned) == 0
        velocity, roaming = np.zeros_like(dual.tessellation.sites), free
        points, last = self.start, iterations == 0
        for number in count():
            tol = self.tol if self.textbook or last else max(self.tol, _ROUGH)
            dual, failure = solve(dual, tol, self.solver)
            self.recorder.record(
                dual, self.sites, lambda: points if number == 0 or last else self._points(dual)
            )
            if failure or last:
                break
            sites = dual.tessellation.sites
            offsets = self._offsets(dual)
            offsets[~free] = 0
            if iterations is None:
                last = _unrest(dual, offsets, roaming) < _CALM or number + 1 == _MOST_MOVES
            else:
                last = number + 1 == iterations
            plain = self.textbook or last or (number == 0 and dual.tessellation.weights.any())
            goals = sites + (offsets if plain else _MOMENTUM * velocity + _GAIN * offsets)
            if last and polish:
                from otsampling.samplers.polish import polish as polished

                goals = polished(
                    goals,
                    dual.tessellation.target.period,
                    dual.tessellation.cells.edges,
                    dual.tessellation.workers,
                )
            settled = self._allowed(dual, goals, free)
            roaming = free if settled is goals else free & (settled == goals).all(axis=1)
            if last:
                points, settled = self._rounded(dual, settled)
            dual = self._moved(dual, settled)
            velocity = (settled - sites) * (0 if plain else roaming[:, None])
        return Outcome(dual, failure), points if number == 0 or last else self._points(dual)

    def _offsets(self, dual: Dual) -> Array:
        """From each site to its barycenter."""
        cells = dual.tessellation.cells
        if self.textbook:
            return cells.moment / cells.mass[:, None]
        return barycenter_offsets(cells, dual.laplacian.solve(dual.gradient, _PREDICTION))

    def _allowed(self, dual: Dual, goals: Array, free: Array) -> Array:
        """Keep free sites in the support and off the fixed ones, and those where they are."""
        settled, sites = dual.tessellation.settle(goals), dual.tessellation.sites
        if free.all():
            return settled
        settled = np.where(free[:, None], settled, sites)
        clash = crowded(dual.tessellation.target, settled, _KEEP_APART) & free
        back = sites[clash] - settled[clash]
        settled[clash] += (
            back
            * (2 * _KEEP_APART / np.maximum(np.linalg.norm(back, axis=1), _KEEP_APART))[:, None]
        )
        return settled

    def _moved(self, dual: Dual, goals: Array) -> Dual:
        """The diagram of moved sites, with the weights that should keep their masses."""
        tessellation = dual.tessellation
        load = dual.gradient - mass_gain(tessellation.cells.edges, goals - tessellation.sites)
        tol = min(_PREDICTION, max(self.tol / 3, 1e-3)) if self.textbook else _PREDICTION
        change = dual.laplacian.solve(load, tol) if self.solver == "newton" else 0
        moved = dual.at(tessellation.weights + change, goals)
        if moved.leanest < _STARVED:
            voronoi = moved.at(np.zeros(len(goals)))
            moved = voronoi if voronoi.leanest > moved.leanest else moved
        return moved

    def _points(self, dual: Dual, sites: Array | None = None) -> Array:
        target = dual.tessellation.target
        sites = dual.tessellation.sites if sites is None else sites
        points = target.wrap(target.frame.outward(sites)).take(self.sites.site_of, axis=0)
        points[self.pinned] = self.start[self.pinned]
        return points

    def _rounded(self, dual: Dual, sites: Array) -> tuple[Array, Array]:
        """The points to return, and the sites that they are once rounded to the user's frame."""
        target, points = dual.tessellation.target, self._points(dual, sites)
        exact = target.frame.inward(points.take(self.sites.row, axis=0))
        if target.period is not None:
            exact += target.period * np.rint((sites - exact) / target.period)
        return points, exact


def _unrest(dual: Dual, offsets: Array, counted: Array) -> float:
    """The mean share of a cell's cost that moving its site to the barycenter would save."""
    cells = dual.tessellation.cells
    saving = np.einsum("ij,ij->i", offsets, offsets) * cells.mass
    return dot(saving, counted / np.maximum(cells.cost, 1e-300)) / max(int(counted.sum()), 1)
