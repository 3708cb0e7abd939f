"""A run of all the replicates, and the default choice between cells and Sobol points."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from otsampling.integration.control import LEAST_REPLICATES, controlled
from otsampling.integration.fit import MAX_DEGREE
from otsampling.integration.methods import Method
from otsampling.integration.residuals import residuals
from otsampling.integration.result import Estimate, summarise
from otsampling.integration.rule import Rule
from otsampling.integration.sums import Integrand, Replicate, Sums, hit_or_miss, sums_of
from otsampling.power.diagram import PowerDiagram
from otsampling.targets.base import Target

_MOST_KEPT = 2**25  # coordinates and values; a larger run is summed as it goes, with no polynomial
_LEAST_PILOT = 128  # nodes; fewer cannot tell a smooth function from a rough one
_ONE_IN = 4  # of its nodes have their residuals taken
_SMOOTH = 0.4  # the residual of a cubic over that of a plane, below which cells beat Sobol points


class Run(NamedTuple):
    """An estimate, with what it was made from."""

    estimate: Estimate
    sums: Sums
    replicates: list[Replicate]
    """All of them, or the first of a very large run."""


def first_run(integrand: Integrand, where: Target | PowerDiagram, n: int, method: Method) -> Run:
    """The run of n × replicates nodes."""
    target = integrand.cover.target
    if isinstance(where, PowerDiagram) and target is where.target:
        return run_rules(integrand, method.rules_on(where), method)
    if method.name == "auto" and _sobol_may_win(target, n, method):
        # The pilot decides, so using its sum too would bias the estimate.
        pilot = integrand(next(replace(method, name="sobol", replicates=1).rules(target, n)))
        name = "ot" if _is_smooth(target, pilot) else "sobol"
        rules = replace(method, name=name, replicates=method.replicates - 1).rules(target, n)
        return run_rules(integrand, rules, method)
    return run_rules(integrand, method.rules(target, n), method, in_box=method.by_sobol(target))


def run_rules(
    integrand: Integrand, rules: Iterable[Rule], method: Method, *, in_box: bool = False
) -> Run:
    """Apply independent rules, with the global control variate if the method has one."""
    replicates = applied(integrand, rules, method)
    kept = [next(replicates)]
    if (kept[0].nodes.size + kept[0].values.size) * method.replicates <= _MOST_KEPT:
        kept += replicates
    sums = sums_of(chain(kept, replicates))
    if (
        method.name in ("auto", "ot")
        and method.degree == MAX_DEGREE
        and len(kept) >= LEAST_REPLICATES
    ):
        sums = controlled(integrand.cover.target, kept, sums, mean=integrand.mean, in_box=in_box)
    estimate = summarise(sums, method.confidence, integrand.mean, integrand.evaluations)
    return Run(estimate, sums, kept)


def applied(integrand: Integrand, rules: Iterable[Rule], method: Method) -> Iterator[Replicate]:
    """The integrand at the nodes of each rule."""
    for replicate in map(integrand, rules):
        yield hit_or_miss(replicate, method.rng) if method.name == "hit-or-miss" else replicate


def _sobol_may_win(target: Target, n: int, method: Method) -> bool:
    """On a rectangle or a sphere, Sobol points are better than cells at kinks and jumps."""
    enough = n >= _LEAST_PILOT and method.replicates > LEAST_REPLICATES
    plain = target.uniform and target.intrinsic_dimension == 2 and method.degree == MAX_DEGREE
    return enough and plain and target.fills_cube_map


def _is_smooth(target: Target, pilot: Replicate) -> bool:
    """Sobol's error is about that of cells with a linear fit, so see what a cubic gains on it."""
    nodes = target.frame.inward(pilot.nodes)
    values = pilot.values.reshape(-1, len(nodes)).T
    values = values / (np.abs(values).max(axis=0) + np.finfo(float).tiny)
    count = max(_LEAST_PILOT, len(nodes) // _ONE_IN)
    linear, cubic = (
        np.linalg.norm(residuals(nodes, values, 2, degree, count)) for degree in (1, 3)
    )
    return bool(cubic <= _SMOOTH * linear + 1e-9)
