"""First-order ascent: a cell that lacks mass raises its weight, and one with too much lowers it."""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.power.sites import COINCIDENT, cluster_leaders
from otsampling.solvers.dual import Dual, dot

_MOST_HALVINGS = 60
_LONGEST = 4.0  # times the step that suits a cell alone; beside an empty cell the parabola is flat
_FORGETTING = 0.8  # an empty cell's step grows by the inverse of this until the cell is back
_CLUSTER = 0.03  # of the usual gap between neighbours: sites this close also step as one


class Gradient:
    """Gradient steps that need no tuning, and no linear solve.

    Each cell's step is divided by the Laplacian's diagonal, or a recent value of it if larger
    (Jacobi preconditioning). Momentum follows Polak and Ribière. The length is the top of the
    parabola along the direction, halved until the dual rises.
    """

    second_order = False
    default_iterations = 200_000
    patience = 200
    """Steps without progress after which round-off is suspected."""
    short_steps = False

    def __init__(self, start: Dual, tol: float, mixed: bool) -> None:
        degree = start.laplacian.degree
        self._diagonal = np.where(degree > 0, degree, degree.max() or 1.0)
        self._leader = _clusters(start)
        self._last: tuple[Floats, float, Floats] | None = None

    def step(self, dual: Dual) -> Dual | None:
        """The next iterate, or None if no step helps."""
        direction = self._direction(dual)
        first, second, conductance, _ = dual.laplacian.edges
        drop = direction.take(first) - direction.take(second)
        curvature, slope = dot(conductance * drop, drop), dot(dual.gradient, direction)
        if not slope > 0:
            return None
        length = slope / max(curvature, slope / _LONGEST)
        for _ in range(_MOST_HALVINGS):
            trial = dual.at(dual.tessellation.weights + length * direction)
            if _rises(dual, trial, direction, length * slope):
                return trial
            length /= 2
        return None

    def _scaled(self, dual: Dual) -> Floats:
        """The gradient over the diagonal, plus the same for each cluster taken as one cell."""
        self._diagonal = np.maximum(dual.laplacian.degree, _FORGETTING * self._diagonal)
        scaled, leader = dual.gradient / self._diagonal, self._leader
        if leader is not None:
            first, second, conductance, _ = dual.laplacian.edges
            ends, count = leader[np.stack([first, second])], len(leader)
            outer = np.bincount(ends.ravel(), np.tile(conductance * (ends[0] != ends[1]), 2), count)
            joint = (np.bincount(leader, minlength=count) > 1) & (outer > 0)
            lack = np.bincount(leader, dual.gradient, count)
            scaled += np.divide(lack, outer, out=np.zeros(count), where=joint)[leader]
        return scaled

    def _direction(self, dual: Dual) -> Floats:
        gradient = dual.gradient
        direction = scaled = self._scaled(dual)
        if self._last:
            old_gradient, old_product, old_direction = self._last
            momentum = max(dot(scaled, gradient - old_gradient) / old_product, 0)
            if dot(gradient, scaled + momentum * old_direction) > 0:
                direction = scaled + momentum * old_direction
        direction = direction - dot(direction, dual.wanted)  # a common part changes nothing
        self._last = gradient, dot(scaled, gradient), direction
        return direction


def _clusters(dual: Dual) -> Indices | None:
    gaps = np.linalg.norm(np.diff(dual.edges.midpoint, axis=1), axis=2)
    radius = max(_CLUSTER * float(np.median(gaps)) if len(gaps) else 0, COINCIDENT)
    return cluster_leaders(dual.tessellation.target, dual.tessellation.sites, radius)


def _rises(dual: Dual, trial: Dual, direction: Floats, promised: float) -> bool:
    """Whether the dual rose: by its value where that is above round-off, else by its slope."""
    if promised > dual.noise:
        return trial.value - dual.value >= promised / 10
    return dot(trial.gradient + 0.8 * dual.gradient, direction) >= 0
