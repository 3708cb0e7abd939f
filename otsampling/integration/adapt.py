"""More nodes, where the integrand needs them, until the interval meets a tolerance.

A run of all the replicates gives the estimate. Between runs, single pilot rules show where the
error lies, and the cells there are split. A run's nodes are drawn after its cells are fixed.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from otsampling._calls import describe
from otsampling._types import Floats
from otsampling.integration import baselines
from otsampling.integration.cells import cells_for, refined
from otsampling.integration.cubature import cell_rules
from otsampling.integration.methods import Method
from otsampling.integration.residuals import residuals
from otsampling.integration.result import ROUND_OFF, Estimate
from otsampling.integration.runs import Run, first_run, run_rules
from otsampling.integration.sums import Integrand, Replicate
from otsampling.power.diagram import PowerDiagram
from otsampling.power.sites import COINCIDENT
from otsampling.solvers.result import ConvergenceError
from otsampling.targets.base import Target
from otsampling.targets.warp import Warp

_GROWTH = 1.4  # of the number of cells, from one pilot to the next
_PILOTS = 12  # between runs, at most
_AIM = 0.6  # of the tolerance, so that the next run will most likely meet it
_EACH = 0.5  # of its even share of the aim: a cell with less error is left whole
_LARGEST = 0.15  # of the aim, in one cell
_FALL = 4.0  # the most by which the error is believed to fall from one pilot to the next
_STUDENT = 2.4  # about the margin of an interval, in standard errors
_SMALLEST = 4 * COINCIDENT  # radius of a cell whose parts would have coincident sites
_LOOSEN = "loosen rtol, or give atol if the integral may be 0"
_POWERS = (0.7, 0.5, 0.25, 0.12, 0.06)
_EFFECTIVE = 250  # nodes: two for each bin of a marginal
_PEAKED = 0.05  # an effective share of the nodes below which it pays to move them


class Tolerance(NamedTuple):
    """The interval must lie within atol + rtol × |value| of the value, in every component."""

    rtol: float
    atol: float
    max_evaluations: int

    def allowed(self, estimate: Estimate) -> Floats:
        return np.asarray(self.atol + self.rtol * np.abs(estimate.value))

    def excess(self, estimate: Estimate) -> float:
        """The largest ratio of the margin to what is allowed.

        An estimate of 0 ± 0 has met no part of f yet, so it has no relative accuracy.
        """
        if not (self.atol or np.any(estimate.standard_error)):
            return np.inf
        margin = np.abs(estimate.interval[1] - estimate.value)
        with np.errstate(all="ignore"):
            return float(np.max(np.where(margin > 0, margin / self.allowed(estimate), 0)))


def adapt(
    integrand: Integrand, where: Target | PowerDiagram, n: int, method: Method, goal: Tolerance
) -> Estimate:
    """The first estimate that meets the tolerance."""
    run = first_run(integrand, where, n, method)
    best, cells, target = run.estimate, None, integrand.cover.target
    while goal.excess(run.estimate) > 1:
        # The least error, but for 0 ± 0.
        best = min(best, run.estimate, key=lambda each: np.max(each.standard_error) or np.inf)
        left = goal.max_evaluations - integrand.evaluations
        if _at_round_off(run, goal, integrand.mean):
            raise _failure(
                best, integrand, f"{_state(best, goal)}; that is round-off, so {_LOOSEN}"
            )
        if left < (n + 1) * (method.replicates + 1):
            raise _failure(
                best, integrand, f"{_state(best, goal)}; raise max_evaluations, {_LOOSEN}"
            )
        if (
            method.name in ("auto", "ot")
            and target.has_cells
            and run.sums.magnitude.any()
            and (cells or method.by_cells(target) or (target.uniform and _is_peaked(run)))
        ):
            cells = cells or cells_for(target, n, method.rng, method.workers.count)
            cells = _crowd(integrand, cells, run, method, goal)
            n = len(cells.points)
            rules = cell_rules(cells, method.degree, method.replicates, method.rng, method.workers)
        else:
            n = min(2 * n, left // method.replicates)
            rules = method.rules(target, n)
            if method.name == "auto" and _is_peaked(run):
                cubes = baselines.sobol_cubes(n, target.dimension, method.replicates, method.rng)
                rules = baselines.from_cube(target, cubes, _marginals(target, run).apply)
        run = run_rules(integrand, rules, method, in_box=not cells and method.by_sobol(target))
        if cells:
            _check_resolved(cells, run, integrand, goal)
    return run.estimate


def _crowd(
    integrand: Integrand, cells: PowerDiagram, run: Run, method: Method, goal: Tolerance
) -> PowerDiagram:
    """Split cells until a pilot predicts that a run will meet the tolerance, or none is left."""
    scale = _scale(run, goal, integrand.mean)
    offset = run.estimate.value if integrand.mean else 0 * scale
    errors = _errors(cells, run.replicates, offset, scale)
    aim = _AIM * method.replicates**0.5 / _STUDENT  # for the norm of one rule's errors
    for _ in range(_PILOTS):
        count = len(cells.points)
        affordable = (goal.max_evaluations - integrand.evaluations) // (method.replicates + 1)
        most = min(int(_GROWTH * count) + 1, affordable)
        if most <= count:
            break
        ratios = errors / (_EACH * min(aim, np.linalg.norm(errors) or 1) / count**0.5)
        cells = refined(cells, ratios, most, method.rng, method.workers.count)
        (rule,) = cell_rules(cells, 0, 1, method.rng, method.workers)
        before, errors = errors, _errors(cells, [integrand(rule)], offset, scale)
        # One node may miss a singularity by luck, so no cell may come close to the aim.
        if (
            np.linalg.norm(errors) < aim
            and max(errors.max(), before.max() / _FALL) < _LARGEST * aim
        ):
            break
    return cells


def _check_resolved(cells: PowerDiagram, run: Run, integrand: Integrand, goal: Tolerance) -> None:
    """Give up if a cell that is too small to split holds more of the integral than the tolerance.

    More runs would then meet it only when their nodes miss the singularity, with too low a value.
    """
    mass, _, cost, _ = cells.integrals
    smallest = cost < _SMALLEST**2 * mass
    if not smallest.any():
        return
    scale = _scale(run, goal, integrand.mean).reshape(-1, 1)
    for replicate in run.replicates:
        nodes, site = replicate.nodes, cells.site_of[cells.locate(replicate.nodes)]
        held = mass[site] * (np.abs(replicate.rows(scale.size)) / scale).max(axis=0)
        if len(stuck := nodes[smallest[site] & (held > cells.target.pdf(nodes))]):
            remedy = f"f is too singular near {describe(stuck[0])}; change variables or loosen rtol"
            raise _failure(run.estimate, integrand, remedy)


def _scale(run: Run, goal: Tolerance, mean: bool) -> Floats:
    """The tolerance in the units of a run's sums, but no less than their round-off."""
    scale = goal.allowed(run.estimate) * (np.mean(run.sums.measure) if mean else 1)
    return np.maximum(scale, ROUND_OFF * run.sums.magnitude.max(axis=0)) + np.finfo(float).tiny


def _errors(
    cells: PowerDiagram, replicates: list[Replicate], offset: Floats, scale: Floats
) -> Floats:
    """Each site's error, in units of the tolerance: its mass × the residual of f / ρ."""
    target, count = cells.target, len(cells.tessellation.sites)
    nodes = np.vstack([r.nodes for r in replicates])
    values = np.hstack([r.rows(scale.size) - np.outer(offset, r.density) for r in replicates])
    pdf = target.pdf(nodes)
    kept = (pdf > 0) & np.hstack([r.weights != 0 for r in replicates])
    if kept.sum() < 2:
        return np.ones(count)
    nodes, values = nodes[kept], (values[:, kept] / pdf[kept]).T / scale.ravel()
    dimension = target.intrinsic_dimension
    found = residuals(
        target.frame.inward(nodes), values, dimension, 3 if dimension < 3 else 2, len(nodes)
    )
    site = cells.site_of[cells.locate(nodes)]
    squares = np.bincount(site, found.max(axis=1) ** 2, count)
    return cells.integrals.mass * np.sqrt(squares / np.maximum(np.bincount(site, None, count), 1))


def _sizes(run: Run) -> tuple[Floats, Floats]:
    """|weight| at each node of a run, and |value|, summed over components, up to a factor."""
    weights = np.abs(np.hstack([r.weights for r in run.replicates]))
    sizes = np.hstack([np.abs(r.values).reshape(-1, len(r.nodes)).sum(0) for r in run.replicates])
    return weights, sizes / (sizes.max() or 1)


def _is_peaked(run: Run) -> bool:
    """Whether a small part of the domain holds most of the integral."""
    weights, sizes = _sizes(run)
    return bool((weights @ sizes) ** 2 < _PEAKED * weights.sum() * (weights @ sizes**2))


def _marginals(target: Target, run: Run) -> Warp:
    """A map that follows the marginals of a power of |f|, as in Lepage's VEGAS.

    The power is lowered until enough nodes count, by Kish's effective sample size.
    """
    weights, sizes = _sizes(run)
    for power in _POWERS:
        masses = weights * sizes**power
        if masses.sum() ** 2 > _EFFECTIVE * (masses @ masses):
            break
    nodes = target.frame.inward(np.vstack([r.nodes for r in run.replicates]))
    box = target.frame.inward(np.reshape(target.bounds, (2, -1)))
    return Warp.even(*box).fitted(nodes, masses)


def _at_round_off(run: Run, goal: Tolerance, mean: bool) -> bool:
    floor = ROUND_OFF * run.sums.magnitude.mean(axis=0) / (run.sums.measure.mean() if mean else 1)
    return bool(
        np.any((run.estimate.standard_error < 2 * floor) & (goal.allowed(run.estimate) < floor))
    )


def _state(best: Estimate, goal: Tolerance) -> str:
    if not np.any(best.standard_error):
        return "f is 0 at every node"
    return f"the interval is {goal.excess(best):.3g} times as wide as the tolerance allows"


def _failure(best: Estimate, integrand: Integrand, reason: str) -> ConvergenceError:
    best = replace(best, evaluations=integrand.evaluations)
    return ConvergenceError(f"after {best.evaluations:,} evaluations, {reason}", best)
