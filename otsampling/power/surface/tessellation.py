"""The cells of a surface, behind the interface that the solvers see."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices
from otsampling.geometry.facets import SurfaceMeasure
from otsampling.power.surface.candidates import WeightedSites
from otsampling.power.surface.fragments import border_lines, cut_into_fragments, multipolygons
from otsampling.power.surface.integrals import integrate_cells
from otsampling.power.surface.tiling import Tiling, tile
from otsampling.power.tessellation import Cells, Fragments, Tessellation
from otsampling.targets.patches import PatchTree
from otsampling.targets.surface import Surface


class SurfaceTessellation(Tessellation):
    """Cells made of flat pieces, on the target's facets or on those and an auxiliary square."""

    target: Surface

    def __init__(
        self,
        target: Surface,
        sites: Floats,
        weights: Floats,
        workers: Workers,
        tree: PatchTree | None = None,
        earlier: Tiling | None = None,
    ) -> None:
        self.target, self.sites, self.weights, self.workers = target, sites, weights, workers
        self.tree = tree or target.tree
        self.tiling = tile(self.tree.facets, WeightedSites(sites, weights), workers, earlier)

    def update(self, weights: Floats, sites: Floats | None = None) -> Self:
        if sites is not None and self.tree is not self.target.tree:
            return type(self)(self.target, sites, weights, self.workers)  # without the square
        sites = self.sites if sites is None else sites
        return type(self)(self.target, sites, weights, self.workers, self.tree, self.tiling)

    def integrate(self, measure: SurfaceMeasure | None = None, *, edges: bool = True) -> Cells:
        return integrate_cells(measure or self.tree.measure, self.sites, self.tiling, self.workers)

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
