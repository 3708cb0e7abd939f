"""The loop that all solvers share."""

from collections.abc import Callable

import numpy as np

from otsampling.power.kinds import implementation
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual
from otsampling.solvers.gradient import Gradient
from otsampling.solvers.multiscale import coarse_to_fine
from otsampling.solvers.newton import Newton
from otsampling.solvers.progress import OUT_OF_ITERATIONS, ROUND_OFF, Progress
from otsampling.solvers.refill import refilled

SOLVERS: dict[str, type[Newton | Gradient]] = {
    "newton": Newton,
    "multiscale": Newton,
    "gradient": Gradient,
}
Report = Callable[[Dual], None]
Criterion = Callable[[Dual], bool]

_POOR = 0.55  # an L1 error above this is worth trying other weights for; random sites have 0.4
_MANY_EMPTY = 0.02  # and so is this share of empty cells
_REFINEMENTS = 3  # full Newton steps, each of which gains about three digits
_FEW = 4  # more empty cells than that share, which refilling serves better
_NEAR = 0.1  # below this error, coarser problems have no better start to offer
_REFILLS = 20  # rounds; most of them double the number of cells


class Solver:
    """Raises the dual. It alone holds the current iterate, so each is freed after its step."""

    def __init__(self, dual: Dual, name: str, tol: float) -> None:
        self.dual, self.tol = dual, tol
        self.rule = SOLVERS[name](Draws(dual.tessellation.target, len(dual.wanted)))
        self.failure: str | None = None
        """Why the last solve fell short, if it did. ``dual`` is then its best iterate."""
        self._always_coarse, self._tried_coarse = name == "multiscale", False

    def solved(self, dual: Dual) -> bool:
        """Whether every mass is within the tolerance."""
        return dual.error <= self.tol

    def solve(
        self,
        done: Criterion | None = None,
        steps: int | None = None,
        report: Report = lambda _: None,
    ) -> None:
        """Take steps until the iterate is ``done``, by default solved. Report each new one."""
        done, steps = done or self.solved, self.rule.default_iterations if steps is None else steps
        self.rule.start(self.tol)
        self.failure, self._tried_coarse = None, False
        if steps and self._initialize():
            steps -= 1
            report(self.dual)
        progress = Progress(self.dual, self.tol, self.rule.patience)
        while not done(self.dual):
            self.failure = progress.failure(self.dual) if steps else OUT_OF_ITERATIONS
            if self.failure:
                self.dual = progress.best(self.dual)
                return
            if self._restart():
                progress.begin_again(self.dual)
            else:
                stepped = self.rule.step(self.dual)
                self.dual = stepped or self.dual
                progress.note(stepped)
            steps -= 1
            report(self.dual)

    def _initialize(self) -> bool:
        """Take better initial weights, and return whether there were any."""
        if self.solved(self.dual):
            return False
        diagram, given = self.dual.tessellation, self.dual.tessellation.weights
        initialization = implementation(diagram.target, "initialization")()
        if exact := initialization.exact(diagram, self.dual.wanted):
            self.dual = Dual(exact, self.dual.wanted)
            return True
        if _poor(self.dual) and not self._always_coarse:
            spread = Dual(initialization.spread(diagram), self.dual.wanted)
            self.dual = min(self.dual, spread, key=lambda dual: dual.l1_error)
        if _poor(self.dual) or self._always_coarse:
            self._start_from_coarse()
        self.dual = refilled(self.dual, _REFILLS if _poor(self.dual) else 1)
        return self.dual.tessellation.weights is not given

    def _restart(self) -> bool:
        """Start again from coarser problems, once, if the steps are short and the answer is far."""
        if self._tried_coarse or not (self.rule.short_steps and self.dual.l1_error > _NEAR):
            return False
        self._start_from_coarse()
        return True

    def _start_from_coarse(self) -> None:
        self.dual.release()
        weights = coarse_to_fine(self.dual.tessellation, self.dual.wanted, type(self.rule))
        self.dual = refilled(self.dual.at(weights), _REFILLS)
        self.rule.start(self.tol)
        self._always_coarse, self._tried_coarse = False, True

    def refine(self) -> None:
        """After a solve that ended at round-off, go on with digits below those of the weights.

        Parts of a target that lie far apart differ in weight by far more than any cell's size².
        """
        if self.failure != ROUND_OFF or self.dual.error > _NEAR:
            return
        dual, fine = self.dual, np.zeros(len(self.dual.wanted))
        for _ in range(_REFINEMENTS):
            fine = fine + dual.laplacian.solve(dual.gradient, max(self.tol, dual.error / 1e3) / 3)
            dual = Dual(self.dual.tessellation.refined(fine), dual.wanted)
            if self.solved(dual):
                self.dual, self.failure = dual, None
                return


def _poor(dual: Dual) -> bool:
    return dual.l1_error > _POOR or len(dual.empty) > _MANY_EMPTY * len(dual.wanted) + _FEW
