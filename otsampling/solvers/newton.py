"""Damped Newton steps, after Kitagawa, Mérigot and Thibert (2019)."""

import numpy as np

from otsampling._types import Array
from otsampling.solvers.dual import Dual, dot

_SHORTEST_STEP = 2.0**-40
_CRAWL = 0.05  # steps this short mean that borders are running aground
_CAUTIOUS = 1 / 16  # as if this were the step before, since a change of haze sets borders adrift
_GROWTH = 2  # of a step over the one before
_FEW = 10  # a step that empties more cells than this is far too long
_FLOOR = 0.1  # of the leanest cell at the start: a cell that empties leaves the Hessian singular


class Newton:
    """Solve L d = gradient, and go as far along d as keeps every cell and lowers the residual."""

    default_iterations = 10_000
    patience = 3
    """Steps without progress after which round-off is suspected."""

    def __init__(self, start: Dual, tol: float) -> None:
        self._tol, self._floor = tol, _FLOOR * start.leanest
        self._length, self._change = _CAUTIOUS if start.haze else 1.0, 0.0
        """The last step, as a share of its direction and as the spread of what it added."""

    @property
    def crawling(self) -> bool:
        """Whether the steps are so short that haze would help."""
        return self._length < _CRAWL

    def step(self, dual: Dual) -> Dual | None:
        """The next iterate, or None if no step helps."""
        # Far from the answer a rough direction serves; near it, the error squares at each step.
        tolerance = max(0.1 * min(dual.error, 1) ** 2, 0.3 * self._tol)
        direction = dual.laplacian.solve(dual.gradient, tolerance)
        spread = float(np.ptp(direction))
        if not spread > 0:
            return None
        length = min(_GROWTH * max(self._length, self._change / spread), 1)
        while length >= _SHORTEST_STEP:
            trial = dual.at(dual.tessellation.weights + length * direction)
            emptied = trial.tessellation.hidden or np.sum(trial.mass < self._floor * trial.wanted)
            if not emptied and _improves(dual, trial, direction, length):
                self._length, self._change = length, length * spread
                return trial
            del trial
            length /= 2 if emptied < _FEW else 4
        return None


def _improves(dual: Dual, trial: Dual, direction: Array, length: float) -> bool:
    """Whether the residual fell or, since it can jump as a border reaches land, the dual rose."""
    if _norm(trial) <= (1 - length / 10) * _norm(dual):
        return trial.value >= dual.value - dual.noise
    promised = length * dot(direction, dual.gradient)
    return promised > dual.noise and trial.value - dual.value >= promised / 10


def _norm(dual: Dual) -> float:
    return dot(dual.gradient, dual.gradient / dual.wanted) ** 0.5
