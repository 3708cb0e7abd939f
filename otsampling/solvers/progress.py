"""Whether a solve still makes progress, and if not, why."""

import numpy as np

from otsampling.solvers.dual import Dual

ROUND_OFF = "float64 cannot resolve the weights any finer"
OUT_OF_ITERATIONS = "the iterations ran out"
TIES = "a border would have to split a flat face, all of which is equally near to two sites"
STALLED = "the steps make no progress"

_STALL = 30  # times the patience: steps without progress after which to give up
_FAILED_STEP = 5  # times the patience: what a step that finds nothing counts for
_BORDERS = 3  # a cell's total conductance, in units of its strongest border's
_EPSILON = float(np.finfo(float).eps)
_REACH, _BISECTIONS = 16.0, 48  # weights in the working frame, narrowed to near their round-off
_JUMP = 1e-2  # of a cell's mass; no border with a finite conductance moves as much in that range


class Progress:
    """Keeps the best weights, and counts the steps since an error last fell by a tenth."""

    def __init__(self, start: Dual, tol: float, patience: int) -> None:
        self._tol, self._patience = tol, patience
        self._least_error, self._best_weights = start.error, start.tessellation.weights
        self.begin_again(start)

    def begin_again(self, dual: Dual) -> None:
        """Count from this iterate."""
        self._marks, self._idle = np.full(2, np.inf), 0
        self.note(dual)

    def note(self, stepped: Dual | None) -> None:
        """Take a new iterate, or None for a step that found none."""
        if stepped is None:
            self._idle += _FAILED_STEP * self._patience
            return
        errors = np.array([stepped.error, stepped.l1_error])
        fell = errors < 0.9 * self._marks
        self._marks[fell], self._idle = errors[fell], 0 if fell.any() else self._idle + 1
        if stepped.error < self._least_error:
            self._least_error, self._best_weights = stepped.error, stepped.tessellation.weights

    def best(self, last: Dual) -> Dual:
        """The iterate of the least error."""
        return last if last.error == self._least_error else last.at(self._best_weights)

    def failure(self, dual: Dual) -> str | None:
        """Why to give up at this iterate, if that is due."""
        if self._idle > self._patience and _at_round_off(dual, self._tol):
            return ROUND_OFF
        if self._idle >= _STALL * self._patience:
            return TIES if _mass_jumps(dual) else STALLED
        return None


def _at_round_off(dual: Dual, tol: float) -> bool:
    """Whether the last bits of the weights explain every error above the tolerance."""
    tessellation = dual.tessellation
    size = np.abs(tessellation.weights).max() + np.abs(tessellation.sites).max() + 1
    noise = _EPSILON * (size * _BORDERS * dual.edges.conductance.max(initial=0) + 1)
    return bool((np.abs(dual.gradient) <= np.maximum(tol * dual.wanted, 16 * noise)).all())


def _mass_jumps(dual: Dual) -> bool:
    """Whether the worst cell's mass, as its weight alone changes, jumps past what it wants."""
    worst = int(np.abs(dual.gradient).argmax())
    sign, weights = np.sign(dual.gradient[worst]), dual.tessellation.weights
    low, high, masses = 0.0, _REACH, [dual.mass[worst], np.nan]
    for _ in range(_BISECTIONS):
        middle, changed = (low + high) / 2, weights.copy()
        changed[worst] += sign * middle
        trial = dual.at(changed)
        passed = bool(sign * trial.gradient[worst] < 0)
        (low, high), masses[passed] = (low, middle) if passed else (middle, high), trial.mass[worst]
    return bool(abs(masses[1] - masses[0]) > _JUMP * dual.wanted[worst])
