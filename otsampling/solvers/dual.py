"""The concave function of the weights whose maximum is the transport.

    D(w) = Σᵢ ∫ (|x − pᵢ|² − wᵢ) ρ over cell i  +  Σᵢ wᵢ wantedᵢ

Its gradient is the wanted mass minus the actual one, its Hessian is minus a graph Laplacian, and
its maximum is W₂².
"""

from functools import cached_property

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.power.tessellation import Cells, Edges, Tessellation
from otsampling.solvers.linear.laplacian import Laplacian

_NOISE = 1e-12  # of the terms that make up the dual
_RESOLUTION = 3e-3  # of the dual; ten times as much is still within 2% of W₂
_FAR_NOISE = 1e-15  # more for each unit that a site is away, since corners are relative to it
EMPTY = 1e-3
"""A cell with less than this share of its mass counts as empty."""


def squares(vectors: Floats) -> Floats:
    """The squared length of each row."""
    return np.einsum("ij,ij->i", vectors, vectors)


def dot(a: Floats, b: Floats) -> float:
    """A dot product whose bits do not depend on how many threads BLAS has."""
    return float(np.einsum("i,i", a, b))


class Dual:
    """D and its derivatives at one diagram. It owns the integrals, and makes them on demand."""

    def __init__(self, tessellation: Tessellation, wanted: Floats) -> None:
        self.tessellation, self.wanted = tessellation, wanted
        self._cells: Cells | None = None
        self._laplacian: Laplacian | None = None

    def at(self, weights: Floats, sites: Floats | None = None) -> "Dual":
        """The same problem at other weights, or with the sites moved."""
        self.release()
        return Dual(self.tessellation.update(weights, sites), self.wanted)

    def release(self) -> None:
        """Free memory for the next diagram: keep only what a line search compares it with."""
        _ = self.value
        self._cells = self._laplacian = None

    @property
    def cells(self) -> Cells:
        """The target's integrals."""
        self._cells = self._cells or self.tessellation.integrate()
        return self._cells

    @property
    def edges(self) -> Edges:
        """The borders, whose conductances make up the Hessian."""
        return self.cells.edges

    @property
    def laplacian(self) -> Laplacian:
        """Minus the Hessian."""
        self._laplacian = self._laplacian or Laplacian(self.edges, self.wanted)
        return self._laplacian

    @property
    def degree(self) -> Floats:
        """The Laplacian's diagonal: each cell's total conductance."""
        if self._laplacian:
            return self._laplacian.degree
        first, second, conductance, _ = self.edges
        count = len(self.wanted)
        sums = np.bincount(first, conductance, count) + np.bincount(second, conductance, count)
        return sums.astype(np.float64, copy=False)  # without edges, the sums are integers

    def disconnected(self, tol: float) -> bool:
        """Whether some cells lack mass that no border with density can bring them."""
        if self.laplacian.components == 1:
            return False
        return bool((np.abs(self.laplacian.imbalance(self.gradient)) > tol / 2 * self.wanted).any())

    def barycenters(self) -> Floats:
        """Each cell's centre of mass, or its site if it has none."""
        mass = np.where(self.mass > 0, self.mass, np.inf)
        return self.tessellation.sites + self.cells.moment / mass[:, None]

    @cached_property
    def mass(self) -> Floats:
        """What each cell holds."""
        return self.cells.mass

    @cached_property
    def gradient(self) -> Floats:
        """What each cell lacks."""
        return self.wanted - self.mass

    def cost(self) -> float:
        """Σᵢ ∫ |x − pᵢ|² ρ over cell i."""
        return float(self.cells.cost.sum())

    @cached_property
    def value(self) -> float:
        """D(w)."""
        return self.cost() + dot(self.tessellation.weights, self.gradient)

    @property
    def resolution(self) -> float:
        """A rise of `value` that an estimate of W₂ can neglect. In a plain box none is hidden."""
        return np.inf if self.tessellation.target.is_plain_box else _RESOLUTION * abs(self.value)

    @cached_property
    def noise(self) -> float:
        """A change of `value` that round-off could account for."""
        sites, weights = self.tessellation.sites, self.tessellation.weights
        share = _NOISE + _FAR_NOISE * float(max(sites.max(), -sites.min()))
        return share * (abs(self.value) + float(np.abs(weights).max()))

    @cached_property
    def error(self) -> float:
        """The largest error of a cell's mass, relative to what it wants."""
        relative = self.gradient / self.wanted
        return max(abs(float(relative.min())), abs(float(relative.max())))

    @cached_property
    def l1_error(self) -> float:
        """The sum of the cells' mass errors."""
        return float(np.abs(self.gradient).sum())

    @cached_property
    def empty(self) -> Indices:
        """The cells that count as empty."""
        return np.flatnonzero(self.mass < EMPTY * self.wanted)
