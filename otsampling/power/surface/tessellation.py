"""The cells of a surface, behind the interface that the solvers see."""

from collections.abc import Iterator
from dataclasses import InitVar, dataclass
from typing import Self

import numpy as np

from otsampling._types import Floats, Geometries, Indices
from otsampling.power.surface.candidates import WeightedSites
from otsampling.power.surface.fragments import border_lines, cut_into_fragments, multipolygons
from otsampling.power.surface.integrals import integrate_cells
from otsampling.power.surface.tiling import Tiling, tile
from otsampling.power.tessellation import Cells, Fragments, Tessellation
from otsampling.targets.surface import Surface


@dataclass(eq=False, repr=False)
class SurfaceTessellation(Tessellation):
    """Cells made of flat pieces, on the target's facets."""

    target: Surface
    earlier: InitVar[Tiling | None] = None

    def __post_init__(self, earlier: Tiling | None) -> None:
        self.tree = self.target.tree
        sites = WeightedSites(self.sites, self.weights)
        self.tiling = tile(self.tree.facets, sites, self.workers, earlier)

    def update(self, weights: Floats, sites: Floats | None = None) -> Self:
        sites = self.sites if sites is None else sites
        return type(self)(self.target, sites, weights, self.workers, self.tiling)

    def integrate(self, *, edges: bool = True) -> Cells:
        return integrate_cells(self.tree.measure, self.sites, self.tiling, self.workers)

    def fragments(self, chosen: Indices | None = None) -> Iterator[Fragments]:
        chosen = np.arange(len(self.sites)) if chosen is None else np.array(chosen, np.int64)
        return cut_into_fragments(self.tree.measure, self.tiling, chosen)

    def shapes(self, mass: Floats) -> Geometries:
        """Each cell is a multipolygon of triangles, with z."""
        count, tree = len(self.sites), self.tree
        batches = cut_into_fragments(tree.domain, self.tiling, np.arange(count))
        owner, corners, _ = map(np.concatenate, zip(*batches, strict=True))
        corners = self.target.frame.outward(self.target.lift(corners.reshape(-1, 3)))
        return multipolygons(corners.reshape(-1, 3, 3), owner, count)

    def borders(self) -> Floats:
        """(s, 2, 3) the straight stretches of the borders between cells."""
        return border_lines(self.tree.domain, self.tiling)
