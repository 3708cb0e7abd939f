"""Importance sampling within a cell: some simplices get more draws, of lower weight.

A fit is worst in a cell's outlying parts, such as an island or the tail of a density, and in the
thin band where a density function jumps. Drawn by mass, they would give rare, large errors that a
few replicates miss, and so error bars that are too short. They get up to half of the draws.

Where the density falls far below its mean over the cell, a constant is added to it. That bounds the
weights, so that no part of the support is too rare to show in the error bar.
"""

import math
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats
from otsampling.integration.moments import Moments
from otsampling.samplers.strata import Strata

_OUTLYING = 1.25  # times the mean distance from the centre; no part of a compact cell is so far
_STEEP = 3.0  # times the mean change of density across a simplex; a smooth density stays below
_LEAST = 0.25  # of a cell's mean density: none is drawn from less, which costs a fifth at most
_FLAT = 1e-10  # a relative change that may be round-off


class Emphasis(NamedTuple):
    """Points are drawn in proportion to factor × ρ + floor. One row for each simplex."""

    factor: Floats
    """Of its probability. The mean over a cell, by mass, is 1."""
    trust: Floats
    """Up to 1: the weight of a value there in the fits. At a jump, f / ρ is unreliable."""
    floor: Floats
    """The same throughout a cell."""
    density: Floats
    """(m, k) that sum, at the corners."""


def emphasis_of(cells: Strata, moments: Moments, degree: int) -> Emphasis:
    """Without a fit, the factor is 1."""
    factor, trust, floor = np.ones((3, len(cells.size)))
    if degree:
        mass = cells.size * np.einsum("mk->m", cells.density)
        _emphasise(cells, mass, moments.centre, factor, trust)
    emphasis = Emphasis(factor, trust, floor, np.empty(cells.density.shape))
    _add_floor(cells, moments.density, emphasis)
    return emphasis


@kernel
def _add_floor(cells: Strata, mean: Floats, emphasis: Emphasis) -> None:
    factor = emphasis.factor
    for cell in range(len(mean)):
        simplices, missing = range(cells.starts[cell], cells.starts[cell + 1]), 0.0
        for simplex in simplices:
            for density in cells.density[simplex]:
                missing = max(missing, _LEAST * mean[cell] - factor[simplex] * density)
        for simplex in simplices:
            emphasis.floor[simplex] = missing
            for corner, density in enumerate(cells.density[simplex]):
                emphasis.density[simplex, corner] = factor[simplex] * density + missing


@kernel
def _emphasise(cells: Strata, mass: Floats, centre: Floats, factor: Floats, trust: Floats) -> None:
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
def _distance(corners: Floats, centre: Floats) -> float:
    squared = 0.0
    for corner in range(len(corners)):
        for c in range(len(centre)):
            squared += (corners[corner, c] - centre[c]) ** 2
    return math.sqrt(squared)


@inline
def _change(density: Floats) -> float:
    """Across a simplex, relative to the highest value."""
    low = high = density[0]
    for corner in range(1, len(density)):
        low, high = min(low, density[corner]), max(high, density[corner])
    return 1 - low / high
