"""Initial weights from a solve with half as many sites, after Mérigot (2011)."""

from collections.abc import Callable

import numpy as np

from otsampling._types import Floats
from otsampling.power.sites import tessellate
from otsampling.power.tessellation import Tessellation
from otsampling.solvers.dual import Dual
from otsampling.solvers.refill import splitting_weights


def coarse_to_fine(
    diagram: Tessellation, wanted: Floats, improve: Callable[[Dual], Dual]
) -> Floats:
    """Weights for the diagram's sites. ``improve`` solves each coarser problem roughly."""
    levels = [(diagram.sites, wanted)]
    while len(levels[-1][0]) > 1:
        levels.append(_halved(*levels[-1]))
    weights: Floats = np.zeros(1)
    while len(levels) > 1:
        sites, masses = levels.pop()
        coarse = Dual(tessellate(diagram.target, sites, weights, diagram.workers), masses)
        weights = splitting_weights(improve(coarse), levels[-1][0])
        weights -= np.median(weights)
    return weights


def _halved(sites: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """Of each two sites in spatial order, the heavier one with the mass of both."""
    first = np.arange(0, len(sites), 2)
    second_is_heavier = np.append(wanted, 0)[first + 1] > wanted[first]
    return sites.take(first + second_is_heavier, axis=0), np.add.reduceat(wanted, first)
