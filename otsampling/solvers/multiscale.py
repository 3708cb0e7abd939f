"""Initial weights from a solve with half as many sites, after Mérigot (2011)."""

from collections.abc import Callable

import numpy as np

from otsampling._types import Floats
from otsampling.geometry.torus import shortest
from otsampling.power.sites import tessellate
from otsampling.power.tessellation import Tessellation
from otsampling.solvers.dual import Dual
from otsampling.solvers.refill import c_transform, squares

_SPREAD = 0.3  # of a coarse cell's radius: how far apart the cells that split it are placed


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
        weights = _prolonged(improve(coarse), levels[-1][0])
    return weights


def _halved(sites: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """Of each two sites in spatial order, the heavier one with the mass of both."""
    first = np.arange(0, len(sites), 2)
    second_is_heavier = np.append(wanted, 0)[first + 1] > wanted[first]
    return sites.take(first + second_is_heavier, axis=0), np.add.reduceat(wanted, first)


def _prolonged(coarse: Dual, sites: Floats) -> Floats:
    """Weights under which the sites that split one coarse cell all get a part of it.

    Under the c-transform they tie at its barycenter b. Taking a |p − P|² off, where P is the coarse
    site, makes site p the nearest at b + a (p − P).
    """
    diagram, (mass, moment, cost, _) = coarse.tessellation, coarse.cells
    weights, host = c_transform(coarse, sites)
    apart = squares(shortest(sites - diagram.sites.take(host, axis=0), diagram.target.period))
    farthest = np.full(len(mass), np.finfo(float).tiny)
    np.maximum.at(farthest, host, apart)
    variance = np.maximum(cost * mass - squares(moment), 0)[host] / mass[host] ** 2
    weights -= _SPREAD * np.sqrt(variance * apart * (apart / farthest[host]))
    return weights - np.median(weights)
