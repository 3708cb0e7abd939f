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
_MOST_MOVES = {1: 10, 2: 10, 3: 13}  # by dimension, from an even start
_OVERSHOOT = 0.25  # of a cell's width; sites that go further run into each other
_ROUND_CELL = 2 * np.pi  # a disc's area over its mean squared distance from the centre
_COMPACT = 1.5  # variance × degree / mass; a hexagon has 0.28, and a cell that spans a gap far more
_LINEAR = 0.3  # the L1 error up to which first-order corrections hold
_PREDICTION = 0.05  # the tolerance of linear solves that only predict
_FINEST_PREDICTION = 1e-3  # below this, what is left is second order

# How much of the dual may be left to the model's estimate, for W₂ to be right to 2%.
_ESTIMATED_IN_A_BOX = 0.3  # where the model has no gap or peak to miss
_ESTIMATED, _PER_ROOT_CELL = 0.12, 0.002  # elsewhere; its errors average out only over many cells
_ONE_BORDER = 0.02  # and how much of it may depend on one border

# When predicted weights serve worse than equal ones, under which every site inside has a cell.
_MANY_EMPTY, _OVERFULL = 0.005, 10  # the share of empty cells; the largest mass error
_LONG_MOVES = 0.05  # Σ ν |move|² / D, where some cells reach across gaps: sites have crossed
_MOST_FAILURES = 2  # predictions, after which no more are tried


class Lloyd:
    """The textbook: solve the weights, then move each site to its barycenter."""

    def __init__(self, solver: Solver, even_start: bool) -> None:
        self.solver, self._failures = solver, 0
        self.most_moves = 40
        """Where to stop if the sites do not converge, as along a ragged boundary."""

    def balance(self) -> float:
        """Get the masses right enough for a move. Return by how much the dual is below W₂²."""
        self.solver.solve()
        self.solver.refine()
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
        solver, predict = self.solver, self._predictable(goals)
        weights = self._weights_for(goals) if predict else np.zeros(len(goals))
        solver.rule.start(solver.tol)
        solver.dual = solver.dual.at(weights, goals)
        if predict and _failed(solver.dual):
            voronoi = solver.dual.at(np.zeros(len(goals)))
            if voronoi.l1_error < max(solver.dual.l1_error, _LINEAR):
                solver.dual, self._failures = voronoi, self._failures + 1

    def _predictable(self, goals: Floats) -> bool:
        dual = self.solver.dual
        if not self.solver.rule.crosses:
            return True
        moved = dot(squares(goals - dual.tessellation.sites), dual.wanted)
        return self._failures < _MOST_FAILURES and moved <= _LONG_MOVES * dual.value

    def _weights_for(self, goals: Floats) -> Floats:
        dual = self.solver.dual
        if not self.solver.rule.second_order:
            return dual.tessellation.weights
        tol = min(max(self.solver.tol / 3, _FINEST_PREDICTION), _PREDICTION)
        return sensitivities.predicted_weights(Model(dual, dual.gradient, _PREDICTION), goals, tol)


class Accelerated(Lloyd):
    """Moves with momentum, at the cost of one diagram each where the density is smooth.

    The weights are predicted, not solved. A model of the dual then gives W₂ and the barycenters,
    and Newton steps are taken only until that model can be trusted.
    """

    def __init__(self, solver: Solver, even_start: bool) -> None:
        super().__init__(solver, even_start)
        assert isinstance(solver.rule, Newton)
        self._newton, self._far = solver.rule, not even_start
        self._estimated = min(_ESTIMATED, _PER_ROOT_CELL * len(solver.dual.wanted) ** 0.5)
        self._plain = solver.dual.tessellation.target.is_plain_box
        if self._plain:
            self._estimated = _ESTIMATED_IN_A_BOX
        if even_start:
            self.most_moves = _MOST_MOVES[solver.dual.tessellation.target.intrinsic_dimension]

    @property
    def _model(self) -> Model:
        return self._newton.estimate(self.solver.dual)

    def balance(self) -> float:
        self._far = self._far or self.solver.dual.l1_error > 2 * _LINEAR
        self.solver.solve(self._trusted)
        return max(self._model.gain, 0)

    def _trusted(self, dual: Dual) -> bool:
        """Whether the masses are near enough for the model to make up the rest."""
        if self.solver.solved(dual):
            return True
        if dual.l1_error > 1.5 * _LINEAR or (self._far and dual.error > _LINEAR):
            return False
        cost = dual.cells.cost  # a few large cells may have most of it, and little of the L1 error
        if (
            self._newton.crosses
            and dot(cost, np.abs(dual.gradient) / dual.wanted) > _LINEAR * cost.sum()
        ):
            return False
        model = self._newton.estimate(dual)
        if not self._plain and model.costliest_flow() > _ONE_BORDER * dual.value:
            return False
        return abs(model.gain) <= self._estimated * dual.value

    def offsets(self) -> Floats:
        return sensitivities.offsets(self._model)

    def stride(self, offsets: Floats, last_move: Floats | None) -> Floats:
        far, self._far = self._far, False
        if far:  # sites that are far from their cells go straight to the barycenters
            return offsets
        dual, move = self.solver.dual, np.empty_like(offsets)
        gain, momentum = (_FIRST_GAIN, 0.0) if last_move is None else (_GAIN, _MOMENTUM)
        last_move = offsets if last_move is None else last_move
        _stride(dual.cells, dual.degree, offsets, gain, last_move, momentum, move)
        return move

    def _weights_for(self, goals: Floats) -> Floats:
        return sensitivities.predicted_weights(self._model, goals, _PREDICTION)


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
