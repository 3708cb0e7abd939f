"""Two ways to move sites toward their barycenters. `relax` runs either."""

import numpy as np

from otsampling._types import Array
from otsampling.samplers.response import Response, stride
from otsampling.solvers.dual import Dual
from otsampling.solvers.haze import STARVED
from otsampling.solvers.solve import Outcome, solve

_FIRST_GAIN = 1.5  # the first offsets are the longest
_MOMENTUM, _GAIN = 0.4, 2.6  # of all pairs tried, these reach a given energy in the fewest moves
_DISORDER = 0.3  # the L1 error up to which first-order corrections hold
_ROUGH = 0.3  # the tolerance of the solve that restores order
_FEW = 500  # sites; with fewer, one on the wrong island shows, and a solve costs little
_PREDICTION = 0.05  # the tolerance of linear solves that only predict
_FINEST_PREDICTION = 1e-3  # below this, what is left is second order
_MOST_REVIVALS = 2


class Lloyd:
    """The textbook: solve the weights, then move each site to its barycenter."""

    def __init__(self, solver: str, tol: float, even_start: bool) -> None:
        self.solver, self.tol, self._trusted = solver, tol, even_start
        self.most_moves = 40
        """Where to stop if the sites never calm down, as along a coast."""

    def balance(self, dual: Dual) -> Outcome:
        """Get the masses right enough for a move."""
        return solve(dual, self.tol, self.solver)

    def offsets(self, dual: Dual) -> Array:
        """From each site to its barycenter."""
        cells = dual.tessellation.cells
        return cells.moment / cells.mass[:, None]

    def stride(self, dual: Dual, offsets: Array, last_move: Array | None) -> Array:
        """The move to make."""
        return offsets

    def move(self, dual: Dual, goals: Array) -> Dual:
        """The diagram of the moved sites, with a good guess at their weights."""
        weights = dual.tessellation.weights
        if self.solver != "gradient":  # which solves no linear systems
            tol = min(max(self.tol / 3, _FINEST_PREDICTION), _PREDICTION)
            weights = Response.exact(dual).weights_for(goals, tol)
        return _rescued(dual.at(weights, goals))


class Accelerated(Lloyd):
    """Moves with momentum, at the cost of one diagram each.

    The weights are predicted, not solved, and the barycenters are corrected to first order for
    the mass error that remains.
    """

    _response: Response

    def __init__(self, solver: str, tol: float, even_start: bool) -> None:
        super().__init__(solver, tol, even_start)
        self._leaping = False
        if even_start:
            self.most_moves = 10

    def balance(self, dual: Dual) -> Outcome:
        orderly = self._trusted and dual.leanest >= STARVED and dual.l1_error < _DISORDER
        self._trusted, self._leaping = True, not orderly
        if orderly and (len(dual.wanted) >= _FEW or dual.edges.conductance.all()):
            self._response = Response.bridged(dual)
            return Outcome(dual)
        outcome = solve(dual, max(self.tol, _ROUGH))
        self._response = Response.exact(outcome.dual)
        return outcome

    def offsets(self, dual: Dual) -> Array:
        return self._response.offsets(_PREDICTION)

    def stride(self, dual: Dual, offsets: Array, last_move: Array | None) -> Array:
        if self._leaping:  # sites that the weights had to reach for go straight to their cells
            return offsets
        if last_move is None:
            return stride(dual, offsets, _FIRST_GAIN, offsets, 0.0)
        return stride(dual, offsets, _GAIN, last_move, _MOMENTUM)

    def move(self, dual: Dual, goals: Array) -> Dual:
        weights = self._response.weights_for(goals, _PREDICTION)
        del self._response  # which would keep the old diagram's memory
        return _rescued(dual.at(weights, goals))


def _rescued(moved: Dual) -> Dual:
    """Feed the cells that a move has starved. An empty cell would spoil the next prediction."""
    for _ in range(_MOST_REVIVALS):
        if moved.leanest < STARVED and moved.l1_error < _DISORDER:
            moved = _revived(moved)
    if moved.leanest >= STARVED and moved.l1_error < _DISORDER:
        return moved
    voronoi = moved.at(np.zeros(len(moved.wanted)))  # where every site in the support has a cell
    better = voronoi.l1_error < max(moved.l1_error, _DISORDER)
    return voronoi if better else moved


def _revived(dual: Dual) -> Dual:
    """Raise each starved site's weight until its cell takes in the ground around it."""
    diagram = dual.tessellation
    starved = np.flatnonzero(dual.mass < STARVED * dual.wanted)
    host = diagram.locate(diagram.sites[starved], diagram.workers)
    gaps = diagram.sites[starved] - diagram.sites[host]
    if (period := diagram.target.period) is not None:
        gaps -= period * np.rint(gaps / period)
    squared = np.einsum("ij,ij->i", gaps, gaps)
    cell = dual.wanted[host] / np.maximum(dual.degree[host], np.finfo(float).tiny)
    weights = diagram.weights.copy()
    weights[starved] = np.maximum(weights[host] - np.maximum(squared - cell, 0), weights[starved])
    return dual.at(weights)
