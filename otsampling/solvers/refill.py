"""Giving cells to sites that have none, by a c-transform over the barycenters.

With φ the least power, the weight min over j of |bⱼ − p|² − φ(bⱼ) lets a site p reach one
barycenter bⱼ and no other. It takes about half of that cell, and every other cell keeps some mass.
"""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.torus import shortest
from otsampling.solvers.dual import EMPTY, Dual, squares

_OVERFULL = 3  # times its own mass: more than one emptied neighbour explains
_SPREAD = 0.3  # of a cell's radius: how far apart the sites that split it are placed


def splitting(dual: Dual, sites: Floats) -> tuple[Floats, Indices]:
    """Weights under which each of any sites gets a part of one cell, and that cell.

    The sites that split one cell would tie at its barycenter b. Taking a |p − P|² off, where P is
    the cell's own site, makes site p the nearest at b + a (p − P).
    """
    diagram, filled = dual.tessellation, np.flatnonzero(dual.mass >= EMPTY * dual.wanted)
    period, (mass, moment, cost, _) = diagram.target.period, dual.cells
    own, barycenters = diagram.sites.take(filled, axis=0), dual.barycenters().take(filled, axis=0)
    least = squares(barycenters - own) - diagram.weights.take(filled)
    host = diagram.nearest(barycenters, least, sites, diagram.workers)
    weights = squares(shortest(barycenters.take(host, axis=0) - sites, period)) - least.take(host)

    apart = squares(shortest(sites - own.take(host, axis=0), period))
    nearest, farthest = np.full(len(own), np.inf), np.full(len(own), np.finfo(float).tiny)
    np.minimum.at(nearest, host, apart)
    np.maximum.at(farthest, host, apart)
    cell = filled.take(host)
    radius = np.sqrt(np.maximum(cost[cell] * mass[cell] - squares(moment[cell]), 0)) / mass[cell]
    return weights - _SPREAD * radius * (apart - nearest[host]) / np.sqrt(farthest[host]), cell


def refilled(dual: Dual, rounds: int) -> Dual:
    """The same sites, with the empty cells filled. That may empty others, so it takes rounds."""
    for _ in range(rounds):
        if not len(empty := dual.empty):
            break
        weights = dual.tessellation.weights.copy()
        weights[empty] = splitting(dual, dual.tessellation.sites.take(empty, axis=0))[0]
        dual = dual.at(weights)
    return dual


def given_back(trial: Dual, emptied: Indices, barycenters: Floats) -> Dual:
    """Lower each overfull cell that a step carried over other cells, until it frees the barycenters
    that those had. A border that runs into a small dense patch overshoots so."""
    diagram, points = trial.tessellation, barycenters.take(emptied, axis=0)
    taker = diagram.locate(points, diagram.workers)
    overfull = trial.mass[taker] > _OVERFULL * trial.wanted[taker]
    if not overfull.any():
        return trial
    lost, taken = (
        squares(shortest(points - diagram.sites[site], diagram.target.period))
        - diagram.weights[site]
        for site in (emptied, taker)
    )
    weights = diagram.weights.copy()
    np.minimum.at(weights, taker[overfull], (weights[taker] - (lost - taken))[overfull])
    return trial.at(weights)
