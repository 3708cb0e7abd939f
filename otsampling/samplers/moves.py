"""Two ways to move sites toward their barycenters. `relax` runs either."""

import numpy as np

from otsampling._types import Array
from otsampling.power.cells import Edges
from otsampling.samplers.response import barycenter_offsets, mass_gain
from otsampling.solvers.dual import Dual
from otsampling.solvers.laplacian import Laplacian
from otsampling.solvers.solve import Outcome, solve

_MOMENTUM, _GAIN = 0.5, 1.7  # halve the moves that Lloyd needs; more empties cells
_ROUGH = 0.8  # the mass error up to which first-order corrections hold
_MISPLACED = 0.02  # share of the mass on the wrong islands that is worth a solve before the end
_PREDICTION = 0.05  # the tolerance of linear solves that only predict
_FINEST_PREDICTION = 1e-3  # below this, what is left is second order
_STARVED = 0.2  # a move should not leave a cell with less than this share of its mass
_WEAK = 0.01  # of a cell's conductance: a border that cannot be trusted to carry a correction


class Lloyd:
    """The textbook: solve the weights, then move each site to its barycenter."""

    def __init__(self, solver: str, tol: float) -> None:
        self.solver, self.tol = solver, tol

    def balance(self, dual: Dual) -> Outcome:
        """Get the masses right enough for a move."""
        return solve(dual, self.tol, self.solver)

    def offsets(self, dual: Dual) -> Array:
        """From each site to its barycenter."""
        cells = dual.tessellation.cells
        return cells.moment / cells.mass[:, None]

    def stride(self, offsets: Array, last_move: Array) -> Array:
        """The move to make."""
        return offsets

    def move(self, dual: Dual, goals: Array) -> Dual:
        """The diagram of the moved sites, with a good guess at their weights."""
        if self.solver == "gradient":  # which solves no linear systems
            return _rescued(dual.at(dual.tessellation.weights, goals))
        tol = min(max(self.tol / 3, _FINEST_PREDICTION), _PREDICTION)
        return _rescued(_predicted(dual, goals, dual.laplacian, tol))


class Accelerated(Lloyd):
    """Moves with momentum, at the cost of one diagram each.

    The weights are predicted, not solved, and the barycenters are corrected to first order for
    the mass error that remains.
    """

    _wary = False
    """Set once a prediction has failed: islands are then balanced each by itself."""
    _firm: tuple[Dual, Laplacian] | None = None

    def balance(self, dual: Dual) -> Outcome:
        stranded = self._laplacian(dual).stranded(dual.gradient)
        error = np.abs((dual.gradient - stranded) / dual.wanted).max()
        if dual.leanest > 0 and error < _ROUGH and np.abs(stranded).sum() < _MISPLACED:
            return Outcome(dual)
        return solve(dual, max(self.tol, _ROUGH / 2))

    def offsets(self, dual: Dual) -> Array:
        laplacian = self._laplacian(dual)
        change = laplacian.solve(dual.gradient, _PREDICTION)
        return barycenter_offsets(dual.tessellation.cells, laplacian.edges, change)

    def stride(self, offsets: Array, last_move: Array) -> Array:
        return _MOMENTUM * last_move + _GAIN * offsets

    def move(self, dual: Dual, goals: Array) -> Dual:
        moved = _predicted(dual, goals, self._laplacian(dual), _PREDICTION)
        if moved.leanest < _STARVED * min(dual.leanest, 1) and not self._wary:
            self._wary = True
            return self.move(dual, goals)
        return _rescued(moved)

    def _laplacian(self, dual: Dual) -> Laplacian:
        if not self._wary:
            return dual.laplacian
        if self._firm is None or self._firm[0] is not dual:
            self._firm = dual, Laplacian(_firm_edges(dual), dual.wanted)
        return self._firm[1]


def _firm_edges(dual: Dual) -> Edges:
    """A cell that reaches a distant shore ties two islands by a sliver. Mass pushed through that
    shifts all the weights of one of them by far more than the prediction holds for."""
    first, second, conductance, _ = dual.edges
    firm = conductance > _WEAK * np.maximum(dual.degree.take(first), dual.degree.take(second))
    return dual.edges._replace(conductance=conductance * firm)


def _predicted(dual: Dual, goals: Array, laplacian: Laplacian, tol: float) -> Dual:
    tessellation = dual.tessellation
    load = dual.gradient - mass_gain(laplacian.edges, goals - tessellation.sites)
    return dual.at(tessellation.weights + laplacian.solve(load, tol), goals)


def _rescued(moved: Dual) -> Dual:
    """After a long move, equal weights can be the better guess: they leave no cell empty."""
    if moved.leanest >= _STARVED or moved.l1_error < _STARVED:
        return moved
    voronoi = moved.at(np.zeros(len(moved.wanted)))
    return voronoi if voronoi.l1_error < moved.l1_error else moved
