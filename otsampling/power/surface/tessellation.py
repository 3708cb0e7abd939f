"""The cells of a surface, behind the interface that the solvers see."""

from collections.abc import Iterator
from dataclasses import InitVar, dataclass
from typing import Self

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices
from otsampling.geometry.space import Vector
from otsampling.power.mesh import CellMesh
from otsampling.power.surface.candidates import WeightedSites
from otsampling.power.surface.fragments import border_lines, cut_into_fragments, multipolygons
from otsampling.power.surface.integrals import integrate_cells
from otsampling.power.surface.tiling import Tiling, tile
from otsampling.power.tessellation import Borders, Cells, Fragments, Tessellation
from otsampling.targets.surface import Surface

_WELD = 1e-11  # in the working frame: bounds how far the copies of a corner differ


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
        corners, owner = self._triangles()
        corners = self.target.frame.outward(corners).reshape(-1, 3, 3)
        return multipolygons(corners, owner, len(self.sites))

    def mesh(self, mass: Floats) -> CellMesh:
        corners, owner = self._triangles()
        mesh = CellMesh.welded(corners, np.full(len(owner), 3), owner, _WELD)
        return mesh._replace(vertices=self.target.frame.outward(mesh.vertices))

    def _triangles(self) -> tuple[Floats, Indices]:
        """The (3m, 3) corners of triangles that tile the cells, and the site of each triangle."""
        batches = cut_into_fragments(self.tree.domain, self.tiling, np.arange(len(self.sites)))
        owner, corners, _ = map(np.concatenate, zip(*batches, strict=True))
        return self.target.lift(corners.reshape(-1, 3)), owner

    def nearest(self, sites: Floats, weights: Floats, points: Floats, workers: Workers) -> Indices:
        """By the tree of a volume, whose bounds stay tight under steep weights."""
        from otsampling.power.volume.locate import nearest_sites
        from otsampling.power.volume.site_tree import build_tree

        half, period = Vector(1.0, 1.0, 1.0), Vector(0.0, 0.0, 0.0)
        return nearest_sites(build_tree(sites, weights, half, period, workers), points, workers)

    def borders(self) -> Floats:
        """(s, 2, 3) the straight stretches of the borders between cells."""
        return border_lines(self.tree.domain, self.tiling)[0]

    def border_sizes(self) -> Borders:
        ends, first, second = border_lines(self.tree.domain, self.tiling)
        return Borders(first, second, np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1))
