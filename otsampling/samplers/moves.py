"""Two ways to move sites toward their barycenters. `relax` runs either."""

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Floats
from otsampling.geometry.torus import shortest
from otsampling.power.tessellation import Cells
from otsampling.solvers.continuation import NEARLY_EMPTY
from otsampling.solvers.dual import Dual
from otsampling.solvers.sensitivities import Sensitivities, squared_norm
from otsampling.solvers.solve import Solver

_FIRST_GAIN = 1.5  # the first offsets are the longest
_MOMENTUM, _GAIN = 0.4, 2.6  # of the heavy ball; they reach a given energy in the fewest moves
_OVERSHOOT = 0.25  # of a cell's width; sites that go further run into each other
_ROUND_CELL = 2 * np.pi  # a disc's area over its mean squared distance from the centre
_LINEAR = 0.3  # the L1 error up to which first-order corrections hold
_ROUGH = 0.3  # the tolerance of the solve that brings the error back below that
_FEW = 500  # sites; with fewer, one site on the wrong part matters, and a solve costs little
_PREDICTION = 0.05  # the tolerance of linear solves that only predict
_FINEST_PREDICTION = 1e-3  # below this, what is left is second order
_MOST_REFILLS = 2


class Lloyd:
    """The textbook: solve the weights, then move each site to its barycenter."""

    def __init__(self, solver: Solver, even_start: bool) -> None:
        self.solver = solver
        self.most_moves = 40
        """Where to stop if the sites do not converge, as along a ragged boundary."""

    def balance(self) -> None:
        """Get the masses right enough for a move."""
        self.solver.solve(self.solver.tol)

    def offsets(self) -> Floats:
        """From each site to its barycenter."""
        cells = self.solver.dual.cells
        return cells.moment / cells.mass[:, None]

    def stride(self, offsets: Floats, last_move: Floats | None) -> Floats:
        """The move to make."""
        return offsets

    def move(self, goals: Floats) -> None:
        """Move the sites, and refill the cells that this empties: they spoil the prediction."""
        solver = self.solver
        solver.dual = solver.dual.at(self._weights_for(goals), goals)
        for _ in range(_MOST_REFILLS):
            if solver.dual.least_share < NEARLY_EMPTY and solver.dual.l1_error < _LINEAR:
                solver.dual = _refilled(solver.dual)
        if not _nearly_solved(solver.dual):
            voronoi = solver.dual.at(np.zeros(len(goals)))  # where every site inside has a cell
            if voronoi.l1_error < max(solver.dual.l1_error, _LINEAR):
                solver.dual = voronoi

    def _weights_for(self, goals: Floats) -> Floats:
        if not self.solver.rule.second_order:
            return self.solver.dual.tessellation.weights
        tol = min(max(self.solver.tol / 3, _FINEST_PREDICTION), _PREDICTION)
        return Sensitivities.exact(self.solver.dual).weights_for(goals, tol)


class Accelerated(Lloyd):
    """Moves with momentum, at the cost of one diagram each.

    The weights are predicted, not solved, and the barycenters are corrected to first order for
    the mass error that remains.
    """

    def __init__(self, solver: Solver, even_start: bool) -> None:
        super().__init__(solver, even_start)
        self._trusted, self._far = even_start, False
        self._model: Sensitivities | None = None  # from `balance` until the move
        if even_start:
            self.most_moves = 10

    def balance(self) -> None:
        solver = self.solver
        near = self._trusted and _nearly_solved(solver.dual)
        self._trusted, self._far = True, not near
        if near and (len(solver.dual.wanted) >= _FEW or solver.dual.edges.conductance.all()):
            self._model = Sensitivities.connected(solver.dual)
        else:
            solver.solve(max(solver.tol, _ROUGH))
            self._model = Sensitivities.exact(solver.dual)

    def offsets(self) -> Floats:
        assert self._model
        return self._model.offsets(_PREDICTION)

    def stride(self, offsets: Floats, last_move: Floats | None) -> Floats:
        if self._far:  # sites that are far from their cells go straight to the barycenters
            return offsets
        cells, move = self.solver.dual.cells, np.empty_like(offsets)
        if last_move is None:
            _stride(cells, offsets, _FIRST_GAIN, offsets, 0.0, move)
        else:
            _stride(cells, offsets, _GAIN, last_move, _MOMENTUM, move)
        return move

    def _weights_for(self, goals: Floats) -> Floats:
        model, self._model = self._model, None
        assert model
        return model.weights_for(goals, _PREDICTION)


@kernel
def _stride(
    cells: Cells, offsets: Floats, gain: float, last: Floats, momentum: float, move: Floats
) -> None:
    """Write ``gain * offsets + momentum * last``, but only so far past the barycenter."""
    mass, moment, cost, _ = cells
    for site in range(len(move)):
        for axis in range(move.shape[1]):
            move[site, axis] = (gain - 1) * offsets[site, axis] + momentum * last[site, axis]
        variance = (cost[site] - squared_norm(moment, site) / mass[site]) / mass[site]
        allowed, overshoot = _OVERSHOOT**2 * _ROUND_CELL * variance, squared_norm(move, site)
        share = np.sqrt(allowed / overshoot) if overshoot > allowed > 0 else 1.0 * (allowed > 0)
        for axis in range(move.shape[1]):
            move[site, axis] = offsets[site, axis] + share * move[site, axis]


def _nearly_solved(dual: Dual) -> bool:
    return dual.least_share >= NEARLY_EMPTY and dual.l1_error < _LINEAR


def _refilled(dual: Dual) -> Dual:
    """Raise the weight of each nearly empty cell until it holds a neighbourhood of its site."""
    diagram = dual.tessellation
    empty = np.flatnonzero(dual.mass < NEARLY_EMPTY * dual.wanted)
    host = diagram.locate(diagram.sites[empty], diagram.workers)
    gaps = shortest(diagram.sites[empty] - diagram.sites[host], diagram.target.period)
    squared = np.einsum("ij,ij->i", gaps, gaps)
    cell = dual.wanted[host] / np.maximum(dual.laplacian.degree[host], np.finfo(float).tiny)
    weights = diagram.weights.copy()
    weights[empty] = np.maximum(weights[host] - np.maximum(squared - cell, 0), weights[empty])
    return dual.at(weights)
