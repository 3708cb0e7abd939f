"""Initial weights from a solve with half as many sites, after Mérigot (2011)."""

import numpy as np

from otsampling._types import Floats
from otsampling.power.sites import tessellate
from otsampling.power.tessellation import Tessellation
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual
from otsampling.solvers.gradient import Gradient
from otsampling.solvers.newton import Newton
from otsampling.solvers.refill import refilled, splitting

_GOOD_ENOUGH = 0.3  # an L1 error about that of a new level; a smaller one would be lost in the next
_ACROSS_GAPS = 0.1  # where borders cross gaps: each step carries only about a cell over each
_OVERFULL = 1.0  # there, a cell that holds a small island alone would do so on every finer level
_REFILLS = 10  # rounds; a new level has few empty cells


def coarse_to_fine(diagram: Tessellation, wanted: Floats, rule: type[Newton | Gradient]) -> Floats:
    """Weights for the diagram's sites. Each coarser problem is solved roughly, by the rule."""
    levels = [(diagram.sites, wanted)]
    while len(levels[-1][0]) > 1:
        levels.append(_halved(*levels[-1]))
    weights: Floats = np.zeros(1)
    while len(levels) > 1:
        sites, masses = levels.pop()
        coarse = Dual(tessellate(diagram.target, sites, weights, diagram.workers), masses)
        weights = splitting(_roughly_solved(coarse, rule), levels[-1][0])[0]
        weights -= np.median(weights)
    return weights


def _roughly_solved(dual: Dual, rule: type[Newton | Gradient]) -> Dual:
    stepper, dual = (
        rule(Draws(dual.tessellation.target, len(dual.wanted))),
        refilled(dual, _REFILLS),
    )
    for _ in range(rule.rough_iterations):
        far = stepper.crosses and (dual.l1_error > _ACROSS_GAPS or dual.error > _OVERFULL)
        if far or dual.l1_error > _GOOD_ENOUGH:
            dual = stepper.step(dual) or dual
    return dual


def _halved(sites: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """Of each two sites in spatial order, the heavier one with the mass of both."""
    first = np.arange(0, len(sites), 2)
    second_is_heavier = np.append(wanted, 0)[first + 1] > wanted[first]
    return sites.take(first + second_is_heavier, axis=0), np.add.reduceat(wanted, first)
