"""The loop that both solvers share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from otsampling.solvers import continuation as haze
from otsampling.solvers.dual import Dual
from otsampling.solvers.gradient import Gradient
from otsampling.solvers.newton import Newton

SOLVERS: dict[str, type[Newton | Gradient]] = {"newton": Newton, "gradient": Gradient}

ROUND_OFF = "float64 cannot resolve the weights any finer"
OUT_OF_ITERATIONS = "the iterations ran out"

_BORDERS = 3  # a cell's total conductance, in units of its strongest border's
_EPSILON = float(np.finfo(float).eps)


class Outcome(NamedTuple):
    """Where a solve ended, and why if that is short of the tolerance."""

    dual: Dual
    failure: str | None = None


def solve(
    dual: Dual,
    tol: float,
    solver: str = "newton",
    max_iterations: int | None = None,
    report: Callable[[Dual], None] = lambda dual: None,
) -> Outcome:
    """Raise the dual until every mass is within ``tol``, and report each new iterate."""
    rule = SOLVERS[solver]
    budget = rule.default_iterations if max_iterations is None else max_iterations
    if dual.error > tol and budget and (hazy := haze.opening(dual)) is not dual:
        dual, budget = hazy, budget - 1
        report(dual)
    schedule = haze.Schedule(tol)
    hazy = schedule.thickened(dual) if dual.leanest == 0 and budget else dual
    stepper, level, idle = rule(hazy, tol), hazy.haze, 0
    least_error, best_weights, failure = dual.error, dual.tessellation.weights, OUT_OF_ITERATIONS
    failed: set[float] = set()  # the hazes under which no step from here helps
    for _ in range(budget):
        if dual.error <= tol:
            break
        if stepper.crawling and not hazy.haze:
            hazy = schedule.thickened(dual)
        hazy = schedule.adjusted(dual, hazy)
        if hazy.haze != level:
            stepper, level = rule(hazy, tol), hazy.haze
        stepped = stepper.step(hazy)
        stuck = stepped is None and (level in failed or level >= haze.thickest(dual))
        if stuck or ((stepped is None or idle > rule.patience) and _at_round_off(dual, tol)):
            failure = ROUND_OFF
            break
        if stepped is None:
            failed.add(level)
            hazy = schedule.thickened(dual, 16 * hazy.haze)
            continue
        hazy, dual = stepped, stepped.hazed(0)
        failed.clear()
        idle = 0 if dual.error < 0.9 * least_error else idle + 1
        if dual.error < least_error:
            least_error, best_weights = dual.error, dual.tessellation.weights
        report(dual)
    if dual.error <= tol:
        return Outcome(dual)
    return Outcome(dual if dual.error == least_error else dual.at(best_weights), failure)


def _at_round_off(dual: Dual, tol: float) -> bool:
    """Whether the last bits of the weights explain every error above the tolerance."""
    tessellation = dual.tessellation
    size = np.abs(tessellation.weights).max() + np.abs(tessellation.sites).max() + 1
    noise = _EPSILON * (size * _BORDERS * dual.edges.conductance.max(initial=0) + 1)
    return bool((np.abs(dual.gradient) <= np.maximum(tol * dual.wanted, 16 * noise)).all())
