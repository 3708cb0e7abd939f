"""The loop that all solvers share."""

from collections.abc import Callable

import numpy as np

from otsampling.power.kinds import implementation
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual
from otsampling.solvers.gradient import Gradient
from otsampling.solvers.multiscale import coarse_to_fine
from otsampling.solvers.newton import Newton
from otsampling.solvers.refill import refilled

SOLVERS: dict[str, type[Newton | Gradient]] = {
    "newton": Newton,
    "multiscale": Newton,
    "gradient": Gradient,
}
Report = Callable[[Dual], None]

ROUND_OFF = "float64 cannot resolve the weights any finer"
OUT_OF_ITERATIONS = "the iterations ran out"
STALLED = "the steps make no progress"

_POOR = 0.7  # an L1 error above this is worth trying other weights for; random sites have 0.4
_MANY_EMPTY = 0.02  # and so is this share of empty cells
_ROUGH = 0.3  # the L1 error at which a coarse problem has served its purpose
_REFILLS = 20  # each round at least adds a cell, and most double their number
_STALL = 20  # times the rule's patience: steps without progress after which to give up
_BORDERS = 3  # a cell's total conductance, in units of its strongest border's
_EPSILON = float(np.finfo(float).eps)


class Solver:
    """Raises the dual. It alone holds the current iterate, so each is freed after its step."""

    def __init__(self, dual: Dual, name: str, tol: float) -> None:
        self.dual, self.name, self.tol = dual, name, tol
        self.rule = SOLVERS[name](Draws(dual.tessellation.target, len(dual.wanted)))
        self.failure: str | None = None
        """Why the last solve fell short, if it did. ``dual`` is then its best iterate."""

    def solve(
        self,
        done: Callable[[Dual], bool],
        steps: int | None = None,
        report: Report = lambda _: None,
    ) -> None:
        """Take steps until the iterate is ``done``, and report each new one."""
        steps = self.rule.default_iterations if steps is None else steps
        self.rule.start(self.tol)
        self.failure, progress = None, _Progress(self.dual)
        self._restarted = False
        for step in range(steps):
            if (step == 0 and self._initialize()) or self._restart():
                progress = _Progress(self.dual)
            elif done(self.dual):
                return
            elif stepped := self.rule.step(self.dual):
                self.dual = stepped
            else:
                progress.idle += self.rule.patience * _STALL // 4
            report(self.dual)
            progress.note(self.dual)
            if self.dual.error > self.tol and progress.idle > self.rule.patience:
                self.failure = self._diagnosis(progress.idle)
                if self.failure:
                    break
        if not done(self.dual):
            self.failure = self.failure or OUT_OF_ITERATIONS
            if self.dual.error != progress.least_error:
                self.dual = self.dual.at(progress.best_weights)

    def solved(self, dual: Dual) -> bool:
        """Whether every mass is within the tolerance."""
        return dual.error <= self.tol

    def _initialize(self) -> bool:
        """Take better initial weights, and return whether there were any."""
        given, diagram = self.dual, self.dual.tessellation
        if self.solved(given):
            return False
        initialization = implementation(diagram.target, "initialization")()
        if exact := initialization.exact(diagram, given.wanted):
            self.dual = Dual(exact, given.wanted)
            return True
        if _poor(given) and self.name != "multiscale":
            spread = Dual(initialization.spread(diagram), given.wanted)
            self.dual = spread if spread.l1_error < given.l1_error else given
        if _poor(self.dual) or self.name == "multiscale":
            self._start_from_coarse()
        self.dual = refilled(self.dual, _REFILLS)
        return self.dual is not given

    def _restart(self) -> bool:
        """Start again from coarser problems, once, if the steps are short and the answer is far."""
        if self._restarted or not (self.rule.short_steps and self.dual.l1_error > _ROUGH / 3):
            return False
        self._start_from_coarse()
        return True

    def _start_from_coarse(self) -> None:
        def improve(coarse: Dual) -> Dual:
            rule = type(self.rule)(Draws(coarse.tessellation.target, len(coarse.wanted)))
            coarse = refilled(coarse, _REFILLS)
            for _ in range(rule.rough_iterations):
                if coarse.l1_error > _ROUGH:
                    coarse = rule.step(coarse) or coarse
            return coarse

        self.dual.release()
        weights = coarse_to_fine(self.dual.tessellation, self.dual.wanted, improve)
        self.dual, self._restarted = refilled(self.dual.at(weights), _REFILLS), True
        self.rule.start(self.tol)

    def _diagnosis(self, idle: int) -> str | None:
        if _at_round_off(self.dual, self.tol):
            return ROUND_OFF
        return STALLED if idle > _STALL * self.rule.patience else None


class _Progress:
    """The best iterate of a solve, and the number of steps since an error fell by a tenth."""

    def __init__(self, dual: Dual) -> None:
        self.least_error, self.best_weights, self.idle = dual.error, dual.tessellation.weights, 0
        self._marks = np.array([dual.error, dual.l1_error])

    def note(self, dual: Dual) -> None:
        errors = np.array([dual.error, dual.l1_error])
        fell = errors < 0.9 * self._marks
        self._marks[fell], self.idle = errors[fell], 0 if fell.any() else self.idle + 1
        if dual.error < self.least_error:
            self.least_error, self.best_weights = dual.error, dual.tessellation.weights


def _poor(dual: Dual) -> bool:
    return dual.l1_error > _POOR or len(dual.empty) > _MANY_EMPTY * len(dual.wanted)


def _at_round_off(dual: Dual, tol: float) -> bool:
    """Whether the last bits of the weights explain every error above the tolerance."""
    tessellation = dual.tessellation
    size = np.abs(tessellation.weights).max() + np.abs(tessellation.sites).max() + 1
    noise = _EPSILON * (size * _BORDERS * dual.edges.conductance.max(initial=0) + 1)
    return bool((np.abs(dual.gradient) <= np.maximum(tol * dual.wanted, 16 * noise)).all())
