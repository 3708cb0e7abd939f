"""The loop that both solvers share."""

from collections.abc import Callable

import numpy as np

from otsampling.power.kinds import implementation
from otsampling.solvers.continuation import Continuation, initial_dual
from otsampling.solvers.dual import Dual
from otsampling.solvers.gradient import Gradient
from otsampling.solvers.newton import Newton

SOLVERS: dict[str, type[Newton | Gradient]] = {"newton": Newton, "gradient": Gradient}
Report = Callable[[Dual], None]

ROUND_OFF = "float64 cannot resolve the weights any finer"
OUT_OF_ITERATIONS = "the iterations ran out"

_BORDERS = 3  # a cell's total conductance, in units of its strongest border's
_EPSILON = float(np.finfo(float).eps)


class Solver:
    """Raises the dual. It alone holds the current iterate, so each is freed after its step."""

    def __init__(self, dual: Dual, name: str, tol: float) -> None:
        self.dual, self.rule, self.tol = dual, SOLVERS[name], tol
        self.failure: str | None = None
        """Why the last solve fell short, if it did. ``dual`` is then its best iterate."""
        self._initialization = implementation(dual.tessellation.target, "initialization")()

    def solve(self, tol: float, steps: int | None = None, report: Report = lambda _: None) -> None:
        """Bring every mass within ``tol``, and report each new iterate."""
        steps = self.rule.default_iterations if steps is None else steps
        if self.dual.error > tol and steps and self._initialize():
            steps -= 1
            report(self.dual)
        reason = self._ascend(tol, steps, report) if self.dual.error > tol and steps else None
        self.failure = None if self.dual.error <= tol else reason or OUT_OF_ITERATIONS

    def _initialize(self) -> bool:
        """Take better initial weights, and return whether there were any."""
        given, self.dual = self.dual, initial_dual(self.dual, self._initialization)
        return self.dual is not given

    def _ascend(self, tol: float, steps: int, report: Report) -> str | None:
        continuation, reason = Continuation(self.dual, self._initialization, tol), None
        least_error, best_weights, idle = self.dual.error, self.dual.tessellation.weights, 0
        stepper = self.rule(continuation.problem, tol, continuation.mixing > 0)
        for _ in range(steps):
            if continuation.adjust(stepper.short_steps):
                stepper = self.rule(continuation.problem, tol, continuation.mixing > 0)
            stepped = stepper.step(continuation.problem)
            stalled = (not stepped or idle > stepper.patience) and _at_round_off(self.dual, tol)
            if stalled or not (stepped or continuation.retry()):
                reason = ROUND_OFF
                break
            if stepped:
                self.dual = continuation.accept(stepped)
                report(self.dual)
                if self.dual.error <= tol:
                    return None
                idle = 0 if self.dual.error < 0.9 * least_error else idle + 1
                if self.dual.error < least_error:
                    least_error, best_weights = self.dual.error, self.dual.tessellation.weights
        if self.dual.error != least_error:
            self.dual = self.dual.at(best_weights)
        return reason


def _at_round_off(dual: Dual, tol: float) -> bool:
    """Whether the last bits of the weights explain every error above the tolerance."""
    tessellation = dual.tessellation
    size = np.abs(tessellation.weights).max() + np.abs(tessellation.sites).max() + 1
    noise = _EPSILON * (size * _BORDERS * dual.edges.conductance.max(initial=0) + 1)
    return bool((np.abs(dual.gradient) <= np.maximum(tol * dual.wanted, 16 * noise)).all())
