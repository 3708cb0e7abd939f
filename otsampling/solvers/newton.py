"""Damped Newton steps, after Kitagawa, Mérigot and Thibert (2019)."""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import EMPTY, Dual, dot
from otsampling.solvers.model import Model
from otsampling.solvers.refill import given_back, refilled

_SHORTEST_STEP = 2.0**-40
_SHORT_STEP = 0.1  # shorter steps mean that the model misses something
_WITHOUT_CROSSINGS = 0.25  # the shortest step; smooth densities need no shorter one
_MANY_SHORT = 3  # so many in a row are no accident of one cell
_GROWTH = 2  # of a step over the one before; its square where the model has crossings
_NEARLY_SOLVED = 0.1  # below this mass error, a root of the mass is no more linear than the mass
_SHRINKAGE = 9  # of a cell's mass in one step; second-order terms empty a cell that shrinks more
_EMPTIED, _FEW_EMPTIED = 0.02, 2.5  # a step may empty this share of the cells, and this many more
_LIGHT = 0.06  # of the L1 error: after a very short step, any number of cells of this mass may go
_DECAY = 0.93  # of those allowances, each time that they are used, so that refilling does not cycle
_LEAST_DEGREE = 1.0  # times a cell's mass: at that, a weight changes by the target's size squared
_ESTIMATE = 0.05  # the tolerance of a linear solve that only estimates


class Newton:
    """Maximise a model of the dual, and go as far that way as lowers the residual.

    Crossings cost several linear solves. The model has them only while cells are cut off from
    the mass that they lack, or while the steps need them.
    """

    second_order = True
    default_iterations = 10_000
    rough_iterations = 25
    patience = 3
    """Steps without progress after which round-off is suspected."""

    def __init__(self, draws: Draws) -> None:
        self.draws, self._plain = draws, draws.target.is_plain_box
        self.crosses = False
        """Whether the next model needs crossings."""
        self.start(0.0)

    def start(self, tol: float) -> None:
        """Begin a solve."""
        self._tol, self._length, self._change, self._allowance = tol, 1.0, 0.0, 1.0
        self._short, self._crawled = 0, False  # short steps in a row; whether one was very short
        self._estimate: Model | None = None

    @property
    def short_steps(self) -> bool:
        """Whether other initial weights would serve better than more steps."""
        return self._short >= _MANY_SHORT

    def estimate(self, dual: Dual) -> Model:
        """A roughly maximised model. It is kept until the next `step` or `start`."""
        if self._estimate is None or self._estimate.dual is not dual:
            self._estimate = self._model(dual, _ESTIMATE, roots=False)
        return self._estimate

    def step(self, dual: Dual) -> Dual | None:
        """The next iterate, or None if no step helps."""
        direction, crossed = self._direction(dual)
        if self.crosses or self._plain:
            trial = self._search(dual, direction, _SHORTEST_STEP)
        elif not (trial := self._search(dual, direction, _WITHOUT_CROSSINGS)):
            self.crosses = True  # a model with crossings does better than a shorter step
            return self.step(dual)
        if not trial:  # the model is wrong, but the gradient over any positive diagonal ascends
            diagonal = np.maximum(dual.degree, np.median(dual.degree)) + _LEAST_DEGREE * dual.wanted
            self._crawled, self._length = True, 1.0
            trial = self._search(dual, dual.gradient / diagonal, _SHORTEST_STEP)
        self.crosses = not self._plain and (
            crossed or not trial or (self.crosses and self._length < 1)
        )
        self._short = self._short + 1 if self._length < _SHORT_STEP or not trial else 0
        if self._length < _SHORT_STEP / 4:  # cells must be able to vanish here and appear there
            self._crawled, self._allowance = True, 1.0
        if self.short_steps or not trial:
            self.draws = self.draws.refined()
        return trial and refilled(trial, 1)

    def _direction(self, dual: Dual) -> tuple[Floats, bool]:
        model, self._estimate = self._estimate, None
        if model is None or model.dual is not dual:
            # Far from the answer a rough direction serves; near it, each step squares the error.
            model = self._model(dual, max(0.1 * min(dual.error, 1) ** 2, 0.3 * self._tol), True)
        return model.change, model.crosses

    def _model(self, dual: Dual, tolerance: float, roots: bool) -> Model:
        self.crosses = not self._plain and (self.crosses or dual.disconnected(self._tol))
        if self.crosses:
            return Model(dual, dual.gradient, tolerance, self.draws)
        if roots and dual.error > _NEARLY_SOLVED:
            model = Model(dual, _root_load(dual), tolerance)
            if dot(model.change, dual.gradient) > model.gain / 10:  # a direction of ascent
                return model
        return Model(dual, dual.gradient, tolerance)

    def _search(self, dual: Dual, direction: Floats, shortest: float) -> Dual | None:
        """Backtrack until few cells are emptied, and the residual falls or the dual rises."""
        spread, count, error = float(np.ptp(direction)), len(direction), dual.l1_error
        if not 0 < spread < np.inf:
            return None
        length = min(_GROWTH ** (1 + self.crosses) * max(self._length, self._change / spread), 1)
        shortest = min(shortest, length) if dot(direction, dual.gradient) > 0 else length
        most = self._allowance * (_EMPTIED * min(3 * error, 1) * count + _FEW_EMPTIED)
        lightest = self._allowance * _LIGHT * error
        barycenters = dual.barycenters() if self.crosses else None
        while length >= shortest:
            trial = dual.at(dual.tessellation.weights + length * direction)
            if barycenters is not None and len(trial.empty):
                trial = given_back(trial, _emptied(dual, trial), barycenters)
            emptied = trial.tessellation.empty_cells - dual.tessellation.empty_cells
            if emptied <= most or self._crawled:  # else it is rejected before it is integrated
                emptied = len(rows := _emptied(dual, trial))
                few = emptied <= most or (self._crawled and dual.mass[rows].sum() <= lightest)
                if few and _improves(dual, trial, direction, length):
                    self._length, self._change = length, length * spread
                    self._allowance *= _DECAY if emptied else 1
                    return trial
            del trial
            length /= 2 if emptied < 10 * (most + 1) else 4
        return None


def _emptied(dual: Dual, trial: Dual) -> Indices:
    return trial.empty[trial.mass[trial.empty] < dual.mass[trial.empty] / 2]


def _root_load(dual: Dual) -> Floats:
    """The mass to add to each cell, in Newton's method on the k-th roots of the masses.

    In k dimensions those roots are lengths, which are nearly linear in the weights.
    """
    k, mass = (
        dual.tessellation.target.intrinsic_dimension,
        np.maximum(dual.mass, EMPTY * dual.wanted),
    )
    goal = k * mass * np.maximum(dual.wanted / mass, 1 / _SHRINKAGE) ** (1 / k)
    return goal * (k * mass.sum() / goal.sum()) - k * mass


def _improves(dual: Dual, trial: Dual, direction: Floats, length: float) -> bool:
    """Whether the residual fell or, since it can jump with a conductance, the dual rose."""
    if _norm(trial) <= (1 - length / 10) * _norm(dual):
        return trial.value >= dual.value - dual.noise
    promised = length * dot(direction, dual.gradient)
    return promised > dual.noise and trial.value - dual.value >= promised / 20


def _norm(dual: Dual) -> float:
    return dot(dual.gradient, dual.gradient / dual.wanted) ** 0.5
