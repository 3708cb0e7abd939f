"""Two ways to move sites toward their barycenters. `relax` runs either."""

import numpy as np

from otsampling._types import Array
from otsampling.geometry.torus import shortest
from otsampling.solvers.continuation import STARVED
from otsampling.solvers.dual import Dual
from otsampling.solvers.sensitivities import Response, stride
from otsampling.solvers.solve import solve

_FIRST_GAIN = 1.5  # the first offsets are the longest
_MOMENTUM, _GAIN = 0.4, 2.6  # of all pairs tried, these reach a given energy in the fewest moves
_DISORDER = 0.3  # the L1 error up to which first-order corrections hold
_ROUGH = 0.3  # the tolerance of the solve that restores order
_FEW = 500  # sites; with fewer, one on the wrong island shows, and a solve costs little
_PREDICTION = 0.05  # the tolerance of linear solves that only predict
_FINEST_PREDICTION = 1e-3  # below this, what is left is second order
_MOST_REVIVALS = 2


class Lloyd:
    """The textbook: solve the weights, then move each site to its barycenter.

    It alone holds the current diagram, so that each is freed as soon as the next is made.
    """

    def __init__(self, dual: Dual, solver: str, tol: float, even_start: bool) -> None:
        self.dual, self.solver, self.tol = dual, solver, tol
        self.most_moves = 40
        """Where to stop if the sites never calm down, as along a coast."""

    def solve(self, tol: float) -> str | None:
        """Solve the weights. Return what went wrong, if anything."""
        self.dual, failure = solve(vars(self).pop("dual"), tol, self.solver)
        return failure

    def balance(self) -> str | None:
        """Get the masses right enough for a move."""
        return self.solve(self.tol)

    def offsets(self) -> Array:
        """From each site to its barycenter."""
        cells = self.dual.tessellation.cells
        return cells.moment / cells.mass[:, None]

    def stride(self, offsets: Array, last_move: Array | None) -> Array:
        """The move to make."""
        return offsets

    def move(self, goals: Array) -> None:
        """Move the sites, and feed the cells that this starves: they would spoil the next guess."""
        self.dual = self.dual.at(self._weights_for(goals), goals)
        for _ in range(_MOST_REVIVALS):
            if self.dual.leanest < STARVED and self.dual.l1_error < _DISORDER:
                self.dual = _revived(self.dual)
        if not _orderly(self.dual):
            voronoi = self.dual.at(np.zeros(len(goals)))  # where every site inside has a cell
            if voronoi.l1_error < max(self.dual.l1_error, _DISORDER):
                self.dual = voronoi

    def _weights_for(self, goals: Array) -> Array:
        if self.solver == "gradient":  # which solves no linear systems
            return self.dual.tessellation.weights
        tol = min(max(self.tol / 3, _FINEST_PREDICTION), _PREDICTION)
        return Response.exact(self.dual).weights_for(goals, tol)


class Accelerated(Lloyd):
    """Moves with momentum, at the cost of one diagram each.

    The weights are predicted, not solved, and the barycenters are corrected to first order for
    the mass error that remains.
    """

    _response: Response

    def __init__(self, dual: Dual, solver: str, tol: float, even_start: bool) -> None:
        super().__init__(dual, solver, tol, even_start)
        self._trusted, self._leaping = even_start, False
        if even_start:
            self.most_moves = 10

    def balance(self) -> str | None:
        orderly = self._trusted and _orderly(self.dual)
        self._trusted, self._leaping = True, not orderly
        if orderly and (len(self.dual.wanted) >= _FEW or self.dual.edges.conductance.all()):
            self._response = Response.bridged(self.dual)
            return None
        failure = self.solve(max(self.tol, _ROUGH))
        self._response = Response.exact(self.dual)
        return failure

    def offsets(self) -> Array:
        return self._response.offsets(_PREDICTION)

    def stride(self, offsets: Array, last_move: Array | None) -> Array:
        if self._leaping:  # sites that the weights had to reach for go straight to their cells
            return offsets
        if last_move is None:
            return stride(self.dual, offsets, _FIRST_GAIN, offsets, 0.0)
        return stride(self.dual, offsets, _GAIN, last_move, _MOMENTUM)

    def _weights_for(self, goals: Array) -> Array:
        return vars(self).pop("_response").weights_for(goals, _PREDICTION)


def _orderly(dual: Dual) -> bool:
    return dual.leanest >= STARVED and dual.l1_error < _DISORDER


def _revived(dual: Dual) -> Dual:
    """Raise each starved site's weight until its cell takes in the ground around it."""
    diagram = dual.tessellation
    starved = np.flatnonzero(dual.mass < STARVED * dual.wanted)
    host = diagram.locate(diagram.sites[starved], diagram.workers)
    gaps = shortest(diagram.sites[starved] - diagram.sites[host], diagram.target.period)
    squared = np.einsum("ij,ij->i", gaps, gaps)
    cell = dual.wanted[host] / np.maximum(dual.degree[host], np.finfo(float).tiny)
    weights = diagram.weights.copy()
    weights[starved] = np.maximum(weights[host] - np.maximum(squared - cell, 0), weights[starved])
    return dual.at(weights)
