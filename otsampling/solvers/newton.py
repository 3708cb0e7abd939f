"""Damped Newton steps, after Kitagawa, Mérigot and Thibert (2019)."""

import numpy as np

from otsampling._types import Floats
from otsampling.solvers.dual import Dual, dot

_SHORTEST_STEP = 2.0**-40
_SHORT_STEP = 0.05  # shorter steps mean that conductances jump along the direction
_RESTART = 1 / 16  # the Hessian changes when the mixing does, so restart as after a step this short
_GROWTH = 2  # of a step over the one before
_FEW = 10  # a step that empties more cells than this is far too long
_FLOOR = 0.1  # of the least share at the start: an empty cell leaves the Hessian singular


class Newton:
    """Solve L d = gradient, and go as far along d as keeps every cell and lowers the residual."""

    second_order = True
    default_iterations = 10_000
    patience = 3
    """Steps without progress after which round-off is suspected."""

    def __init__(self, start: Dual, tol: float, mixed: bool) -> None:
        self._tol, self._floor = tol, _FLOOR * start.least_share
        self._length, self._change = _RESTART if mixed else 1.0, 0.0
        """The last step, as a share of its direction and as the spread of what it added."""

    @property
    def short_steps(self) -> bool:
        """Whether the steps are so short that the continuation would help."""
        return self._length < _SHORT_STEP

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
            emptied = trial.tessellation.empty_cells
            emptied = emptied or int(np.sum(trial.mass < self._floor * trial.wanted))
            if not emptied and _improves(dual, trial, direction, length):
                self._length, self._change = length, length * spread
                return trial
            del trial
            length /= 2 if emptied < _FEW else 4
        return None


def _improves(dual: Dual, trial: Dual, direction: Floats, length: float) -> bool:
    """Whether the residual fell or, since it can jump with a conductance, the dual rose."""
    if _norm(trial) <= (1 - length / 10) * _norm(dual):
        return trial.value >= dual.value - dual.noise
    promised = length * dot(direction, dual.gradient)
    return promised > dual.noise and trial.value - dual.value >= promised / 10


def _norm(dual: Dual) -> float:
    return dot(dual.gradient, dual.gradient / dual.wanted) ** 0.5
