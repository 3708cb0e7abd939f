"""Damped Newton steps, after Kitagawa, Mérigot and Thibert (2019)."""

import numpy as np

from otsampling._types import Floats
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import EMPTY, Dual, dot
from otsampling.solvers.model import Model
from otsampling.solvers.refill import refilled

_SHORTEST_STEP = 2.0**-40
_SHORT_STEP = 0.1  # shorter steps mean that the model misses something
_MANY_SHORT = 3  # so many in a row are no accident of one cell
_GROWTH = 2  # of a step over the one before; its square where the model has crossings
_LINEAR = 0.1  # the mass error below which a root of the mass is no more linear than the mass
_SHRINKAGE = 9  # of a cell's mass in one step; second-order terms empty a cell that shrinks more
_EMPTIED, _FEW_EMPTIED = 0.02, 2.5  # a step may empty this share of the cells, and this many more
_ROUGH = 0.05  # the tolerance of a linear solve that only estimates


class Newton:
    """Maximise a model of the dual, and go as far that way as lowers the residual.

    The model has crossings only while they are needed, since they cost several linear solves.
    """

    second_order = True
    default_iterations = 10_000
    rough_iterations = 8
    patience = 3
    """Steps without progress after which round-off is suspected."""

    def __init__(self, draws: Draws) -> None:
        self.draws, self.crosses = draws, False
        """Whether the last model needed its crossings."""
        self.start(0.0)

    def start(self, tol: float) -> None:
        """Begin a solve."""
        self._tol, self._length, self._change, self._tolerated = tol, 1.0, 0.0, 1.0
        self._short = 0  # steps in a row
        self.model: Model | None = None

    @property
    def short_steps(self) -> bool:
        """Whether other initial weights would serve better than more steps."""
        return self._short >= _MANY_SHORT

    def remaining(self, dual: Dual) -> float:
        """An estimate of W₂² − D. It leaves `model`, which a step from here then uses."""
        self.model = self._model(dual, _ROUGH)
        return abs(self.model.gain)

    def step(self, dual: Dual) -> Dual | None:
        """The next iterate, or None if no step helps."""
        # Far from the answer a rough direction serves; near it, the error squares at each step.
        tolerance = max(0.1 * min(dual.error, 1) ** 2, 0.3 * self._tol)
        model, self.model = self.model or self._model(dual, tolerance, roots=True), None
        plain = dual.tessellation.target.is_plain_box
        direction, complete = model.change, self.crosses or plain
        self.crosses = model.crosses
        del model
        trial = self._search(dual, direction, _SHORTEST_STEP if complete else 1.0)
        if not (trial or complete):
            self.crosses = True
            return self.step(dual)
        self._short = self._short + 1 if self._length < _SHORT_STEP or not trial else 0
        self.crosses |= (self._length < 1 or not trial) and not plain
        if self.short_steps or not trial:
            self.draws = self.draws.refined()
        return trial and refilled(trial, 2)

    def _model(self, dual: Dual, tolerance: float, roots: bool = False) -> Model:
        self.crosses = self.crosses or (
            not dual.tessellation.target.is_plain_box and dual.disconnected(self._tol)
        )
        if self.crosses:
            return Model(dual, dual.gradient, tolerance, self.draws)
        if roots and dual.error > _LINEAR:
            model = Model(dual, _root_load(dual), tolerance)
            if dot(model.change, dual.gradient) > model.gain / 10:  # a direction of ascent
                return model
        return Model(dual, dual.gradient, tolerance)

    def _search(self, dual: Dual, direction: Floats, shortest: float) -> Dual | None:
        """Backtrack until few cells are emptied, and the residual falls or the dual rises."""
        spread = float(np.ptp(direction))
        if not 0 < spread < np.inf:
            return None
        length = min(_GROWTH ** (1 + self.crosses) * max(self._length, self._change / spread), 1)
        shortest = min(shortest, length)
        # Each step that empties cells tolerates fewer, so that refilling them cannot cycle.
        share = _EMPTIED * min(3 * dual.l1_error, 1)
        allowed = self._tolerated * (share * len(direction) + _FEW_EMPTIED)
        floor = np.minimum(EMPTY * dual.wanted, dual.mass / 2)
        while length >= shortest:
            trial = dual.at(dual.tessellation.weights + length * direction)
            emptied = trial.tessellation.empty_cells - dual.tessellation.empty_cells
            emptied = emptied if emptied > allowed else int(np.sum(trial.mass < floor))
            if emptied <= allowed and _improves(dual, trial, direction, length):
                self._length, self._change = length, length * spread
                self._tolerated *= 0.9 if emptied else 1
                return trial
            if not dot(direction, dual.gradient) > 0:
                return None
            del trial
            length /= 2 if emptied < 10 * (allowed + 1) else 4
        return None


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
