"""The polish of the relaxation's last move: spectral on a uniform torus, by moments anywhere."""

from weakref import WeakKeyDictionary

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.geometry.polynomials import Basis, highest_degree
from otsampling.geometry.torus import shortest
from otsampling.samplers.moment_polish import State, match_moments
from otsampling.solvers.dual import Dual, squares
from otsampling.targets.base import Target

_FUNCTIONS = {1: 2.4, 2: 2.4, 3: 4.6}
"""By dimension, the most equations over √n. G then costs a fixed share of the sampler's time."""
_MOST_FUNCTIONS, _HIGHEST_DEGREE = 300, 20  # more would gain only digits that float64 lacks
_FEWEST = 16  # points: fewer bear no more than degree 1, which barycenters nearly have
_WORK = 12_000  # multiplications a point that the target's moments may take
_LEAST_WORK = 4e6  # about a millisecond
_CLEARANCE = 0.78  # widths between neighbours: δ = 0.725
_SHRINKAGE = 0.99  # of the gap of a pair that is nearer than that already
_BEARABLE = {
    1: 0.06,
    2: 0.06,
    3: 0.045,
}  # widths: the root mean square of the moves, which raise W₂
_LONGEST_MOVE = 0.5  # widths: only neighbours can then come too near
_DAMPING = 0.5  # of the width of a point whose move is refused, so that others take its share
_NEGLIGIBLE = 3e-4  # widths: a move that cannot spoil the spacing
_SHORT = (
    0.02  # widths: on a surface, where it costs much, a shorter move is checked only at the end
)
_AFTER_SPECTRAL = 1 / 4  # of the equations: the low waves are nearly exact already
_known: WeakKeyDictionary[Target, dict[int, Floats]] = WeakKeyDictionary()
"""Each target's moments, for the last number of points."""


def polished(goals: Floats, dual: Dual) -> tuple[Floats, int]:
    """The polished goals of a diagram's sites, and the degree for which their mean is exact.

    Goals are in the working frame and in the support, before and after.
    """
    target, count = dual.tessellation.target, len(goals)
    share, highest = 1.0, _HIGHEST_DEGREE
    if target.uniform and all(target.periodic_axes) and target.dimension > 1:
        from otsampling.samplers.polish import band_degree, polish

        assert target.period is not None
        goals = polish(goals, target.period, dual.edges, dual.tessellation.workers)
        # Cancelling a wave outside the band takes a move that would fill the band again.
        share, highest = _AFTER_SPECTRAL, min(highest, band_degree(count, target.period))
    basis = _basis(target, count, share, highest)
    if count < _FEWEST or not basis.degree or not (dual.cells.mass > 0).all():
        return goals, 0
    moments = _known.get(target, {}).get(count)
    if moments is None:
        moments = target.moments(basis, max(_WORK * count, _LEAST_WORK))
        _known[target] = {count: moments}
    if len(moments) == 1:
        return goals, 0
    spacing = _Spacing(goals, dual)
    points, degree = match_moments(spacing.start, basis, moments, spacing)
    # A polynomial in a map's equal-area plane is none in longitude and latitude.
    return points, 0 if target.frame.projection else degree


def _basis(target: Target, count: int, share: float, highest: int) -> Basis:
    linear = target.polynomials(1)
    size = share * min(_FUNCTIONS[target.dimension] * count**0.5, _MOST_FUNCTIONS)
    return linear.up_to(highest_degree(size, linear.periodic, highest, linear.quadric))


class _Spacing:
    """Points stay in the support, near their start, and apart. Other moves are refused."""

    patience = 3

    def __init__(self, goals: Floats, dual: Dual) -> None:
        self._target, (mass, moment, cost, edges) = dual.tessellation.target, dual.cells
        self.bearable = _BEARABLE[self._target.intrinsic_dimension]
        variance = np.maximum(cost - np.einsum("nd,nd->n", moment, moment) / mass, 0) / mass
        widths = np.sqrt(12 / self._target.intrinsic_dimension * variance)  # as of a cube
        self._pairs = edges.first.astype(np.intp), edges.second.astype(np.intp)
        gaps = np.sqrt(self._squared_gaps(goals))
        self._widths = widths
        clearance = _CLEARANCE / 2 * (widths.take(edges.first) + widths.take(edges.second))
        self._least = np.minimum(clearance, _SHRINKAGE * gaps) ** 2
        self._retract = self._target.retraction()
        self.start = State(
            goals, widths[:, None], self._retract(goals)[1] if self._retract else None
        )

    def moved(self, state: State, moves: Floats) -> State:
        goals, lengths, squared_widths = state.points + moves, squares(moves), self._widths**2
        points, normals = self._retract(goals) if self._retract else (goals, None)
        refused = state.widths[:, 0] < self._widths  # before, so it may lie at a limit
        checked = refused | (lengths > _NEGLIGIBLE**2 * squared_widths)
        checked |= refused.any() and normals is None  # where the support is ragged, check them all
        if not checked.any():
            return State(points, state.widths, normals)
        stopped = squares(points - self.start.points) > _LONGEST_MOVE**2 * squared_widths
        if normals is not None:
            least = _NEGLIGIBLE**2 * squared_widths
            stopped |= squares(points - goals) > lengths / 4 + least  # at a rim or a sharp edge
            checked &= (lengths > _SHORT**2 * squared_widths) | refused
        rows = np.flatnonzero(checked & ~stopped)
        stopped[rows] = ~self._inside(points.take(rows, axis=0))
        while True:
            points[stopped] = state.points[stopped]
            close = np.flatnonzero(self._squared_gaps(points) < self._least)
            crowded = np.concatenate([ends[close] for ends in self._pairs])
            if stopped[crowded].all():
                break
            stopped[crowded] = True
        if normals is not None and state.normals is not None:
            normals[stopped] = state.normals[stopped]
        return State(points, np.where(stopped, _DAMPING, 1)[:, None] * state.widths, normals)

    def accepts(self, points: Floats) -> bool:
        return bool(self._inside(points).all())

    def _inside(self, points: Floats) -> Mask:
        return self._target.supports(points)

    def _squared_gaps(self, points: Floats) -> Floats:
        first, second = (points.take(ends, axis=0) for ends in self._pairs)
        return squares(shortest(second - first, self._target.period))
