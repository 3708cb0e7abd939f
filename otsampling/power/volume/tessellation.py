"""Convex cells in a volume's bounding box, over which its measures are integrated."""

from collections.abc import Iterator
from dataclasses import InitVar, dataclass
from typing import Self

import numpy as np
import shapely

from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices
from otsampling.geometry.partition import Partition
from otsampling.geometry.ragged import Polygons
from otsampling.geometry.space import Vector
from otsampling.geometry.torus import whole_periods
from otsampling.power.mesh import CellMesh
from otsampling.power.tessellation import Borders, Cells, Fragments, Tessellation
from otsampling.power.volume.integrals import Neighbors, integrate_cells
from otsampling.power.volume.locate import nearest_sites
from otsampling.power.volume.mesh import as_mesh
from otsampling.power.volume.pieces import Faces, cut_into_pieces, outer_faces, tetrahedra
from otsampling.power.volume.site_tree import build_tree
from otsampling.targets.volume import Volume


@dataclass(eq=False, repr=False)
class VolumeTessellation(Tessellation):
    """Each cell is kept as a list of its neighbours, and cut out anew whenever it is needed.

    The lists are found along with the first integrals, starting from an ``earlier`` diagram's.
    """

    target: Volume
    earlier: InitVar[Neighbors | None] = None

    def __post_init__(self, earlier: Neighbors | None) -> None:
        half, period = self.target.domain.half, self.target.period
        periods = Vector(0.0, 0.0, 0.0) if period is None else Vector(*period.tolist())
        self.tree = build_tree(self.sites, self.weights, half, periods, self.workers)
        none = Neighbors(np.empty(0, np.int64), np.zeros(len(self.sites) + 1, np.int64))
        self._neighbors, self._exact = earlier or none, False

    def update(self, weights: Floats, sites: Floats | None = None) -> Self:
        sites = self.sites if sites is None else sites
        return type(self)(self.target, sites, weights, self.workers, self._neighbors)

    def integrate(self, *, edges: bool = True) -> Cells:
        return self._integrate(self.target.measure, edges)

    def _integrate(self, measure: Partition, edges: bool) -> Cells:
        cells, self._neighbors = integrate_cells(
            self.tree, self._neighbors, self._exact, measure, self.workers, edges
        )
        self._exact = True
        return cells

    def border_sizes(self) -> Borders:
        return self._sizes_of(self._integrate(self.target.domain, True).edges)

    @property
    def neighbors(self) -> Neighbors:
        """The labels of every cell's faces in the bounding box."""
        if not self._exact:
            self._integrate(self.target.box_measure, edges=False)
        return self._neighbors

    def fragments(self, chosen: Indices | None = None) -> Iterator[Fragments]:
        chosen = np.arange(len(self.sites)) if chosen is None else np.array(chosen, np.int64)
        for batch in cut_into_pieces(self.tree, self.neighbors, self.target.measure, chosen):
            yield tetrahedra(*batch)

    def faces(self, chosen: Indices | None = None) -> Faces:
        """The faces of the chosen cells in the domain, each moved into the box with its site."""
        domain = self.target.domain
        chosen = np.arange(len(self.sites)) if chosen is None else np.array(chosen, np.int64)
        batches = cut_into_pieces(self.tree, self.neighbors, domain, chosen)
        parts = [outer_faces(*batch, domain) for batch in batches]
        joined = Polygons.joined([Polygons(*part[:3]) for part in parts])
        if (period := self.target.period) is not None:
            drift = whole_periods(self.sites, period)[joined.source]
            joined.corners[:] -= drift.repeat(joined.sizes, axis=0)
        return Faces(*joined, np.concatenate([part.beyond for part in parts]))

    def mesh(self, mass: Floats) -> CellMesh:
        mesh = as_mesh(self.faces(), split=self.target.domain.boundary_nodes > 0)
        return mesh._replace(vertices=self.target.frame.outward(mesh.vertices))

    def shapes(self, mass: Floats) -> Geometries:
        """Each cell is a multipolygon of its faces, with z. It is whole, and so not wrapped."""
        mesh = self.mesh(mass)
        rings = shapely.linearrings(mesh.vertices[mesh.corners], indices=mesh.polygon_of)
        cells = np.full(len(self.sites), shapely.MultiPolygon(), object)
        return shapely.multipolygons(shapely.polygons(rings), indices=mesh.cell, out=cells)

    def nearest(self, sites: Floats, weights: Floats, points: Floats, workers: Workers) -> Indices:
        tree = self.tree
        if weights is not self.weights:
            tree = build_tree(sites, weights, tree.half, tree.period, workers)
        return nearest_sites(tree, points, workers)
