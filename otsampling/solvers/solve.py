"""The loop that both solvers share, and the continuation that makes it converge from any start.

A step can only move mass across borders that carry some. Cells that are empty, or cut off by a
sea, have none. So a share of background is mixed into the target while it is needed, and shrunk
whenever the mixed problem is solved better than the true one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from otsampling.solvers.dual import Dual
from otsampling.solvers.gradient import Gradient
from otsampling.solvers.newton import Newton

SOLVERS: dict[str, type[Newton | Gradient]] = {"newton": Newton, "gradient": Gradient}

_STARVED = 1e-3  # a cell with less than this share of its mass is as good as empty
_FAR = 0.7  # an L1 error above this is worth trying other weights for; random sites have 0.4
_LARGEST_BLEND = 0.9
_SHRINK = 4
_EPSILON = float(np.finfo(float).eps)


class Outcome(NamedTuple):
    """Where a solve ended, and why if that is short of the tolerance."""

    dual: Dual
    failure: str | None = None


ROUND_OFF = "float64 cannot resolve the weights any finer"
OUT_OF_ITERATIONS = "the iterations ran out"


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
    if dual.error <= tol or not budget:
        return Outcome(dual, None if dual.error <= tol else OUT_OF_ITERATIONS)
    best, start = dual, _opening(dual)
    if start is not dual:
        dual, budget = start, budget - 1
        report(dual)
    mixed = dual.blended(_LARGEST_BLEND * min(dual.l1_error, 1) if dual.leanest < _STARVED else 0)
    stepper, ceiling, idle = rule(mixed, tol), _LARGEST_BLEND, 0
    del start
    for _ in range(budget):
        if dual.error <= tol:
            break
        blend = _next_blend(dual, mixed, tol, ceiling)
        if blend != mixed.blend:
            mixed, ceiling = dual.blended(blend), blend or ceiling
            stepper = rule(mixed, tol)
        stepped = stepper.step(mixed)
        if stepped is None or idle > rule.patience:
            if _at_round_off(dual, tol):
                return Outcome(best, ROUND_OFF)
        if stepped is None:
            if mixed.blend >= _LARGEST_BLEND:
                return Outcome(best, ROUND_OFF)
            ceiling = min(max(dual.l1_error, 100 * mixed.blend), _LARGEST_BLEND)
            mixed = dual.blended(ceiling)
            stepper = rule(mixed, tol)
            continue
        mixed, dual = stepped, stepped.blended(0)
        idle = 0 if dual.error < 0.9 * best.error else idle + 1
        best = dual if dual.error < best.error else best
        report(dual)
    return Outcome(dual) if dual.error <= tol else Outcome(best, OUT_OF_ITERATIONS)


def _opening(dual: Dual) -> Dual:
    """A start at which every cell holds some background: this one, or a better one."""
    tessellation = dual.tessellation
    exact = tessellation.exact_weights(dual.wanted)
    if exact is not None:
        return dual.at(exact)
    viable = dual.leanest > _STARVED or dual.blended(0.5).leanest > _STARVED
    if viable and dual.l1_error < _FAR:
        return dual
    opened = dual.at(tessellation.opening_weights())
    return dual if viable and dual.l1_error <= opened.l1_error else opened


def _next_blend(dual: Dual, mixed: Dual, tol: float, ceiling: float) -> float:
    if not mixed.blend:
        return min(dual.l1_error, ceiling) if _cut_off(dual, tol) else 0.0
    if mixed.l1_error > dual.l1_error / 2:
        return mixed.blend
    if dual.leanest > 0.5 and not _cut_off(dual, tol, 0):
        return 0.0
    return mixed.blend / _SHRINK


def _cut_off(dual: Dual, tol: float, share: float = 0.5) -> bool:
    """Whether much of the error is between groups of cells that share no border."""
    if dual.laplacian.components == 1:
        return False
    stranded = np.abs(dual.laplacian.stranded(dual.gradient))
    return bool(
        (stranded > 0.5 * tol * dual.wanted).any() and stranded.sum() > share * dual.l1_error
    )


def _at_round_off(dual: Dual, tol: float) -> bool:
    """Whether the last bits of the weights explain every error above the tolerance."""
    tessellation = dual.tessellation
    size = np.abs(tessellation.weights).max() + np.abs(tessellation.sites).max() + 1
    noise = _EPSILON * (size * dual.degree.max() + 1)
    return bool((np.abs(dual.gradient) <= np.maximum(tol * dual.wanted, 16 * noise)).all())
