"""Giving a cell to sites that have none, by the c-transform over the barycenters.

With φ the least power, the weight min over j of |bⱼ − p|² − φ(bⱼ) lets a site p reach one
barycenter bⱼ and no other. It takes about half of that cell, and every other cell keeps some mass.
"""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.torus import shortest
from otsampling.solvers.dual import Dual

EMPTY = 1e-3
"""A cell with less than this share of its mass counts as empty."""


def c_transform(dual: Dual, sites: Floats) -> tuple[Floats, Indices]:
    """Those weights for any sites, and the cell that each of them splits."""
    diagram, filled = dual.tessellation, np.flatnonzero(dual.mass >= EMPTY * dual.wanted)
    barycenters = dual.barycenters().take(filled, axis=0)
    least = squares(barycenters - diagram.sites.take(filled, axis=0)) - diagram.weights[filled]
    nearest = diagram.nearest(barycenters, least, sites, diagram.workers)
    apart = shortest(barycenters.take(nearest, axis=0) - sites, diagram.target.period)
    return squares(apart) - least[nearest], filled[nearest]


def refilled(dual: Dual, rounds: int) -> Dual:
    """The same sites, with the empty cells filled. Sites that split one cell may empty it or each
    other, so that takes a few rounds."""
    for _ in range(rounds):
        if dual.least_share >= EMPTY:
            break
        diagram, empty = dual.tessellation, np.flatnonzero(dual.mass < EMPTY * dual.wanted)
        weights = diagram.weights.copy()
        weights[empty] = c_transform(dual, diagram.sites.take(empty, axis=0))[0]
        dual = dual.at(weights)
    return dual


def squares(vectors: Floats) -> Floats:
    """The squared length of each row."""
    return np.einsum("ij,ij->i", vectors, vectors)
