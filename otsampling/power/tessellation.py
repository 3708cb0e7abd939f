"""All that the solvers, samplers and integrators see of a power diagram.

Everything here is in the target's working frame. The cell of site i is where |x − pᵢ|² − wᵢ is
smallest, and ρ is the target's density.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices
from otsampling.geometry.torus import whole_periods
from otsampling.power.mesh import CellMesh
from otsampling.targets.base import Target

_CHUNK_SIZES = (1250, 4096)  # a task must outweigh its hand-over, and leave Ctrl-C a chance


class Edges(NamedTuple):
    """The borders between cells, each once, with ``first < second`` and sorted by ``first``.

    A pair may share several borders, and a border that carries no density has conductance 0.
    """

    first: Indices
    """(e,) uint32."""
    second: Indices
    """(e,) uint32."""
    conductance: Floats
    """(e,) the mass that crosses per unit of weight difference: ∫ρ / (2 |pᵢ − pⱼ|)."""
    midpoint: Floats
    """(e, 2, d) float32: the border's centre of mass, seen from its first and second site."""


class Borders(NamedTuple):
    """A value for each border, or stretch of one, between two cells."""

    first: Indices
    second: Indices
    value: Floats


class Cells(NamedTuple):
    """The integrals of a measure of mass 1 over every cell."""

    mass: Floats
    """(n,) ∫ρ."""
    moment: Floats
    """(n, d) ∫(x − p) ρ."""
    cost: Floats
    """(n,) ∫|x − p|² ρ."""
    edges: Edges


class Fragments(NamedTuple):
    """Simplices that tile cells, each with a linear density. Those of one cell are consecutive."""

    owner: Indices
    """(m,) the site whose cell holds the simplex."""
    corners: Floats
    """(m, k, d), where k is 2 on a line, 4 in a volume, else 3. On a torus they are not wrapped."""
    density: Floats
    """(m, k) ρ at the corners."""


@dataclass(eq=False, repr=False)
class Tessellation(ABC):
    """The geometry of a power diagram on a target. It never changes, and keeps no integrals."""

    target: Target
    sites: Floats
    """(n, d) distinct sites, in spatial order."""
    weights: Floats
    workers: Workers

    @abstractmethod
    def update(self, weights: Floats, sites: Floats | None = None) -> Self:
        """The diagram for other weights or moved sites, found from this one's neighbours."""

    @abstractmethod
    def integrate(self, *, edges: bool = True) -> Cells:
        """The target's integrals. The edges may be left empty if they are not asked for."""

    def refined(self, fine: Floats) -> Self:
        """The diagram for ``weights + fine``. A kind may keep more digits than that sum has."""
        return self.update(self.weights + fine)

    @abstractmethod
    def border_sizes(self) -> Borders:
        """Lengths within the domain, whatever the density: areas in a volume, and 1 on a line."""

    def _sizes_of(self, uniform: Edges) -> Borders:
        """`border_sizes` where a conductance is size / (2 |pᵢ − pⱼ| area), as in a flat domain."""
        first, second, conductance, midpoint = uniform
        target, apart = self.target, self.sites[second] - self.sites[first]
        if target.period is not None:
            apart += whole_periods(midpoint[:, 0] - midpoint[:, 1] - apart, target.period)
        area = target.area / target.frame.scale**target.dimension
        return Borders(first, second, 2 * area * conductance * np.linalg.norm(apart, axis=1))

    @property
    def empty_cells(self) -> int:
        """How many cells are known to be empty before anything is integrated."""
        return 0

    @abstractmethod
    def fragments(self, chosen: Indices | None = None) -> Iterator[Fragments]:
        """The chosen cells (by default all) in order, in batches of whole cells."""

    @abstractmethod
    def shapes(self, mass: Floats) -> Geometries:
        """The cells, which have these masses, as Shapely geometries in the user's coordinates."""

    @abstractmethod
    def mesh(self, mass: Floats) -> CellMesh:
        """The same cells with shared vertices, not wrapped, and numbered by site in any order."""

    def locate(self, points: Floats, workers: Workers) -> Indices:
        """The power-nearest site of each point."""
        return self.nearest(self.sites, self.weights, points, workers)

    def nearest(self, sites: Floats, weights: Floats, points: Floats, workers: Workers) -> Indices:
        """`locate` among any weighted sites that are in spatial order."""
        from scipy.spatial import KDTree

        # Power is squared distance, up to a constant, once the weights are one more coordinate.
        lifted = np.column_stack([sites, np.sqrt(weights.max() - weights)])
        queries = np.column_stack([points, np.zeros(len(points))])
        return KDTree(lifted, balanced_tree=False).query(queries, workers=workers.count)[1]


def chunk_starts(count: int) -> Indices:
    """Cut the sites into an even number of tasks, or one."""
    smallest, largest = _CHUNK_SIZES
    chunks = 1 if count < 2 * smallest else 2 * -(-count // (2 * largest))
    return np.arange(chunks + 1) * count // chunks
