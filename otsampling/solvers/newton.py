"""Damped Newton steps, after Kitagawa, Mérigot and Thibert (2019)."""

from otsampling.solvers.dual import Dual, dot

_SHORTEST_STEP = 2.0**-30
_FLOOR = 0.1  # of the leanest cell at the start: a cell that empties leaves the Hessian singular


class Newton:
    """Solve L d = gradient, and go as far along d as keeps every cell and lowers the residual."""

    default_iterations = 2_000
    patience = 3
    """Steps without progress after which round-off is suspected."""

    def __init__(self, start: Dual, tol: float) -> None:
        self._tol, self._floor, self._length = tol, _FLOOR * start.leanest, 1.0

    def step(self, dual: Dual) -> Dual | None:
        """The next iterate, or None if no step helps."""
        # Far from the answer a rough direction serves; near it, the error squares at each step.
        error = min(dual.error, 1)
        direction = dual.laplacian.solve(dual.gradient, max(0.1 * error**2, 0.3 * self._tol))
        residual = _norm(dual)
        length = min(2 * self._length, 1)
        while length >= _SHORTEST_STEP:
            trial = dual.at(dual.tessellation.weights + length * direction)
            if trial.leanest >= self._floor and _norm(trial) <= (1 - length / 10) * residual:
                self._length = length
                return trial
            length /= 2
        return None


def _norm(dual: Dual) -> float:
    return dot(dual.gradient, dual.gradient / dual.wanted) ** 0.5
