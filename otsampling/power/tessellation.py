"""All that the solvers, samplers and integrators see of a power diagram.

Everything here is in the target's working frame. The cell of site i is where |x − pᵢ|² − wᵢ is
smallest, and ρ is the target's density.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Array
from otsampling.targets.base import Target


class Edges(NamedTuple):
    """The borders between cells, each once, with ``first < second`` and sorted by ``first``.

    A pair may share several borders, and a border that carries no density has conductance 0.
    """

    first: Array
    """(e,) uint32."""
    second: Array
    """(e,) uint32."""
    conductance: Array
    """(e,) the mass that crosses per unit of weight difference: ∫ρ / (2 |pᵢ − pⱼ|)."""
    midpoint: Array
    """(e, 2, d) float32: the border's centre of mass, seen from its first and second site."""


class Cells(NamedTuple):
    """The integrals of a measure of mass 1 over every cell."""

    mass: Array
    """(n,) ∫ρ."""
    moment: Array
    """(n, d) ∫(x − p) ρ."""
    cost: Array
    """(n,) ∫|x − p|² ρ."""
    edges: Edges


class Fragments(NamedTuple):
    """Simplices that tile cells, each with a linear density. Those of one cell are consecutive."""

    owner: Array
    """(m,) the site whose cell holds the simplex."""
    corners: Array
    """(m, k, d), where k is 2 on a line and 3 otherwise. On a torus they are not wrapped."""
    density: Array
    """(m, k) ρ at the corners."""


class Tessellation(ABC):
    """The power diagram of some sites and weights on a target. It never changes once made."""

    target: Target
    workers: Workers
    sites: Array
    """(n, d) distinct sites, in spatial order."""
    weights: Array
    """(n,)."""

    @abstractmethod
    def update(self, weights: Array, sites: Array | None = None) -> Self:
        """The diagram for other weights or moved sites, found from this one's neighbours."""

    @property
    @abstractmethod
    def cells(self) -> Cells:
        """The target's integrals."""

    @property
    def hidden(self) -> int:
        """How many cells are known to be empty before anything is integrated."""
        return 0

    @property
    def interiors(self) -> Cells:
        """`cells`, for those who need no edges."""
        return self.cells

    @property
    @abstractmethod
    def background(self) -> Cells:
        """The integrals, over the same edges, of a measure with no gaps that covers the target.

        The solvers mix it in to carry cells across seas and empty regions.
        """

    @abstractmethod
    def opened(self) -> Self:
        """A diagram of the same sites in which every cell holds some background."""

    def blurred(self, width: float) -> Cells:
        """A `background` that is, where possible, the target blurred over ``width`` half cells."""
        return self.background

    def exact_weights(self, masses: Array) -> Array | None:
        """The weights that give the cells these masses, where a formula knows them."""
        return None

    def along(self, offsets: Array) -> Array:
        """The part of each site's offset that the support lets it follow."""
        return offsets

    def strayed(self, goals: Array, settled: Array) -> Array:
        """Which sites `settle` sent somewhere else altogether."""
        return np.einsum("ij->i", settled != goals)

    @abstractmethod
    def settle(self, goals: Array) -> Array:
        """Where sites that want to move to ``goals`` may go.

        A goal in the support stays as it is. Any other becomes a point of the support, in or
        beside the site's own cell.
        """

    @abstractmethod
    def fragments(self, chosen: Array | None = None) -> Iterator[Fragments]:
        """The chosen cells (by default all) in order, in batches of whole cells."""

    @abstractmethod
    def shapes(self) -> Array:
        """The cells as Shapely geometries, in the user's coordinates."""

    def locate(self, points: Array, workers: Workers) -> Array:
        """The power-nearest site of each point."""
        from scipy.spatial import KDTree

        # Power is squared distance, up to a constant, once the weights are one more coordinate.
        lifted = np.column_stack([self.sites, np.sqrt(self.weights.max() - self.weights)])
        queries = np.column_stack([points, np.zeros(len(points))])
        return KDTree(lifted).query(queries, workers=workers.count)[1]
