"""First-order ascent: a cell that lacks mass raises its weight, and one with too much lowers it."""

import numpy as np

from otsampling._types import Array
from otsampling.solvers.dual import Dual, dot

_MOST_HALVINGS = 60
_FLOOR = 0.1  # of the leanest cell at the start: an empty cell has no scale for its step


class Gradient:
    """Gradient steps that need no tuning, and no linear solve.

    Each cell's step is divided by its total conductance, since a cell with close neighbours
    reacts more to its weight. Momentum follows Polak and Ribière. The length is the top of the
    parabola along the direction, halved until the dual rises.
    """

    default_iterations = 200_000
    length = 1.0
    patience = 200
    """Steps without progress after which round-off is suspected."""

    def __init__(self, start: Dual, tol: float) -> None:
        self._floor, self.haze = _FLOOR * start.leanest, start.haze
        self._last: tuple[Array, float, Array] | None = None

    def step(self, dual: Dual) -> Dual | None:
        """The next iterate, or None if no step helps."""
        gradient = dual.gradient - dual.laplacian.stranded(dual.gradient)
        direction = self._direction(dual, gradient)
        first, second, conductance, _ = dual.edges
        drop = direction.take(first) - direction.take(second)
        curvature, slope = dot(conductance * drop, drop), dot(gradient, direction)
        if not (curvature > 0 and slope > 0):
            return None
        length = slope / curvature
        for _ in range(_MOST_HALVINGS):
            trial = dual.at(dual.tessellation.weights + length * direction)
            if trial.leanest >= self._floor and _rises(dual, trial, direction, length * slope):
                return trial
            length /= 2
        return None

    def _direction(self, dual: Dual, gradient: Array) -> Array:
        scaled = np.divide(
            gradient, dual.degree, out=np.zeros(len(gradient)), where=dual.degree > 0
        )
        direction = scaled
        if self._last:
            old_gradient, old_product, old_direction = self._last
            momentum = max(dot(scaled, gradient - old_gradient) / old_product, 0)
            if dot(gradient, scaled + momentum * old_direction) > 0:
                direction = scaled + momentum * old_direction
        direction = direction - dot(direction, dual.wanted)  # a common part changes nothing
        self._last = gradient, dot(scaled, gradient), direction
        return direction


def _rises(dual: Dual, trial: Dual, direction: Array, promised: float) -> bool:
    """Whether the dual rose: by its value where that is above round-off, else by its slope."""
    if promised > dual.noise:
        return trial.value - dual.value >= promised / 10
    return dot(trial.gradient + 0.8 * dual.gradient, direction) >= 0
