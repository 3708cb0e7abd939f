"""First-order ascent: a cell that lacks mass raises its weight, and one with too much lowers it."""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.power.sites import COINCIDENT, cluster_leaders
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual, dot
from otsampling.targets.parts import connected

_MOST_HALVINGS = 60
_LONGEST = 4.0  # times the step that suits a cell alone; beside an empty cell the parabola is flat
_FORGETTING = 0.8  # an empty cell's step grows by the inverse of this until the cell is back
_BETWEEN = 0.2  # of the L1 error; if all of it lay between groups, they would lack half
_TINY = float(np.finfo(float).tiny)
_CLUSTER = 0.03  # of the usual gap between neighbours: sites this close also step as one


class Gradient:
    """Gradient steps that need no tuning, and no linear solve.

    Each cell's step is divided by the Laplacian's diagonal, or a recent value of it if larger
    (Jacobi preconditioning). Momentum follows Polak and Ribière. The length is the top of the
    parabola along the direction, halved until the dual rises.
    """

    second_order = False
    default_iterations = 200_000
    rough_iterations = 30
    patience = 200
    """Steps without progress after which round-off is suspected."""
    short_steps = crosses = False

    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self.start(0.0)

    def start(self, tol: float) -> None:
        """Begin a solve."""
        self._tol, self._diagonal = tol, np.empty(0)
        self._last: tuple[Floats, float, Floats] | None = None

    def step(self, dual: Dual) -> Dual | None:
        """The next iterate, or None if no step helps."""
        if not len(self._diagonal):
            self._diagonal, self._leader = (
                np.full(len(dual.wanted), dual.degree.max() or 1.0),
                _clusters(dual),
            )
            self._diagonal = np.where(dual.degree > 0, dual.degree, self._diagonal)
        if (joined := self._joined(dual)) is not None:
            self._last = None
            return joined
        direction = self._direction(dual)
        first, second, conductance, _ = dual.edges
        drop = direction.take(first) - direction.take(second)
        curvature, slope = dot(conductance * drop, drop), dot(dual.gradient, direction)
        return _search(dual, direction, slope / max(curvature, slope / _LONGEST, _TINY))

    def _joined(self, dual: Dual) -> Dual | None:
        """Where most of the error lies between groups of cells that no border with density joins,
        each group that lacks mass raises its weights until it meets some. That is the dual step of
        the Hungarian method."""
        if dual.tessellation.target.is_plain_box:
            return None
        first, second, conductance, _ = dual.edges
        group = connected(
            len(dual.wanted), np.column_stack([first, second])[conductance > 0].astype(int)
        )
        lack = np.bincount(group, dual.gradient)
        matters = lack > self._tol / 2 * np.bincount(group, dual.wanted)
        if not lack[matters].sum() > _BETWEEN * dual.l1_error:
            return None
        from otsampling.solvers.crossings import find_crossings

        records = find_crossings(dual, self.draws).records
        records = records[group[records["taker"]] != group[records["donor"]]]
        taker = group[records["taker"]]
        most = np.minimum(lack[taker], dual.wanted[records["donor"]] / 2)
        rise = np.full(len(lack), np.inf)
        np.minimum.at(rise, taker, records["slack"] + most / records["conductance"])
        direction = np.where(matters & (rise < np.inf), rise, 0)[group]
        return _search(dual, direction, 1.0)

    def _scaled(self, dual: Dual) -> Floats:
        """The gradient over the diagonal, plus the same for each cluster taken as one cell."""
        self._diagonal = np.maximum(dual.degree, _FORGETTING * self._diagonal)
        scaled, leader = dual.gradient / self._diagonal, self._leader
        if leader is not None:
            first, second, conductance, _ = dual.edges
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


def _search(dual: Dual, direction: Floats, length: float) -> Dual | None:
    """Halve a step until the dual rises."""
    slope = dot(dual.gradient, direction)
    for _ in range(_MOST_HALVINGS if slope > 0 else 0):
        trial = dual.at(dual.tessellation.weights + length * direction)
        if _rises(dual, trial, direction, length * slope):
            return trial
        length /= 2
    return None


def _clusters(dual: Dual) -> Indices | None:
    gaps = np.linalg.norm(np.diff(dual.edges.midpoint, axis=1), axis=2)
    radius = max(_CLUSTER * float(np.median(gaps)) if len(gaps) else 0, COINCIDENT)
    return cluster_leaders(dual.tessellation.target, dual.tessellation.sites, radius)


def _rises(dual: Dual, trial: Dual, direction: Floats, promised: float) -> bool:
    """Whether the dual rose: by its value where that is above round-off, else by its slope."""
    if promised > dual.noise:
        return trial.value - dual.value >= promised / 10
    return dot(trial.gradient + 0.8 * dual.gradient, direction) >= 0
