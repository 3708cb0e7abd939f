"""Where in a cell to draw more often than the mass asks, at a lower weight.

A fit is worst in a cell's outlying parts, such as an islet or the tail of a density, and in the
thin band where a density function jumps. Drawn by mass, they would give rare, large errors that a
few replicates miss, and so error bars that are too short. They get up to half of the draws.
"""

import math
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Array
from otsampling.samplers.strata import Strata

_OUTLYING = 1.25  # times the mean distance from the centre; no part of a compact cell is so far
_STEEP = 3.0  # times the mean change of density across a simplex; a smooth density stays below
_FLAT = 1e-10  # a relative change that may be round-off


class Emphasis(NamedTuple):
    """One row for each simplex."""

    factor: Array
    """On its chance. The mean over a cell, by mass, is 1."""
    trust: Array
    """Up to 1: how far fits should heed a value there. At a jump, f / ρ is all but noise."""


def emphasis_of(cells: Strata, centre: Array, degree: int) -> Emphasis:
    """Without a fit, the draws follow the mass."""
    emphasis = Emphasis(*np.ones((2, len(cells.size))))
    if degree:
        _emphasise(cells, cells.size * np.einsum("mk->m", cells.density), centre, *emphasis)
    return emphasis


@kernel
def _emphasise(cells: Strata, mass: Array, centre: Array, factor: Array, trust: Array) -> None:
    for cell in range(len(centre)):
        simplices = range(cells.starts[cell], cells.starts[cell + 1])
        total = size = distances = changes = excess = 0.0
        for simplex in simplices:
            factor[simplex] = _distance(cells.corners[simplex], centre[cell])
            total += mass[simplex]
            size += cells.size[simplex]
            distances += mass[simplex] * factor[simplex]
            changes += mass[simplex] * _change(cells.density[simplex])
        for simplex in simplices:
            outlying = factor[simplex] / (_OUTLYING * distances / total)
            change = _change(cells.density[simplex])
            steep = change / (_STEEP * changes / total + _FLAT)
            if change == 0:  # a pixel's jumps lie on its sides, so compare it with its cell's mean
                steep = math.sqrt(total / size * cells.size[simplex] / mass[simplex])
            factor[simplex] = max(outlying**4, steep**2, 1.0)
            trust[simplex] = 1 / max(steep, 1.0) ** 2
            excess += mass[simplex] * factor[simplex]
        for simplex in simplices:
            factor[simplex] = (1 + factor[simplex] * total / excess) / 2


@inline
def _distance(corners: Array, centre: Array) -> float:
    squared = 0.0
    for corner in range(len(corners)):
        for c in range(len(centre)):
            squared += (corners[corner, c] - centre[c]) ** 2
    return math.sqrt(squared)


@inline
def _change(density: Array) -> float:
    """Across a simplex, relative to the highest value."""
    low = high = density[0]
    for corner in range(1, len(density)):
        low, high = min(low, density[corner]), max(high, density[corner])
    return 1 - low / high
