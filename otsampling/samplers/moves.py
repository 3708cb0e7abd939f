"""Two ways to move sites toward their barycenters. `relax` runs either."""

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Floats
from otsampling.power.tessellation import Cells
from otsampling.solvers import sensitivities
from otsampling.solvers.dual import Dual, dot, squares
from otsampling.solvers.model import Model
from otsampling.solvers.newton import Newton
from otsampling.solvers.sensitivities import squared_norm
from otsampling.solvers.solve import Solver

_FIRST_GAIN = 1.5  # the first offsets are the longest
_MOMENTUM, _GAIN = 0.4, 2.6  # of the heavy ball; they reach a given energy in the fewest moves
_OVERSHOOT = 0.25  # of a cell's width; sites that go further run into each other
_ROUND_CELL = 2 * np.pi  # a disc's area over its mean squared distance from the centre
_LINEAR = 0.3  # the L1 error up to which first-order corrections hold
_REMAINING = 0.12  # of the dual: the most of W₂² that is left to the model's estimate
_REMAINING_IN_A_BOX = 0.3  # where the model has no gap or peak to miss
_MANY_EMPTY = 0.005  # of the cells: a prediction that empties more has failed
_OVERFULL = 10  # and so has one that gives a cell this many times its mass
_PREDICTION = 0.05  # the tolerance of linear solves that only predict
_FINEST_PREDICTION = 1e-3  # below this, what is left is second order
_SMALL_MOVE = 0.05
_MOST_FAILURES = 2
_COMPACT = 1.5  # variance × degree / mass; a hexagon has 0.28, and a cell that spans a gap far more


class Lloyd:
    """The textbook: solve the weights, then move each site to its barycenter."""

    def __init__(self, solver: Solver, even_start: bool) -> None:
        self.solver, self._failures = solver, 0
        self.most_moves = 40
        """Where to stop if the sites do not converge, as along a ragged boundary."""

    def balance(self) -> float:
        """Get the masses right enough for a move. Return by how much the dual is below W₂²."""
        self.solver.solve()
        return 0.0

    def offsets(self) -> Floats:
        """From each site to its barycenter."""
        cells = self.solver.dual.cells
        return cells.moment / cells.mass[:, None]

    def stride(self, offsets: Floats, last_move: Floats | None) -> Floats:
        """The move to make."""
        return offsets

    def move(self, goals: Floats) -> None:
        """Move the sites, under predicted weights or, if those fail, under equal ones."""
        solver, equal = self.solver, np.zeros(len(goals))
        moved = dot(squares(goals - solver.dual.tessellation.sites), solver.dual.wanted)
        crosses = getattr(solver.rule, "crosses", False) and solver.dual.tessellation.target
        predict = self._failures < _MOST_FAILURES and not (
            crosses and moved > _SMALL_MOVE * solver.dual.value
        )
        solver.dual = solver.dual.at(self._weights_for(goals) if predict else equal, goals)
        if predict and _failed(solver.dual):
            voronoi = solver.dual.at(equal)  # where every site inside has a cell
            if voronoi.l1_error < max(solver.dual.l1_error, _LINEAR):
                solver.dual, self._failures = voronoi, self._failures + 1

    def _weights_for(self, goals: Floats) -> Floats:
        dual = self.solver.dual
        if not self.solver.rule.second_order:
            return dual.tessellation.weights
        tol = min(max(self.solver.tol / 3, _FINEST_PREDICTION), _PREDICTION)
        return sensitivities.predicted_weights(Model(dual, dual.gradient, np.inf, None), goals, tol)


class Accelerated(Lloyd):
    """Moves with momentum, at the cost of one diagram each where the density is smooth.

    The weights are predicted, not solved. A model of the dual then gives W₂ and the barycenters,
    and Newton steps are taken only until that model can be trusted.
    """

    def __init__(self, solver: Solver, even_start: bool) -> None:
        super().__init__(solver, even_start)
        assert isinstance(solver.rule, Newton)
        self._newton, self._far = solver.rule, not even_start
        plain = solver.dual.tessellation.target.is_plain_box
        self._remaining = _REMAINING_IN_A_BOX if plain else _REMAINING
        if even_start:
            self.most_moves = 10

    def balance(self) -> float:
        self._far = self._far or self.solver.dual.l1_error > 2 * _LINEAR
        self.solver.solve(self._close)
        return self._model.gain

    def _close(self, dual: Dual) -> bool:
        if dual.l1_error > 1.5 * _LINEAR or (self._far and dual.error > _LINEAR):
            return self.solver.solved(dual)
        return self._newton.remaining(dual) <= self._remaining * dual.value or self.solver.solved(
            dual
        )

    @property
    def _model(self) -> Model:
        if not self._newton.model:
            self._newton.remaining(self.solver.dual)
        assert self._newton.model
        return self._newton.model

    def offsets(self) -> Floats:
        return sensitivities.offsets(self._model)

    def stride(self, offsets: Floats, last_move: Floats | None) -> Floats:
        if self._far:  # sites that are far from their cells go straight to the barycenters
            return offsets
        dual, move = self.solver.dual, np.empty_like(offsets)
        gain, momentum = (_FIRST_GAIN, 0.0) if last_move is None else (_GAIN, _MOMENTUM)
        last_move = offsets if last_move is None else last_move
        _stride(dual.cells, dual.degree, offsets, gain, last_move, momentum, move)
        return move

    def move(self, goals: Floats) -> None:
        super().move(goals)
        self._newton.model, self._far = None, False

    def _weights_for(self, goals: Floats) -> Floats:
        model, self._newton.model = self._model, None
        return sensitivities.predicted_weights(model, goals, _PREDICTION)


@kernel
def _stride(
    cells: Cells,
    degree: Floats,
    offsets: Floats,
    gain: float,
    last: Floats,
    momentum: float,
    move: Floats,
) -> None:
    """Write ``gain * offsets + momentum * last``, but only so far past the barycenter."""
    mass, moment, cost, _ = cells
    for site in range(len(move)):
        for axis in range(move.shape[1]):
            move[site, axis] = (gain - 1) * offsets[site, axis] + momentum * last[site, axis]
        variance = (cost[site] - squared_norm(moment, site) / mass[site]) / mass[site]
        allowed, overshoot = _OVERSHOOT**2 * _ROUND_CELL * variance, squared_norm(move, site)
        allowed *= variance * degree[site] < _COMPACT * mass[site]
        share = np.sqrt(allowed / overshoot) if overshoot > allowed > 0 else 1.0 * (allowed > 0)
        for axis in range(move.shape[1]):
            move[site, axis] = offsets[site, axis] + share * move[site, axis]


def _failed(dual: Dual) -> bool:
    if dual.l1_error > _LINEAR or dual.error > _OVERFULL:
        return True
    return len(dual.empty) > _MANY_EMPTY * len(dual.wanted)
