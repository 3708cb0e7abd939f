"""The concave function of the weights whose maximum is the transport.

    D(w) = Σᵢ ∫ (|x − pᵢ|² − wᵢ) ρ over cell i  +  Σᵢ wᵢ wantedᵢ

Its gradient is the wanted mass minus the actual one, its Hessian is minus a graph Laplacian, and
its maximum is W₂².
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from otsampling._types import Array
from otsampling.power.tessellation import Cells, Edges, Tessellation
from otsampling.solvers.linear.laplacian import Laplacian

_NOISE = 1e-12  # of the terms that make up the dual
_FAR_NOISE = 1e-15  # more for each unit that a site is away, since corners are relative to it
_EVEN_MIX = 6  # a haze of 2 is half of the mix, and one of 16 leaves little that is sharp


def dot(a: Array, b: Array) -> float:
    """A dot product whose bits do not depend on how many threads BLAS has."""
    return float(np.einsum("i,i", a, b))


class Dual:
    """D and its derivatives at one diagram.

    With some ``haze``, they are those of an easier target. Below 1, a little of a slightly blurred
    copy is mixed in. Above 1, more and more of it is, blurred over that many half cells.
    """

    def __init__(self, tessellation: Tessellation, wanted: Array, haze: float = 0.0) -> None:
        self.tessellation, self.wanted, self.haze = tessellation, wanted, haze

    @cached_property
    def mass(self) -> Array:
        """What each cell holds."""
        return self._mix(lambda cells: cells.mass)

    @cached_property
    def gradient(self) -> Array:
        """What each cell lacks."""
        return self.wanted - self.mass

    def _mix(self, field: Callable[[Cells], Array]) -> Array:
        own = field(self.tessellation.cells)
        if not self.haze:
            return own
        share = self.haze * (1 + self.haze) / (self.haze * (1 + self.haze) + _EVEN_MIX)
        return (1 - share) * own + share * field(self.tessellation.blurred(max(self.haze, 1)))

    def at(self, weights: Array, sites: Array | None = None) -> "Dual":
        """The same problem at other weights, or with the sites moved."""
        self._shed()
        return Dual(self.tessellation.update(weights, sites), self.wanted, self.haze)

    def _shed(self) -> None:
        """Make room for the next diagram: keep only what a line search compares it with."""
        self.value  # noqa: B018
        for holder, name in (self, "laplacian"), (self, "edges"), (self.tessellation, "cells"):
            vars(holder).pop(name, None)  # a cached property, which comes back on demand

    def hazed(self, haze: float) -> "Dual":
        """The same diagram under another haze."""
        return self if haze == self.haze else Dual(self.tessellation, self.wanted, haze)

    @cached_property
    def value(self) -> float:
        """D(w)."""
        cost = float(self._mix(lambda cells: cells.cost.sum()))
        return cost + dot(self.tessellation.weights, self.gradient)

    @cached_property
    def noise(self) -> float:
        """A change of `value` that round-off could account for."""
        sites, weights = self.tessellation.sites, self.tessellation.weights
        share = _NOISE + _FAR_NOISE * float(max(sites.max(), -sites.min()))
        return share * (abs(self.value) + float(np.abs(weights).max()))

    @cached_property
    def _shortfall(self) -> tuple[float, float]:
        relative = self.gradient / self.wanted
        return float(relative.min()), float(relative.max())

    @property
    def error(self) -> float:
        """The largest error of a cell's mass, relative to what it wants."""
        return max(map(abs, self._shortfall))

    @cached_property
    def l1_error(self) -> float:
        """The sum of the cells' mass errors."""
        return float(np.abs(self.gradient).sum())

    @cached_property
    def leanest(self) -> float:
        """The smallest share of its wanted mass that a cell holds."""
        return float((self.mass / self.wanted).min())

    @cached_property
    def edges(self) -> Edges:
        """The borders, whose conductances make up the Hessian."""
        conductance = self._mix(lambda cells: cells.edges.conductance)
        return self.tessellation.cells.edges._replace(conductance=conductance)

    @cached_property
    def laplacian(self) -> Laplacian:
        """Minus the Hessian."""
        return Laplacian(self.edges, self.wanted)

    @cached_property
    def degree(self) -> Array:
        """The Laplacian's diagonal."""
        return self.laplacian.degree
